import type { ReadRequest } from '../../connectors/connector.ts'
import { problem } from '../../core/diagnostics/diagnostic.ts'
import type { ComparisonOperator } from '../../core/expression/tree.ts'
import type { Bindings, BoundValue } from '../../core/placeholders/placeholder.ts'
import { bindQuery, type QueryDialect } from '../../core/placeholders/query.ts'
import type { Predicate } from '../../core/plan/predicate.ts'
import { NUMBER_PATTERN } from '../../core/values/numbers.ts'
import { isNumeric } from '../../core/values/types.ts'
import type { Select, Selectable } from './dialect.ts'
import type { ServerColumn, Tests } from './server-type.ts'
import type { Statements } from './statements.ts'

/** A user's query with its placeholders as literals, and without a closing semicolon. */
export function queryText(query: string, bindings: Bindings, statements: Statements): string {
  return bindQuery(withoutEnding(query, statements.query), bindings, statements.query)
    .map((part) => (typeof part === 'string' ? part : ` ${statements.literal(part)} `))
    .join('')
}

export function withoutEnding(query: string, { quoting }: QueryDialect): string {
  let end = 0
  for (const match of query.matchAll(new RegExp(`${quoting.source}|[^\\s;]`, 'g')))
    if (!match.groups?.comment) end = match.index + match[0].length
  if (end === 0) throw problem('the query is empty')
  return query.slice(0, end)
}

/** The digits of a value that is a finite number. */
export function digitsOf({ type, text }: BoundValue): string | undefined {
  return isNumeric(type) && NUMBER_PATTERN.test(text) ? text : undefined
}

export function compared(left: string, operator: ComparisonOperator | 'in', values: readonly string[]): string {
  if (operator === 'in') return `${left} IN (${values.join(', ')})`
  return `${left} ${{ '==': '=', '!=': '<>' }[operator as string] ?? operator} ${values[0]}`
}

/** Values that any server reads as the engine does: no infinity, no year 0, no number past a server's digits. */
const ORDINARY = /^(?:true|false|-?\d{1,30}(?:\.\d{1,30})?|[1-9]\d{3}-\d\d-\d\d(?: [\d:.]+(?:\+00:00)?)?)$/

/** For a type that the server orders as the engine does. */
export function orderedTests(literal: (value: BoundValue) => string): Tests {
  return {
    compare: (column, operator, values) =>
      values.every(({ text }) => ORDINARY.test(text)) ? compared(column, operator, values.map(literal)) : undefined,
  }
}

/** A condition that holds for every row that the predicate keeps, and perhaps more. Undefined keeps them all. */
function condition(predicate: Predicate, columns: readonly ServerColumn[], statements: Statements): string | undefined {
  if ('operands' in predicate) {
    const parts = predicate.operands.flatMap((operand) => condition(operand, columns, statements) ?? [])
    if (predicate.kind === 'or' && parts.length < predicate.operands.length) return undefined
    return parts.length > 1 ? `(${parts.join(` ${predicate.kind.toUpperCase()} `)})` : parts[0]
  }
  const tests = columns.find(({ name }) => name === predicate.column)?.server.tests
  const column = statements.quote(predicate.column)
  if (!tests) return undefined
  if (predicate.kind === 'compare') return tests.compare(column, predicate.operator, [predicate.value])
  if (predicate.kind === 'in') return tests.compare(column, 'in', predicate.values)
  if (predicate.kind === 'contains') {
    const { part, place } = predicate
    const pattern = `${place === 'start' ? '' : '%'}${part.replace(/[!%_]/g, '!$&')}${place === 'end' ? '' : '%'}`
    return tests.like?.(column, pattern)
  }
  return predicate.kind === 'null' ? (tests.isNull?.(column) ?? `${column} IS NULL`) : `${column} IS NOT NULL`
}

/** What to ask of the database, for no less than the request needs. */
export function planSelect(
  selectable: Selectable,
  request: ReadRequest,
  statements: Statements,
  isOnlyRead = false,
): Select {
  const { origin, primaryKey, size } = selectable
  const { limit } = request
  if ('statement' in origin)
    return { statement: origin.statement, isVerbatim: true, columns: selectable.columns, limit }
  const columns = selectable.columns.filter(({ name }) => request.columns?.has(name) ?? true)
  const items = columns.map(({ name, server }) => server.select?.(statements.quote(name)) ?? statements.quote(name))
  const where = request.filter && condition(request.filter, selectable.columns, statements)
  const needsOrder = !request.isUnordered || limit !== undefined
  const isInStoredOrder = needsOrder && primaryKey.length === 0
  const storedOrder = isInStoredOrder ? selectable.storedOrder : undefined
  const sortedBy = needsOrder ? primaryKey : []
  const statementFor = (test: string | undefined): string =>
    [
      `SELECT ${items.join(', ') || '1'} FROM ${origin.from}`,
      storedOrder?.hint,
      test && `WHERE ${test}`,
      sortedBy.length > 0 && `ORDER BY ${sortedBy.map((name) => statements.quote(name)).join(', ')}`,
      limit !== undefined && `LIMIT ${limit}`,
    ]
      .filter(Boolean)
      .join(' ')
  const isWhole = isOnlyRead && !where && limit === undefined
  const whole = isWhole ? { from: origin.from, size, key: sortedBy[0], where: statementFor } : undefined
  return { statement: statementFor(where), columns, limit, settings: storedOrder?.settings, whole }
}
