import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:net'
import { vi } from 'vitest'
import { runWorkflow } from '../../src/index.ts'
import { fileSource, fileTarget, Workspace } from '../support/workspace.ts'

export const FLOW = 'workflows/flow.yaml'
export const action = (name, kind, params, more = {}) => ({ name, type: 'action', action: kind, params, ...more })
export const bash = (name, command, more) => action(name, 'bash', { command }, more)
export const job = (name, more) => ({ name, type: 'job', job: '../jobs/copy', ...more })
export const statuses = (run) => Object.fromEntries(run.steps.map(({ name, status }) => [name, status]))
export const until = (condition) => vi.waitUntil(condition, { timeout: 20_000, interval: 20 })

/** A project with one workflow, and a job that appends two rows. */
export class Flow extends Workspace {
  events = []

  constructor(steps, parameters = {}) {
    super({ '.hydra/project.json': { version: 1 }, 'parameters.yaml': { parameters }, 'jobs/copy/in.csv': 'n\n1\n2\n' })
    this.job(
      { sources: { main: fileSource('csv', 'in.csv') }, to: fileTarget('csv', 'out.csv', { mode: 'append' }) },
      'jobs/copy',
    )
    this.write({ [FLOW]: { workflow: { steps } } })
  }

  go(options = {}) {
    return runWorkflow(FLOW, {
      workingFolder: this.root,
      queue: process.env.HYDRA_QUEUE,
      onEvent: (event) => this.events.push(event),
      ...options,
    })
  }
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await new Promise((resolve) => server.close(resolve))
  return port
}

/** A process that has ended but has not been collected counts as gone. */
export function isAlive(pid) {
  return /^\s*[^Z\s]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(Number(pid))], { encoding: 'utf8' }).stdout)
}
