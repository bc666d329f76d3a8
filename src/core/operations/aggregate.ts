import * as z from 'zod'
import { AGGREGATE_FUNCTIONS, groupRows, type Measure } from '../relation/aggregates.ts'
import { requireColumn, requireColumns, requireDistinctNames } from '../relation/step.ts'
import { columnName, field, mapOf } from '../settings/fields.ts'
import { defineOperation } from './operation.ts'

const func = z.enum(AGGREGATE_FUNCTIONS)

const measure = z
  .object({
    func: field(func, 'Function', 'What to compute.'),
    col: field(columnName.optional(), 'Column', 'The column to compute it from. Without one, `count` counts rows.'),
  })
  .refine(({ func, col }) => func === 'count' || col !== undefined, 'needs col')

export const aggregate = defineOperation({
  name: 'aggregate',
  label: 'Aggregate',
  family: 'Reshape',
  summary: 'Gives one row for each group, with totals and other results.',
  details: `Groups come out sorted, and null is a group of its own. With no \`by\` there is always one row.

Every function skips nulls. Over no values, \`sum\` is zero, the counts are zero and the rest are null. \`sum\` is exact on \`int\` and \`decimal\`. \`mean\`, \`median\` and \`std\` (of a sample) give \`float\`. Float sums, means and deviations are the same on every run, and are rounded to 15 significant digits. Where all the floats of a group have up to six decimals and nine whole digits, they are added as the decimals that they show, so 100.1 − 100 is 0.1.`,
  settings: z.object({
    by: field(z.array(columnName).optional(), 'Group by', 'The columns that make a group.'),
    agg: field(
      mapOf(z.union([func, measure])),
      'Results',
      '`name: {func, col}` for each result, or `column: func` to keep the name.',
    ),
  }),
  example: {
    input: 'region,qty\nwest,2\neast,5\nwest,9\n',
    steps: ['cast: {mapping: {qty: int}}', 'aggregate: {by: region, agg: {qty: sum, orders: {func: count}}}'],
    output: 'region,qty,orders\neast,5,1\nwest,11,2\n',
  },
  reach: 'all-rows',
  plan(input, { by = [], agg }, step) {
    const groups = requireColumns(input, by, step)
    const measures = Array.from(agg, ([name, wanted]): Measure => {
      if (typeof wanted === 'string') {
        const column = requireColumn(input, name, step)
        return { name: column.name, func: wanted, column }
      }
      const countsRows = wanted.col === undefined || (wanted.func === 'count' && wanted.col === '*')
      return { name, func: wanted.func, column: countsRows ? undefined : requireColumn(input, wanted.col ?? '', step) }
    })
    requireDistinctNames([...groups, ...measures], step, 'Give the result a name of its own: name: {func: …, col: …}.')
    return groupRows(input, groups, measures, step)
  },
})
