import { quoted } from '../diagnostics/wording.ts'
import type { Bindings } from '../placeholders/placeholder.ts'
import { failure } from '../sql/failure.ts'
import { once } from '../sql/slot.ts'
import { literal, type Sql, sql } from '../sql/sql.ts'
import { conversion } from '../values/convert.ts'
import { EXACT_FLOATS, readsEitherWay } from '../values/numbers.ts'
import {
  asDecimal,
  BOOL,
  commonType,
  DATETIME,
  decimal,
  FLOAT,
  INT,
  isDated,
  isNumeric,
  MAX_PRECISION,
  nullOf,
  STR,
  sameType,
  sqlType,
  typeName,
  type ValueType,
} from '../values/types.ts'
import { ExpressionError, type Range } from './tree.ts'

const FLOAT_DIGITS = 15

/** A part of an expression whose types have been checked. */
export interface Typed {
  readonly sql: Sql
  readonly type: ValueType
  readonly range: Range
  /** The literal `null`, which takes the type of whatever it meets. */
  readonly isNull?: boolean
  /** A bool that cannot be null. */
  readonly isTest?: boolean
  /** For a test: simpler SQL, which is true for the same rows and may be null for the others. */
  readonly unlessNull?: Sql | undefined
  /** For float arithmetic that could overflow: its SQL without the test for that. */
  readonly unchecked?: Sql | undefined
  /** A literal's text. */
  readonly literal?: string
  /** The column's name, when the part is nothing more than a column. */
  readonly column?: string
  /** Set for a column of text in which `1.200` may mean 1200. */
  readonly isPointInDoubt?: boolean
  /** Text that came from a literal by `+`, and so may be joined further. */
  readonly isJoined?: boolean
}

/** What compiling a part may need, or have to report, beyond its operands. */
export interface Scope {
  readonly bindings: Bindings
  /** Says that the part can stop the run on some values. */
  mayFail(): void
  /** Has the engine confirm a condition on constants before any row is read. */
  confirm(condition: Sql, error: ExpressionError): void
  /** Set when the engine must not see that a literal is a constant. */
  veil?(constant: Sql): Sql
}

export function veiled(part: Typed, { veil }: Scope): Typed {
  return veil && part.literal !== undefined ? { ...part, sql: veil(part.sql) } : part
}

export function describe({ column, literal, type, isNull }: Typed): string {
  if (isNull) return 'null'
  const kind = type.kind === 'str' ? 'text' : typeName(type)
  if (column !== undefined) return `column ${quoted(column)} (${kind})`
  return literal === undefined ? kind : type.kind === 'str' ? `the text ${quoted(literal)}` : literal
}

export function mismatch(message: string, range: Range, operands: readonly Typed[], wanted = 'float'): ExpressionError {
  const text = operands.find(({ type, isNull }) => type.kind === 'str' && !isNull)
  const hint =
    text?.column !== undefined
      ? `Add a cast step before this one, such as cast: {mapping: {${text.column}: ${wanted}}}.`
      : 'Convert one side first, with a cast step or with int(), float(), str() or date().'
  return new ExpressionError(message, range, hint)
}

export function constant(text: string, type: ValueType, range: Range): Typed {
  const value = type.kind === 'str' ? literal(text) : sql`CAST(${literal(text)} AS ${sqlType(type)})`
  return { sql: value, type, range, literal: text, isJoined: type.kind === 'str' }
}

export function numberConstant(text: string, range: Range): Typed {
  if (!/^-?\d+$/.test(text)) {
    if (!Number.isFinite(Number(text))) throw new ExpressionError(`${text} is too large for a float`, range)
    if (Number(text) === 0 && /^[^eE]*[1-9]/.test(text))
      throw new ExpressionError(`${text} is too small for a float`, range)
    return constant(text, FLOAT, range)
  }
  if (BigInt.asIntN(64, BigInt(text)) === BigInt(text)) return constant(text, INT, range)
  const exact = asDecimalConstant(constant(text, FLOAT, range))
  if (exact.type.kind !== 'decimal')
    throw new ExpressionError(`this number has more than ${MAX_PRECISION} digits`, range)
  return exact
}

/** Beside a decimal, `1.2` means exactly 1.2, and not the float nearest to it. */
function asDecimalConstant(part: Typed): Typed {
  const digits = part.type.kind === 'float' ? /^[+-]?(?:0*([1-9]\d*)|0*)(?:\.(\d*))?$/.exec(part.literal ?? '?') : null
  const [, whole = '', fraction = ''] = digits ?? []
  const precision = Math.max(1, whole.length) + fraction.length
  if (!digits || precision > MAX_PRECISION) return part
  return constant(part.literal ?? '', decimal(precision, fraction.length), part.range)
}

/** Lets literals take the type of what they stand beside. */
export function adaptLiterals(parts: readonly Typed[], scope: Scope): Typed[] {
  const others = parts.filter(({ isNull }) => !isNull)
  const dated = others.find(({ type }) => isDated(type) || type.kind === 'time')
  const hasDecimal = others.some(({ type }) => type.kind === 'decimal')
  return parts.map((part) => {
    if (part.isNull) return others[0] ? { ...part, sql: nullOf(others[0].type), type: others[0].type } : part
    if (dated && part.type.kind === 'str' && part.literal !== undefined) return readLiteral(part, dated.type, scope)
    return hasDecimal ? veiled(asDecimalConstant(part), scope) : part
  })
}

/** The commonest spelling of a date needs no word from the engine. */
function isIsoDay(text: string): boolean {
  return /^[1-9]\d{3}-\d\d-\d\d$/.test(text) && Boolean(new Date(text).toJSON()?.startsWith(text))
}

function readLiteral(part: Typed, like: ValueType, scope: Scope): Typed {
  const type = like.kind === 'date' && /\d:\d/.test(part.literal ?? '') ? DATETIME : like
  if (isIsoDay(part.literal ?? '') && isDated(type))
    return { sql: sql`CAST(${part.sql} AS ${sqlType(type)})`, type, range: part.range }
  const value = conversion(STR, type)?.convert(literal(part.literal ?? '')) ?? nullOf(type)
  const example = type.kind === 'time' ? '09:30' : '2025-03-04'
  scope.confirm(
    sql`${value} IS NOT NULL`,
    new ExpressionError(`${describe(part)} is not a ${typeName(type)}`, part.range, `Write it like '${example}'.`),
  )
  return { sql: value, type, range: part.range }
}

/** The type in which two values can be compared, or chosen between. */
export function sharedType(a: ValueType, b: ValueType): ValueType | undefined {
  if (isNumeric(a) && isNumeric(b)) return commonType(a, b) ?? FLOAT
  if (isDated(a) && isDated(b) && !sameType(a, b)) return a.kind === 'date' ? b : b.kind === 'date' ? a : undefined
  return commonType(a, b)
}

/** Whether it could be a whole number that no float holds. */
export function outgrowsFloats({ type, literal }: Typed): boolean {
  if (type.kind !== 'int' && type.kind !== 'decimal') return false
  return literal === undefined ? wholeDigits(type) > FLOAT_DIGITS : Math.abs(Number(literal)) >= EXACT_FLOATS
}

/** Two decimals, or one and an int, may need more digits together than a decimal has. */
export function outgrows(type: ValueType, shared: ValueType): boolean {
  return shared.kind === 'decimal' && wholeDigits(type) > wholeDigits(shared)
}

const wholeDigits = (type: ValueType): number => asDecimal(type).precision - asDecimal(type).scale

/** The parts as values of one type. `what` names the function or operator that needs it. */
export function unify(
  given: readonly Typed[],
  what: string,
  range: Range,
  scope: Scope,
): { type: ValueType; values: Sql[] } {
  const parts = adaptLiterals(given, scope)
  const first = parts[0] as Typed
  const type = parts.reduce((type, part) => {
    const shared = sharedType(type, part.type)
    if (shared) return shared
    const typed = [first, part].find(({ type }) => type.kind !== 'str')
    const wanted = typed && !isNumeric(typed.type) ? typeName(typed.type) : undefined
    throw mismatch(`${what} cannot mix ${describe(first)} with ${describe(part)}`, range, [first, part], wanted)
  }, first.type)
  const values = parts.map((part) => {
    if (sameType(part.type, type)) return part.sql
    const mayNotFit = type.kind === 'float' ? outgrowsFloats(part) : outgrows(part.type, type)
    return mayNotFit ? converted(part, type, range, scope).sql : sql`CAST(${part.sql} AS ${sqlType(type)})`
  })
  return { type, values }
}

/** By the rules of `cast`, for standard spellings. */
export function converted(part: Typed, type: ValueType, range: Range, scope: Scope): Typed {
  const found = conversion(part.type, type)
  if (!found) throw new ExpressionError(`${describe(part)} cannot become ${typeName(type)}`, range)
  const { convert, isFault } = found
  if (!isFault) return { sql: convert(part.sql), type, range }
  scope.mayFail()
  const refusal = failure(`a value cannot become ${typeName(type)}`, sqlType(type))
  const doubt = failure('a number can be read in two ways in this file; convert it in a cast step', sqlType(type))
  const value = once(part.sql, (input) => {
    const read = sql`coalesce(${convert(input)}, CASE WHEN ${isFault(input)} THEN ${refusal} END)`
    const isInDoubt = part.isPointInDoubt && isNumeric(type)
    return isInDoubt ? sql`CASE WHEN ${readsEitherWay(input)} THEN ${doubt} ELSE ${read} END` : read
  })
  return { sql: value, type, range }
}

/** A condition that is true or false, and never null. */
export function test(condition: Sql, range: Range): Typed {
  return { sql: sql`coalesce(${condition}, false)`, type: BOOL, range, isTest: true, unlessNull: condition }
}

/** As `requireTest`, where null does as well as false. The engine can apply that form while it reads a Parquet file. */
export function requireCondition(part: Typed, what: string): Sql {
  return part.unlessNull ? sql`(${part.unlessNull})` : requireTest(part, what)
}

export function requireTest(part: Typed, what: string): Sql {
  if (part.isNull) return sql`false`
  if (part.type.kind === 'bool') return part.isTest ? part.sql : sql`coalesce(${part.sql}, false)`
  throw new ExpressionError(
    `${what} needs a test that is true or false, not ${describe(part)}`,
    part.range,
    'Compare it with something, as in x > 0 or x is not null.',
  )
}
