import { once } from '../sql/slot.ts'
import { literal, type Sql, sql } from '../sql/sql.ts'
import { asFloat } from '../values/numbers.ts'
import {
  asDecimal,
  commonType,
  decimal,
  FLOAT,
  INT,
  isDated,
  isNumeric,
  MAX_PRECISION,
  STR,
  sameType,
  sqlType,
  type ValueType,
} from '../values/types.ts'
import { canOverflow } from './overflow.ts'
import { type ArithmeticOperator, ExpressionError, type Range } from './tree.ts'
import { adaptLiterals, describe, mismatch, type Scope, type Typed } from './typed.ts'

type Result = [Sql, ValueType]

export const floatOf = ({ sql: value, type }: Typed): Sql => (type.kind === 'float' ? value : asFloat(value))

/** An infinity survives a sum, a product and being divided, so one test after them all is enough. */
const uncheckedFloatOf = (part: Typed): Sql => part.unchecked ?? floatOf(part)

export function requireNumber(part: Typed, what: string): Typed {
  if (part.isNull) return { ...part, sql: sql`CAST(NULL AS BIGINT)`, type: INT }
  if (isNumeric(part.type)) return part
  const message = `${what} needs a number, not ${describe(part)}`
  if (isDated(part.type))
    throw new ExpressionError(
      message,
      part.range,
      "For dates, use date_add(d, n, 'day') or date_diff('day', from, to).",
    )
  throw mismatch(message, part.range, [part])
}

/** A float that could overflow comes `unchecked`. */
export function arithmetic(
  operator: ArithmeticOperator,
  first: Typed,
  second: Typed,
  range: Range,
  scope: Scope,
): Typed {
  const areTexts = [first, second].every(({ type }) => type.kind === 'str') && !(first.isNull && second.isNull)
  if (operator === '+' && areTexts) return joinTexts(first, second, range)
  if (operator === '+' && (first.isJoined || second.isJoined)) {
    throw new ExpressionError(
      `"+" cannot join ${describe(first)} and ${describe(second)}`,
      range,
      'Use concat(a, b), which takes any types, or cast first.',
    )
  }
  const [left, right] = adaptLiterals(
    [first, second].map((part) => requireNumber(part, `"${operator}"`)),
    scope,
  ) as [Typed, Typed]
  const [value, type] = OPERATORS[operator](left, right, range)
  const isUnchecked = type.kind === 'float' && canOverflow(operator, left, right)
  if (type.kind !== 'float' || isUnchecked) scope.mayFail()
  return { sql: value, type, range, unchecked: isUnchecked ? value : undefined }
}

function joinTexts(left: Typed, right: Typed, range: Range): Typed {
  if (left.isJoined || right.isJoined || left.isNull || right.isNull) {
    // Without the cast, a null constant would leave the result with no type.
    return { sql: sql`CAST(${left.sql} || ${right.sql} AS VARCHAR)`, type: STR, range, isJoined: true }
  }
  throw new ExpressionError(
    `"+" between ${describe(left)} and ${describe(right)} could mean adding or joining`,
    range,
    'To add them, cast them to numbers first. To join them, write concat(a, b).',
  )
}

function sumOrProduct(operator: Sql, isProduct: boolean): (left: Typed, right: Typed, range: Range) => Result {
  return (left, right, range) => {
    const kinds = [left.type.kind, right.type.kind]
    if (kinds.includes('float')) return [sql`(${uncheckedFloatOf(left)} ${operator} ${uncheckedFloatOf(right)})`, FLOAT]
    if (!kinds.includes('decimal')) return [sql`(${left.sql} ${operator} ${right.sql})`, INT]
    const [a, b] = [asDecimal(left.type), asDecimal(right.type)]
    const scale = isProduct ? a.scale + b.scale : Math.max(a.scale, b.scale)
    const whole = isProduct
      ? a.precision + b.precision - scale
      : Math.max(a.precision - a.scale, b.precision - b.scale) + 1
    if (scale > MAX_PRECISION)
      throw new ExpressionError(`this product would have more than ${MAX_PRECISION} decimals`, range)
    const type = decimal(Math.min(MAX_PRECISION, whole + scale), scale)
    // Left alone, the engine keeps narrow decimals in 18 digits, and overflows there.
    const widened = sql`CAST(${left.sql} AS ${sqlType(decimal(type.precision, a.scale))})`
    return [sql`CAST(${widened} ${operator} ${right.sql} AS ${sqlType(type)})`, type]
  }
}

// The engine expands `nullif` to two copies of its argument.
const unlessZero = (divisor: Sql, { literal }: Typed): Sql =>
  Number(literal) ? divisor : once(divisor, (value) => sql`nullif(${value}, 0)`)

/** Gives `body` the operands in one type, with a zero divisor made null. */
function division(left: Typed, right: Typed, body: (a: Sql, b: Sql, type: ValueType) => Sql): Result {
  const type = commonType(left.type, right.type) ?? FLOAT
  const [a, b] = [left, right].map((part) =>
    sameType(part.type, type) ? part.sql : sql`CAST(${part.sql} AS ${sqlType(type)})`,
  ) as [Sql, Sql]
  return [once(a, (a) => once(unlessZero(b, right), (b) => body(a, b, type))), type]
}

/** Whether the engine's remainder, which has the dividend's sign, differs from Python's, which has the divisor's. */
const wraps = (a: Sql, b: Sql): Sql => sql`(${a} % ${b} <> 0 AND (${a} < 0) <> (${b} < 0))`
const remainder = (a: Sql, b: Sql): Sql => sql`CASE WHEN ${wraps(a, b)} THEN ${a} % ${b} + ${b} ELSE ${a} % ${b} END`

function floorQuotient(a: Sql, b: Sql, type: ValueType): Sql {
  const adjustment = sql`CAST(${wraps(a, b)} AS BIGINT)`
  if (type.kind === 'float') return sql`(round((${a} - ${a} % ${b}) / ${b}) - ${adjustment} + 0)`
  if (type.kind === 'int') return sql`(${a} // ${b} - ${adjustment})`
  const unscaled = (value: Sql): Sql => sql`CAST(replace(CAST(${value} AS VARCHAR), ${literal('.')}, '') AS HUGEINT)`
  return sql`CAST(${unscaled(a)} // ${unscaled(b)} - ${adjustment} AS DECIMAL(${MAX_PRECISION}, 0))`
}

function power(left: Typed, right: Typed): Result {
  const value = once(floatOf(left), (base) =>
    once(floatOf(right), (exponent) => {
      const isUndefined = sql`(${base} = 0 AND ${exponent} < 0) OR (${base} < 0 AND ${exponent} <> trunc(${exponent}))`
      return sql`CASE WHEN ${isUndefined} THEN NULL ELSE pow(${base}, ${exponent}) END`
    }),
  )
  return [value, FLOAT]
}

const OPERATORS: Record<ArithmeticOperator, (left: Typed, right: Typed, range: Range) => Result> = {
  '+': sumOrProduct(sql`+`, false),
  '-': sumOrProduct(sql`-`, false),
  '*': sumOrProduct(sql`*`, true),
  '/': (left, right) => [sql`(${uncheckedFloatOf(left)} / ${unlessZero(floatOf(right), right)})`, FLOAT],
  '//': (left, right) => {
    const [value, type] = division(left, right, floorQuotient)
    return [value, type.kind === 'decimal' ? decimal(MAX_PRECISION, 0) : type]
  },
  '%': (left, right) => division(left, right, (a, b, type) => sql`CAST(${remainder(a, b)} AS ${sqlType(type)})`),
  '**': power,
}
