import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { SourceText } from '../../src/core/manifest/source-text.ts'
import { reply, startHttp } from '../support/servers/http.ts'
import { lines } from '../support/workspace.ts'
import { loading, reading } from './laws.ts'

const ROWS = lines('v', 1, 2)

test('a file is asked for once, with its query and headers, and recorded without them', async () => {
  const { url, seen } = await startHttp(() => ROWS)
  const store = { headers: { authorization: 'Bearer open-sesame' } }
  const workspace = reading({ connection: { base_path: `${url}/exports`, store } }, 'a%20b.csv?key=*', {
    filename_column: 'file',
  })
  const { inputs } = await workspace.succeeds()
  expect(workspace.read('job/out.csv')).toBe(lines('v,file', '1,a b.csv', '2,a b.csv'))
  expect(seen).toMatchObject([{ url: '/exports/a%20b.csv?key=*', headers: store.headers }])
  expect(inputs).toMatchObject([{ path: `${url}/exports/a%20b.csv`, size: ROWS.length }])
})

test.each([
  ['a.csv.gz', {}],
  ['a.csv.gz', { 'content-encoding': 'gzip' }],
  ['a.csv', { 'content-encoding': 'gzip' }],
])('%s is unpacked once, with the headers %j', async (name, headers) => {
  const { url } = await startHttp(() => reply(200, gzipSync(ROWS), headers))
  const workspace = reading({ connection: {} }, `${url}/${name}`)
  await workspace.succeeds()
  expect(workspace.read('job/out.csv')).toBe(ROWS)
})

test('a file that breaks off is asked for again', async () => {
  const cutShort = (response) =>
    response.writeHead(200, { 'content-length': ROWS.length }).write('v\n1\n', () => response.destroy())
  const { url } = await startHttp((_, nth) => (nth === 1 ? cutShort : ROWS))
  const workspace = reading({ connection: {} }, `${url}/a.csv`)
  await workspace.succeeds()
  expect(workspace.read('job/out.csv')).toBe(ROWS)
})

test('a refusal, a part of a file and a write each fail', async () => {
  const { url, seen } = await startHttp(({ path }) => reply(Number(path.slice(1, 4)), ROWS))
  expect(await loading({ connection: {} }, `${url}/200.csv`, ROWS).fails()).toContain('can only be read')
  expect(seen).toEqual([])
  for (const status of [404, 206])
    expect(await reading({ connection: {} }, `${url}/${status}.csv`).fails()).toContain(`failed with ${status}`)
})

test("the line of a manifest that an error shows has no file's query", async () => {
  const { url } = await startHttp(() => reply(404, ROWS))
  const shown = await reading({ connection: {} }, `${url}/rows.csv?t=sesame`).fails()
  expect(shown).toContain('404')
  expect(shown).not.toContain('sesame')
  const span = new SourceText('sources.yaml', `table: ${url}/rows.csv?t=sesame&day={{ date }}`).span(0, 5)
  expect(span.lineText).toBe(`table: ${url}/rows.csv?********&day={{ date }}`)
})
