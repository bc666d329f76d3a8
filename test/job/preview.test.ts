import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { countJobRows } from '../../src/job/count-rows.ts'
import { holds } from '../support/property.ts'
import { fileSource, lines, Workspace } from '../support/workspace.ts'

const ORDERS = lines('id,city,amount', '1,Oslo,5', '2,Rome,20', '3,,30')
const CITIES = lines('city,country', 'Oslo,NO', 'Rome,IT', 'Lund,SE')
const sources = { orders: fileSource('csv', 'orders.csv'), cities: fileSource('csv', 'cities.csv') }
const CAST = 'cast: {mapping: {amount: int}}'
const JOIN = `join: {key: city, right: {from: cities, steps: [{filter: {expr: "country != 'NO'"}}]}}`

const job = (steps, orders = ORDERS) =>
  new Workspace({ 'job/orders.csv': orders, 'job/cities.csv': CITIES }).job({ sources, steps })
const many = (count, row) =>
  `id,city,amount\n${Array.from({ length: count }, (_, index) => `${index},${row(index)}\n`).join('')}`

describe('a preview of a node', () => {
  test('reaches right-hand steps and unused sources, while the rest is unfinished', async () => {
    const workspace = job([CAST, JOIN, 'filter: {}']).write({ 'job/pipeline.yaml': 'pipeline: {from: orders}' })
    const rows = async (node) => (await workspace.preview('job', { node })).rows.map((row) => row.join())
    expect(await rows('source:cities')).toEqual(['Oslo,NO', 'Rome,IT', 'Lund,SE'])
    expect(await rows('step:1.0.0')).toEqual(['Rome,IT', 'Lund,SE'])
    expect(await rows('step:1')).toEqual(['2,Rome,20,IT'])
    expect((await workspace.preview('job', { node: 'step:0' })).label).toBe('step 1 of 3 (cast)')
    await expect(rows('step:2')).rejects.toThrow('step 3 of 3 (filter): filter needs expr')
    await expect(workspace.preview()).rejects.toThrow('the pipeline has no to')
    expect(workspace.exists('job/out.csv')).toBe(false)
  })

  test.each([
    [['filter: {}', CAST], 'filter needs expr'],
    [['fliter: {expr: a}', CAST], 'unknown operation'],
    [['filter', CAST], 'a step is an operation'],
    [[CAST, 'join: {right: nowhere, key: id}'], 'there is no source "nowhere"'],
    [[CAST, 'union: {right: {steps: []}}'], 'no source leads here'],
    [[CAST], 'there is no node "step:1"'],
  ])('never leaves out a mistake on the way: %j', async (steps, message) => {
    await expect(job(steps).preview('job', { node: 'step:1' })).rejects.toThrow(message)
  })

  test('runs code and requests with an effect only when asked', async () => {
    const workspace = job(['sql: {query: "SELECT count(*) AS n FROM input"}', 'trim: {}'])
    expect(await workspace.preview('job', { node: 'step:1', runsCode: false })).toMatchObject({
      rows: [],
      waitsFor: 'the sql step',
    })
    expect((await workspace.preview('job', { node: 'source:orders', runsCode: false })).rows).toHaveLength(3)
    expect((await workspace.preview('job', { node: 'step:1', runsCode: true })).rows).toEqual([['3']])
    const search = { type: 'web_api', connection: { url: 'http://127.0.0.1/search', method: 'POST' } }
    workspace.job({ sources: { ...sources, search }, steps: ['union: {right: search}'] })
    expect((await workspace.preview('job', { runsCode: false })).waitsFor).toBe('the request of search')
  })

  test('stops when it is cancelled', async () => {
    const signal = AbortSignal.abort(new Error('not wanted'))
    await expect(job([CAST]).preview('job', { signal })).rejects.toThrow('not wanted')
  })
})

describe('on a large source', () => {
  const orders = many(4000, (index) => `${['Oslo', 'Rome', 'Bonn', ''][index % 4]},${'0'.repeat(300)}${index % 700}`)

  test('only the start is read, and the preview says so', async () => {
    const workspace = job([CAST, JOIN], `${orders}a,broken,line,at,the,end\n`)
    expect(await workspace.preview('job', { profile: true })).toMatchObject({
      sampledRows: 2000,
      hasMore: true,
      profiled: { rows: 500, isWhole: false },
    })
  })

  const STEPS = [
    ...['inner', 'left', 'right', 'outer'].map((how) => `join: {right: cities, key: city, how: ${how}}`),
    'join: {right: orders, key: id}',
    'union: {right: cities}',
    'merge: {right: cities, key: city}',
    'deduplicate: {columns: amount}',
    'deduplicate: {columns: amount, keep: last}',
    'deduplicate: {columns: city}',
    'check: {min_rows: 2}',
    'check: {unique: amount, on_error: reject}',
    'filter: {expr: "int(id) > 1995"}',
    'sort: {by: amount, ascending: false}',
    'limit: {rows: 2200}',
  ]

  test('the first rows are those that a run writes', () =>
    holds(
      fc.asyncProperty(fc.uniqueArray(fc.constantFrom(...STEPS), { minLength: 1, maxLength: 3 }), async (steps) => {
        const workspace = job(steps, orders)
        await workspace.succeeds()
        const { columns, rows } = await workspace.preview()
        const shown = [columns.map(({ name }) => name), ...rows].map((row) => row.join())
        expect(shown).toEqual(workspace.read('job/out.csv').trimEnd().split('\n').slice(0, 21))
      }),
      25,
    ))
})

describe('profiles', () => {
  test('count nulls and distinct values, with top values or a histogram', async () => {
    const workspace = job(
      ['cast: {mapping: {id: int}}'],
      many(24, (index) => `${['Oslo', 'Oslo', '""', ''][index % 4]},1`),
    )
    const { columns, profiled, rows } = await workspace.preview('job', { profile: true, limit: 2 })
    expect([rows.length, profiled]).toEqual([2, { rows: 24, isWhole: true }])
    expect(columns[0].profile).toMatchObject({
      nulls: 0,
      distinct: 24,
      histogram: { min: '0', max: '23', counts: Array(12).fill(2) },
    })
    expect(columns[1].profile).toEqual({
      nulls: 6,
      distinct: 2,
      top: [
        { value: 'Oslo', count: 12 },
        { value: '', count: 6 },
      ],
    })
  })

  test('suggest only types that Cast accepts, and none for codes', async () => {
    const cases = [
      ['int', '1', ' -20 ', ''],
      ['float', '1.50', '2', '1e-3'],
      ['bool', 'yes', 'No', 'TRUE'],
      ['date', '2025-03-04', '4 Mar 2025', ''],
      ['time', '9:30', '10:00:01', ''],
      ['datetime', '2025-03-04 10:30', '2025-03-04T01:02:03.5', '2025-03-05'],
      ['instant', '2025-03-04T10:30:00Z', '2025-03-04 10:30:00+02:00', ''],
      [undefined, '007', '12', '3'],
      [undefined, '+4712345678', '1', '2'],
      [undefined, '12345678901234567890123', '1', '2'],
      [undefined, '1', 'NA', '2'],
      [undefined, '2025-02-30', '2025-03-04', ''],
      [undefined, '', '', ''],
      [undefined, '12E3', '1', '2'],
    ]
    const table = lines(
      cases.map((_, index) => `c${index}`).join(),
      ...[1, 2, 3].map((row) => cases.map((one) => one[row]).join()),
    )
    const workspace = job([], table)
    const { columns } = await workspace.preview('job', { profile: true })
    expect(columns.map(({ suggestedType }) => suggestedType)).toEqual(cases.map(([type]) => type))
    const mapping = Object.fromEntries(columns.map(({ name, suggestedType }) => [name, suggestedType]))
    await workspace.job({ sources, steps: [{ cast: { mapping } }] }).succeeds()
  })
})

test('rows are counted at every node, on request', async () => {
  const workspace = job([CAST, 'filter: {expr: amount > 10}', JOIN])
  expect(await countJobRows(workspace.path('job'))).toEqual({
    rows: { 'source:orders': 3, 'step:0': 3, 'step:1': 2, 'source:cities': 3, 'step:2.0.0': 2, 'step:2': 1 },
  })
  expect(workspace.exists('job/out.csv')).toBe(false)
})
