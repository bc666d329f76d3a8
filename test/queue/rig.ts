import { spawnSync } from 'node:child_process'
import { EventEmitter, once } from 'node:events'
import { onTestFinished } from 'vitest'
import { listRuns } from '../../src/index.ts'
import { until } from '../server/served.ts'
import { startHttp } from '../support/servers/http.ts'
import { fileTarget } from '../support/workspace.ts'
import { Flow } from '../workflow/support.ts'
import { startWorker } from './support.ts'

export const ROWS = 'n\n1\n2\n'

/** A web API whose replies wait until it is opened, so that a job can be caught with its destination locked. */
export async function gate() {
  const opener = new EventEmitter()
  const opened = once(opener, 'open')
  const { url, seen } = await startHttp(() => opened.then(() => [{ n: 1 }, { n: 2 }]))
  return {
    source: { type: 'web_api', connection: { url } },
    open: () => opener.emit('open'),
    reached: (times = 1) => until(() => seen.length >= times),
    seen,
  }
}

/** Stops a worker with its child processes, as a machine that is suspended. Gives the function that wakes them. */
export function freeze({ child: { pid } }) {
  const pids = [
    pid,
    ...spawnSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' })
      .stdout.match(/\d+/g)
      .map(Number),
  ]
  for (const one of pids) process.kill(one, 'SIGSTOP')
  const wake = () => {
    for (const one of pids.splice(0)) spawnSync('kill', ['-CONT', String(one)])
  }
  onTestFinished(wake)
  return wake
}

/** A workflow on a queue, whose job reads from a gate. */
export class QueuedFlow extends Flow {
  static async with(queue, steps, { mode = 'append', to = fileTarget('csv', 'out.csv', { mode }), parameters } = {}) {
    const flow = Object.assign(new QueuedFlow(steps, parameters), { queue, gate: await gate() })
    return flow.job({ sources: { main: flow.gate.source }, to }, 'jobs/copy')
  }

  go = (options) => super.go({ queue: this.queue, ...options })
  worker = (...flags) => startWorker(this.root, this.queue, { flags })
  output = () => this.read('jobs/copy/out.csv')
  says = (text) => until(() => this.events.some((event) => (event.message ?? event.text)?.includes(text)))
  /** Of each attempt at the job, oldest first. */
  jobStatuses = async () => (await listRuns(this.root, { kind: 'job' })).runs.map(({ status }) => status).reverse()
}
