import { literal, type Sql, sql } from '../../sql/sql.ts'
import { DATE, DATETIME, INSTANT, INT, STR, sqlType } from '../../values/types.ts'
import { ExpressionError } from '../tree.ts'
import { constant, describe, type Typed, unify } from '../typed.ts'
import type { FunctionDefinition, FunctionGroup } from './function.ts'

const INTERVALS = {
  day: sql`to_days`,
  week: sql`to_weeks`,
  month: sql`to_months`,
  quarter: sql`to_quarters`,
  year: sql`to_years`,
  hour: sql`to_hours`,
  minute: sql`to_minutes`,
  second: sql`to_seconds`,
}
const UNITS = Object.keys(INTERVALS) as (keyof typeof INTERVALS)[]
const DAY_UNITS = UNITS.slice(0, UNITS.indexOf('hour'))

function part(help: string, extract: (value: Sql) => Sql, alsoTime = false): FunctionDefinition {
  return { parameters: 'd', help, compile: (call) => [extract(call.dated(0, alsoTime).sql), INT] }
}

export const DATE_FUNCTIONS: FunctionGroup = {
  year: part('The year.', (value) => sql`year(${value})`),
  month: part('The month, from 1.', (value) => sql`month(${value})`),
  day: part('The day of the month.', (value) => sql`day(${value})`),
  hour: part('The hour, from 0 to 23.', (value) => sql`hour(${value})`, true),
  weekday: part('The day of the week: Monday is 0.', (value) => sql`(isodow(${value}) - 1)`),
  strftime: {
    parameters: 'd, format',
    help: "As text, in a format such as `'%Y-%m'`. Names of days and months are in English.",
    compile(call) {
      const format = literal(call.written(1, 'str', "'%Y-%m-%d'"))
      const error = new ExpressionError(
        `${describe(call.arg(1))} is not a valid date format`,
        call.arg(1).range,
        "Write it like '%Y-%m-%d %H:%M'.",
      )
      call.scope.confirm(sql`strftime(DATE '2000-01-01', ${format}) IS NOT NULL`, error)
      const { sql: value, type } = call.dated(0, true)
      if (type.kind === 'time' && /%-?[^-%HIMSXfgnp]/.test(call.arg(1).literal?.replaceAll('%%', '') ?? ''))
        throw new ExpressionError(
          'a time has no date and no zone to write',
          call.arg(1).range,
          "Write it like '%H:%M'.",
        )
      return [sql`strftime(${type.kind === 'time' ? sql`DATE '1970-01-01' + ${value}` : value}, ${format})`, STR]
    },
  },
  date_trunc: {
    parameters: 'unit, d',
    help: 'The start of the `year`, `quarter`, `month`, `week`, `day`, `hour`, `minute` or `second`. A date stays a date.',
    compile(call) {
      const { sql: value, type } = call.dated(1)
      return [sql`CAST(date_trunc(${literal(call.choice(0, UNITS))}, ${value}) AS ${sqlType(type)})`, type]
    },
  },
  date_add: {
    parameters: 'd, n, unit',
    help: '`n` units later. A date stays a date, so it takes no unit below a day.',
    compile(call) {
      const { sql: value, type } = call.dated(0)
      const interval = INTERVALS[call.choice(2, type.kind === 'date' ? DAY_UNITS : UNITS)]
      call.scope.mayFail()
      return [sql`CAST(${value} + ${interval}(CAST(${call.int(1)} AS INTEGER)) AS ${sqlType(type)})`, type]
    },
  },
  date_diff: {
    parameters: 'unit, from, to',
    help: 'How many starts of that unit lie after `from`, up to `to`. For `week`, whole spans of seven days.',
    compile(call) {
      // One end may be text that is written out, which is read as the other's type.
      const isWritten = ({ literal, type }: Typed): boolean => literal !== undefined && type.kind === 'str'
      const ends = [1, 2].map((index) =>
        isWritten(call.arg(index)) && !isWritten(call.arg(3 - index)) ? call.arg(index) : call.dated(index),
      )
      const [from, to] = unify(ends, call.name, call.range, call.scope).values as [Sql, Sql]
      return [sql`date_diff(${literal(call.choice(0, UNITS))}, ${from}, ${to})`, INT]
    },
  },
  local: {
    parameters: 'instant, zone',
    help: "The datetime that clocks show in a zone such as `'Europe/Paris'`. A datetime is taken to be in UTC.",
    compile(call) {
      const zone = literal(call.written(1, 'str', "'Europe/Paris'"))
      const error = new ExpressionError(
        `${describe(call.arg(1))} is not a time zone`,
        call.arg(1).range,
        "Write it like 'Europe/Paris'.",
      )
      call.scope.confirm(sql`timezone(${zone}, TIMESTAMP '2000-01-01') IS NOT NULL`, error)
      const moment = call.dated(0)
      if (moment.type.kind === 'date' && !moment.isNull)
        throw new ExpressionError(`local() needs an instant, not ${describe(moment)}`, moment.range)
      return [sql`timezone(${zone}, CAST(${moment.sql} AS TIMESTAMPTZ))`, DATETIME]
    },
  },
  today: {
    parameters: '',
    help: "The run's date, as in `{{ date }}`.",
    compile: ({ scope, range }) => [constant(scope.bindings.date, DATE, range).sql, DATE],
  },
  now: {
    parameters: '',
    help: 'The instant at which the run started.',
    compile: ({ scope, range }) => [constant(scope.bindings.startedAt, INSTANT, range).sql, INSTANT],
  },
}
