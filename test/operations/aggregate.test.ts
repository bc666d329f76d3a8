import fc from 'fast-check'
import { expect, test } from 'vitest'
import { columnsJob, lastColumn } from '../support/columns.ts'
import { holds } from '../support/property.ts'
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

test('a deviation whose squares overflow is an error', async () => {
  const steps = [AS_FLOAT, 'aggregate: {agg: {v: std}}']
  expect(await refusal({ input: lines('v', '1e200', '-1e200'), steps })).toContain('the sum for "v" failed: overflow')
})

test('a group with no values sums to zero beside one that holds no amounts', async () => {
  const steps = [AS_FLOAT, 'aggregate: {by: k, agg: {total: {func: sum, col: v}}}']
  expect(await transform({ input: lines('k,v', 'a,1e300', 'b,'), steps })).toBe(lines('k,total', 'a,1e+300', 'b,0.0'))
})

test('a sum of floats is right to fifteen digits, whatever their size', () => {
  const exactly = (value) => BigInt(value * 2 ** 200)
  const sized = (power) => fc.double({ min: 10 ** power, max: 10 ** (power + 6), noNaN: true })
  const floats = fc.integer({ min: -30, max: 24 }).chain((power) => fc.array(sized(power), { minLength: 1 }))
  return holds(
    fc.asyncProperty(floats, fc.constantFrom(1, -1), async (sizes, sign) => {
      const v = sizes.map((size) => (size * sign).toExponential())
      const total = (Number(sizes.reduce((sum, size) => sum + exactly(size), 0n)) / 2 ** 200) * sign
      const job = columnsJob({ v }, [AS_FLOAT, 'aggregate: {agg: {total: {func: sum, col: v}}}'])
      expect(Math.abs(Number((await lastColumn(job)).values[0]) / total - 1)).toBeLessThan(6e-15)
    }),
    25,
  )
})

test('a small float is not lost between two large ones that cancel', async () => {
  const steps = [AS_FLOAT, 'aggregate: {agg: {total: {func: sum, col: v}}}']
  expect(await transform({ input: lines('v', '1e19', '0.1234567', '-1e19'), steps })).toBe(lines('total', '0.1234567'))
})

test.each(['1.5', '0.1234567', '1e300'])("a group's float sum is the same beside a group with %s", async (other) => {
  const columns = { k: ['a', 'a', 'b'], v: ['100.10', '-100.00', other] }
  const totals = async (step) => (await lastColumn(columnsJob(columns, [AS_FLOAT, step]))).values
  expect((await totals('aggregate: {by: k, agg: {total: {func: sum, col: v}}}'))[0]).toBe('0.1')
  expect((await totals('window: {partition_by: k, columns: {total: {func: cumsum, col: v}}}'))[1]).toBe('0.1')
})
