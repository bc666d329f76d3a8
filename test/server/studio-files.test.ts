import { readFileSync } from 'node:fs'
import cookie from '@fastify/cookie'
import Fastify from 'fastify'
import { expect, onTestFinished, test } from 'vitest'
import { guard } from '../../src/server/access.ts'
import { sendError } from '../../src/server/errors.ts'
import { addStudio } from '../../src/server/studio.ts'
import { Workspace } from '../support/workspace.ts'

test("Studio's own paths open its page, under the security policy", async () => {
  const built = new Workspace({ 'studio/index.html': 'page', 'studio/assets/a.js': 'code', 'beside.txt': 'private' })
  const app = Fastify().setErrorHandler(sendError)
  onTestFinished(() => app.close())
  await app.register(cookie)
  guard(app, 'token', '127.0.0.1', [])
  await addStudio(app, built.path('studio'))
  for (const url of ['/', '/shop/jobs/sales.v2']) {
    const { body, headers } = await app.inject(url)
    expect(body).toBe('page')
    expect(headers).toMatchObject({
      'content-security-policy': expect.stringContaining("default-src 'self'"),
      'cache-control': 'no-store',
    })
  }
  expect(await app.inject('/assets/a.js')).toMatchObject({ body: 'code' })
  expect((await app.inject('/assets/gone.js')).statusCode).toBe(404)
  expect((await app.inject('/..%2fbeside.txt')).body).not.toContain('private')
})

test('a plain run loads nothing of the server', async () => {
  const hook = "export const load = (url, context, next) => (process._rawDebug('loaded', url), next(url, context))"
  const workspace = new Workspace({
    'hook.mjs': hook,
    'watch.mjs': "import { register } from 'node:module'\nregister('./hook.mjs', import.meta.url)",
    'job/in.csv': 'a\n1\n',
  }).job({ sources: { main: { type: 'csv', extract: { table: 'in.csv' } } } })
  workspace.env.NODE_OPTIONS = '--import ./watch.mjs'
  const { code, stderr } = await workspace.hdrctl('run', 'job')
  const files = Array.from(stderr.matchAll(/^loaded (file:.*)$/gm), ([, url]) => new URL(url))
  expect([code, files.length > 1]).toEqual([0, true])
  for (const file of files)
    expect(file + readFileSync(file, 'utf8'), file.href).not.toMatch(
      /FST_ERR_|MongoNetworkError|X-Mailer|\/api\/projects/,
    )
})
