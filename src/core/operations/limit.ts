import * as z from 'zod'
import { countRows } from '../relation/checks.ts'
import { firstOf, isSorted } from '../relation/order.ts'
import { whenDataIsThere } from '../relation/request.ts'
import { count, field } from '../settings/fields.ts'
import { defineOperation } from './operation.ts'

export const limit = defineOperation({
  name: 'limit',
  label: 'Limit',
  family: 'Advanced',
  summary: 'Keeps the first rows.',
  details:
    'The steps before it still see every row, so a bad value further down fails the run. To read only the start of a source, set `limit` under its `extract`.',
  settings: z.object({ rows: field(count, 'Rows', 'How many rows to keep.') }),
  example: {
    input: 'item,qty\npen,9\nink,2\npad,10\n',
    steps: ['sort: {by: qty, ascending: false}', 'limit: {rows: 2}'],
    output: 'item,qty\npad,10\npen,9\n',
  },
  reach: 'earlier-rows',
  keepsColumns: true,
  *plan(input, { rows }) {
    if (isSorted(input) && rows > 0) return firstOf(input, rows)
    // The engine stops reading once it has enough. A count takes every row past the checks first, and stores none.
    if (input.isGuarded) yield* whenDataIsThere(countRows(input))
    return firstOf({ ...input, isGuarded: false }, rows)
  },
})
