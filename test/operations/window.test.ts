import fc from 'fast-check'
import { expect, test } from 'vitest'
import { columnsJob, lastColumn } from '../support/columns.ts'
import { MODEL } from '../support/model.ts'
import { holds } from '../support/property.ts'
import { anyTable, asText, rowsOf, tableJob } from '../support/tables.ts'
import { lines, refusal, transform, Workspace } from '../support/workspace.ts'

const measure = fc.oneof(
  fc.record({ func: fc.constantFrom('row_number', 'rank') }),
  fc.record({ func: fc.constantFrom('cumsum', 'sum'), col: fc.constant('n') }),
  fc.record({
    func: fc.constantFrom('lag', 'lead', 'min', 'max', 'count', 'nunique', 'first', 'last'),
    col: fc.constantFrom('k', 'n', 's'),
  }),
)
const order = fc.uniqueArray(fc.record({ col: fc.constantFrom('k', 'n', 's'), desc: fc.boolean() }), {
  selector: ({ col }) => col,
})

function resultFor(row, table, partition, order, { func, col }) {
  const agrees = (names) => (other) =>
    names.every((name) => other[table.names.indexOf(name)] === row[table.names.indexOf(name)])
  const by = order.map((key) => key.col)
  const group = { ...table, rows: table.rows.filter(agrees(partition)) }
  const { rows } = MODEL.sort(group, { by, ascending: order.map(({ desc }) => !desc) })
  const place = rows.indexOf(row)
  const over = (rows, func) => MODEL.aggregate({ ...table, rows }, { by: [], agg: { it: { func, col } } }).rows[0][0]
  if (func === 'row_number') return place + 1
  if (func === 'rank') return rows.findIndex(agrees(by)) + 1
  if (func === 'cumsum') return over(rows.slice(0, place + 1), 'sum')
  if (func === 'lag' || func === 'lead')
    return rows[place + (func === 'lag' ? -1 : 1)]?.[table.names.indexOf(col)] ?? null
  return over(rows, func)
}

test('gives the results of the model, and keeps the rows where they are', async () => {
  const workspace = new Workspace()
  const settings = [fc.subarray(['k', 'n']), order, fc.array(measure, { minLength: 1, maxLength: 4 })]
  await holds(
    fc.asyncProperty(anyTable, ...settings, fc.boolean(), async (table, partition_by, order_by, some, keepsFirst) => {
      const measures = [{ func: 'row_number' }, ...some.filter(({ func }) => func !== 'rank' || order_by.length > 0)]
      const columns = Object.fromEntries(measures.map((one, index) => [`w${index}`, one]))
      const after = keepsFirst ? ['filter: {expr: w0 <= 1}'] : []
      tableJob(workspace, table, { window: { partition_by, order_by, columns } }, ...after)
      const expected = table.rows
        .map((row) => [...row, ...measures.map((one) => resultFor(row, table, partition_by, order_by, one))])
        .filter((row) => !keepsFirst || row[4] === 1)
      expect(await rowsOf(workspace)).toEqual(asText(expected))
    }),
    120,
  )
})

const cumsum = (type, values) =>
  lastColumn(
    columnsJob({ v: values }, [{ cast: { mapping: { v: type } } }, 'window: {columns: {v: {func: cumsum, col: v}}}']),
  )

test.each([
  [
    'int',
    [null, '9007199254740993', null, 2],
    'int',
    ['0', '9007199254740993', '9007199254740993', '9007199254740995'],
  ],
  ['decimal(4,2)', ['99.99', '0.02'], 'decimal(38,2)', ['99.99', '100.01']],
  ['float', [0.1, 0.2, -0.3], 'float', ['0.1', '0.3', '0.0']],
  ['float', [1e-20, null, 1e20], 'float', ['1e-20', '1e-20', '1e+20']],
])('cumsum of %s %j', async (type, values, resultType, results) => {
  expect(await cumsum(type, values)).toEqual({ type: resultType, values: results })
})

test('a cumsum that overflows is an error', async () => {
  await expect(cumsum('int', ['9223372036854775807', 1])).rejects.toThrow(
    /\(window\): the sum for "v" failed: overflow/,
  )
})

test.each([1, 1e25])('a cumsum of floats near %d is the same on any number of threads', async (size) => {
  const rows = Array.from({ length: 150_000 }, (_, n) => n)
  const workspace = columnsJob({ k: rows.map((n) => n % 37), v: rows.map((n) => Math.sin(n) * 10 ** (n % 7) * size) }, [
    'cast: {mapping: {v: float}}',
    'window: {partition_by: k, columns: {total: {func: cumsum, col: v}}}',
  ])
  const outputs = new Set()
  for (const threads of [1, 3, 8]) {
    await workspace.succeeds('job', { threads })
    outputs.add(workspace.read('job/out.csv'))
  }
  expect(outputs.size).toBe(1)
  const total = rows.filter((n) => n % 37 === 149_999 % 37).reduce((sum, n) => sum + Math.sin(n) * 10 ** (n % 7), 0)
  expect(Number([...outputs][0].trimEnd().split(',').at(-1)) / size).toBeCloseTo(total, 4)
})

test('works on the one row of a total, and replaces a column that it partitions by', async () => {
  const steps = ['aggregate: {agg: {n: max}}', 'window: {partition_by: n, columns: {n: count, place: row_number}}']
  expect(await transform({ input: lines('n', 4, 5), steps })).toBe(lines('n,place', '1,1'))
})

test.each([
  ['{r: rank}', 'needs order_by for rank'],
  ['{r: {func: row_number, col: n}}', 'takes no col'],
  ['{r: lag}', 'needs col'],
  ['{r: {func: cumsum, col: n}}', 'cumsum needs numbers'],
  ['{n: row_number, N: count}', 'two columns would be named "n"'],
])('refuses columns: %s', async (columns, message) => {
  expect(await refusal({ input: lines('n', 1), steps: [`window: {columns: ${columns}}`] })).toContain(message)
})

test('many totals in a row each read their input once', async () => {
  const steps = Array(30).fill('window: {partition_by: k, columns: {n: {func: max, col: n}}}')
  expect(await transform({ input: lines('k,n', 'a,1', 'b,5', 'a,2'), steps })).toBe(lines('k,n', 'a,2', 'b,5', 'a,2'))
})
