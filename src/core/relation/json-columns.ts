import { problem } from '../diagnostics/diagnostic.ts'
import { grouped } from '../diagnostics/wording.ts'
import { joined, literal, type Sql, sql } from '../sql/sql.ts'
import { distinctNames, MAX_COLUMNS, nameFinder } from '../values/field.ts'
import { jsonPointer, NUMBER_MARK, unmarked, withAllNumbersMarked } from '../values/json.ts'
import { survivesAsFloat } from '../values/numbers.ts'
import { BOOL, FLOAT, INT, JSON_VALUE, parseType, STR, sqlType, type ValueType } from '../values/types.ts'
import { firstRow, type Planning, query } from './request.ts'

/** JSON values, one for each row. */
export interface JsonValues {
  /** What to select from, and its columns for the value and for the order of the rows. */
  readonly from: Sql
  readonly json: Sql
  readonly order: Sql
  /** A condition for the rows that between them have every key and kind, where that is known. */
  readonly isTelling?: Sql
  /** Whether `withLongNumbersMarked` was applied, and may have marked something. */
  readonly hasMarks: boolean
  /** Whether the object at this dotted name stays one `json` column. The root's name is empty. */
  staysWhole?(name: string): boolean
  /** The names and types of `extract.columns`. Their values must not depend on what other rows hold. */
  readonly declared?: ReadonlyMap<string, string> | undefined
}

export interface JsonColumns {
  /** A value that is no object gives one column, whose name is empty. */
  readonly columns: readonly { name: string; type: ValueType; isAllNull: boolean; value(extracted: Sql): Sql }[]
  /** One list with the text of every column, to hand to each `value`: this way a row is parsed once. */
  readonly extracted: Sql
}

type JsonKind = 'string' | 'int' | 'float' | 'bool' | 'array' | 'object'

interface Shape {
  readonly keys: readonly string[]
  readonly kinds: Set<JsonKind>
  readonly children: Map<string, Shape>
  /** When its key was first seen. */
  readonly rank: number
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
export function* jsonColumns(values: JsonValues): Planning<JsonColumns> {
  const { from, json, order, hasMarks, isTelling = sql`${json} IS NOT NULL` } = values
  const structures = yield* query(
    sql`SELECT json_structure(${json}) AS shape FROM ${from} WHERE ${isTelling} GROUP BY shape ORDER BY min(${order})`,
  )
  const leaves = leavesOf(mergeStructures(structures.map(([text]) => text ?? '')), values).sort(
    (a, b) => a.rank - b.rank,
  )
  const pointers = leaves.map(({ keys }) => literal(jsonPointer(keys)))
  const extracted = sql`json_extract_string(${json}, CAST([${joined(pointers)}] AS VARCHAR[]))`
  if (hasMarks) yield* judgeLongNumbers(leaves, sql`(SELECT ${extracted} AS cells, ${json} AS original FROM ${from})`)

  const names = distinctNames(leaves.map(({ keys }) => keys.join('.')))
  const declaredAs = nameFinder(Array.from(values.declared ?? [], ([name, type]) => ({ name, type })))
  const columns = leaves.map(({ kinds }, index) => {
    const isText = parseType(declaredAs(names[index] ?? '')?.type ?? '')?.kind === 'str'
    const shared = isText ? undefined : typeOf(kinds)
    const type = shared ?? STR
    const value = (cells: Sql): Sql => {
      // As text, `1.10` is not `1.1`.
      if (!shared && kinds.has('float'))
        return unmarked(sql`json_extract_string(${withAllNumbersMarked(json)}, ${pointers[index] as Sql})`)
      const cell = sql`${cells}[${index + 1}]`
      return sql`CAST(${hasMarks ? unmarked(cell) : cell} AS ${sqlType(type)})`
    }
    return { name: names[index] ?? '', type, isAllNull: kinds.size === 0, value }
  })
  return { columns, extracted }
}

/** Read token by token, since `JSON.parse` would move keys such as `2025` to the front. */
function mergeStructures(structures: readonly string[]): Shape {
  let rank = 0
  const newShape = (keys: readonly string[]): Shape => ({ keys, kinds: new Set(), children: new Map(), rank: rank++ })
  const root = newShape([])
  for (const structure of structures) {
    const parents: Shape[] = []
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
        const [parent, key] = [parents.at(-1) as Shape, JSON.parse(text ?? '') as string]
        shape = parent.children.get(key) ?? newShape([...parent.keys, key])
        parent.children.set(key, shape)
      } else {
        const kind = SCALARS[token.slice(1, -1)]
        if (kind) shape.kinds.add(kind)
      }
    }
    if (rank > MAX_COLUMNS * 2) break
  }
  if (rank - 1 <= MAX_COLUMNS) return root
  throw problem(`these rows have more than ${grouped(MAX_COLUMNS)} different keys, which is the limit for columns`, {
    hint: 'If an object uses data as its keys, declare it as json in extract.columns.',
  })
}

function leavesOf(shape: Shape, values: JsonValues): Shape[] {
  const isRoot = shape.keys.length === 0
  const isObject = shape.kinds.size === 1 && shape.kinds.has('object')
  const name = shape.keys.join('.')
  const inner = (): Shape[] => [...shape.children.values()].flatMap((child) => leavesOf(child, values))
  const staysWhole = values.declared?.has(name) || values.staysWhole?.(name)
  if (isObject && (shape.children.size > 0 || isRoot) && !staysWhole) return inner()
  const isEntered = [...(values.declared?.keys() ?? [])].some((declared) => declared.startsWith(`${name}.`))
  return isEntered ? [shape, ...inner()] : [shape]
}

/** Undefined for a column that mixes kinds. */
function typeOf(kinds: ReadonlySet<JsonKind>): ValueType | undefined {
  const isOnly = (...allowed: JsonKind[]): boolean => [...kinds].every((kind) => allowed.includes(kind))
  if (isOnly('string')) return STR
  if (isOnly('int')) return INT
  if (isOnly('int', 'float')) return FLOAT
  if (isOnly('bool')) return BOOL
  return isOnly('array', 'object') ? JSON_VALUE : undefined
}

/** A marked number looks like a string. Its column is numeric all the same, if every digit survives. */
function* judgeLongNumbers(leaves: readonly Shape[], cells: Sql): Planning<void> {
  const doubtful = leaves.flatMap((leaf, index) =>
    leaf.kinds.has('string') ? { leaf, cell: sql`cells[${index + 1}]` } : [],
  )
  if (doubtful.length === 0) return
  const tests = doubtful.map(({ leaf, cell }) => {
    const pointer = literal(jsonPointer(leaf.keys))
    const isMarked = sql`starts_with(${cell}, ${literal(NUMBER_MARK)})`
    const digits = sql`${cell}[2:]`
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
