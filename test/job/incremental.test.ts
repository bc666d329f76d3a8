import { readdirSync, rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { fileSource, fileTarget, lines, Workspace } from '../support/workspace.ts'

const UPSERT = fileTarget('csv', '../out.csv', { mode: 'upsert', key: 'id' })
const sync = (workspace, { incremental = { column: 'at' }, extract, steps, to = UPSERT } = {}) =>
  workspace.job({ sources: { rows: fileSource('csv', 'in.csv', {}, { incremental, ...extract }) }, steps, to })

/** Runs on these rows, and gives the ids whose `v` the target took. */
async function load(workspace, version, rows, options) {
  workspace.write({ 'job/in.csv': lines('id,at,v', ...rows.map((row) => `${row},${version}`)) })
  await workspace.succeeds('job', options)
  return workspace
    .read('out.csv')
    .split('\n')
    .filter((line) => line.endsWith(version))
    .map((line) => line.split(',')[0])
    .join('')
}

const OLD = ['a,2025-03-04T08:00:00Z', 'b,2025-03-04T10:00:00Z']

test('a run loads what is new, what came late, and what has no time', async () => {
  const workspace = sync(new Workspace())
  expect(await load(workspace, 'v1', OLD)).toBe('ab')
  expect(await load(workspace, 'v2', [...OLD, 'c,2025-03-04T11:50:00+02:00', 'd,2025-03-04T09:49:59Z', 'e,'])).toBe(
    'bce',
  )
})

test('on a number, lookback counts units', async () => {
  const workspace = sync(new Workspace(), { incremental: { column: 'at', lookback: 1 } })
  await load(workspace, 'v1', ['a,8', 'b,9', 'c,10'])
  expect(await load(workspace, 'v2', ['a,8', 'b,9', 'c,10'])).toBe('bc')
})

test('a row dated in the future does not hide the rows before it', async () => {
  const workspace = sync(new Workspace())
  await load(workspace, 'v1', [...OLD, 'z,2999-01-01T00:00:00Z'])
  expect(await load(workspace, 'v2', ['c,2025-03-05T00:00:00Z'])).toBe('c')
})

test('the mark moves only when the destination has committed', async () => {
  const workspace = sync(new Workspace()).write({ 'job/in.csv': lines('id,at,v', 'z,2026-01-01,v0') })
  await workspace.fails('job', { beforeCommit: () => Promise.reject(new Error('not now')) })
  expect(workspace.exists('job/.hydra/state')).toBe(false)
})

test('everything is read again on request, when the target is gone, and when the steps change', async () => {
  const workspace = sync(new Workspace())
  await load(workspace, 'v1', OLD)
  expect(await load(workspace, 'v2', OLD, { fullRefresh: true })).toBe('ab')
  rmSync(workspace.path('out.csv'))
  expect(await load(workspace, 'v3', OLD)).toBe('ab')
  expect(await load(sync(workspace, { steps: ['trim: {}'] }), 'v4', OLD)).toBe('ab')
})

test('a damaged mark is named, and --full-refresh mends it', async () => {
  const workspace = sync(new Workspace())
  await load(workspace, 'v1', OLD)
  workspace.write({ [`job/.hydra/state/${readdirSync(workspace.path('job/.hydra/state'))[0]}`]: '{' })
  expect(await workspace.fails()).toContain('--full-refresh')
  expect((await workspace.hdrctl('run', 'job', '--full-refresh')).code).toBe(0)
  expect(await load(workspace, 'v2', OLD)).toBe('b')
})

test.each([
  [{ to: fileTarget('csv', 'out.csv') }, 'needs mode: upsert'],
  [{ extract: { limit: 5 } }, 'cannot go with limit'],
  [{ steps: ['aggregate: {by: id, agg: {at: max}}'] }, 'cannot come before aggregate'],
  [{ steps: ['union: {right: rows}'] }, "only for a job's main source"],
  [{ incremental: { column: 'when' } }, 'there is no column "when"'],
  [{ incremental: { column: 'id' } }, 'holds "a" (job/in.csv, line 2)'],
])('%j is refused', async (changes, words) => {
  expect(await sync(new Workspace({ 'job/in.csv': lines('id,at', 'a,1') }), changes).fails()).toContain(words)
})
