import * as z from 'zod'
import { quoted } from '../diagnostics/wording.ts'
import { convertColumns, type Target } from '../relation/convert-columns.ts'
import type { Column } from '../relation/relation.ts'
import { isConfirmed, type Planning } from '../relation/request.ts'
import { byColumn, type StepContext } from '../relation/step.ts'
import { columnName, described, field, filledText, mapOf, typeNamed, typeSetting } from '../settings/fields.ts'
import { literal, sql } from '../sql/sql.ts'
import { isDated, isNumeric, typeName } from '../values/types.ts'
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
      format: field(filledText.optional(), 'Format', 'For dates: a format such as `%d/%m/%Y`.'),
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
    .refine(({ timezone, repeated_time }) => timezone || !repeated_time, 'needs timezone with repeated_time'),
  { shorthand: 'type' },
)

export const cast = defineOperation({
  name: 'cast',
  label: 'Cast',
  family: 'Change',
  summary: 'Converts columns to other types, refusing any value that would not survive.',
  details: '[Values](values.md#casting) lists the spellings that each type accepts.',
  settings: z.object({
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
  }),
  example: {
    input: 'price,day\n"1.250,50 €",4 Mar 2025\n"9,90 €",2025-03-05\n',
    steps: ['cast: {mapping: {price: {type: float, decimal: ",", thousands: ".", strip: "€"}, day: date}}'],
    output: 'price,day\n1250.5,2025-03-04\n9.9,2025-03-05\n',
  },
  reach: 'row',
  *plan(input, { mapping, on_error }, step) {
    const targets = new Map<Column, Target>()
    for (const [column, { type, ...spelling }] of byColumn(input, mapping, step)) {
      targets.set(column, yield* verified({ ...spelling, type: typeNamed(type) }, step))
    }
    return convertColumns(input, targets, step, on_error)
  },
})

function* verified(target: Target, step: StepContext): Planning<Target> {
  const { type, format, timezone } = target
  const applies = {
    decimal: isNumeric(type),
    thousands: isNumeric(type),
    format: isDated(type),
    timezone: isDated(type) && type.kind !== 'date',
  }
  for (const key of ['decimal', 'thousands', 'format', 'timezone'] as const) {
    if (target[key] !== undefined && !applies[key])
      throw step.error(`${key} does not apply to ${typeName(type)}`, { at: key })
  }
  if (
    format !== undefined &&
    !(/%[YyGcx]/.test(format) && (yield* isConfirmed(sql`try_strptime('', ${literal(format)}) IS NULL`)))
  ) {
    throw step.error(`${quoted(format)} is not a valid format for a date with its year`, {
      at: format,
      hint: 'Write it like "%d/%m/%Y %H:%M".',
    })
  }
  if (
    timezone !== undefined &&
    !(yield* isConfirmed(sql`timezone(${literal(timezone)}, TIMESTAMP '2000-01-01') IS NOT NULL`))
  ) {
    throw step.error(`${quoted(timezone)} is not a time zone`, { at: timezone, hint: 'Write it like Europe/Paris.' })
  }
  return target
}
