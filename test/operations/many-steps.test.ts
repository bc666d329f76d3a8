import fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { explainJob } from '../../src/index.ts'
import { columnsJob } from '../support/columns.ts'
import { holds } from '../support/property.ts'
import { notices, report, Workspace } from '../support/workspace.ts'

const folding = vi.hoisted(() => ({ fewestCells: undefined }))
vi.mock('../../src/core/plan/fuse.ts', async (original) => {
  const real = await original()
  return { ...real, fused: (needed, statement) => real.fused(needed, statement, folding.fewestCells) }
})

const STEPS = [
  'cast: {mapping: {a: int}}',
  'cast: {mapping: {a: int}, on_error: reject}',
  'cast: {mapping: {b: float}, on_error: set_null}',
  'derive: {column: c, expr: int(a) + 1}',
  'derive: {column: c, expr: "concat(b, c)"}',
  'derive: {column: d, expr: float(b) * 2}',
  `filter: {expr: "str(a) != 'x'"}`,
  `filter: {expr: "str(b) != 'x'"}`,
  'filter: {expr: int(c) > 1}',
  'check: {not_null: [b]}',
  'check: {not_null: [a], on_error: reject}',
  'fill_null: {value: 3}',
  'sort: {by: [b, a, c, d]}',
  'window: {columns: {d: row_number}}',
  'window: {partition_by: a, columns: {d: count}}',
]

test('folding steps together changes no row, no error and no warning', async () => {
  const workspace = new Workspace()
  const cells = fc.array(fc.constantFrom('1', '2', '10', '2', 'x', null), { minLength: 4, maxLength: 4 })
  const outcome = async (fewestCells) => {
    folding.fewestCells = fewestCells
    const run = await workspace.run()
    const rows = run.error ? undefined : workspace.read('job/out.csv')
    return { rows, said: report(run), warned: run.error ? '' : notices(run).split('\n').sort() }
  }
  const steps = fc.array(fc.constantFrom(...STEPS), { minLength: 2, maxLength: 7, size: 'max' })
  await holds(
    fc.asyncProperty(cells, cells, steps, async (a, b, steps) => {
      columnsJob({ a, b, c: [1, 2, 3, 4], d: [0, 0, 0, 0] }, steps, workspace)
      expect(await outcome(0)).toEqual(await outcome(Number.POSITIVE_INFINITY))
    }),
    20,
  ).finally(() => (folding.fewestCells = undefined))
})

const wide = (valuesOf) => Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`c${index}`, valuesOf(index)]))

test('independent steps over a wide table take a few levels of SQL, not one each', async () => {
  const steps = Array.from({ length: 60 }, (_, index) => `derive: {column: d${index}, expr: length(c${index}) + 1}`)
  const { sql } = await explainJob(
    columnsJob(
      wide(() => ['a']),
      steps,
    ).path('job'),
  )
  expect(sql.join().match(/MATERIALIZED/g)).toHaveLength(3)
})

test('among many sums, each column is summed as it would be alone', async () => {
  const columns = wide((index) => (index % 2 === 0 ? ['0.1', '0.2', '-0.3'] : ['0.0000001', ' ', `${index}`]))
  const each = (value) => Object.fromEntries(Object.keys(columns).map((name) => [name, value]))
  const { rows } = await columnsJob(columns, [
    { cast: { mapping: each('float') } },
    { aggregate: { agg: each('sum') } },
  ]).preview()
  expect(rows).toEqual([Object.keys(columns).map((_, index) => (index % 2 === 0 ? '0.0' : `${index}.0000001`))])
})

test.each([0, 13, 29])('among many steps that could fail, the first that does is named: after %i', async (before) => {
  const steps = Array.from({ length: 30 }, (_, index) =>
    index < before
      ? 'derive: {column: n, expr: length(a) + 1}'
      : `derive: {column: n, expr: int(${index === before ? 'a' : 'b'})}`,
  )
  expect(await columnsJob({ a: [1, 'x'], b: ['y', 1] }, steps).fails()).toContain(`step ${before + 1} of 30`)
})
