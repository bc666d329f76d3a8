import { type ChildProcess, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, linkSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Redis } from 'ioredis'
import { runWorkflow } from '../../src/index.ts'
import { hasRedis, startRedis } from '../../test/support/servers/redis.ts'
import { compare, dataPath, fileSource, fileTarget, HDRCTL, hydra, ordersCsv } from '../harness.ts'

const [FILES, ROWS, STEPS] = [20, 1_000_000, 1000]
const ROOT = dataPath(join('jobs', 'queue'))

/** Starts so many workers that each run one job at a time on one thread, and gives their queue. Pinned, each gets one core. */
type Team = (size: number, queue?: string, isPinned?: boolean) => Promise<{ queue: string; workers: ChildProcess[] }>

export default async function queue(): Promise<void> {
  if (!hasRedis) return console.log('  skipped: redis-server is not installed')
  const redis = await startRedis()
  const started: ChildProcess[] = []
  rmSync(ROOT, { recursive: true, force: true })
  mkdirSync(join(ROOT, '.hydra'), { recursive: true })
  writeFileSync(join(ROOT, '.hydra', 'project.json'), '{"version": 1}')
  const team: Team = async (size, queue = redis.url(), isPinned = false) => {
    const flags = ['--queue', queue, '--concurrency', '1', '--threads', '1']
    const workers = Array.from({ length: size }, (_, core) => {
      const args = [HDRCTL, 'worker', ROOT, ...flags]
      return isPinned ? spawn('taskset', ['-c', `${core}`, process.execPath, ...args]) : spawn(process.execPath, args)
    })
    started.push(...workers)
    await Promise.all(workers.map(({ stdout }) => once(stdout, 'data')))
    return { queue, workers }
  }
  try {
    await manyFiles(team)
    await smallSteps(team)
    await takeover(team)
  } finally {
    for (const worker of started) worker.kill('SIGKILL')
    await redis.stop()
    rmSync(ROOT, { recursive: true, force: true })
  }
}

function workflow(name: string, steps: readonly object[]): string {
  const file = join(ROOT, `${name}.yaml`)
  writeFileSync(file, JSON.stringify({ workflow: { steps } }))
  return file
}

const command = (file: string, ...flags: string[]): string[] => [
  process.execPath,
  HDRCTL,
  'workflow',
  'run',
  file,
  ...flags,
]

async function manyFiles(team: Team): Promise<void> {
  const values = Array.from({ length: FILES }, (_, index) => `${index}.csv`)
  mkdirSync(join(ROOT, 'in'))
  for (const name of values) linkSync(await ordersCsv(ROWS), join(ROOT, 'in', name))
  hydra(join('queue', 'clean'), {
    sources: { orders: fileSource('csv', '../in/{{ param:file }}') },
    steps: [{ cast: { mapping: { amount: 'float' } } }, { filter: { expr: 'amount >= 100' } }],
    to: fileTarget('csv', 'out/{{ param:file }}'),
  })
  const file = workflow('files', [{ name: 'clean', job: 'clean', for_each: { param: 'file', values } }])
  const out = join(ROOT, 'clean', 'out')
  let expected: Buffer | undefined
  const check = (): void => {
    if (!existsSync(out)) return
    const outputs = readdirSync(out).map((name) => join(out, name))
    expected ??= readFileSync(outputs[0] as string)
    if (outputs.length !== FILES || !outputs.every((path) => expected?.equals(readFileSync(path))))
      throw new Error('the outputs differ')
    rmSync(out, { recursive: true })
  }
  // A job checks its CSV and flushes its output beside its one engine thread, so a lone worker borrows the idle core.
  // Pinned, a worker is what it would be on a machine of its own with one core.
  for (const isPinned of spawnSync('taskset', ['-V']).status === 0 ? [false, true] : [false]) {
    const workers = async (name: string, size: number) => ({
      name,
      command: command(file, '--queue', (await team(size, undefined, isPinned)).queue),
      before: check,
    })
    await compare(
      `for_each over ${FILES} files of ${ROWS.toLocaleString('en')} rows${isPinned ? ', each worker on one core' : ''}`,
      [await workers('two workers of one thread', 2), await workers('one worker of one thread', 1)],
      check,
    )
  }
}

/** In a chain nothing overlaps, so the difference is what the queue adds to each step's time. */
async function smallSteps(team: Team): Promise<void> {
  const steps = Array.from({ length: STEPS }, (_, index) => ({
    name: `s${index}`,
    action: 'log',
    params: { message: `step ${index}` },
    depends_on: index > 0 ? [`s${index - 1}`] : [],
  }))
  const file = workflow('chain', steps)
  const { queue } = await team(1)
  const redis = new Redis(queue)
  const usage = async (): Promise<number[]> => {
    const info = await redis.info()
    const field = (name: string): number => Number(new RegExp(`^${name}:(.*)`, 'm').exec(info)?.[1])
    const { user, system } = process.cpuUsage()
    const redisTime = 1000 * (field('used_cpu_user') + field('used_cpu_sys'))
    return [performance.now(), (user + system) / 1000, redisTime, field('total_net_input_bytes') / 1024]
  }
  const perStep = async (queue?: string): Promise<number[]> => {
    const before = await usage()
    const run = await runWorkflow(file, { queue })
    const after = await usage()
    if (run.steps.length !== STEPS || run.steps.some(({ output }, index) => output !== `step ${index}`))
      throw new Error(`the steps went wrong: ${run.error?.message}`)
    return after.map((value, index) => (value - (before[index] ?? 0)) / STEPS)
  }
  try {
    await perStep()
    const [local = 0] = await perStep()
    const [queued = 0, own = 0, inRedis = 0, kilobytes = 0] = await perStep(queue)
    console.log(`\nEach of ${STEPS.toLocaleString('en')} small steps in a chain`)
    line('in one process', local, 'ms')
    line('through the queue', queued, 'ms')
    line("the queue's cost", queued - local, 'ms')
    line("CPU time of the run's process", own, 'ms')
    line('CPU time of Redis', inRedis, 'ms')
    line('sent to Redis', kilobytes, 'kB')
  } finally {
    redis.disconnect()
  }
}

async function takeover(team: Team): Promise<void> {
  const { queue, workers } = await team(1)
  const gate = join(ROOT, 'gate')
  const file = workflow('wait', [{ name: 'wait', action: 'wait_for_file', params: { path: gate, stable_for: 0 } }])
  const starts: number[] = []
  const running = runWorkflow(file, {
    queue,
    onEvent: ({ kind }) => kind === 'step-started' && starts.push(performance.now()),
  })
  while (starts.length === 0) await sleep(10)
  await team(1, queue)
  workers[0]?.kill('SIGKILL')
  const killedAt = performance.now()
  writeFileSync(gate, '')
  if ((await running).status !== 'succeeded' || starts.length !== 2) throw new Error('the step was not taken over')
  console.log('\nA worker is killed, with the default lease')
  line('until another has its step', ((starts[1] ?? 0) - killedAt) / 1000, 's')
}

const line = (name: string, value: number, unit: string): void =>
  console.log(`  ${name.padEnd(34)}${value.toFixed(2).padStart(7)} ${unit}`)
