import { once } from '../sql/slot.ts'
import { literal, type Sql, sql } from '../sql/sql.ts'
import { type DateSpelling, inUtc, readDated, readTime, wholeDay } from './dates.ts'
import { compactJson, isValidJson } from './json.ts'
import { EXACT_FLOATS, type NumberSpelling, readNumber, readsEitherWay, standardNumber } from './numbers.ts'
import { asJson, asText, isBlank, trimmed, withoutOuterSpace } from './text.ts'
import { asDecimal, isDated, isNumeric, type Kind, sameType, sqlType, type ValueType } from './types.ts'

/** How text spells its values, where that is not the standard way. */
export interface Spelling extends NumberSpelling, DateSpelling {
  /** Text to remove first, such as a currency sign. */
  strip?: string | undefined
}

export interface Conversion {
  /** The converted value, or null for one that cannot be converted without loss. */
  convert(value: Sql): Sql
  /** Whether a value that was converted to null is at fault. Absent when none can be. */
  isFault?: ((value: Sql) => Sql) | undefined
  /** Whether the engine's own cast of a text, which is much cheaper, has given what `convert` would. */
  isCastRight?: CastTest | undefined
  /** Set when a text in the plainest spelling is read as just that, so that the source's reader may parse it. */
  readsPlainly?: boolean | undefined
}

type CastTest = (text: Sql, cast: Sql) => Sql

const readsBack: CastTest = (text, cast) => sql`CAST(${cast} AS VARCHAR) = ${text}`

/** The engine's cast also reads `1_000`, `+-1`, `nan` and `infinity`, rounds `2.6` to an int, and takes `1e-999` for zero. */
const CAST_TESTS: Partial<Record<Kind, CastTest>> = {
  int: readsBack,
  float: (text, cast) =>
    sql`strlen(${text}) <= 15 AND ${text} >= '-' AND NOT contains(${text}, '_') AND abs(${cast}) BETWEEN 1e-300 AND 1e300`,
  date: (text, cast) => sql`strlen(${text}) = 10 AND ${readsBack(text, cast)}`,
}

export interface ConversionOptions extends Spelling {
  /** Refuses to drop a time of day, which a `cast` to `date` does on request. */
  keepsTime?: boolean | undefined
}

const TEXT_READERS: Record<Kind, (text: Sql, type: ValueType, spelling: Spelling) => Sql> = {
  str: (text) => text,
  int: readSpelledNumber,
  float: readSpelledNumber,
  decimal: readSpelledNumber,
  bool: (text) =>
    once(text, (text) => sql`CASE ${text} WHEN 'true' THEN true WHEN 'false' THEN false ELSE ${readBool(text)} END`),
  date: readDated,
  datetime: readDated,
  instant: readDated,
  time: readTime,
  bytes: (text) => sql`TRY(from_base64(nullif(${withoutOuterSpace(text)}, '')))`,
  json: (text) => once(trimmed(text), (text) => sql`CASE WHEN ${isValidJson(text)} THEN ${compactJson(text)} END`),
}

function readBool(text: Sql): Sql {
  const word = sql`lower(${withoutOuterSpace(text)})`
  return sql`CASE WHEN ${word} IN ('true', 't', 'yes', 'y', '1') THEN true WHEN ${word} IN ('false', 'f', 'no', 'n', '0') THEN false END`
}

function readSpelledNumber(text: Sql, type: ValueType, spelling: Spelling): Sql {
  const isLocal = spelling.decimal !== undefined || spelling.thousands !== undefined
  if (isLocal) return readNumber(standardNumber(text, spelling), type, spelling.isPlainOnly)
  const read = (text: Sql): Sql => readNumber(text, type, spelling.isPlainOnly)
  if (!spelling.isPointInDoubt) return read(text)
  return once(text, (text) => sql`CASE WHEN NOT ${readsEitherWay(text)} THEN ${read(text)} END`)
}

export function stripped(text: Sql, { strip }: Spelling): Sql {
  return strip ? sql`replace(${text}, ${literal(strip)}, '')` : text
}

/** Text as `type`; null if it is blank or does not spell such a value. */
export function readText(text: Sql, type: ValueType, spelling: Spelling = {}): Sql {
  return TEXT_READERS[type.kind](stripped(text, spelling), type, spelling)
}

/** Whether a stated spelling, such as `decimal: "."`, reads every text of `plain.ts` as the standard one does. */
function allowsPlainSpelling(
  type: ValueType,
  { decimal, thousands, format, strip, isPointInDoubt }: Spelling,
): boolean {
  if (!isNumeric(type)) return type.kind === 'date' && format === '%Y-%m-%d' && strip === undefined
  return (
    (decimal ?? '.') === '.' && !isPointInDoubt && !/^[-.\d]+$/.test(strip ?? '') && !/[-.\d]/.test(thousands ?? '')
  )
}

const safe = (convert: (value: Sql) => Sql): Conversion => ({ convert })
const checked = (convert: (value: Sql) => Sql): Conversion => ({
  convert: (value) => once(value, convert),
  isFault: (value) => sql`${value} IS NOT NULL`,
})

/** How to turn values of one type into another, or undefined where that has no meaning. */
export function conversion(from: ValueType, to: ValueType, options: ConversionOptions = {}): Conversion | undefined {
  if (to.kind === 'str') return safe((value) => stripped(asText(value, from), options))
  if (from.kind === 'str') {
    const { decimal, thousands, format, strip, isPlainOnly, isPointInDoubt } = options
    // The test for an int lets no point through anyway.
    const isStandard = (decimal ?? thousands ?? format ?? strip) === undefined && (!isPointInDoubt || to.kind === 'int')
    return {
      convert: (text) => readText(text, to, options),
      // A hasty reading may raise a false alarm, since a careful one follows it.
      isFault: (text) => (isPlainOnly ? sql`${text} <> ''` : sql`NOT ${isBlank(text)}`),
      readsPlainly: isStandard || allowsPlainSpelling(to, options),
      isCastRight: isStandard && !isPlainOnly ? CAST_TESTS[to.kind] : undefined,
    }
  }
  if (sameType(from, to)) return safe((value) => value)
  if (from.kind === 'json') {
    const scalar = (json: Sql): Sql => sql`CASE WHEN ${json}[1] = '"' THEN ${json} ->> '$' ELSE ${json} END`
    // A stated spelling is that of the strings. JSON's own numbers have just one.
    const read = (json: Sql): Sql =>
      (options.decimal ?? options.thousands) === undefined
        ? readText(scalar(json), to, options)
        : sql`CASE WHEN ${json}[1] = '"' THEN ${readText(scalar(json), to, options)} ELSE ${readText(json, to)} END`
    return { ...checked(read), isFault: (json) => sql`${json} <> 'null'` }
  }
  if (to.kind === 'json') {
    if (from.kind !== 'float') return safe((value) => asJson(value, from))
    return checked((value) => sql`CASE WHEN isfinite(${value}) THEN ${asJson(value, from)} END`)
  }
  if (isNumeric(from)) return fromNumber(from, to, options)
  if (from.kind === 'bool' && isNumeric(to)) return checked((value) => sql`TRY_CAST(${value} AS ${sqlType(to)})`)
  if (from.kind === 'bytes' || !isDated(from)) return undefined
  return fromDated(from, to, options)
}

function fromNumber(from: ValueType, to: ValueType, options: ConversionOptions): Conversion | undefined {
  if (to.kind === 'bool') return checked((value) => sql`CASE ${value} WHEN 1 THEN true WHEN 0 THEN false END`)
  const byDigits = (value: Sql): Sql => readText(asText(value, from), to, isNumeric(to) ? {} : options)
  // A number such as 20250304 is a date only when a format says how.
  if (!isNumeric(to)) return isDated(to) && options.format !== undefined ? checked(byDigits) : undefined
  const cast = (value: Sql): Sql => sql`TRY_CAST(${value} AS ${sqlType(to)})`
  if (from.kind === 'float') {
    if (to.kind === 'decimal') return checked(byDigits)
    return checked((value) => sql`CASE WHEN ${value} = trunc(${value}) THEN ${cast(value)} END`)
  }
  if (to.kind === 'float') {
    // Below 2^53 in its last place, a decimal's cast is one correctly rounded division.
    const limit = EXACT_FLOATS / 10 ** asDecimal(from).scale
    if (10 ** asDecimal(from).precision < EXACT_FLOATS) return safe(cast)
    return checked(
      (value) => sql`CASE WHEN abs(${cast(value)}) < ${limit} THEN ${cast(value)} ELSE ${byDigits(value)} END`,
    )
  }
  const { scale } = asDecimal(to)
  const wholeDigits = (type: ValueType): number => asDecimal(type).precision - asDecimal(type).scale
  const isWider = to.kind === 'decimal' && wholeDigits(to) >= wholeDigits(from)
  if (scale >= asDecimal(from).scale) return isWider ? safe(cast) : checked(cast)
  return checked((value) => sql`CASE WHEN ${value} = trunc(${value}, ${scale}) THEN ${cast(value)} END`)
}

function fromDated(from: ValueType, to: ValueType, { keepsTime, ...zone }: ConversionOptions): Conversion | undefined {
  if (to.kind === 'date' && keepsTime) return checked(wholeDay)
  if (to.kind === 'time') return keepsTime || from.kind === 'date' ? undefined : safe((at) => sql`CAST(${at} AS TIME)`)
  if (!isDated(to)) return undefined
  const cast = (value: Sql): Sql => sql`CAST(${value} AS ${sqlType(to)})`
  const isLocal = zone.timezone !== undefined && to.kind === 'instant'
  return isLocal ? checked((value) => inUtc(cast(value), zone)) : safe(cast)
}
