import fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { parse, parseDocument, stringify } from 'yaml'
import { STAND_IN } from '../../src/core/placeholders/secrets.ts'
import { ManifestMasks } from '../../src/server/manifest-masks.ts'
import { holds } from '../support/property.ts'
import { startHttp } from '../support/servers/http.ts'
import { jobFiles, Served } from './served.ts'

const masks = new ManifestMasks('key')

test.each([
  'connection:\r\n  password: sesame, $& more # kept\r\n',
  `connection: {password: 'sesame''s', user: me}`,
  '{"auth":{"type":"api_key","value":"sesame"}}',
  'connection:\n  password: >-\n    open\n    sesame\n\n  user: me\n',
  'connection: {url: "mysql://me:sesame@db/shop"}',
  `connection: {url: 'mysql://me:sesame''s@db/shop'}`,
  'connection: {url: "https://x/?page=1&access_token=sesame&key=sesame"}',
  'connection: {headers: {Authorization: Bearer sesame}}',
  'first: &shared sesame\nconnection: {password: *shared}',
  'workflow: {trigger: {token: sesame}, steps: [{params: {password: sesame}}]}',
  'connection:\n  password: sesame\n user: [broken\n',
  'connection:\n  password: "sesame\n  user: me\n',
  'connection:\r\n  # password: sesame # the old one\r\n  user: me\r\n',
  '# connection: {user: me, password: "open sesame", port: 1}\n',
  'a: 1 # was mysql://me:sesame@db, or https://x/?token=sesame&page=1\n',
  `<<: a:\n  # password: "old one"\n  password: '\n  url: mysql://me:sesame@db\nauth: {token: 'a, b'}\n`,
  '# export DB_PASSWORD=sesame\n',
  '# auth:\n#   type: api_key\n#   value: sesame\n',
  'connection: {password: sesame} # sesame is the default\n',
])('hides the secret of %j, and restores every byte', async (text) => {
  expect(masks.hide(text)).not.toContain('sesame')
  expect(await masks.restore(masks.hide(text))).toBe(text)
})

test.each([
  'connection: {password: "${ENV:A}", url: "mysql://me:${ENV:B}@db"}',
  'auth: {token_url: "https://x/token", client_secret: }',
  'steps: [{cast: {mapping: {token: str}}}, {fill_null: {value: 0}}]',
  '# password: ${ENV:A}\n# The token is in the vault.\nsteps: [{filter: {expr: "a # token: b"}}]',
])('leaves %j as it is', (text) => {
  expect(masks.hide(text)).toBe(text)
})

test('a line whose comment mark is taken away has its secret', async () => {
  const edited = masks.hide(`connection:\n  # password: 'it''s, #1'\n`).replace('# ', '')
  expect(parse(await masks.restore(edited))).toEqual({ connection: { password: "it's, #1" } })
})

test('a secret keeps its value however an editor spells its stand-in', async () => {
  function spelled(value, style) {
    const text = stringify(value, style)
    // Within braces, the library can write a line break that it cannot read back.
    fc.pre(parseDocument(text).errors.length === 0)
    return text
  }
  const style = fc.record({
    collectionStyle: fc.constantFrom('block', 'flow'),
    defaultStringType: fc.constantFrom('PLAIN', 'QUOTE_SINGLE', 'QUOTE_DOUBLE'),
  })
  const password = fc.string({ unit: fc.constantFrom(...`a1 ,:#'"\\}]$&@\n`) })
  await holds(
    fc.asyncProperty(password, style, style, async (password, before, after) => {
      const settings = { connection: { password: `x${password}`, url: `mysql://me:x${password}@db`, user: 'me' } }
      const text = spelled(settings, before)
      const hidden = masks.hide(text)
      expect(await masks.restore(hidden)).toBe(text)
      expect(parse(await masks.restore(spelled({ moved: parse(hidden) }, after)))).toEqual({ moved: settings })
    }),
  )
})

test('the API never gives a written secret, and never loses one', async () => {
  const served = await new Served().start()
  onTestFinished(() => served.remove())
  const { url, seen } = await startHttp(() => [{ id: 1 }])
  const sources = `sources:\n  main:\n    type: web_api\n    connection: {url: "${url}"}\n    auth: {type: bearer, token: 'sesame'}\n`
  const flow = 'workflow: {trigger: {type: webhook, token: sesame}}\n'
  const project = served.project({ ...jobFiles('a'), 'jobs/a/sources.yaml': sources, 'workflows/w.yaml': flow })
  const { texts, version } = await project.call('readJob', { job: 'a' })
  const workflow = await project.call('readWorkflow', { workflow: 'w' })
  await served.stop()
  await served.start()

  await project.call('previewJob', { job: 'a', body: { texts } })
  expect(seen.at(-1).headers.authorization).toBe('Bearer sesame')
  const layout = { nodes: [{ yaml: texts.sources }] }
  const body = { texts: { ...texts, sources: `# Edited\n${texts.sources}` }, layout, version }
  const saved = await project.call('saveJob', { job: 'a', body })
  expect(saved).toMatchObject({ texts: body.texts, layout })
  expect(JSON.parse(project.read('.hydra/layout/jobs/a.json')).nodes[0].yaml).toBe(sources)
  await project.call('createJob', { body: { name: 'copy', texts } })
  expect(project.read('jobs/copy/sources.yaml')).toBe(sources)
  await project.call('saveWorkflow', {
    workflow: 'w',
    body: { text: `${workflow.text}# More\n`, version: workflow.version },
  })
  expect(project.read('workflows/w.yaml')).toBe(`${flow}# More\n`)

  const stale = { ...texts, sources: texts.sources.replace(STAND_IN, 'MASKED-000000000000') }
  const refusal = await project.refused('saveJob', { job: 'a', body: { texts: stale, version: saved.version } })
  expect(refusal).toMatchObject({ status: 422, message: expect.stringContaining('type it again') })
  expect(project.read('jobs/a/sources.yaml')).toBe(`# Edited\n${sources}`)
  expect(served.seen).not.toContain('sesame')
})
