import { expect, test } from 'vitest'
import { lines, refusal, transform } from '../support/workspace.ts'

const AS_FLOAT = 'cast: {mapping: {v: float}}'

test.each([
  'aggregate: {by: k, agg: {total: {func: sum, col: v}}}',
  'aggregate: {by: k, agg: {total: {func: mean, col: v}}}',
  'window: {partition_by: k, columns: {total: {func: cumsum, col: v}}}',
])('floats that add up to more than a float holds are an error: %s', async (step) => {
  const said = await refusal({ input: lines('k,v', 'a,1e308', 'b,1', 'a,1e308'), steps: [AS_FLOAT, step] })
  expect(said).toContain('the sum for "total" failed: overflow')
})

test('a group with no values sums to zero beside one that holds no amounts', async () => {
  const steps = [AS_FLOAT, 'aggregate: {by: k, agg: {total: {func: sum, col: v}}}']
  expect(await transform({ input: lines('k,v', 'a,1e300', 'b,'), steps })).toBe(lines('k,total', 'a,1e+300', 'b,0.0'))
})
