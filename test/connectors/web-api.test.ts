import { cpSync, readFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { nextInLinkHeader, withParam } from '../../src/connectors/web-api/address.ts'
import { holds } from '../support/property.ts'
import { reply, startHttp } from '../support/servers/http.ts'
import { fileSource, fileTarget, lines, notices, Workspace } from '../support/workspace.ts'

const ROWS = [1, 2, 3, 4, 5].map((id) => ({ id }))
const ALL = lines('id', 1, 2, 3, 4, 5)
const DATA = { extract: { json_path: 'data' } }
const CURSOR = { ...DATA, pagination: { type: 'cursor', cursor_field: 'meta.next' } }
const CSV = { 'content-type': 'text/csv' }

async function api(answer, { connection, to, ...settings } = {}) {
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
async function reads(answer, settings, expected = ALL) {
  const job = await api(answer, settings)
  await job.succeeds()
  expect(job.read('job/out.csv')).toBe(expected)
  return job.seen
}

async function refusal(answer, settings) {
  const job = await api(answer, settings)
  const said = await job.fails()
  expect(job.read('job/out.csv')).toBe('old\n')
  return said
}

const inTurn =
  (...answers) =>
  (_, nth) =>
    answers[nth - 1]
const urls = (seen) => seen.map(({ url }) => url)

describe('requests', () => {
  test('a base URL, an endpoint and parameters make one address', async () => {
    const server = await startHttp(() => ROWS)
    const connection = { base_url: `${server.url}/v1/?sig=a%20b~` }
    const extract = { endpoint: '/users/{{ param:id }}?x=1', params: { q: 'é &=+', tag: ['a', 'b'] } }
    const job = new Workspace().job({ sources: { source: { type: 'web_api', connection, extract } } })
    job.write({ 'job/parameters.yaml': { parameters: { id: { type: 'str', default: 'a/b?' } } } })
    await job.succeeds()
    expect(urls(server.seen)).toEqual(['/v1/users/a%2Fb%3F?sig=a%20b~&x=1&q=%C3%A9%20%26%3D%2B&tag=a&tag=b'])
  })

  test('a parameter arrives as it was given', () =>
    holds(
      fc.property(fc.string({ unit: 'grapheme', minLength: 1 }), fc.string({ unit: 'grapheme' }), (name, value) => {
        const url = withParam(withParam(new URL('http://localhost/?keep%20me=1'), name, 'old'), name, value)
        expect([...url.searchParams]).toEqual([
          ['keep me', '1'],
          [name, value],
        ])
      }),
    ))

  test.each(['POST', 'PUT', 'DELETE'])('%s waits for a run, and sends its body as JSON', async (method) => {
    const job = await api(() => ROWS, { connection: { method }, extract: { body: { ids: [1], name: 'é' } } })
    expect(await job.hdrctl('test', 'job')).toMatchObject({ code: 0 })
    expect(job.seen).toEqual([])
    await job.succeeds()
    expect(job.seen).toMatchObject([
      { method, body: '{"ids":[1],"name":"é"}', headers: { 'content-type': 'application/json' } },
    ])
  })

  test('test asks for the first page only', async () => {
    const job = await api((_, nth) => ({ data: [{ nth }], meta: { next: nth } }), CURSOR)
    expect(await job.hdrctl('test', 'job')).toMatchObject({ code: 0 })
    expect(job.seen).toHaveLength(1)
  })

  test('limit stops the requests', async () => {
    const settings = { ...CURSOR, extract: { json_path: 'data', limit: 5 } }
    expect(await reads((_, id) => ({ data: [{ id }], meta: { next: id } }), settings)).toHaveLength(5)
  })

  test('a rate limit spaces them out', async () => {
    const started = performance.now()
    const settings = { pagination: { type: 'page' }, rate_limit: { requests_per_second: 10 } }
    const seen = await reads((_, nth) => ROWS.slice(nth - 1, nth), settings)
    expect(seen[5].at - started).toBeGreaterThanOrEqual(500)
  })

  test.each([
    [{ connection: { url: 'ftp://localhost' } }, 'must be an address'],
    [{ connection: { headers: { A: 'x\r\nB: y' } } }, 'no line break'],
    [{ connection: { headers: { 'A B': 'x' } } }, 'not a valid name'],
    [{ extract: { body: { a: 1 } } }, 'needs connection.method'],
    [{ auth: { type: 'oauth2', client_id: 'a' } }, 'needs token_url and client_secret'],
    [{ pagination: { type: 'page', cursor_field: 'next' } }, 'no meaning with type: page'],
  ])('%j is refused', async (settings, message) => expect(await refusal(() => ROWS, settings)).toContain(message))

  test('the mark goes in its parameter', async () => {
    const extract = { incremental: { column: 'at', param: 'since' } }
    const to = fileTarget('csv', 'kept.csv', { mode: 'upsert', key: 'id' })
    const job = await api((_, id) => [{ id, at: `2025-03-0${id}T10:30:00+01:00` }], { extract, to })
    await job.succeeds()
    await job.succeeds()
    expect(job.seen.map(({ query }) => query)).toEqual([{}, { since: '2025-03-01T09:20:00Z' }])
  })
})

describe('replies', () => {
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
})

describe('pagination', () => {
  test('offsets advance by the rows received, until an empty page', async () => {
    const pagination = { type: 'offset', page_size: 50 }
    const seen = await reads(({ query }) => ROWS.slice(query.offset).slice(0, 3), { pagination })
    expect(urls(seen)).toEqual([0, 3, 5].map((offset) => `/rows?limit=50&offset=${offset}`))
  })

  test('pages start where the parameters say', () =>
    reads(({ query }) => ROWS.slice(query.page).slice(0, 1), {
      extract: { params: { page: 0 } },
      pagination: { type: 'page' },
    }))

  test('the last row can be the cursor', async () => {
    const pagination = { type: 'cursor', cursor_field: 'data[-1].id', has_more_field: 'has_more' }
    const answer = ({ query: { cursor = 0 } }) => ({ data: ROWS.slice(cursor).slice(0, 2), has_more: cursor < 3 })
    expect(urls(await reads(answer, { ...DATA, pagination }))).toEqual(['/rows', '/rows?cursor=2', '/rows?cursor=4'])
  })

  test('links are relative to their page, and go on past an empty one', async () => {
    const link = '@odata.nextLink'
    const pages = inTurn(
      { [link]: 'more/a', data: ROWS.slice(0, 1) },
      { data: null, [link]: '?b' },
      { data: ROWS.slice(1), [link]: null },
    )
    const seen = await reads(pages, { ...DATA, pagination: { type: 'next_link', next_field: link } })
    expect(urls(seen)).toEqual(['/rows', '/more/a', '/more/a?b'])
  })

  test.each([
    ['<a,b>; title="x, rel=next"; rel=prev, <c;d>; REL="last Next"', 'c;d'],
    ['<a>;rel=next,<b>;rel=last', 'a'],
    ['<a>; rel="next-archive"', undefined],
  ])('Link: %s', (header, next) => expect(nextInLinkHeader(header)).toBe(next))

  test('a cursor that stays put on an empty page is the end', async () => {
    const pages = inTurn({ data: ROWS, meta: { next: 'z' } }, { data: [], meta: { next: 'z' } })
    expect(await reads(pages, CURSOR)).toHaveLength(2)
  })

  test.each([
    [
      'a circle of cursors',
      (_, nth) => ({ data: [{ nth }], meta: { next: `c${nth % 2}` } }),
      CURSOR,
      'the cursor "c1" again',
    ],
    ['a link to itself', () => reply(200, ROWS, { link: '</rows>; rel=next' }), {}, 'the link "/rows" again'],
    ['an ignored cursor', (_, nth) => ({ data: ROWS, meta: { next: nth } }), CURSOR, 'repeats the rows of page 1'],
    ['an ignored page', () => ROWS, { pagination: { type: 'page' } }, '"page=2"'],
    ['a misspelt field', () => ({ data: ROWS, meta: { next_cursor: 'a' } }), CURSOR, 'at "meta.next_cursor"'],
    [
      'a cursor that is an object',
      () => ({ data: ROWS, meta: { next: { id: 1 } } }),
      CURSOR,
      'neither text nor a number',
    ],
    ['a next link, unasked', () => ({ data: ROWS, links: { next: '/2' } }), DATA, 'pagination: {type: none}'],
    ['a next page, unasked', () => ({ nextPageToken: 'a', data: ROWS }), DATA, '"nextPageToken"'],
    ['a link to a file', () => reply(200, ROWS, { link: '<file:///none>; rel=next' }), {}, 'not an http'],
  ])('%s is an error', async (_, answer, settings, message) =>
    expect(await refusal(answer, settings)).toContain(message),
  )

  test('a body that has no more needs no settings, and none reads one page', async () => {
    await reads(() => ({ data: ROWS, next: 'a', has_more: false }), DATA)
    await reads(() => ({ data: [{ next: 'a' }], next: null }), DATA, lines('next', 'a'))
    await reads(() => reply(200, { data: ROWS, next: 'a' }, { link: '</2>; rel=next' }), {
      ...DATA,
      pagination: { type: 'none' },
    })
  })
})

describe('failures', () => {
  const cut = (headers) => (response) => response.writeHead(200, headers).write('id\n1\n', () => response.destroy())

  test('a busy server and a dropped connection are tried again', async () => {
    const troubles = [
      ...[429, 502, 503, 504].map((status) => reply(status)),
      (response) => response.destroy(),
      cut(CSV),
    ]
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
})

describe('credentials', () => {
  test.each([
    [{ auth: { type: 'bearer', token: 'sesame' } }, 'authorization', 'Bearer sesame'],
    [{ auth: { type: 'basic', username: 'ana', password: 'é:1' } }, 'authorization', 'Basic YW5hOsOpOjE='],
    [{ auth: { type: 'api_key', value: 'sesame' } }, 'x-api-key', 'sesame'],
    [{ connection: { headers: { Cookie: 'id=sesame' } } }, 'cookie', 'id=sesame'],
  ])('%j stays with its origin, and out of errors', async (settings, header, value) => {
    const away = await startHttp(inTurn(reply(302, '', { location: '/moved' }), ROWS.slice(1)))
    const [home] = await reads(() => reply(200, ROWS.slice(0, 1), { link: `<${away.url}>; rel=next` }), settings)
    expect([home, ...away.seen].map(({ headers }) => headers[header])).toEqual([value, undefined, undefined])
    const said = await refusal(({ headers }) => reply(401, `not ${headers[header]}`), settings)
    expect(said).toContain('401 Unauthorized: not')
    expect(said).not.toContain(value.split(' ').at(-1))
  })

  test('a body follows a redirect within its origin only', async () => {
    const post = { connection: { method: 'POST' }, extract: { body: 'q' } }
    const seen = await reads(inTurn(reply(301, '', { location: '/a' }), reply(303, '', { location: '/b' }), ROWS), post)
    expect(seen.map(({ method, body }) => method + body)).toEqual(['POSTq', 'POSTq', 'GET'])
    const away = await startHttp(() => ROWS)
    expect(await refusal(() => reply(307, '', { location: away.url }), post)).toContain('the body is sent only to')
    expect(away.seen).toEqual([])
    expect(await refusal(() => reply(302, '', { location: '/rows' }))).toContain('more than 10 times')
  })

  const oauth = ({ url }) => ({
    auth: { type: 'oauth2', token_url: url, client_id: 'app', client_secret: 'a+b c', scope: 'read' },
    pagination: { type: 'page' },
  })
  const page = ({ query }) => [ROWS.slice(0, 2), ROWS.slice(2)][query.page - 1] ?? []
  const tokens = (seen) => seen.map(({ headers }) => headers.authorization.slice(-1)).join('')

  test('an OAuth token is kept until it is refused or expires', async () => {
    const lasting = await startHttp((_, nth) => ({ access_token: `token-${nth}`, expires_in: 3600 }))
    expect(tokens(await reads((request, nth) => (nth === 3 ? reply(401) : page(request)), oauth(lasting)))).toBe('1112')
    expect(lasting.seen[0]).toMatchObject({
      body: 'grant_type=client_credentials&scope=read',
      headers: { authorization: `Basic ${btoa('app:a%2Bb%20c')}` },
    })
    const brief = await startHttp((_, nth) => ({ access_token: `token-${nth}`, expires_in: '0.000001' }))
    expect(tokens(await reads(page, oauth(brief)))).toBe('123')
  })

  test('a token server may want the secret in the form', async () => {
    const issuer = await startHttp(({ body }) =>
      body.includes('client_secret=a%2Bb+c') ? { access_token: 'token-1' } : reply(401),
    )
    const said = await refusal(({ headers }) => reply(403, headers.authorization), oauth(issuer))
    expect(said).toContain('403 Forbidden: Bearer [MASKED]')
  })
})

test('the example runs', async () => {
  const pages = inTurn(
    { data: [{ id: 1, total: '19.90', customer: { name: 'Ana' } }], meta: { next: 'b' } },
    { data: [{ id: 2, total: '5.00', customer: { name: 'Bo' } }], meta: { next: null } },
  )
  const [server, workspace] = [await startHttp(pages), new Workspace()]
  cpSync('examples/web-api-orders', workspace.path('job'), { recursive: true })
  workspace.env = { SHOP_URL: server.url, SHOP_TOKEN: 'sesame' }
  expect(await workspace.hdrctl('run', 'job')).toMatchObject({ code: 0 })
  expect(readFileSync(workspace.path('job/out/orders.csv'), 'utf8')).toBe(
    lines('id,customer,total', '1,Ana,19.90', '2,Bo,5.00'),
  )
})
