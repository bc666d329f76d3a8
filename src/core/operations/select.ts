import * as z from 'zod'
import { requireColumns } from '../relation/step.ts'
import { columnNames, field } from '../settings/fields.ts'
import { defineOperation } from './operation.ts'

export const select = defineOperation({
  name: 'select',
  label: 'Select',
  family: 'Choose',
  summary: 'Keeps some columns, or all but some.',
  settings: z
    .object({
      columns: field(columnNames.optional(), 'Columns', 'The columns to keep, in the order wanted.'),
      exclude: field(columnNames.optional(), 'Exclude', 'Or else, the columns to drop.'),
    })
    .refine(({ columns, exclude }) => !columns !== !exclude, 'needs either columns or exclude'),
  example: {
    input: 'id,name,note\n1,Ada,call back\n',
    steps: ['select: {columns: [name, id]}'],
    output: 'name,id\nAda,1\n',
  },
  reach: 'row',
  plan(input, { columns, exclude = [] }, step) {
    if (columns) return { ...input, columns: requireColumns(input, columns, step) }
    const dropped = new Set(requireColumns(input, exclude, step))
    if (dropped.size === input.columns.length) throw step.error('this would leave no columns', { at: 'exclude' })
    return { ...input, columns: input.columns.filter((column) => !dropped.has(column)) }
  },
})
