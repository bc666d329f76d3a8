import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, onTestFinished } from 'vitest'
import { formatDiagnostic, previewJob, runJob } from '../../src/index.ts'

export const HDRCTL = fileURLToPath(new URL('../../dist/hdrctl.js', import.meta.url))

/** Lines of a file, each ended by LF. */
export const lines = (...rows) => rows.map((row) => `${row}\n`).join('')
export const fileSource = (type, table, connection = {}, extract = {}) => ({
  type,
  connection,
  extract: { table, ...extract },
})
export const fileTarget = (type, table, load = {}, connection = {}) => ({
  type,
  connection,
  load: { table, mode: 'replace', ...load },
})

/** Everything that a failed run says: messages, places and hints. */
export const report = (run) => (run.error?.diagnostics ?? []).map(formatDiagnostic).join('\n')
export const notices = (run) => run.notices.map(({ message }) => message).join('\n')

/** A temporary folder for one test, with ways to run jobs in it through the library or the command. */
export class Workspace {
  root = realpathSync(mkdtempSync(join(tmpdir(), 'test-')))
  /** Added to the environment of the command. */
  env = {}

  constructor(files = {}) {
    onTestFinished(() => rmSync(this.root, { recursive: true, force: true }))
    this.write(files)
  }

  path = (file) => join(this.root, file)
  exists = (file) => existsSync(this.path(file))
  read = (file) => readFileSync(this.path(file), 'utf8')

  /** An object is written as JSON, which is also YAML. */
  write(files) {
    for (const [file, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(file)), { recursive: true })
      writeFileSync(
        this.path(file),
        typeof content === 'string' || content instanceof Uint8Array ? content : JSON.stringify(content),
      )
    }
    return this
  }

  /** Writes a job. The first source is the main one. A step is an object, or one line of YAML. */
  job({ sources, steps = [], to = fileTarget('csv', 'out.csv') }, folder = 'job') {
    const written = steps.map((step) => `  - ${typeof step === 'string' ? step : JSON.stringify(step)}\n`)
    return this.write({
      [`${folder}/sources.yaml`]: { sources },
      [`${folder}/transformations.yaml`]: `steps:\n${written.join('')}`,
      [`${folder}/destinations.yaml`]: { destinations: { out: to } },
      [`${folder}/pipeline.yaml`]: { pipeline: { from: Object.keys(sources)[0], to: 'out' } },
    })
  }

  run(folder = 'job', options = {}) {
    return runJob(folder, { workingFolder: this.root, ...options })
  }

  preview(folder = 'job', options = {}) {
    return previewJob(folder, { workingFolder: this.root, ...options })
  }

  async succeeds(folder = 'job', options = {}) {
    const run = await this.run(folder, options)
    expect(report(run)).toBe('')
    return run
  }

  /** Gives what the failure says. */
  async fails(folder = 'job', options = {}) {
    const run = await this.run(folder, options)
    expect(run.status).toBe('failed')
    return report(run)
  }

  /** Starts the built command. */
  start(...args) {
    const child = spawn(process.execPath, [HDRCTL, ...args], {
      cwd: this.root,
      env: { ...process.env, ...this.env },
      stdio: ['ignore', 'pipe', 'pipe'],
    })
    onTestFinished(() => void child.kill('SIGKILL'))
    const output = { stdout: '', stderr: '' }
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text))
    return { child, output, done: once(child, 'close').then(([code]) => ({ code, ...output })) }
  }

  hdrctl(...args) {
    return this.start(...args).done
  }
}

function csvJob({ input, other, steps, connection, extract }) {
  const sources = {
    main: fileSource('csv', 'in.csv', connection, extract),
    ...(other && { other: fileSource('csv', 'other.csv') }),
  }
  return new Workspace({ 'job/in.csv': input, 'job/out.csv': 'old\n', ...(other && { 'job/other.csv': other }) }).job({
    sources,
    steps,
  })
}

/** The CSV that comes of taking `input` through `steps`, with a second source named `other`. */
export async function transform(job) {
  const workspace = csvJob(job)
  await workspace.succeeds()
  return workspace.read('job/out.csv')
}

/** What the same kind of job says when it fails. It must leave the destination alone. */
export async function refusal(job) {
  const workspace = csvJob(job)
  const said = await workspace.fails()
  expect(workspace.read('job/out.csv')).toBe('old\n')
  return said
}
