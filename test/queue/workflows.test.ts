// The tests of workflows once more, with their steps on two workers.
import { tmpdir } from 'node:os'
import { Redis } from 'ioredis'
import { beforeAll, expect, test, vi } from 'vitest'
import { describeWith } from '../support/requires.ts'
import { hasRedis, startRedis } from '../support/servers/redis.ts'
import { Workspace } from '../support/workspace.ts'
import { spawnWorker, startWorker } from './support.ts'

describeWith('redis-server', hasRedis, 'on a queue', async () => {
  beforeAll(async () => {
    const redis = await startRedis()
    const queue = redis.url()
    vi.stubEnv('HYDRA_QUEUE', queue)
    const workers = await Promise.all([1, 2].map(() => spawnWorker(tmpdir(), queue).ready))

    // A step sees its worker's environment, so a command that has one of its own gets a worker to match.
    const { hdrctl } = Workspace.prototype
    vi.spyOn(Workspace.prototype, 'hdrctl').mockImplementation(async function (...args) {
      if (Object.keys(this.env).length > 0) {
        this.env.HYDRA_QUEUE = redis.url()
        await startWorker(this.root, this.env.HYDRA_QUEUE, { env: this.env })
      }
      return hdrctl.apply(this, args)
    })
    return () => Promise.all(workers.map(({ stop }) => stop())).then(redis.stop)
  })

  await import('../workflow/policies.test.ts')
  await import('../workflow/actions.test.ts')
  await import('../workflow/email.test.ts')
  await import('../workflow/ssh.test.ts')

  test('those jobs and actions did go through the queue', async () => {
    const redis = new Redis(process.env.HYDRA_QUEUE)
    const counts = await redis.mget('hydra:jobs:id', 'hydra:actions:id').finally(() => redis.disconnect())
    expect(Math.min(...counts.map(Number))).toBeGreaterThan(5)
  })
})
