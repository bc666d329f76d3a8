import * as z from 'zod'
import { field } from '../settings/fields.ts'
import { type Sql, sql } from '../sql/sql.ts'
import { isBlank, matches, replacedAll, SPACE, upperCase } from '../values/text.ts'
import { defineOperation } from './operation.ts'
import { changeTexts, textColumns } from './text-columns.ts'

const CASES = { none: (text: Sql) => text, lower: (text: Sql) => sql`lower(${text})`, upper: upperCase }

const WORD = `${SPACE.replace('[', '[^')}+`

/** Words with single spaces between them, as most values are, skip the costly replacement. */
function tidied(text: Sql): Sql {
  return sql`CASE WHEN ${matches(text, `${WORD}( ${WORD})*`)} THEN ${text} WHEN NOT ${isBlank(text)} THEN trim(${replacedAll(text, `${SPACE}+`, ' ')}) END`
}

export const clean = defineOperation({
  name: 'clean',
  label: 'Clean',
  family: 'Change',
  summary: 'Tidies text: trims it, makes each run of white space one space, and can set its case.',
  details: 'A value with nothing left becomes null.',
  settings: z.object({
    columns: textColumns,
    case: field(z.enum(['none', 'lower', 'upper']).default('none'), 'Case', 'The letter case to apply.'),
  }),
  example: {
    input: 'id,city\n1," New   YORK "\n2,"  "\n',
    steps: ['clean: {case: lower}'],
    output: 'id,city\n1,new york\n2,\n',
  },
  reach: 'row',
  keepsColumns: true,
  plan: (input, settings, step) =>
    changeTexts(input, settings.columns, step, (text) => CASES[settings.case](tidied(text))),
})
