import { literal, type Sql, sql } from '../sql/sql.ts'

/** A string in JSON text, for patterns that must step over strings. */
export const JSON_STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`

/** JSON text without the spaces between its tokens. The engine's own `json()` would round long numbers. */
export function compactJson(text: Sql): Sql {
  return sql`regexp_replace(${text}, ${literal(`(${JSON_STRING})|\\s+`)}, '\\1', 'g')`
}

/** The engine also accepts `NaN`, `Infinity` and a comma before a closing bracket, which JSON does not. */
export function isValidJson(text: Sql): Sql {
  const bare = sql`regexp_replace(${text}, ${literal(`${JSON_STRING}|true|false|null`)}, '0', 'g')`
  return sql`(json_valid(${text}) AND NOT regexp_matches(${bare}, '[nNiI]|,\\s*[\\]}]'))`
}

/** The engine writes `NaN` and `Infinity` bare, which no other reader of JSON accepts. As strings they are kept. */
export function withNonFiniteQuoted(json: Sql): Sql {
  const marked = withMarks(json, 'NaN|-?Infinity')
  return sql`CASE WHEN regexp_matches(${json}, 'NaN|Infinity') THEN replace(${marked}, ${literal(NUMBER_MARK)}, '') ELSE ${json} END`
}

// Sixteen digits or more, or an exponent of three: beyond what a float is sure to give back.
const LONG_NUMBER = String.raw`-?(?:\d\.?){16,}(?:[eE][+-]?\d+)?|-?[\d.]+[eE][+-]?\d{3,}`

function mayHoldLongNumber(text: Sql): Sql {
  return sql`regexp_matches(${text}, ${literal(String.raw`[:,\[]\s*(?:${LONG_NUMBER})`)})`
}

/** Begins a string that stands for a number. Noncharacters, which Unicode sets aside for such inner use. */
export const NUMBER_MARK = '\ufdd3\ufdef\ufde1'

const ANY_NUMBER = String.raw`-?[\d.]+(?:[eE][+-]?\d+)?`

function withMarks(text: Sql, number: string): Sql {
  const token = `(${JSON_STRING})|(${number})|(${ANY_NUMBER})`
  const wrapped = sql`regexp_replace(${text}, ${literal(token)}, ${literal(`\\1\\3"${NUMBER_MARK}\\2"`)}, 'g')`
  return sql`replace(${wrapped}, ${literal(`"${NUMBER_MARK}"`)}, '')`
}

/** The engine rounds long numbers as it parses JSON. This wraps them in marked strings first, so no digit is lost. */
export function withLongNumbersMarked(text: Sql): Sql {
  return sql`CASE WHEN ${mayHoldLongNumber(text)} THEN ${withMarks(text, LONG_NUMBER)} ELSE ${text} END`
}

/** The engine also spells numbers its own way. This keeps the spelling of each. */
export function withAllNumbersMarked(text: Sql): Sql {
  return withMarks(text, ANY_NUMBER)
}

/** JSON text with its marked numbers bare again. */
export function withLongNumbersRestored(json: Sql): Sql {
  return sql`regexp_replace(${json}, ${literal(`"${NUMBER_MARK}([^"]*)"`)}, '\\1', 'g')`
}

/** What `json_extract_string` gave for marked JSON, be it a number, a string or more JSON, with its marks gone. */
export function unmarked(extracted: Sql): Sql {
  return sql`replace(${withLongNumbersRestored(extracted)}, ${literal(NUMBER_MARK)}, '')`
}

/** The keys and indexes of a path such as `$.a.b[0]`; undefined if it is none. */
export function parseJsonPath(path: string): string[] | undefined {
  const bare = path.replace(/^\$(?:$|\.|(?=\[))/, '').replace(/\[\*\]$/, '')
  if (!/^(?:(?:^|\.)[^.[\]]+(?![^.[\]])|\[\d+\])*$/.test(bare)) return undefined
  return bare.split(/[.[\]]/).filter((key) => key !== '')
}

/** Keys as a path that the engine takes. */
export function jsonPointer(keys: readonly string[]): string {
  return keys.map((key) => `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('') || '$'
}
