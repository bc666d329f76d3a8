import { expect } from 'vitest'
import { startHttp } from '../../support/servers/http.ts'
import { lines, Workspace } from '../../support/workspace.ts'

export const ROWS = [1, 2, 3, 4, 5].map((id) => ({ id }))
export const ALL = lines('id', 1, 2, 3, 4, 5)
export const DATA = { extract: { json_path: 'data' } }
export const CURSOR = { ...DATA, pagination: { type: 'cursor', cursor_field: 'meta.next' } }
export const CSV = { 'content-type': 'text/csv' }

export async function api(answer, { connection, to, ...settings } = {}) {
  const server = await startHttp(answer)
  const source = {
    type: 'web_api',
    connection: { url: `${server.url}/rows`, ...connection },
    retry: { initial_backoff: 0 },
    ...settings,
  }
  const workspace = new Workspace({ 'job/out.csv': 'old\n' }).job({ sources: { source }, to })
  return Object.assign(workspace, { server, seen: server.seen })
}

/** Runs the job, and gives the requests that the server saw. */
export async function reads(answer, settings, expected = ALL) {
  const job = await api(answer, settings)
  await job.succeeds()
  expect(job.read('job/out.csv')).toBe(expected)
  return job.seen
}

export async function refusal(answer, settings) {
  const job = await api(answer, settings)
  const said = await job.fails()
  expect(job.read('job/out.csv')).toBe('old\n')
  return said
}

export const inTurn =
  (...answers) =>
  (_, nth) =>
    answers[nth - 1]
export const urls = (seen) => seen.map(({ url }) => url)
