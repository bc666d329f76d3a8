import { once } from '../sql/slot.ts'
import { joined, type Sql, sql } from '../sql/sql.ts'
import { NUMBER_PATTERN } from '../values/numbers.ts'
import { compareTexts } from '../values/order.ts'
import { BOOL, isNumeric, typeName } from '../values/types.ts'
import { type ComparisonOperator, ExpressionError, type Range } from './tree.ts'
import { adaptLiterals, describe, mismatch, type Scope, sharedType, type Typed, test } from './typed.ts'

const SQL_OPERATORS: Record<ComparisonOperator, Sql> = {
  '==': sql`=`,
  '!=': sql`<>`,
  '<': sql`<`,
  '<=': sql`<=`,
  '>': sql`>`,
  '>=': sql`>=`,
}

/** The operands, once it is sure that the first can be compared with each of the others. */
export function comparable(given: readonly Typed[], range: Range, scope: Scope): Typed[] {
  // A json value is compared as its text.
  const parts = adaptLiterals(
    given.map((part): Typed => (part.type.kind === 'json' ? { ...part, type: { kind: 'str' } } : part)),
    scope,
  )
  const [first, ...others] = parts as [Typed, ...Typed[]]
  for (const other of others) {
    if (sharedType(first.type, other.type)) continue
    const message = `cannot compare ${describe(first)} with ${describe(other)}`
    const [text, typed] = first.type.kind === 'str' ? [first, other] : [other, first]
    if (text.literal !== undefined && text.type.kind === 'str' && isNumeric(typed.type)) {
      throw new ExpressionError(message, range, 'Write the number without quotes, or cast the other side to str.')
    }
    throw mismatch(message, range, [first, other], isNumeric(typed.type) ? undefined : typeName(typed.type))
  }
  return parts
}

export function comparison(
  operator: ComparisonOperator,
  first: Typed,
  second: Typed,
  range: Range,
  scope: Scope,
): Typed {
  const isEquality = operator === '==' || operator === '!='
  if (isEquality && (first.isNull || second.isNull)) {
    const nullTest = operator === '==' ? sql`IS NULL` : sql`IS NOT NULL`
    return { sql: sql`(${(first.isNull ? second : first).sql} ${nullTest})`, type: BOOL, range, isTest: true }
  }
  const [left, right] = comparable([first, second], range, scope) as [Typed, Typed]
  const symbol = SQL_OPERATORS[operator]
  if (operator === '!=')
    return { sql: sql`coalesce(${left.sql} <> ${right.sql}, true)`, type: BOOL, range, isTest: true }
  if (!isEquality && [left, right].some(({ type }) => type.kind === 'float'))
    return test(compareFloats(left, operator, right), range)
  const maySpellNumbers = [left, right].every(
    ({ type, literal }) => type.kind === 'str' && NUMBER_PATTERN.test(literal ?? '0'),
  )
  if (isEquality || !maySpellNumbers) return test(sql`${left.sql} ${symbol} ${right.sql}`, range)
  return test(
    once(left.sql, (a) => once(right.sql, (b) => compareTexts(a, symbol, b))),
    range,
  )
}

/** The engine puts NaN above every number, so that it would pass `x > 100`. It is neither above nor below any. */
function compareFloats(left: Typed, operator: ComparisonOperator, right: Typed): Sql {
  const [greater, lesser] = operator.startsWith('>') ? [left, right] : [right, left]
  const symbol = operator.endsWith('=') ? sql`>=` : sql`>`
  if (greater.type.kind !== 'float' || greater.literal !== undefined) return sql`${greater.sql} ${symbol} ${lesser.sql}`
  return once(greater.sql, (value) => sql`(${value} ${symbol} ${lesser.sql} AND NOT isnan(${value}))`)
}

export function membership(operand: Typed, items: readonly Typed[], range: Range, scope: Scope): Typed {
  if (items.length === 0) return { sql: sql`false`, type: BOOL, range, isTest: true }
  const [value, ...choices] = comparable([operand, ...items], range, scope).map((part) => part.sql) as [Sql, ...Sql[]]
  return test(sql`${value} IN (${joined(choices)})`, range)
}
