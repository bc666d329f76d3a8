/** Lists, structs and maps as JSON, with each value inside spelt as it would be in a column of its own. */
import { newSlot, once } from '../sql/slot.ts'
import { engineType, identifier, joined, type Sql, sql } from '../sql/sql.ts'
import { withLongNumbersMarked, withLongNumbersRestored, withNonFiniteQuoted } from './json.ts'
import { asText } from './text.ts'
import { BYTES, INSTANT } from './types.ts'

type Change = (value: Sql) => Sql

/** For the types that the engine's `to_json` would alter. */
const SPELLINGS = new Map<string, Change>([
  ['BLOB', (value) => asText(value, BYTES)],
  // By way of its digits, so that 1.1 does not become 1.100000023841858.
  ['FLOAT', (value) => sql`CAST(CAST(${value} AS VARCHAR) AS DOUBLE)`],
  ['TIMESTAMP WITH TIME ZONE', (value) => asText(sql`CAST(${value} AS TIMESTAMP)`, INSTANT)],
  ['JSON', (value) => sql`CAST(${withLongNumbersMarked(sql`CAST(${value} AS VARCHAR)`)} AS JSON)`],
])
const DECODINGS = new Map<string, Change>([['BLOB', (value) => sql`from_base64(${value})`]])

const QUOTED = `"(?:[^"]|"")*"|'(?:[^']|'')*'`
const FIELD = new RegExp(`^(${QUOTED}|\\S+) (.*)$`, 's')

/** What stands between the commas in a type's outer brackets. */
function argumentsOf(type: string): string[] {
  const found: string[] = []
  let [depth, start] = [0, type.indexOf('(') + 1]
  for (const { 0: token, index } of type.matchAll(new RegExp(`${QUOTED}|[(),]`, 'g'))) {
    depth += token === '(' ? 1 : token === ')' ? -1 : 0
    if (token === ',' ? depth !== 1 : depth !== 0) continue
    found.push(type.slice(start, index).trim())
    start = index + 1
  }
  return found
}

const eachItem = (list: Sql, change: Change | undefined): Sql => {
  const item = newSlot()
  return change ? sql`list_transform(${list}, lambda ${item}: ${change(sql`${item}`)})` : list
}

/** Applies `changes` wherever their types occur in one that the engine reported. Undefined if none does. */
function throughout(type: string, changes: ReadonlyMap<string, Change>): Change | undefined {
  if (type.endsWith(']')) {
    const change = throughout(type.slice(0, type.lastIndexOf('[')), changes)
    return change && ((list) => eachItem(list, change))
  }
  if (type.startsWith('MAP(')) {
    const [keys, values] = argumentsOf(type).map((inner) => throughout(inner, changes))
    if (!keys && !values) return undefined
    return (map) => sql`map(${eachItem(sql`map_keys(${map})`, keys)}, ${eachItem(sql`map_values(${map})`, values)})`
  }
  if (!type.startsWith('STRUCT(')) return changes.get(type)
  const fields = argumentsOf(type).flatMap((field) => {
    const [, written = '', inner = ''] = FIELD.exec(field) ?? []
    const change = throughout(inner, changes)
    return change ? { name: identifier(written.replace(/^"|"$/g, '').replaceAll('""', '"')), change } : []
  })
  if (fields.length === 0) return undefined
  return (value) =>
    once(value, (struct) => {
      const updates = fields.map(({ name, change }) => sql`${name} := ${change(sql`(${struct}).${name}`)}`)
      return sql`CASE WHEN ${struct} IS NOT NULL THEN struct_update(${struct}, ${joined(updates)}) END`
    })
}

export function nestedAsJson(stored: Sql, type: string): Sql {
  const json = sql`CAST(to_json(${throughout(type, SPELLINGS)?.(stored) ?? stored}) AS VARCHAR)`
  const exact = /\bJSON\b/.test(type) ? withLongNumbersRestored(json) : json
  return /\b(?:DOUBLE|FLOAT)\b/.test(type) ? withNonFiniteQuoted(exact) : exact
}

/** The reverse; null for a value that the type cannot hold. */
export function jsonAsNested(json: Sql, type: string): Sql {
  const withText = type.replace(new RegExp(`${QUOTED}|\\bBLOB\\b(?! )`, 'g'), (word) =>
    word.replace(/^BLOB/, 'VARCHAR'),
  )
  const value = sql`TRY_CAST(CAST(${json} AS JSON) AS ${engineType(withText)})`
  const decode = throughout(type, DECODINGS)
  return decode ? sql`TRY(CAST(${decode(value)} AS ${engineType(type)}))` : value
}
