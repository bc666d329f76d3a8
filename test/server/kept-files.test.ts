import { mkdirSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { Pool } from '../../src/server/children/pool.ts'
import { jobFiles, jobTexts, Served, TOKEN, until } from './served.ts'

const ROWS = 3300
const large = (amount) => `amount,note\n${`${amount},${'x'.repeat(10_000)}\n`.repeat(ROWS)}`
const total = (func) => [
  { cast: { mapping: { amount: 'int' } } },
  { aggregate: { agg: { n: { func, col: 'amount' } } } },
]

const served = new Served()
const temporary = join(served.outside, 'tmp')
/** Each engine that keeps files has a folder to spill to. */
const keepers = () => readdirSync(temporary).filter((name) => name.startsWith('hydra-'))

beforeAll(async () => {
  mkdirSync(temporary)
  await served.start([], { HYDRA_TOKEN: TOKEN, TMPDIR: temporary })
})
afterAll(() => served.remove())

test("a workflow's jobs share a file, which is gone when the run ends", async () => {
  const steps = [
    { name: 'sum', job: '../jobs/sum' },
    { name: 'look', action: 'bash', params: { command: `ls '${temporary}' | grep -c ^hydra-` }, depends_on: ['sum'] },
    { name: 'max', job: '../jobs/max', depends_on: ['look'] },
  ]
  const project = served.project({
    'in.csv': large(2),
    ...jobFiles('sum', { steps: total('sum'), output: 'sum.csv' }),
    ...jobFiles('max', { steps: total('max'), output: 'max.csv' }),
    'workflows/both.yaml': { workflow: { steps } },
  })
  const run = await project.start('workflow', 'both', { wait: true })
  expect(run.steps.map(({ rowsRead, output }) => rowsRead ?? output)).toEqual([ROWS, '1', ROWS])
  expect([project.read('sum.csv'), project.read('max.csv')]).toEqual([`n\n${ROWS * 2}\n`, 'n\n2\n'])
  await until(() => keepers().length === 0)
})

test('previews keep a file for each project, follow its changes, and leave nothing when the server stops', async () => {
  const [one, other] = [2, 3].map((amount) => served.project({ 'in.csv': large(amount), ...jobFiles('draft') }))
  const preview = async (project, func) =>
    (await project.call('previewJob', { job: 'draft', body: { texts: jobTexts({ steps: total(func) }) } })).rows
  expect(await preview(one, 'sum')).toEqual([[String(ROWS * 2)]])
  expect(await preview(other, 'max')).toEqual([['3']])
  expect(await preview(one, 'max')).toEqual([['2']])
  await until(() => keepers().length === 2)
  one.write({ 'in.csv': large(7) })
  expect(await preview(one, 'max')).toEqual([['7']])
  await served.stop()
  expect(keepers()).toEqual([])
})

test('an owner has one process to itself, and there are no more of those than slots', async () => {
  const children = []
  const pool = new Pool(2, () => {
    const place = children.length
    const child = { isAlive: true, run: async () => place, kill: () => (child.isAlive = false) }
    children.push(child)
    return child
  })
  const run = (owner) => pool.run('warm', undefined, { signal: new AbortController().signal, owner })
  const [a, b, nobody] = [await run('a'), await run('b'), await run()]
  expect(new Set([a, b, nobody]).size).toBe(3)
  expect(await Promise.all([run('a'), run('a')])).toEqual([a, a])
  await run('c')
  expect([children[a].isAlive, children[b].isAlive]).toEqual([true, false])
  pool.close()
  expect(children.some(({ isAlive }) => isAlive)).toBe(false)
})
