import { brotliCompressSync, gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { holds } from '../../support/property.ts'
import { reply } from '../../support/servers/http.ts'
import { fileSource, lines } from '../../support/workspace.ts'
import { api, CSV, CURSOR, inTurn, ROWS, reads, refusal } from './support.ts'

test('any rows, in any pages, are read as one JSON file would be', async () => {
  let pages = []
  const job = await api(({ query }) => pages[query.page - 1] ?? [], { pagination: { type: 'page' } })
  job.job({ sources: { file: fileSource('json', 'in.json') } }, 'file')
  const row = fc.dictionary(fc.constantFrom('a', 'b', '7'), fc.jsonValue({ maxDepth: 2 }))
  await holds(
    fc.asyncProperty(fc.array(fc.array(row, { minLength: 1, maxLength: 3 }), { maxLength: 3 }), async (drawn) => {
      pages = drawn.map((rows, page) => rows.map((fields) => ({ page, ...fields })))
      job.write({ 'file/in.json': pages.flat() })
      expect(await job.preview()).toEqual({ ...(await job.preview('file')), label: 'source source' })
    }),
    15,
  )
})

test('long numbers keep their digits, in rows and in cursors', async () => {
  const pages = inTurn('{"data": [{"id": 9007199254740993}], "meta": {"next": 18446744073709551617}}', {
    data: [{ id: 1 }],
  })
  const seen = await reads(pages, CURSOR, lines('id', '9007199254740993', 1))
  expect(seen[1].query).toEqual({ cursor: '18446744073709551617' })
})

test('one too large to hold in memory', async () => {
  const rows = Array.from({ length: 3000 }, (_, id) => ({ note: `${id}${'é'.repeat(1000)}` }))
  await reads(() => rows, {}, lines('note', ...rows.map(({ note }) => note)))
})

test('compressed JSON Lines', () => {
  const headers = { 'content-type': 'application/x-ndjson', 'content-encoding': 'gzip' }
  return reads(() => reply(200, gzipSync(lines(...ROWS.map((row) => JSON.stringify(row)))), headers))
})

test('CSV pages stay text, in the charset that they name', () => {
  const latin = reply(200, Buffer.from('id;name\n007;Zoé\n', 'latin1'), {
    'content-type': 'text/csv; charset=ISO-8859-1',
  })
  const pages = inTurn(latin, reply(200, 'name,id\nBo,1.10\n', CSV), reply(200, 'id,name\n', CSV))
  return reads(pages, { pagination: { type: 'offset' } }, lines('id,name', '007,Zoé', '1.10,Bo'))
})

test('declared columns hold with no rows', () =>
  reads(() => reply(204), { extract: { columns: { id: 'int', name: 'str' } } }, lines('id,name')))

test.each([
  ['a sign-in page', reply(200, '<html>', { 'content-type': 'text/html' }), 'not JSON'],
  ['text that is not UTF-8', reply(200, Buffer.from('[{"a":"é"}]', 'latin1')), 'connection.encoding'],
  ['nothing', reply(200), 'empty'],
  ['half a document', reply(200, '[{"id": 1},'), 'ends too soon'],
  ['wrapped rows', { items: ROWS }, 'json_path: items'],
])('%s is no table', async (_, answer, message) => expect(await refusal(() => answer)).toContain(message))

test('Brotli, where the headers ask for it', () =>
  reads(() => reply(200, brotliCompressSync(JSON.stringify(ROWS)), { 'content-encoding': 'br' }), {
    connection: { headers: { 'Accept-Encoding': 'gzip, br' } },
  }))

test('an empty page may say that it is compressed', () =>
  reads(inTurn(ROWS, reply(204, '', { 'content-encoding': 'gzip' })), { pagination: { type: 'page' } }))

test('a bad value is placed in its page', async () => {
  const job = await api(inTurn([{ id: '1' }], [{ id: '2' }, { id: 'x' }], []), {
    extract: { columns: { id: 'int' } },
    pagination: { type: 'page' },
  })
  expect(await job.fails()).toMatch(/page 2 of \S+, row 2/)
})
