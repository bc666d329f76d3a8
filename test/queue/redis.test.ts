import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { until } from '../server/served.ts'
import { describeWith } from '../support/requires.ts'
import { hasRedis, REDIS_PASSWORD, startRedis } from '../support/servers/redis.ts'
import { notices, report } from '../support/workspace.ts'
import { bash, FLOW, job } from '../workflow/support.ts'
import { QueuedFlow, ROWS } from './rig.ts'

describeWith('redis-server', hasRedis, 'when Redis is away', () => {
  async function ownRedis(options) {
    const redis = await startRedis(options)
    onTestFinished(redis.stop)
    return redis
  }

  test('a run and a worker fail at once, and say so without the password', async () => {
    const redis = await ownRedis()
    const flow = await QueuedFlow.with(redis.url(), [bash('first', 'touch ran')])
    const wrong = await flow.hdrctl('worker', '--queue', flow.queue.replace(REDIS_PASSWORD, 'another'))
    expect(wrong).toMatchObject({ code: 1, stderr: expect.stringContaining('WRONGPASS') })
    await redis.kill()
    for (const command of [['workflow', 'run', FLOW], ['worker']]) {
      const { code, stdout, stderr } = await flow.hdrctl(...command, '--queue', flow.queue, '--verbose')
      expect(code).toBe(1)
      expect(stderr).toMatch(/the queue at redis:\/\/127.0.0.1:\d+\/0 cannot be reached: .*ECONNREFUSED/)
      expect(stdout + stderr).not.toContain(REDIS_PASSWORD)
    }
    expect(flow.exists('ran')).toBe(false)
  })

  test.each([
    ['keeps its data', true],
    ['forgets everything', false],
  ])('for longer than the lease, and %s, runs go on and nothing is repeated', async (_, durable) => {
    const redis = await ownRedis({ durable })
    const flow = await QueuedFlow.with(redis.url(2), [
      job('load', { for_each: { param: 'i', values: ['held', 'waiting'] } }),
      bash(
        'long',
        'echo >> starts; until test -e away; do sleep 0.05; done; echo meanwhile; until test -e end; do sleep 0.05; done',
      ),
    ])
    const worker = await flow.worker('--concurrency', '1')
    const running = flow.go()
    await flow.gate.reached()
    await until(() => flow.exists('starts'))
    await redis.kill()
    flow.write({ away: '' }).gate.open()
    await flow.says('the run goes on when it is back')
    // The leases must lapse, and the job must not commit unasked.
    await sleep(2500)
    expect(flow.exists('jobs/copy/out.csv')).toBe(false)
    await redis.start()
    await flow.says('meanwhile')
    await until(() => flow.events.some(({ kind, step }) => kind === 'step-ended' && step === 'load'))
    // Long enough for BullMQ to hand the action out again.
    await sleep(1200)
    flow.write({ end: '' })
    const run = await running
    expect(report(run)).toBe('')
    expect(notices(run)).not.toContain('lost')
    expect([flow.output(), flow.read('starts'), flow.gate.seen.length]).toEqual([`${ROWS}1\n2\n`, '\n', 2])
    expect(flow.events.filter(({ text }) => text === 'meanwhile')).toHaveLength(1)
    await redis.kill()
    expect(await worker.stop('SIGTERM')).toBe(0)
  })

  test('a run can still be cancelled, and its job never commits', async () => {
    const redis = await ownRedis()
    const flow = await QueuedFlow.with(redis.url(), [job('load')])
    const worker = await flow.worker()
    const { child, done } = flow.start('workflow', 'run', FLOW, '--queue', flow.queue)
    await flow.gate.reached()
    await redis.kill()
    child.kill('SIGINT')
    expect((await done).code).toBe(130)
    flow.gate.open()
    expect(await worker.stop('SIGTERM')).toBe(0)
    expect(flow.exists('jobs/copy/out.csv')).toBe(false)
  })
})
