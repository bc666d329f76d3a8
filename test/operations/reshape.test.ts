import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { columnsJob, lastColumn } from '../support/columns.ts'
import { lines, refusal, transform } from '../support/workspace.ts'

const aggregated = (values, type, func) =>
  lastColumn(columnsJob({ v: values }, [{ cast: { mapping: { v: type } } }, { aggregate: { agg: { v: func } } }]))

describe('aggregate', () => {
  test.each([
    [['0.1', '0.2', '-0.3'], 'float', 'sum', 'float', '0.0'],
    [['1e100', '1', '1e-100'], 'float', 'sum', 'float', '1e+100'],
    [['1e-20', '2e-20'], 'float', 'sum', 'float', '3e-20'],
    [[null], 'float', 'sum', 'float', '0.0'],
    [['9007199254740993', '2'], 'int', 'sum', 'int', '9007199254740995'],
    [['99.99', '0.02'], 'decimal(4,2)', 'sum', 'decimal(38,2)', '100.01'],
    [['1', '2', '2'], 'int', 'mean', 'float', '1.66666666666667'],
    [['0.01', '0.02'], 'decimal(4,2)', 'median', 'float', '0.015'],
    [['2', '4', '4', '6'], 'int', 'std', 'float', '1.63299316185545'],
    [['2'], 'int', 'std', 'float', null],
    [[null], 'float', 'mean', 'float', null],
    [['9007199254740993', '9007199254740992', '10'], 'str', 'max', 'str', '9007199254740993'],
    [['-9007199254740993', '-9007199254740992'], 'str', 'min', 'str', '-9007199254740993'],
  ])('%j as %s: %s', async (values, from, func, type, value) => {
    expect(await aggregated(values, from, func)).toEqual({ type, values: [value] })
  })

  test('a sum that overflows is an error', async () => {
    const steps = ['cast: {mapping: {v: int}}', 'aggregate: {agg: {v: sum}}']
    expect(await refusal({ input: lines('v', '9223372036854775807', '1'), steps })).toMatch(
      /step 2 of 2 \(aggregate\).*"v".*overflow/,
    )
  })

  test('float results do not depend on the number of threads', async () => {
    const values = fc.sample(fc.noBias(fc.integer()), { seed: 1, numRuns: 1000 })
    const v = Array.from({ length: 700_000 }, (_, row) => (values[row % 1000] / (row + 7)) * 10 ** (row % 9))
    const workspace = columnsJob({ v }, [
      'cast: {mapping: {v: float}}',
      'derive: {column: huge, expr: v * 1e25}',
      'aggregate: {agg: {h: {func: sum, col: huge}, a: {func: sum, col: v}, b: {func: mean, col: v}, c: {func: std, col: v}}}',
    ])
    const outputs = new Set()
    for (const threads of [1, 4]) {
      await workspace.succeeds('job', { threads })
      outputs.add(workspace.read('job/out.csv'))
    }
    expect(outputs.size).toBe(1)
  })
})

test('int beside float is float when columns are stacked', async () => {
  const steps = ['cast: {mapping: {a: int, b: float}}', 'unpivot: {id_vars: []}']
  expect(await transform({ input: lines('a,b', '1,2.5'), steps })).toBe(lines('variable,value', 'a,1.0', 'b,2.5'))
})

test('pivot puts 0.0 and -0.0 in one column', async () => {
  const steps = ['cast: {mapping: {f: float}}', 'pivot: {index: k, column: f, values: k}']
  expect(await transform({ input: lines('k,f', 'a,0.0', 'b,-0.0'), steps })).toBe(lines('k,0.0', 'a,a', 'b,b'))
})

test.each([3, 70])('unpivot of %i columns gives each in turn, on several threads', async (width) => {
  const rows = Math.floor(900_000 / width)
  const names = Array.from({ length: width }, (_, index) => `c${index}`)
  const workspace = columnsJob({ a: [1] }, [
    {
      sql: { query: `select ${names.map((name, index) => `range + ${index * rows} as ${name}`)} from range(${rows})` },
    },
    'unpivot: {id_vars: []}',
    'select: {columns: value}',
  ])
  await workspace.succeeds('job', { threads: 4 })
  const values = Array.from({ length: rows * width }, (_, index) => index)
  expect(workspace.read('job/out.csv') === `value\n${values.join('\n')}\n`).toBe(true)
})

test('a shared key is filled from either side, in the type of the typed one', async () => {
  const steps = ['cast: {mapping: {id: int}}', 'join: {right: other, key: id, how: outer}']
  expect(await transform({ input: lines('id,a', '1,x'), other: lines('ID,a,a_r', '01,y,z', '02,v,w'), steps })).toBe(
    lines('id,a,a_r_r,a_r', '1,x,y,z', '2,,v,w'),
  )
})

test('a small left side keeps its order against a large right side', async () => {
  const other = lines('k,n', ...Array.from({ length: 3000 }, (_, n) => `${n % 1000},${n}`))
  const output = await transform({
    input: lines('k', '7', 'none', '3'),
    other,
    steps: ['join: {right: other, key: k, how: left}'],
  })
  expect(output).toBe(lines('k,n', '7,7', '7,1007', '7,2007', 'none,', '3,3', '3,1003', '3,2003'))
})

test('a cross join pairs every row, and a source may be used twice', async () => {
  expect(
    await transform({ input: lines('a', '1', '2'), steps: ['join: {right: main, how: cross, max_rows: 4}'] }),
  ).toBe(lines('a,a_r', '1,1', '1,2', '2,1', '2,2'))
})

test('a union of large files keeps both in order', async () => {
  const rows = (prefix) => Array.from({ length: 600_000 }, (_, n) => `${prefix}${n},some text`).join('\n')
  const output = await transform({
    input: `a,b\n${rows('l')}\n`,
    other: `a,b\n${rows('r')}\n`,
    steps: ['union: {right: other}'],
  })
  expect(output === `a,b\n${rows('l')}\n${rows('r')}\n`).toBe(true)
})

test('a job of a thousand steps runs', async () => {
  const steps = ['cast: {mapping: {v: int}}', ...Array(1000).fill('derive: {column: v, expr: v + v - v + 1}')]
  expect(await transform({ input: lines('v', '5', '1'), steps })).toBe(lines('v', '1005', '1001'))
})

test.each([
  [
    ['cast: {mapping: {a: date}}', 'union: {right: {from: other, steps: [{cast: {mapping: {a: int}}}]}}'],
    'column "a" is date on one side and int on the other',
  ],
  [
    ['cast: {mapping: {b: int}}', 'join: {right: other, left_key: b, right_key: c}'],
    '"x" (job/other.csv, line 2) cannot become int',
  ],
  [['join: {right: other, key: b}'], 'on the right side, there is no column "b"'],
  [['join: {right: other}'], 'join needs either key, or left_key with right_key'],
  [['transpose: {index_col: b}'], 'two columns would be named "1"'],
  [['transpose: {index_col: a}'], 'has a null (job/in.csv, line 3)'],
  [['pivot: {index: a, column: a, values: b}'], 'named twice'],
  [['select: {exclude: [a, b]}'], 'would leave no columns'],
  [['cast: {mapping: {b: int}}', 'trim: {columns: b}'], 'column "b" is int, not text'],
  [['aggregate: {by: b, agg: {b: count}}'], 'two columns would be named "b"'],
  [['aggregate: {agg: {n: {func: sum}}}'], 'n needs col'],
  [['sort: {by: [a, b], ascending: [true, true, false]}'], 'one entry for each column'],
])('%j is refused', async (steps, message) => {
  expect(await refusal({ input: lines('a,b', '2025-03-04,1', ',1'), other: lines('a,c', '1,x'), steps })).toContain(
    message,
  )
})

test.each([
  ['sum', '1'],
  ['mean', '9'.repeat(38)],
])('a %s that overflows a decimal names its step', async (func, other) => {
  const steps = ['cast: {mapping: {n: "decimal(38,0)"}}', `aggregate: {agg: {n: ${func}}}`]
  expect(await refusal({ input: lines('n', '9'.repeat(38), other), steps })).toContain(
    'step 2 of 2 (aggregate): the sum for "n" failed',
  )
})
