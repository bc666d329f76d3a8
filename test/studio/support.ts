import { execFile } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import type { Browser } from 'playwright-core'
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest'
import { describeWith } from '../support/requires.ts'
import { HDRCTL } from '../support/workspace.ts'
import { Editor } from './editor.ts'
import { CHROMIUM, launchBrowser, type Served, serve } from './launch.ts'

/** Long, so that only a hang fails on a busy machine. */
const PATIENCE = 60_000

/** `expect`, tried until it holds. */
export const eventually = (read) => expect.poll(read, { timeout: PATIENCE, interval: 50 })

export const PRODUCTS = 'id,item,price,qty\n1,pen,1.50,10\n2,ink,0,5\n3,pad,4.25,\n'

/** The files of a job that reads `data/products.csv`. Each step is a line of YAML. */
export function jobFiles(name: string, steps: readonly string[] = [], moreSources = ''): Record<string, string> {
  return {
    'data/products.csv': PRODUCTS,
    [`jobs/${name}/sources.yaml`]: `sources:\n  products: {type: csv, connection: {base_path: data}, extract: {table: products.csv}}\n${moreSources}`,
    [`jobs/${name}/transformations.yaml`]: `steps:\n${steps.map((step) => `  - ${step}\n`).join('')}`,
    [`jobs/${name}/destinations.yaml`]:
      'destinations:\n  report: {type: csv, connection: {base_path: out}, load: {table: report.csv, mode: replace}}\n',
    [`jobs/${name}/pipeline.yaml`]: 'pipeline: {from: products, to: report}\n',
  }
}

/** A project's folder. */
export class Project {
  readonly root: string
  readonly name: string

  constructor(workspace: string, name: string) {
    this.root = join(workspace, name)
    this.name = name
  }

  path = (file: string) => join(this.root, file)
  exists = (file: string) => existsSync(this.path(file))
  read = (file: string) => readFileSync(this.path(file), 'utf8')

  write(files: Record<string, string>): this {
    for (const [file, text] of Object.entries(files)) {
      mkdirSync(dirname(this.path(file)), { recursive: true })
      writeFileSync(this.path(file), text)
    }
    return this
  }

  hdrctl(...args: string[]): Promise<{ code: unknown; output: string }> {
    return new Promise((resolve) =>
      execFile(process.execPath, [HDRCTL, ...args], { cwd: this.root }, (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, output: stdout + stderr }),
      ),
    )
  }
}

/** One workspace, one `hdrctl serve` and one browser, for all the tests of a file. */
export class Studio {
  workspace = ''
  server!: Served
  browser!: Browser
  #projects = 0

  /** A new project, with these files. */
  project(files: Record<string, string> = {}, name = `project-${++this.#projects}`): Project {
    return new Project(this.workspace, name).write({ '.hydra/project.json': '{"version": 1}\n', ...files })
  }

  /** A signed-in window. The test fails if the page throws, breaks its security policy or calls another host. */
  async visit(path: string, { colorScheme = 'light', isSignedIn = true } = {}): Promise<Editor> {
    const context = await this.browser.newContext({
      viewport: { width: 1280, height: 720 },
      colorScheme: colorScheme as 'light' | 'dark',
      reducedMotion: 'reduce',
    })
    context.setDefaultTimeout(Number(process.env.STUDIO_PATIENCE ?? PATIENCE))
    if (isSignedIn) await context.request.get(this.server.link, { maxRedirects: 0 })
    const page = await context.newPage()
    const faults: string[] = []
    page.on('pageerror', ({ message }) => faults.push(message))
    page.on('console', (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()))
    page.on(
      'request',
      (request) =>
        /^http/.test(request.url()) && !request.url().startsWith(this.server.url) && faults.push(request.url()),
    )
    onTestFinished(async ({ task }) => {
      if (task.result?.state === 'fail')
        await page.screenshot({ path: join(tmpdir(), `studio-${task.name.replace(/\W+/g, '-').slice(0, 40)}.png`) })
      await context.close()
      expect(faults).toEqual([])
    })
    await page.goto(this.server.url + path)
    return new Editor(page)
  }

  /** A new project, open on its first job. */
  async edit(files: Record<string, string>): Promise<{ project: Project; editor: Editor }> {
    const project = this.project(files)
    const editor = await this.visit(`/projects/${project.name}/jobs`)
    await editor.canvas().waitFor()
    return { project, editor }
  }
}

export function describeStudio(title: string, body: (studio: Studio) => void): void {
  describeWith('Chromium', CHROMIUM !== undefined, title, () => {
    const studio = new Studio()
    beforeAll(async () => {
      studio.workspace = realpathSync(mkdtempSync(join(tmpdir(), 'test-')))
      ;[studio.server, studio.browser] = await Promise.all([serve(studio.workspace), launchBrowser()])
    })
    afterAll(async () => {
      await Promise.all([studio.browser?.close(), studio.server?.stop()])
      rmSync(studio.workspace, { recursive: true, force: true })
    })
    body(studio)
  })
}
