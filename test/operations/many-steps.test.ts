import fc from 'fast-check'
import { describe, expect, test, vi } from 'vitest'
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

describe('a cast of many columns reads each as it would alone', () => {
  const KINDS = [
    ['float', ['1,5', '1.234,5'], ['1.5', '1234.5']],
    ['float', ['1,234.5', null], ['1234.5', null]],
    ['float', ['NA', '2'], [null, '2.0']],
    ['float', ['NA', '2e0'], [null, '2.0']],
    ['float', ['NA', ' '], [null, null]],
    ['int', ['12 kg', '1'], [null, '1']],
    ['date', ['13/01/2025', '02/01/2025'], ['2025-01-13', '2025-01-02']],
    ['date', ['01/01/2025', null], ['2025-01-01', null]],
  ]
  const kinds = [...KINDS, ...KINDS, ...KINDS]
  const job = (kinds, on_error) =>
    columnsJob(Object.fromEntries(kinds.map(([, values], index) => [`c${index}`, values])), [
      { cast: { mapping: Object.fromEntries(kinds.map(([type], index) => [`c${index}`, type])), on_error } },
    ])

  test('in its own spelling, and with its own count of bad values', async () => {
    const workspace = job(kinds, 'set_null')
    expect(notices(await workspace.succeeds()).match(/: 1 bad value set to null/g)).toHaveLength(12)
    const written = workspace.read('job/out.csv').trimEnd().split('\n').slice(1)
    expect(written).toEqual([0, 1].map((row) => [row, ...kinds.map(([, , read]) => read[row])].join()))
  })

  test('or not at all, if two spellings fit', async () => {
    expect(await job([...kinds, ['float', ['1,234', null]]], 'fail').fails()).toContain(
      '"1,234" (job/in.csv, line 2) can be read in two ways',
    )
  })
})
