import * as z from 'zod'
import { AGGREGATE_FUNCTIONS } from '../relation/aggregates.ts'
import { requireColumn, requireColumns } from '../relation/step.ts'
import { ORDERED_FUNCTIONS, type WindowMeasure, windowRows } from '../relation/window-rows.ts'
import { columnName, described, field, mapOf } from '../settings/fields.ts'
import { withAdded } from './added-columns.ts'
import { defineOperation } from './operation.ts'

const sortKey = described(
  z.object({
    col: field(columnName, 'Column', 'The column to order by.'),
    desc: field(z.boolean().default(false), 'Descending', 'Whether the largest value comes first.'),
  }),
  { shorthand: 'col' },
)

const numbersRows = (func: string): boolean => func === 'row_number' || func === 'rank'

const measure = described(
  z
    .object({
      func: field(z.enum([...ORDERED_FUNCTIONS, ...AGGREGATE_FUNCTIONS]), 'Function', 'What to compute.'),
      col: field(
        columnName.optional(),
        'Column',
        'The column to compute it from. `row_number` and `rank` take none; without one, `count` counts rows.',
      ),
    })
    .superRefine(({ func, col }, context) => {
      if (numbersRows(func) && col !== undefined) context.addIssue(`takes no col with ${func}, which follows order_by`)
      if (!numbersRows(func) && func !== 'count' && col === undefined) context.addIssue('needs col')
    }),
  { shorthand: 'func' },
)

export const window = defineOperation({
  name: 'window',
  label: 'Window',
  family: 'Advanced',
  summary: 'Computes columns from the other rows of a group, and keeps every row where it is.',
  details: `Within each partition, rows are taken in the order of \`order_by\`, as \`sort\` would put them. Null is a partition of its own.

| Function | Gives |
| --- | --- |
| \`row_number\` | 1, 2, 3, … |
| \`rank\` | The same, but rows that tie share a number: 1, 1, 3, … |
| \`cumsum\` | The \`sum\` of the values up to this row. A null adds nothing. |
| \`lag\`, \`lead\` | The value in the row before, or after. |
| Any function of \`aggregate\` | Its result over the whole partition. \`first\` and \`last\` follow \`order_by\`. |`,
  settings: z
    .object({
      partition_by: field(
        z.array(columnName).optional(),
        'Partition by',
        'The columns that make a group. By default, all rows are one.',
      ),
      order_by: field(
        z.array(sortKey).optional(),
        'Order by',
        'Column names, or `{col, desc}`. By default, the order that the rows have.',
      ),
      columns: field(
        mapOf(measure),
        'Columns',
        '`name: {func, col}` for each result. A column that exists is replaced where it stands.',
      ),
    })
    .refine(
      ({ order_by, columns }) => order_by?.length || Array.from(columns.values()).every(({ func }) => func !== 'rank'),
      'needs order_by for rank',
    ),
  example: {
    input: 'shop,day,sales\nOslo,2,7\nLund,1,2\nOslo,1,5\n',
    steps: [
      'cast: {mapping: {sales: int}}',
      'window: {partition_by: shop, order_by: day, columns: {so_far: {func: cumsum, col: sales}}}',
    ],
    output: 'shop,day,sales,so_far\nOslo,2,7,12\nLund,1,2,2\nOslo,1,5,5\n',
  },
  reach: 'all-rows',
  plan(input, { partition_by = [], order_by = [], columns }, step) {
    const partition = requireColumns(input, partition_by, step)
    const names = order_by.map(({ col }) => col)
    const keys = requireColumns(input, names, step).map((column, index) => ({
      column,
      descending: order_by[index]?.desc === true,
    }))
    const measures = Array.from(columns, ([name, { func, col }]): WindowMeasure => {
      const hasNoColumn = col === undefined || (func === 'count' && col === '*')
      return { name, func, column: hasNoColumn ? undefined : requireColumn(input, col, step) }
    })
    const { relation, results } = windowRows(input, partition, keys, measures, step)
    return { ...relation, columns: withAdded(input, results, step) }
  },
})
