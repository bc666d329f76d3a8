import * as z from 'zod'
import { listed } from '../diagnostics/wording.ts'
import { keepOne } from '../relation/keep-one.ts'
import type { Relation } from '../relation/relation.ts'
import { unionByName } from '../relation/union-by-name.ts'
import { field } from '../settings/fields.ts'
import { defineOperation, stream } from './operation.ts'

export const union = defineOperation({
  name: 'union',
  label: 'Union',
  family: 'Combine',
  summary: 'Adds the rows of other streams after these.',
  details: 'Columns are lined up by name. One that a stream lacks is null in its rows, and the run says so.',
  settings: z.object({
    right: field(
      z.array(stream).min(1, 'needs at least one source'),
      'Right',
      "A source's name or `{from: NAME, steps: […]}`, or a list of them.",
    ),
    distinct: field(z.boolean().default(false), 'Distinct', 'Keeps only the first of equal rows.'),
  }),
  example: {
    input: 'sku,qty\npen,2\n',
    other: 'qty,sku\n5,ink\n',
    steps: ['union: {right: other}'],
    output: 'sku,qty\npen,2\nink,5\n',
  },
  reach: 'any-rows',
  takesNoColumns: true,
  appendsInputs: true,
  onFirstRows: (settings) => settings,
  inputs: ({ right }) => right,
  plan(input, { right, distinct }, step) {
    const names = new Map<Relation, string>([
      [input, 'the left side'],
      ...step.inputs.map((one, index) => [one, right[index]?.from ?? ''] as const),
    ])
    const sides = [input, ...step.inputs].filter(({ columns }) => columns.length > 0)
    if (sides.length === 0) return input
    const rows = unionByName(sides, step, (side, lacking) =>
      step.note(`${names.get(side)} lacks ${listed(lacking)}: null in its rows`),
    )
    return distinct ? keepOne(rows, rows.columns, 'first') : rows
  },
})
