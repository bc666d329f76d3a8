import { spawnSync } from 'node:child_process'
import { readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { Redis } from 'ioredis'
import { expect, onTestFinished, test } from 'vitest'
import { RunRecords } from '../../src/project/run-records.ts'
import { until } from '../server/served.ts'
import { describeWith } from '../support/requires.ts'
import { hasRedis } from '../support/servers/redis.ts'
import { HDRCTL, report, Workspace } from '../support/workspace.ts'
import { action, bash, FLOW, Flow, isAlive, job } from '../workflow/support.ts'
import { QueuedFlow, ROWS } from './rig.ts'
import { sharedRedis, startWorker } from './support.ts'

test('one machine loads neither BullMQ nor a Redis client', async () => {
  const flow = new Flow([job('load')])
  flow.env.NODE_DEBUG = 'module,esm'
  const { code, stderr } = await flow.hdrctl('workflow', 'run', FLOW)
  expect(code).toBe(0)
  const loaded = new Set(Array.from(stderr.matchAll(/node_modules[/\\]([^/\\'"]+)[/\\]/g), ([, name]) => name))
  expect(['@duckdb', 'bullmq', 'ioredis'].filter((name) => loaded.has(name))).toEqual(['@duckdb'])
})

test.each([
  [[], 'needs a queue'],
  [['--queue', 'http://:sesame@127.0.0.1'], 'not a Redis URL'],
  [['--queue', 'redis://:sesame@127.0.0.1?lease=soon'], 'whole number of seconds'],
  [['--queue', 'redis://:sesame@127.0.0.1?leas=5'], 'only setting'],
])('a worker refuses %j', async (flags, message) => {
  const { code, stderr } = await new Workspace().hdrctl('worker', ...flags)
  expect([code, stderr]).toEqual([1, expect.stringContaining(message)])
  expect(stderr).not.toContain('sesame')
})

describeWith('redis-server', hasRedis, 'workers', () => {
  const queue = sharedRedis()

  test('share the items of a for_each, and finish theirs before they stop', async () => {
    const step = job('load', { for_each: { param: 'i', values: ['a', 'b'] } })
    const flow = await QueuedFlow.with(queue(), [step], { to: { type: 'csv', load: { table: '{{ param:i }}.csv' } } })
    const workers = await Promise.all([1, 2].map(() => flow.worker('--concurrency', '1')))
    const running = flow.go()
    await flow.gate.reached(2)
    const stopped = workers.map(({ stop }) => stop('SIGTERM'))
    await until(() => workers.every(({ said }) => said.includes('finishing')))
    flow.gate.open()
    expect(report(await running)).toBe('')
    expect(await Promise.all(stopped)).toEqual([0, 0])
    expect([flow.read('jobs/copy/a.csv'), flow.read('jobs/copy/b.csv')]).toEqual([ROWS, ROWS])
    expect(flow.events).toContainEqual(expect.objectContaining({ kind: 'progress', step: 'load', item: 'b' }))
  })

  test('use their own variables, and no secret passes through Redis', async () => {
    const flow = await QueuedFlow.with(
      queue(),
      [
        bash('given', 'printf %s {{ param:db_password }} > given; echo {{ param:db_password }}'),
        bash('own', 'printf %s ${SECRET:pin} > own; echo ${SECRET:pin}'),
        bash('stray', 'echo $OTHER'),
        action('known', 'log', { message: '${SECRET:other} {{ step:stray.output }}' }, { depends_on: 'stray' }),
      ],
      { parameters: { db_password: 'str' } },
    )
    flow.write({ '.env': 'PIN=file-sesame\nOTHER=stray-sesame' })
    const redis = new Redis(flow.queue)
    const [monitor, commands] = [await redis.ping().then(() => redis.monitor()), []]
    onTestFinished(() => [monitor, redis].forEach((one) => void one.disconnect()))
    monitor.on('monitor', (_, args) => commands.push(args.join(' ')))
    await startWorker(flow.root, flow.queue, { env: { PIN: 'worker-sesame' } })
    const run = await flow.go({ parameters: { db_password: 'given-sesame' } })
    expect([report(run), flow.read('given'), flow.read('own')]).toEqual(['', 'given-sesame', 'worker-sesame'])
    await redis.echo('the end')
    await until(() => commands.includes('echo the end'))
    const decoded = Array.from(commands.join().matchAll(/"sealed":"(.*?)"/g), ([, text]) => atob(text))
    expect(decoded.length).toBeGreaterThan(8)
    expect(JSON.stringify([commands, decoded, run, flow.events])).not.toContain('sesame')
    expect(
      readdirSync(flow.path('.hydra'), { recursive: true }).filter((name) => /\.(key|workflow)$/.test(name)),
    ).toEqual([])
  })

  test('run the workflow as it was when the run began', async () => {
    const flow = await QueuedFlow.with(queue(), [job('load'), bash('tell', 'echo old', { depends_on: 'load' })])
    await flow.worker()
    const running = flow.go()
    await flow.gate.reached()
    flow.write({ [FLOW]: flow.read(FLOW).replace('old', 'new') }).gate.open()
    expect((await running).steps[1].output).toBe('old')
  })

  test('relay a long log whole and in order', async () => {
    const flow = await QueuedFlow.with(queue(), [bash('count', 'seq 500000')])
    await flow.worker()
    await flow.go()
    const lines = flow.events.flatMap(({ text }) => text?.split('\n') ?? [])
    expect([lines.length, lines.every((line, index) => line === String(index + 1))]).toEqual([500_000, true])
  })

  test('are waited for, with a word, and one of another workspace says why it cannot help', async () => {
    const flow = await QueuedFlow.with(queue(2), [bash('first', 'touch ran')])
    const running = flow.go()
    await flow.says('no worker is on the queue')
    await startWorker(new Workspace().root, flow.queue)
    expect(report(await running)).toContain('outside its workspace')
    expect(flow.exists('ran')).toBe(false)
  })

  test('never run a step that was cancelled as it waited', async () => {
    const flow = await QueuedFlow.with(queue(2), [bash('first', 'echo {{ date }} >> ran')])
    const stop = new AbortController()
    const running = flow.go({ signal: stop.signal, date: '2025-01-01' })
    await flow.says('no worker')
    stop.abort()
    expect((await running).status).toBe('cancelled')
    const redis = new Redis(flow.queue)
    expect(await redis.llen('hydra:actions:wait').finally(() => redis.disconnect())).toBe(0)
    await flow.worker()
    await flow.go({ date: '2025-01-02' })
    expect(flow.read('ran')).toBe('2025-01-02\n')
  })
})

test('a run on another machine is judged by how fresh its record is, and not by its process id', async () => {
  const flow = new Flow([action('say', 'log', { message: '' })])
  const run = { ...(await flow.go()), status: 'running' }
  const records = new RunRecords(flow.path('.hydra'))
  await records.save(run)
  const path = records.path(run.id, 'json')
  const { owner } = JSON.parse(readFileSync(path, 'utf8'))
  const { pid } = spawnSync('true')
  const statusWith = async (space, age) => {
    writeFileSync(path, JSON.stringify({ ...run, owner: { space, pid } }))
    utimesSync(path, new Date(Date.now() - age), new Date(Date.now() - age))
    return (await records.read(run.id)).status
  }
  const namesake = owner.space.replace(/ .*/, ' another-boot')
  expect(await statusWith(owner.space, 0)).toBe('interrupted')
  expect(await statusWith(namesake, 0)).toBe('running')
  expect(await statusWith(namesake, 61_000)).toBe('interrupted')
})

test('a child whose worker dies before it has loaded does not stay behind', async () => {
  const fork = `child_process.fork(process.argv[1], ['400'], { detached: true, execArgv: [], stdio: 'ignore' })`
  const script = `process.stdout.write(String(${fork}.pid)); process.exit()`
  const { stdout } = spawnSync(process.execPath, ['-e', script, join(dirname(HDRCTL), 'chunks/child.js')], {
    encoding: 'utf8',
  })
  expect(stdout).toMatch(/^\d+$/)
  await until(() => !isAlive(stdout))
})
