import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs'
import fc from 'fast-check'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { readRun } from '../../src/index.ts'
import { holds } from '../support/property.ts'
import { CITIES, ordersText, parsesOf, reportSteps } from '../support/reports.ts'
import { fileSource, fileTarget, lines } from '../support/workspace.ts'
import { bash, Flow, statuses } from './support.ts'

const ORDERS = lines('id,city,amount,day', '1,Oslo,5,2025-03-04', '2,Rome,20,2025-03-05', '3,Oslo,30,2025-03-06')
const CAST = 'cast: {mapping: {amount: int}}'
const TOTAL = 'aggregate: {agg: {total: {func: sum, col: amount}}}'
const inProject = (table, type = 'csv') => fileSource(type, table, { base_path: '.' })

/** A workflow with a step for each of `jobs`, which all read the orders. */
function reports(jobs, { orders = ORDERS, steps = [], more = {}, source = inProject('orders.csv') } = {}) {
  const names = Object.keys(jobs)
  const flow = new Flow([...names.map((name) => ({ name, job: `../jobs/${name}`, ...more[name] })), ...steps])
  const sources = { orders: source, cities: inProject('cities.csv') }
  for (const name of names) flow.job({ sources, steps: jobs[name] }, `jobs/${name}`)
  return flow.write({ 'orders.csv': orders, 'cities.csv': CITIES })
}

const share = (flow, options) => flow.go({ leastKeptBytes: 0, queue: undefined, ...options })
const output = (flow, name) => flow.read(`jobs/${name}/out.csv`)

/** All that each job left behind, but for its times and its id. */
function outcomes(flow, run) {
  return Promise.all(
    run.steps.map(async ({ name, jobRun }) => {
      const { id, trigger, startedAt, endedAt, rejected, owner, ...record } = await readRun(flow.root, jobRun)
      return {
        ...record,
        rejected: rejected.map(({ path, ...rest }) => ({ ...rest, text: readFileSync(path, 'utf8') })),
        output: record.error ? undefined : output(flow, name),
      }
    }),
  )
}

describe('jobs that read one file', () => {
  test('parse it once, whatever columns and types each wants, and however each spells its path', async () => {
    const flow = reports({
      total: [CAST, TOTAL],
      late: ['cast: {mapping: {day: date}}', `filter: {expr: "day > '2025-03-04'"}`, 'select: {columns: [id]}'],
      top: ['cast: {mapping: {amount: float}}', 'sort: {by: amount, ascending: false}', 'limit: {rows: 1}'],
      right: [],
    }).job(
      {
        sources: { cities: inProject('cities.csv'), theirs: fileSource('csv', '../../orders.csv') },
        steps: ['join: {right: theirs, key: city}', 'select: {columns: [country, amount]}'],
      },
      'jobs/right',
    )
    const parses = parsesOf('orders.csv')
    const run = await share(flow)
    expect(parses()).toBe(1)
    expect(run.steps.map(({ rowsRead }) => rowsRead)).toEqual([3, 3, 3, 5])
    expect(['total', 'late', 'top', 'right'].map((name) => output(flow, name))).toEqual([
      lines('total', '55'),
      lines('id', '2', '3'),
      lines('id,city,amount,day', '3,Oslo,30.0,2025-03-06'),
      lines('country,amount', 'NO,5', 'NO,30', 'IT,20'),
    ])
  })

  test('include the items of a for_each', async () => {
    const for_each = { param: 'city', values: ['Oslo', 'Rome', 'Lund'] }
    const flow = reports({ each: [] }, { more: { each: { for_each } } }).job(
      {
        sources: { orders: inProject('orders.csv') },
        steps: [CAST, 'filter: {expr: "city == {{ param:city }}"}', TOTAL],
        to: fileTarget('csv', '{{ param:city }}.csv'),
      },
      'jobs/each',
    )
    const parses = parsesOf('orders.csv')
    expect(statuses(await share(flow))).toEqual({ each: 'succeeded' })
    expect(parses()).toBe(1)
    expect(for_each.values.map((city) => flow.read(`jobs/each/${city}.csv`))).toEqual(
      ['35', '20', '0'].map((total) => lines('total', total)),
    )
  })

  test('give the same rows, counts, notices and errors as each does alone', () =>
    holds(
      fc.asyncProperty(ordersText, fc.array(reportSteps, { minLength: 3, maxLength: 3 }), async (orders, [a, b, c]) => {
        const flow = reports({ a, b, c }, { orders })
        const alone = await outcomes(flow, await share(flow, { leastKeptBytes: Number.POSITIVE_INFINITY }))
        expect(await outcomes(flow, await share(flow))).toEqual(alone)
      }),
      20,
    ))

  test('fail on a bad value only where they meet it', async () => {
    const flow = reports(
      { all: [CAST, TOTAL], oslo: [`filter: {expr: "city == 'Oslo'"}`, CAST, TOTAL], text: [] },
      { orders: ORDERS.replace(',20,', ',n/a,') },
    )
    const run = await share(flow)
    expect(statuses(run)).toEqual({ all: 'failed', oslo: 'succeeded', text: 'succeeded' })
    expect(run.error.message).toContain('"n/a" (orders.csv, line 3) cannot become int')
    expect(output(flow, 'oslo')).toBe(lines('total', '35'))
  })

  test('show a column in an error that none of them reads otherwise', async () => {
    const checked = [CAST, 'check: {not_null: [amount]}', TOTAL]
    const run = await share(reports({ checked, total: [CAST, TOTAL] }, { orders: ORDERS.replace(',20,', ',,') }))
    expect(run.error.message).toMatch(/id = "2", city = "Rome", amount = null.*line 3/s)
  })

  test('share JSON, with its types', async () => {
    const flow = reports({ a: [TOTAL], b: ['select: {columns: [tags]}'] }, { source: inProject('orders.json', 'json') })
    flow.write({ 'orders.json': [{ amount: 1.5, tags: ['a'] }, { amount: 2 }] })
    const alone = await outcomes(flow, await share(flow, { leastKeptBytes: Number.POSITIVE_INFINITY }))
    expect(await outcomes(flow, await share(flow))).toEqual(alone)
    expect(output(flow, 'a')).toBe(lines('total', '3.5'))
  })

  test('read it for themselves if they run their own SQL', async () => {
    const flow = reports({ a: [], query: ['sql: {query: "SELECT count(*) AS n FROM input"}'], b: [] })
    const parses = parsesOf('orders.csv')
    await share(flow)
    expect([output(flow, 'query'), parses()]).toEqual([lines('n', '3'), 2])
  })

  test('leave nothing behind', async () => {
    const flow = reports({ a: [CAST, TOTAL], b: [] }).write({ 'tmp/.keep': '' })
    vi.stubEnv('TMPDIR', flow.path('tmp'))
    onTestFinished(() => void vi.unstubAllEnvs())
    expect((await share(flow)).status).toBe('succeeded')
    expect(readdirSync(flow.path('tmp'))).toEqual(['.keep'])
  })
})

describe('a kept file is read again', () => {
  const jobs = { before: [CAST, TOTAL], after: [CAST, TOTAL] }

  test('once another step has replaced it', async () => {
    const steps = [bash('edit', "sed 's/,20,/,70,/' orders.csv > new && mv new orders.csv", { depends_on: ['before'] })]
    const flow = reports(jobs, { steps, more: { after: { depends_on: ['edit'] } } })
    await share(flow)
    expect([output(flow, 'before'), output(flow, 'after')]).toEqual([lines('total', '55'), lines('total', '105')])
  })

  test('once it has been written in place, with the same size and modification time', async () => {
    const flow = reports(jobs, { more: { after: { depends_on: ['before'] } } })
    const path = flow.path('orders.csv')
    utimesSync(path, 1000, 1000)
    const onEvent = ({ kind, step }) => {
      if (kind !== 'step-ended' || step !== 'before') return
      writeFileSync(path, ORDERS.replace(',20,', ',70,'))
      utimesSync(path, 1000, 1000)
    }
    await share(flow, { onEvent })
    expect(statSync(path)).toMatchObject({ size: ORDERS.length, mtimeMs: 1_000_000 })
    expect(output(flow, 'after')).toBe(lines('total', '105'))
  })

  test('once its pattern matches another file', async () => {
    const steps = [bash('add', 'cp orders.csv orders-2.csv', { depends_on: ['before'] })]
    const flow = reports(jobs, { steps, more: { after: { depends_on: ['add'] } }, source: inProject('orders*.csv') })
    await share(flow)
    expect(output(flow, 'after')).toBe(lines('total', '110'))
  })
})
