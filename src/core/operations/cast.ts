import * as z from 'zod'
import { quoted } from '../diagnostics/wording.ts'
import { type ConversionTarget, convertColumns } from '../relation/convert-columns.ts'
import type { Column } from '../relation/relation.ts'
import { isConfirmed, type Planning } from '../relation/request.ts'
import { byColumn, type StepContext } from '../relation/step.ts'
import { columnName, described, field, filledText, mapOf, typeNamed, typeSetting } from '../settings/fields.ts'
import { literal, sql } from '../sql/sql.ts'
import { COUNTED_FORMATS, isCounted } from '../values/dates.ts'
import { isLocale } from '../values/months.ts'
import { isDated, isNumeric, typeName } from '../values/types.ts'
import { limitingRejected, maxRejected, REJECTS_IF_LIMITED } from './max-rejected.ts'
import { defineOperation } from './operation.ts'

const mark = filledText.regex(/^[^\d+-]$/u, 'must be one character, and not a digit or a sign')

const target = described(
  z
    .object({
      type: field(typeSetting, 'Type', 'The type that the column becomes.'),
      decimal: field(mark.optional(), 'Decimal mark', 'For numbers: the character before the decimals.'),
      thousands: field(
        mark.optional(),
        'Thousands',
        'For numbers: the character between groups of three. `" "` is any kind of space.',
      ),
      strip: field(filledText.optional(), 'Strip', 'Text to remove first, such as a currency sign.'),
      format: field(
        filledText.optional(),
        'Format',
        'For dates: a format such as `%d/%m/%Y`; or, for a number, `epoch_s`, `epoch_ms`, `epoch_us` or `excel_serial`.',
      ),
      century_start: field(
        z.int().min(1000, 'must be a year, such as 1950').max(9900, 'must be a year, such as 1950').optional(),
        'Century start',
        'With `%y` in `format`: the first of the hundred years that two digits can mean. By default, 1969.',
      ),
      locale: field(
        filledText.refine(isLocale, 'must be a language tag, such as de or pt-BR').optional(),
        'Language',
        'For dates with no `format`: the language in which months are named, such as `de`.',
      ),
      timezone: field(
        filledText.optional(),
        'Time zone',
        'For instants: the zone of times that state no offset, such as `Europe/Paris`.',
      ),
      repeated_time: field(
        z.enum(['earlier', 'later']).optional(),
        'Repeated time',
        'With `timezone`: which moment is meant by a time that the clocks showed twice. Without it, that is a bad value.',
      ),
    })
    .refine(
      ({ decimal, thousands }) => !decimal || decimal !== thousands,
      'cannot have one character for decimal and thousands',
    )
    .refine(({ timezone, repeated_time }) => timezone || !repeated_time, 'needs timezone with repeated_time')
    .refine(
      ({ format, century_start }) => !century_start || format?.includes('%y'),
      'needs %y in format with century_start',
    )
    .refine(({ format, locale }) => !format || !locale, 'takes either format or locale')
    .refine(
      ({ format, timezone }) => !timezone || !format?.startsWith('epoch'),
      'takes no timezone with an epoch, which counts in UTC',
    ),
  { shorthand: 'type' },
)

export const cast = defineOperation({
  name: 'cast',
  label: 'Cast',
  family: 'Change',
  summary: 'Converts columns to other types, refusing any value that would not survive.',
  details: '[Values](values.md#casting) lists the spellings that each type accepts.',
  settings: z
    .object({
      mapping: field(
        mapOf(target, columnName),
        'Types (JSON)',
        'Each column, and its type or a map that also states its spelling.',
      ),
      on_error: field(
        z.enum(['fail', 'set_null', 'reject']).default('fail'),
        'On error',
        'What a bad value does: stop the run, become null, or have its row set aside.',
      ),
      max_rejected: maxRejected,
    })
    .refine(...REJECTS_IF_LIMITED),
  example: {
    input: 'price,day\n"1.250,50 €",4 Mar 2025\n"9,90 €",2025-03-05\n',
    steps: ['cast: {mapping: {price: {type: float, decimal: ",", thousands: ".", strip: "€"}, day: date}}'],
    output: 'price,day\n1250.5,2025-03-04\n9.9,2025-03-05\n',
  },
  reach: 'row',
  *plan(input, { mapping, on_error, max_rejected }, step) {
    const targets = new Map<Column, ConversionTarget>()
    const keyed = new Map(Array.from(mapping, ([key, settings]) => [key, { ...settings, key }]))
    for (const [column, { type, ...spelling }] of byColumn(input, keyed, step)) {
      const target = yield* verified({ ...spelling, type: typeNamed(type) }, step)
      requireZoneApplies(column, target, step)
      targets.set(column, target)
    }
    return convertColumns(input, targets, limitingRejected(step, input, max_rejected), on_error)
  },
})

/** A typed column keeps its clock when it becomes a datetime, so a `timezone` would do nothing. */
function requireZoneApplies({ name, type }: Column, target: ConversionTarget, step: StepContext): void {
  if (target.timezone === undefined || target.type.kind !== 'datetime' || !isDated(type)) return
  throw step.error(`timezone does not apply when column ${quoted(name)} goes from ${typeName(type)} to datetime`, {
    at: 'timezone',
    hint:
      type.kind === 'instant'
        ? 'For the time that clocks show in a zone, derive the column with local().'
        : 'To read its times as those of that zone, cast to instant.',
  })
}

function* verified(target: ConversionTarget, step: StepContext): Planning<ConversionTarget> {
  const { type, format, timezone } = target
  const applies = {
    decimal: isNumeric(type),
    thousands: isNumeric(type),
    format: isDated(type),
    locale: isDated(type),
    timezone: isDated(type) && type.kind !== 'date',
  }
  for (const key of ['decimal', 'thousands', 'format', 'locale', 'timezone'] as const) {
    if (target[key] !== undefined && !applies[key])
      throw step.error(`${key} does not apply to ${typeName(type)}`, { at: key })
  }
  if (
    format !== undefined &&
    !isCounted(format) &&
    !(/%[YyGcx]/.test(format) && (yield* isConfirmed(sql`try_strptime('', ${literal(format)}) IS NULL`)))
  ) {
    throw step.error(`${quoted(format)} is not a valid format for a date with its year`, {
      at: format,
      hint: `Write it like "%d/%m/%Y %H:%M", or as one of ${COUNTED_FORMATS.join(', ')}.`,
    })
  }
  // The engine would put every date in January.
  if (format !== undefined && /%-?d/.test(format) && !/%-?[mbBh]/.test(format))
    throw step.error(`${quoted(format)} has a day but no month`, {
      at: format,
      hint: 'The month is %m; %M is the minute.',
    })
  if (
    timezone !== undefined &&
    !(yield* isConfirmed(sql`timezone(${literal(timezone)}, TIMESTAMP '2000-01-01') IS NOT NULL`))
  ) {
    throw step.error(`${quoted(timezone)} is not a time zone`, { at: timezone, hint: 'Write it like Europe/Paris.' })
  }
  return target
}
