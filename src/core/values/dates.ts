import { bound, once } from '../sql/slot.ts'
import { joined, literal, NULL, type Sql, sql } from '../sql/sql.ts'
import { matches, withoutOuterSpace } from './text.ts'
import { sqlType, type ValueType } from './types.ts'

/** Whose wall clock a time is read on. */
export interface Zone {
  timezone?: string | undefined
  /** Which is meant of two moments that the clock showed alike, because it was put back between them. */
  repeated_time?: 'earlier' | 'later' | undefined
}

export interface DateSpelling extends Zone {
  format?: string | undefined
  /** Reads only the commonest spelling, with a fraction of the SQL. */
  isPlainOnly?: boolean | undefined
}

interface DayForm {
  pattern: string
  formats: readonly string[]
}

const STANDARD_DAYS: DayForm = {
  pattern: String.raw`\d{4}-\d\d?-\d\d?|\d{4}/\d\d?/\d\d?|\d\d?\.\d\d?\.\d{4}|\d\d?[ -][A-Za-z]+[ -]\d{4}|[A-Za-z]+ \d\d?,? \d{4}`,
  formats: [
    ...['%Y-%m-%d', '%Y/%m/%d', '%d.%m.%Y'],
    ...['%b', '%B'].flatMap((month) => [`%d ${month} %Y`, `%d-${month}-%Y`, `${month} %d %Y`, `${month} %d, %Y`]),
  ],
}

/** Like the standard forms, each of these may be followed by a time of day. */
export const LOCAL_DAY_FORMATS: readonly string[] = ['%d/%m/%Y', '%m/%d/%Y', '%d-%m-%Y', '%m-%d-%Y']

// Digits past the sixth must be zeros: a microsecond is the finest step that is held.
const TIME_OF_DAY = String.raw`(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,6}0*)?)?`
const OFFSET = String.raw`[Zz]|[+-](?:0\d|1[0-5])(?::?[0-5]\d)?`
const ISO_DAY = String.raw`[1-9]\d{3}-\d\d-\d\d`
const ISO_TIME = String.raw`([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?`

export function readTime(text: Sql): Sql {
  return once(
    withoutOuterSpace(text),
    (text) => sql`CASE WHEN ${matches(text, TIME_OF_DAY)} THEN TRY_CAST(${text} AS TIME) END`,
  )
}

/** Text as a date, datetime or instant; null if it is none, or a date would lose a time of day. */
export function readDated(text: Sql, type: ValueType, spelling: DateSpelling = {}): Sql {
  const { format, timezone } = spelling
  if (format !== undefined && !LOCAL_DAY_FORMATS.includes(format)) return readFormatted(text, type, format, spelling)
  if (format !== undefined) {
    const pattern = format.replace(/%[dm]/g, String.raw`\d\d?`).replace('%Y', String.raw`\d{4}`)
    return readDayAndTime(text, type, { pattern, formats: [format] }, spelling)
  }
  if (timezone !== undefined) return readDayAndTime(text, type, STANDARD_DAYS, spelling)
  const iso = type.kind === 'date' ? ISO_DAY : `${ISO_DAY}([ T]${ISO_TIME}(Z|\\+00(:00)?)?)?`
  return once(
    text,
    (text) =>
      sql`CASE WHEN ${matches(text, iso)} THEN TRY_CAST(${text} AS ${sqlType(type)}) WHEN ${text} IS NOT NULL THEN ${spelling.isPlainOnly ? NULL : readDayAndTime(text, type, STANDARD_DAYS)} END`,
  )
}

function readDayAndTime(text: Sql, type: ValueType, days: DayForm, zone: Zone = {}): Sql {
  const pattern = `^(${days.pattern})(?:[ T](${TIME_OF_DAY}) ?(${OFFSET})?)?$`
  const parts = sql`regexp_extract(${withoutOuterSpace(text)}, ${literal(pattern)}, ['day', 'clock', 'zone'])`
  return bound(parts, (part) => {
    const day = sql`CAST(try_strptime(nullif(${part}.day, ''), [${joined(days.formats.map(literal))}]) AS DATE)`
    const local = sql`${day} + coalesce(TRY_CAST(${part}.clock AS TIME), TIME '00:00')`
    return bound(local, (local) => {
      const value =
        type.kind === 'date'
          ? wholeDay(local)
          : sql`CASE WHEN ${part}.zone = '' THEN ${inUtc(local, zone)} ELSE ${local} - ${offset(sql`${part}.zone`)} END`
      return sql`CASE WHEN year(${local}) > 0 THEN ${value} END`
    })
  })
}

function offset(zone: Sql): Sql {
  const hours = sql`coalesce(TRY_CAST(${zone}[2:3] AS INTEGER), 0)`
  const minutes = sql`coalesce(TRY_CAST(ltrim(${zone}[4:], ':') AS INTEGER), 0)`
  return sql`to_minutes((${hours} * 60 + ${minutes}) * CASE WHEN ${zone}[1] = '-' THEN -1 ELSE 1 END)`
}

function readFormatted(text: Sql, type: ValueType, format: string, zone: Zone): Sql {
  const statesOffset = /%[zZ]/.test(format)
  return bound(withoutOuterSpace(text), (text) =>
    bound(sql`CAST(try_strptime(${text}, ${literal(format)}) AS TIMESTAMP)`, (moment) => {
      const value = type.kind === 'date' ? wholeDay(moment) : inUtc(moment, statesOffset ? {} : zone)
      // Whatever the format, the engine reads `epoch` and `infinity` as 1900, and `25` as the year 25.
      return sql`CASE WHEN regexp_matches(${text}, '\\d') AND year(${moment}) >= 1000 THEN ${value} END`
    }),
  )
}

/** The date of a moment that is a midnight; otherwise null. */
export function wholeDay(moment: Sql): Sql {
  return sql`CASE WHEN ${moment} = CAST(${moment} AS DATE) THEN CAST(${moment} AS DATE) END`
}

/** A wall clock as UTC. Null for a time that the clocks skipped, or showed twice with nothing to say which is meant. */
export function inUtc(local: Sql, { timezone, repeated_time }: Zone): Sql {
  if (timezone === undefined) return local
  const shownAt = (utc: Sql): Sql => sql`timezone(${literal(timezone)}, make_timestamptz(epoch_us(${utc})))`
  // Of two moments, the engine gives the later.
  return bound(sql`make_timestamp(epoch_us(timezone(${literal(timezone)}, ${local})))`, (later) => {
    const putBackBy = sql`${shownAt(sql`${later} - INTERVAL 1 DAY`)} + INTERVAL 1 DAY - ${local}`
    return bound(sql`${later} - (${putBackBy})`, (earlier) => {
      const meant = repeated_time ? { earlier, later }[repeated_time] : NULL
      return sql`CASE WHEN ${shownAt(later)} <> ${local} THEN NULL WHEN ${earlier} >= ${later} THEN ${later} WHEN ${shownAt(earlier)} = ${local} THEN ${meant} ELSE ${later} END`
    })
  })
}
