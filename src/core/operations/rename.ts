import * as z from 'zod'
import { byColumn, requireDistinctNames } from '../relation/step.ts'
import { columnName, field, filledText, mapOf } from '../settings/fields.ts'
import { defineOperation } from './operation.ts'

export const rename = defineOperation({
  name: 'rename',
  label: 'Rename',
  family: 'Change',
  summary: 'Gives columns new names.',
  details: 'All names change together, so two columns can swap theirs.',
  settings: z.object({ mapping: field(mapOf(filledText, columnName), 'Names', 'Each old name, and its new one.') }),
  example: {
    input: 'Cust No,Amt\n7,12.50\n',
    steps: ['rename: {mapping: {Cust No: customer, Amt: amount}}'],
    output: 'customer,amount\n7,12.50\n',
  },
  reach: 'row',
  plan(input, { mapping }, step) {
    const names = byColumn(input, mapping, step)
    const columns = input.columns.map((column) => ({ ...column, name: names.get(column) ?? column.name }))
    requireDistinctNames(columns, step, 'Rename the other one too, or drop it first with select.')
    return { ...input, columns }
  },
})
