import { once } from '../sql/slot.ts'
import { type Sql, sql } from '../sql/sql.ts'
import { asFloat, EXACT_FLOATS, NUMBER_PATTERN } from '../values/numbers.ts'
import { compareTexts } from '../values/order.ts'
import { BOOL, isNumeric, typeName } from '../values/types.ts'
import { type ComparisonOperator, ExpressionError, type Range } from './tree.ts'
import {
  adaptLiterals,
  describe,
  mismatch,
  outgrows,
  outgrowsFloats,
  type Scope,
  sharedType,
  type Typed,
  test,
} from './typed.ts'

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
  const condition = compared(left, operator, right, scope)
  return operator === '!='
    ? { sql: sql`coalesce(${condition}, true)`, type: BOOL, range, isTest: true }
    : test(condition, range)
}

/** Null if either side is. */
export function compared(left: Typed, operator: ComparisonOperator, right: Typed, scope: Scope): Sql {
  const symbol = SQL_OPERATORS[operator]
  const isOrdering = operator !== '==' && operator !== '!='
  const parts = [left, right]
  const usingBoth = (body: (a: Sql, b: Sql) => Sql): Sql => once(left.sql, (a) => once(right.sql, (b) => body(a, b)))
  if (parts.some(({ type }) => type.kind === 'float')) {
    const plain = (a: Sql, b: Sql): Sql =>
      isOrdering ? orderFloats({ ...left, sql: a }, operator, { ...right, sql: b }) : sql`${a} ${symbol} ${b}`
    if (!mayBlur(left, right) && !mayBlur(right, left)) return plain(left.sql, right.sql)
    return usingBoth((a, b) => {
      const [x, y] = [a, b].map((value) => sql`CAST(${value} AS HUGEINT)`) as [Sql, Sql]
      return sql`CASE WHEN ${a} = ${b} AND abs(${asFloat(a)}) >= ${EXACT_FLOATS} THEN ${x} ${symbol} ${y} ELSE ${plain(a, b)} END`
    })
  }
  if (parts.some(({ type }) => outgrows(type, sharedType(left.type, right.type) ?? type))) scope.mayFail()
  const maySpellNumbers = parts.every(({ type, literal }) => type.kind === 'str' && NUMBER_PATTERN.test(literal ?? '0'))
  return isOrdering && maySpellNumbers
    ? usingBoth((a, b) => compareTexts(a, symbol, b))
    : sql`${left.sql} ${symbol} ${right.sql}`
}

/** The engine compares a whole number with a float as two floats, which makes long neighbours equal. */
function mayBlur(whole: Typed, float: Typed): boolean {
  return outgrowsFloats(whole) && !(Math.abs(Number(float.literal)) < EXACT_FLOATS)
}

/** The engine puts NaN above every number, so that it would pass `x > 100`. It is neither above nor below any. */
function orderFloats(left: Typed, operator: ComparisonOperator, right: Typed): Sql {
  const [greater, lesser] = operator.startsWith('>') ? [left, right] : [right, left]
  const symbol = operator.endsWith('=') ? sql`>=` : sql`>`
  if (greater.type.kind !== 'float' || greater.literal !== undefined) return sql`${greater.sql} ${symbol} ${lesser.sql}`
  return once(greater.sql, (value) => sql`(${value} ${symbol} ${lesser.sql} AND NOT isnan(${value}))`)
}
