import { problem } from '../diagnostics/diagnostic.ts'
import { quoted } from '../diagnostics/wording.ts'
import { STR } from '../values/types.ts'
import {
  type Bindings,
  type BoundValue,
  fillTemplate,
  parseTemplate,
  placeholderAt,
  placeholdersIn,
} from './placeholder.ts'

/** A SQL query as the user's own text and the values between it, which whoever runs it writes as literals. */
export type BoundQuery = readonly (string | BoundValue)[]

export interface QueryDialect {
  /** A sticky pattern for one comment, quoted name or string. Comments are in a group named `comment`. */
  readonly quoting: RegExp
  /** The text of a string, given as written; undefined for quoting in which a placeholder cannot stand. */
  unquote(written: string): string | undefined
}

const LETTER = String.raw`A-Za-z_\x80-\uffff`
const LINE_COMMENT = String.raw`--[^\n\r]*`
const WITH_ESCAPES = String.raw`'(?:[^'\\]|\\[\s\S]|'')*'`
/** After a line break, a string goes on from the one before it, and by that one's rules. So would a value. */
const GOES_ON = String.raw`[ \t\f]*(?:${LINE_COMMENT})?[\n\r](?:\s|${LINE_COMMENT}[\n\r])*(?:${WITH_ESCAPES}|[$\{]\{[^{}]*\}+)`

/** DuckDB and PostgreSQL. */
export const STANDARD_DIALECT: QueryDialect = {
  quoting: new RegExp(
    [
      String.raw`(?<comment>${LINE_COMMENT}|/\*(?<mayNest>[\s\S]*?\*)/)`,
      String.raw`(?<![${LETTER}\d$])[eE]${WITH_ESCAPES}(?:${GOES_ON})*`,
      `'[^']*(?:''[^']*)*'|"[^"]*"`,
      String.raw`(?<![${LETTER}\d$])\$(?<tag>[${LETTER}][${LETTER}\d]*|)\$[\s\S]*?(?:\$\k<tag>\$|$)`,
    ].join('|'),
    'y',
  ),
  unquote: (written) => (written.startsWith("'") ? written.slice(1, -1).replaceAll("''", "'") : undefined),
}

/** A bare placeholder becomes a typed value. A string that holds placeholders becomes one text value. */
export function bindQuery(query: string, bindings: Bindings, dialect = STANDARD_DIALECT): BoundQuery {
  const parts: (string | BoundValue)[] = []
  let done = 0
  for (let at = 0; at < query.length; ) {
    const { length, value } = tokenAt(query, at, bindings, dialect)
    if (value) {
      parts.push(query.slice(done, at), value)
      done = at + length
    }
    at += length
  }
  return [...parts, query.slice(done)]
}

function tokenAt(
  query: string,
  at: number,
  bindings: Bindings,
  dialect: QueryDialect,
): { length: number; value?: BoundValue } {
  const bare = placeholderAt(query, at)
  if (bare) return { length: bare.written.length, value: bindings.resolve(bare) }
  dialect.quoting.lastIndex = at
  const match = dialect.quoting.exec(query)
  // A quote or a comment that is never closed is left for the server to refuse: a value must not close it.
  if (!match) return { length: /^(?:['"]|\/\*)/.test(query.slice(at, at + 2)) ? query.length - at : 1 }
  const [written] = match
  // The pattern cannot find the end of such a comment, and a value written inside it could close it.
  if (match.groups?.mayNest?.includes('/*') && placeholdersIn(parseTemplate(query.slice(at))).length > 0)
    throw problem('a placeholder cannot follow a comment that has another comment inside it', {
      hint: 'Remove the inner /* and */.',
    })
  const [inside] = match.groups?.comment ? [] : placeholdersIn(parseTemplate(written))
  if (!inside) return { length: written.length }
  const text = dialect.unquote(written)
  if (text === undefined) {
    throw problem(`${quoted(inside.written)} cannot stand inside ${quoted(written)}`, {
      hint: "A placeholder in a query is a value: write it bare, or inside plain 'single quotes'.",
    })
  }
  return { length: written.length, value: { type: STR, text: fillTemplate(parseTemplate(text), bindings) } }
}
