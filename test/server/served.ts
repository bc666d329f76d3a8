import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { request } from 'node:http'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { afterAll, beforeAll, expect, vi } from 'vitest'
import { ROUTES, requestFor } from '../../src/core/api/routes/index.ts'
import { errorReply } from '../../src/core/api/routes/route.ts'
import { HDRCTL } from '../support/workspace.ts'

export const TOKEN = 'the-token-of-these-tests'

export const until = (condition) => vi.waitUntil(condition, { timeout: 120_000, interval: 25 })

export const jobTexts = ({ input = 'in.csv', output = 'out.csv', steps = [], mode = 'replace' } = {}) => ({
  sources: `sources:\n  main: {type: csv, connection: {base_path: .}, extract: {table: ${input}}}\n`,
  transformations: `steps: ${JSON.stringify(steps)}\n`,
  destinations: `destinations:\n  out: {type: csv, connection: {base_path: .}, load: {table: ${output}, mode: ${mode}}}\n`,
  pipeline: 'pipeline: {from: main, to: out}\n',
})

export const jobFiles = (name, options) =>
  Object.fromEntries(Object.entries(jobTexts(options)).map(([file, text]) => [`jobs/${name}/${file}.yaml`, text]))

export const bash = (name, command, more = {}) => ({ name, action: 'bash', params: { command }, ...more })

/** The built `hdrctl serve`, on a workspace inside a temporary folder. */
export class Served {
  outside = realpathSync(mkdtempSync(join(tmpdir(), 'test-')))
  root = join(this.outside, 'workspace')
  /** Every reply's body, and all that the server printed. */
  seen = ''
  #projects = 0

  async start(flags = [], env = { HYDRA_TOKEN: TOKEN }) {
    mkdirSync(this.root, { recursive: true })
    this.child = spawn(process.execPath, [HDRCTL, 'serve', this.root, '--port', '0', '--json', ...flags], {
      env: { ...process.env, HYDRA_TOKEN: '', ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    })
    this.closed = once(this.child, 'close')
    this.child.stderr.on('data', (text) => (this.seen += text))
    const [printed] = await Promise.race([
      once(this.child.stdout, 'data'),
      this.closed.then(() => expect.fail(this.seen)),
    ])
    this.seen += printed
    return Object.assign(this, JSON.parse(printed))
  }

  async stop(signal = 'SIGTERM') {
    this.child.kill(signal)
    return (await this.closed)[0]
  }

  async remove() {
    await this.stop()
    rmSync(this.outside, { recursive: true, force: true })
  }

  /** Sends a request exactly as given: `fetch` would tidy the path and replace `Host`. */
  async send({ method = 'GET', url, headers = {}, body }) {
    const { hostname, port } = new URL(this.url)
    const sent = request({ hostname, port, path: url, method, headers, agent: false })
    const [reply] = await once(sent.on('error', () => undefined).end(body), 'response')
    const text = Buffer.concat(await reply.toArray()).toString()
    this.seen += text
    return { status: reply.statusCode, headers: reply.headers, text }
  }

  request(name, input = {}) {
    const made = requestFor(name, input)
    return { ...made, headers: { ...made.headers, authorization: `Bearer ${TOKEN}` }, body: input.file ?? made.body }
  }

  /** Gives the reply, which must be a success of the declared shape. A stream gives its events. */
  async call(name, input) {
    const { status, text } = await this.send(this.request(name, input))
    const { reply, isStream, status: expected = 200 } = ROUTES[name]
    expect(status, text).toBe(expected)
    const parsed = (json) => reply.parse(JSON.parse(json))
    return isStream ? Array.from(text.matchAll(/^data: (.*)$/gm), ([, json]) => parsed(json)) : parsed(text)
  }

  async refused(name, input) {
    const { status, text } = await this.send(this.request(name, input))
    expect(status, text).toBeGreaterThanOrEqual(400)
    return { status, ...errorReply.parse(JSON.parse(text)).error }
  }

  /** A new project with these files, and the calls that concern it. */
  project(files = {}) {
    const project = `project ${++this.#projects}`
    const path = (file) => join(this.root, project, file)
    const write = (more) => {
      for (const [file, content] of Object.entries(more)) {
        mkdirSync(dirname(path(file)), { recursive: true })
        writeFileSync(path(file), typeof content === 'string' ? content : JSON.stringify(content))
      }
    }
    write({ 'in.csv': 'id,city\n007,Paris\n8,Lyon\n', ...files, '.hydra/project.json': { version: 1 } })
    const call = (name, input) => this.call(name, { project, ...input })
    return {
      name: project,
      path,
      write,
      call,
      read: (file) => readFileSync(path(file), 'utf8'),
      exists: (file) => existsSync(path(file)),
      refused: (name, input) => this.refused(name, { project, ...input }),
      start: (kind, name, more) => call('startRun', { body: { kind, name, ...more } }),
      statuses: async () => (await call('listRuns')).runs.map(({ status }) => status).join(),
      ended: async ({ id }) => (await call('followRun', { run: id })).at(-1).run,
    }
  }
}

/** One server for all the tests of a file. */
export function sharedServer(...flags) {
  const served = new Served()
  beforeAll(() => served.start(flags).then(() => undefined))
  afterAll(() => served.remove())
  return served
}
