import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest'
import { startRedis } from '../support/servers/redis.ts'
import { HDRCTL } from '../support/workspace.ts'

/** The built `hdrctl worker`. `ready` ends once it takes work. */
export function spawnWorker(folder, queue, { flags = [], env = {} } = {}) {
  const child = spawn(process.execPath, [HDRCTL, 'worker', folder, '--queue', queue, '--json', ...flags], {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  })
  const closed = once(child, 'exit').then(([code]) => code)
  const worker = {
    child,
    closed,
    said: '',
    ready: Promise.race([once(child.stdout, 'data'), closed.then(() => expect.fail(worker.said))]).then(() => worker),
    stop: (signal = 'SIGKILL') => child.kill(signal) && closed,
  }
  child.stderr.on('data', (text) => (worker.said += text))
  return worker
}

/** One Redis for all the tests of a suite. Gives the function that names an unused queue on it. */
export function sharedRedis() {
  const shared = {}
  beforeAll(async () => void Object.assign(shared, await startRedis()))
  afterAll(() => shared.stop())
  return (lease?: number) => shared.url(lease)
}

/** A worker for one test. */
export function startWorker(folder, queue, options) {
  const worker = spawnWorker(folder, queue, options)
  onTestFinished(() => worker.stop())
  return worker.ready
}
