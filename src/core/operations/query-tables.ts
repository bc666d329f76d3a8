import { listed } from '../diagnostics/wording.ts'
import { firstRow, type Planning } from '../relation/request.ts'
import type { StepContext } from '../relation/step.ts'
import { literal, sql } from '../sql/sql.ts'

/** The parts of the engine's syntax tree that say what a query reads. */
interface SyntaxNode {
  readonly type?: unknown
  readonly qualified_name?: { readonly path: readonly string[] }
  readonly function?: { readonly function_name: string }
  readonly class?: unknown
  readonly ref_type?: unknown
  readonly alias?: string
  readonly column_names?: readonly string[]
  readonly column_name_alias?: readonly string[]
  readonly cte_name?: string
  readonly cte_map?: { readonly map: readonly { readonly key: string; readonly value: unknown }[] }
}

interface Parsed {
  readonly statements?: readonly unknown[]
  readonly error_type?: string
  readonly error_message?: string
}

/** The table functions that only compute. The others read files, guessing their types, or change the engine. */
const TABLE_FUNCTIONS = ['unnest', 'range', 'generate_series', 'repeat', 'json_each', 'json_tree']

/** The syntax that takes columns without naming them. */
const UNNAMED: ReadonlySet<unknown> = new Set(['STAR', 'POSITIONAL_REFERENCE', 'NATURAL', 'PIVOT', 'SHOW_REF'])

/** As the engine compares names: only ASCII letters have a case. */
export const folded = (name: string): string => name.replace(/[A-Z]/g, (letter) => letter.toLowerCase())

export interface Reads {
  /** As the query spells them. */
  readonly tables: ReadonlySet<string>
  mayUse(column: string): boolean
}

/** What a user's query reads. Has the engine parse it, to be sure that it is one SELECT. */
export function* readsOf(query: string, step: StepContext): Planning<Reads> {
  const [tree] = yield* firstRow(sql`SELECT json_serialize_sql(${literal(query)})`)
  const { statements, error_type, error_message } = JSON.parse(tree ?? '{}') as Parsed
  if (error_type === 'parser') throw step.error(`this is not valid SQL: ${error_message}`, { at: 'query' })
  const notOneSelect = (): Error =>
    step.error('the query must be one SELECT', {
      at: 'query',
      hint: /\bpivot\b/i.test(query) ? 'A PIVOT must list its values with IN (…). Or use a pivot step.' : undefined,
    })
  if (statements?.length !== 1) throw notOneSelect()

  const tables = new Set<string>()
  const [words, tableNames, lastNames] = [new Set<string>(), new Set<string>(), new Set<string>()]
  let takesUnnamed = false
  const visit = (value: unknown, outer: readonly string[]): void => {
    if (typeof value === 'string') words.add(folded(value))
    if (typeof value !== 'object' || value === null) return
    const { cte_map, ...node } = value as SyntaxNode
    const defined = node.cte_name === undefined ? [...outer] : [...outer, node.cte_name.toLowerCase()]
    for (const { key, value: definition } of cte_map?.map ?? []) {
      visit(definition, defined)
      defined.push(key.toLowerCase())
    }
    if (typeof node.type === 'string' && node.type.endsWith('_QUERY_NODE')) throw notOneSelect()
    const table = node.type === 'BASE_TABLE' ? node.qualified_name?.path.join('.') : undefined
    if (table !== undefined && !defined.includes(table.toLowerCase())) tables.add(table)
    if (table !== undefined) tableNames.add(folded(node.alias || table))
    if (node.column_names) lastNames.add(folded(node.column_names.at(-1) ?? ''))
    takesUnnamed ||=
      Boolean(node.column_name_alias?.length) ||
      [node.class, node.type, node.ref_type].some((kind) => UNNAMED.has(kind))
    const called = node.type === 'TABLE_FUNCTION' ? (node.function?.function_name ?? '') : undefined
    if (called !== undefined && !TABLE_FUNCTIONS.includes(called.toLowerCase())) {
      throw step.error(`a query cannot read from ${called}()`, {
        at: 'query',
        hint: `Declare a file as a source, and use its name. The table functions are ${listed(TABLE_FUNCTIONS)}.`,
      })
    }
    for (const child of Object.values(node)) visit(child, defined)
  }
  visit(statements, [])
  // A table's name, used as a value, is the whole row.
  takesUnnamed ||= [...tableNames].some((name) => lastNames.has(name))
  return { tables, mayUse: (column) => takesUnnamed || words.has(folded(column)) }
}
