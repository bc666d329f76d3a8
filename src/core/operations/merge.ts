import * as z from 'zod'
import { lineUp } from '../relation/line-up.ts'
import { mergeRows } from '../relation/merge-rows.ts'
import { type Relation, withoutRows } from '../relation/relation.ts'
import { requireColumns } from '../relation/step.ts'
import { columnNames, field } from '../settings/fields.ts'
import { pairByName } from '../values/field.ts'
import { defineOperation, stream } from './operation.ts'
import { keyPairs, withKeysOf } from './two-sides.ts'

export const merge = defineOperation({
  name: 'merge',
  label: 'Merge',
  family: 'Combine',
  summary: 'Updates rows from another stream, and adds its new ones.',
  details: `A row whose key is on the right stays where it is and takes the right's values, nulls too, in the columns that both have. Right rows with other keys go at the end. The result has the left's columns only. Where a key repeats on the right, its last row counts. A null key matches nothing.`,
  settings: z.object({
    right: stream,
    key: field(columnNames, 'Key', 'The columns that identify a row.'),
    delete_unmatched: field(z.boolean().default(false), 'Delete unmatched', 'Drops the left rows that have no match.'),
  }),
  example: {
    input: 'sku,price,shelf\npen,2,A\nink,9,B\n',
    other: 'sku,price\nink,8\npad,4\n',
    steps: ['merge: {right: other, key: sku}'],
    output: 'sku,price,shelf\npen,2,A\nink,8,B\npad,4,\n',
  },
  reach: 'any-rows',
  takesNoColumns: true,
  inputs: ({ right }) => [right],
  plan(input, { key, delete_unmatched }, step) {
    const given = step.inputs[0] as Relation
    if (input.columns.length === 0 && given.columns.length === 0) return input
    const ours = input.columns.length > 0 ? input : withoutRows(given.columns)
    const theirs = withKeysOf(given, key, ours, key)
    const keys = keyPairs(requireColumns(ours, key, step), theirs, key, step)
    const isKey = new Set(keys.flat())
    const others = pairByName(
      ours.columns.filter((column) => !isKey.has(column)),
      theirs.columns.filter((column) => !isKey.has(column)),
    )
    const { left, right, pairs } = lineUp(ours, theirs, [...keys, ...others], step)
    return mergeRows(left, right, pairs.slice(0, keys.length), new Map(pairs), delete_unmatched)
  },
})
