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

/** DuckDB and PostgreSQL. */
export const STANDARD_DIALECT: QueryDialect = {
  quoting:
    /(?<comment>--.*|\/\*(?<mayNest>[\s\S]*?\*)\/)|\b[eE]'(?:[^'\\]|\\[\s\S]|'')*'|'[^']*(?:''[^']*)*'|"[^"]*"|(?<![\w$])\$(?<tag>[A-Za-z_]\w*|)\$[\s\S]*?\$\k<tag>\$/y,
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
  if (!match) return { length: 1 }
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
