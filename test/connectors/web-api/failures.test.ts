import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { reply } from '../../support/servers/http.ts'
import { notices } from '../../support/workspace.ts'
import { ALL, api, CSV, CURSOR, inTurn, ROWS, reads, refusal } from './support.ts'

const cut = (headers) => (response) => response.writeHead(200, headers).write('id\n1\n', () => response.destroy())

test('a busy server and a dropped connection are tried again', async () => {
  const troubles = [...[429, 502, 503, 504].map((status) => reply(status)), (response) => response.destroy(), cut(CSV)]
  const job = await api(inTurn(...troubles, ROWS), { retry: { max_attempts: 7, initial_backoff: 0 } })
  expect(notices(await job.succeeds())).toContain('503 Service Unavailable; trying again')
  expect(job.read('job/out.csv')).toBe(ALL)
})

test.each([
  ['chunks', cut({ ...CSV, connection: 'close' })],
  ['a stated length', cut({ ...CSV, 'content-length': 99 })],
  ['gzip', reply(200, gzipSync(ALL).subarray(0, -9), { ...CSV, 'content-encoding': 'gzip' })],
])('a reply in %s that is cut short is never a short table', async (_, answer) =>
  expect(await refusal(() => answer)).toContain('in 5 attempts'),
)

test('a reply that stalls times out', async () => {
  const stall = (response) =>
    response.removeHeader('transfer-encoding') ?? response.writeHead(200, CSV).write('id\n1\n')
  expect(await refusal(() => stall, { connection: { timeout: 0.2 }, retry: { max_attempts: 1 } })).toContain(
    'connection.timeout',
  )
})

test("Retry-After may be a date on the server's clock, but not days away", async () => {
  const headers = { date: 'Tue, 04 Mar 2025 10:30:00 GMT', 'retry-after': 'Tue, 04 Mar 2025 10:30:01 GMT' }
  const seen = await reads(inTurn(reply(503, '', headers), ROWS))
  expect(seen[1].at - seen[0].at).toBeGreaterThan(950)
  expect(await refusal(() => reply(429, '', { 'retry-after': 86_400 }))).toContain('1440 minutes')
})

test('any other status stops the run at once', async () => {
  const said = await refusal(
    inTurn({ data: ROWS, meta: { next: 'a' } }, reply(500, `disk\nfull ${'x'.repeat(999)}`)),
    CURSOR,
  )
  expect(said).toMatch(/page 2 of .*\/rows failed with 500 Internal Server Error: disk full x{200,300}…/)
})

test('a closed port is named, and not tried again', async () => {
  const job = await api(() => ROWS)
  job.server.close()
  expect(await job.fails()).toContain(`could not read ${job.server.url}/rows: the connection was refused`)
})

test('an interrupt ends a wait', async () => {
  const stop = new AbortController()
  const job = await api(() => reply(429, '', { 'retry-after': 3000 }))
  const run = await job.run('job', { signal: stop.signal, onEvent: ({ kind }) => kind === 'notice' && stop.abort() })
  expect([run.status === 'succeeded', job.read('job/out.csv')]).toEqual([false, 'old\n'])
})
