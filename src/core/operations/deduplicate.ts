import * as z from 'zod'
import { keepOne } from '../relation/keep-one.ts'
import { requireColumns } from '../relation/step.ts'
import { columnNames, field } from '../settings/fields.ts'
import { defineOperation } from './operation.ts'

export const deduplicate = defineOperation({
  name: 'deduplicate',
  label: 'Deduplicate',
  family: 'Choose',
  summary: 'Keeps one row for each distinct key, where that row stood.',
  details: 'Two nulls count as the same value.',
  settings: z.object({
    columns: field(columnNames.optional(), 'Columns', 'The key. By default, the whole row.'),
    keep: field(z.enum(['first', 'last']).default('first'), 'Keep', 'Which of the rows with one key stays.'),
  }),
  example: {
    input: 'customer,plan\nAda,free\nBo,free\nAda,paid\n',
    steps: ['deduplicate: {columns: [customer], keep: last}'],
    output: 'customer,plan\nBo,free\nAda,paid\n',
  },
  reach: 'any-rows',
  keepsColumns: true,
  onFirstRows: (settings) => (settings.keep === 'first' ? settings : undefined),
  plan: (input, { columns, keep }, step) =>
    keepOne(input, columns ? requireColumns(input, columns, step) : input.columns, keep),
})
