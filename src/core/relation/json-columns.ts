import { joined, literal, type Sql, sql } from '../sql/sql.ts'
import { MAX_COLUMNS } from '../values/field.ts'
import { jsonPointer, NUMBER_MARK, unmarked, withAllNumbersMarked } from '../values/json.ts'
import { columnsOf, type JsonKind, type JsonShape, tooManyKeys, typeOfKinds } from '../values/json-shape.ts'
import { survivesAsFloat } from '../values/numbers.ts'
import { STR, sqlType, type ValueType } from '../values/types.ts'
import { firstRow, type Planning, query } from './request.ts'

/** JSON values, one for each row. */
export interface JsonValues {
  /** What to select from, and its columns for the value and for the order of the rows. */
  readonly from: Sql
  readonly json: Sql
  readonly order: Sql
  /** Whether `withLongNumbersMarked` was applied, and may have marked something. */
  readonly hasMarks: boolean
}

export interface JsonColumns {
  /** A value that is no object gives one column, whose name is empty. */
  readonly columns: readonly { name: string; type: ValueType; value(extracted: Sql): Sql }[]
  /** One list with the text of every column, to hand to each `value`: this way a row is parsed once. */
  readonly extracted: Sql
  /** A key that comes twice in an object that is flattened, which would lose a value; null if there is none. */
  readonly repeatedKey: Sql | undefined
}

const SCALARS: Readonly<Record<string, JsonKind>> = {
  VARCHAR: 'string',
  BIGINT: 'int',
  UBIGINT: 'int',
  DOUBLE: 'float',
  BOOLEAN: 'bool',
  // The engine's word for `{}`.
  JSON: 'object',
}

/** The columns of JSON rows: the keys of all of them, in order of first appearance, with nested objects flattened. */
export function* jsonColumns({ from, json, order, hasMarks }: JsonValues): Planning<JsonColumns> {
  const structures = yield* query(
    sql`SELECT json_structure(${json}) AS shape FROM ${from} WHERE ${json} IS NOT NULL GROUP BY shape ORDER BY min(${order})`,
  )
  const found = columnsOf(mergeStructures(structures.map(([text]) => text ?? '')))
  const leaves = found.map(({ shape }) => shape)
  const pointers = leaves.map(({ keys }) => literal(jsonPointer(keys)))
  const extracted = sql`json_extract_string(${json}, CAST([${joined(pointers)}] AS VARCHAR[]))`
  if (hasMarks) yield* judgeLongNumbers(leaves, sql`(SELECT ${extracted} AS cells, ${json} AS original FROM ${from})`)

  const columns = found.map(({ name, shape: { kinds } }, index) => {
    const shared = typeOfKinds(kinds)
    const type = shared ?? STR
    const value = (cells: Sql): Sql => {
      // As text, `1.10` is not `1.1`.
      if (!shared && kinds.has('float'))
        return unmarked(sql`json_extract_string(${withAllNumbersMarked(json)}, ${pointers[index] as Sql})`)
      const cell = sql`${cells}[${index + 1}]`
      return sql`CAST(${hasMarks ? unmarked(cell) : cell} AS ${sqlType(type)})`
    }
    return { name, type, value }
  })
  return { columns, extracted, repeatedKey: repeatedKeyAbove(leaves, json) }
}

function repeatedKeyAbove(leaves: readonly JsonShape[], json: Sql): Sql | undefined {
  const objects = new Set(leaves.flatMap(({ keys }) => keys.map((_, depth) => jsonPointer(keys.slice(0, depth)))))
  if (objects.size === 0) return undefined
  const keyLists = sql`json_keys(${json}, [${joined([...objects].map(literal))}])`
  return sql`list_mode(list_filter(${keyLists}, lambda names: list_unique(names) < len(names))[1])`
}

/** Read token by token, since `JSON.parse` would move keys such as `2025` to the front. */
function mergeStructures(structures: readonly string[]): JsonShape {
  let rank = 0
  const newShape = (keys: readonly string[]): JsonShape => ({
    keys,
    kinds: new Set(),
    children: new Map(),
    rank: rank++,
  })
  const root = newShape([])
  for (const structure of structures) {
    const parents: JsonShape[] = []
    let shape = root
    let arrayDepth = 0
    for (const [token, text, colon] of structure.matchAll(/("(?:[^"\\]|\\.)*")(:)?|[[\]{}]/g)) {
      if (token === '[' && arrayDepth++ === 0) shape.kinds.add('array')
      else if (token === ']') arrayDepth--
      else if (arrayDepth > 0) continue
      else if (token === '{') {
        shape.kinds.add('object')
        parents.push(shape)
      } else if (token === '}') parents.pop()
      else if (colon) {
        const [parent, key] = [parents.at(-1) as JsonShape, JSON.parse(text ?? '') as string]
        shape = parent.children.get(key) ?? newShape([...parent.keys, key])
        parent.children.set(key, shape)
      } else {
        const kind = SCALARS[token.slice(1, -1)]
        if (kind) shape.kinds.add(kind)
      }
    }
    if (rank > MAX_COLUMNS * 2) break
  }
  if (rank - 1 > MAX_COLUMNS) throw tooManyKeys()
  return root
}

/** A marked number looks like a string. Its column is numeric all the same, if every digit survives. */
function* judgeLongNumbers(leaves: readonly JsonShape[], cells: Sql): Planning<void> {
  const doubtful = leaves.flatMap((leaf, index) =>
    leaf.kinds.has('string') ? { leaf, cell: sql`cells[${index + 1}]` } : [],
  )
  if (doubtful.length === 0) return
  const tests = doubtful.map(({ leaf, cell }) => {
    const pointer = literal(jsonPointer(leaf.keys))
    const isMarked = sql`starts_with(${cell}, ${literal(NUMBER_MARK)})`
    const digits = sql`${cell}[${NUMBER_MARK.length + 1}:]`
    const all = (test: Sql): Sql => sql`bool_and(CASE WHEN ${isMarked} THEN ${test} END)`
    const isInt = sql`regexp_full_match(${digits}, '-?\\d+') AND TRY_CAST(${digits} AS BIGINT) IS NOT NULL`
    const isString = sql`json_type(original, ${pointer}) = 'VARCHAR'`
    return sql`CASE WHEN NOT bool_or(${isMarked}) THEN 'none' ELSE concat_ws(' ', CASE WHEN bool_or(CASE WHEN ${isMarked} OR ${cell} IS NULL THEN false WHEN TRY_CAST(${cell} AS DOUBLE) IS NULL THEN true ELSE ${isString} END) THEN 'string' END, CASE WHEN ${all(isInt)} THEN 'int' END, CASE WHEN ${all(survivesAsFloat(digits))} THEN 'float' END) END`
  })
  const verdicts = yield* firstRow(sql`SELECT ${joined(tests)} FROM ${cells}`)
  doubtful.forEach(({ leaf: { kinds } }, index) => {
    const fits = verdicts[index]?.split(' ') ?? []
    if (fits.includes('none')) return
    kinds.add(fits.includes('int') && !kinds.has('float') ? 'int' : 'float')
    if (!fits.includes('string') && (!kinds.has('float') || fits.includes('float'))) kinds.delete('string')
  })
}
