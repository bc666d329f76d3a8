import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { listRuns, newRunId } from '../../src/index.ts'
import { RunRecords } from '../../src/project/run-records.ts'
import { compare, dataPath, fileSource, fileTarget, generated, HDRCTL, hydra, ordersCsv } from '../harness.ts'

import { REPORTS } from '../reports.ts'
import { customersCsv, handWritten, requireSameRows } from '../workloads.ts'

const JOBS = 200

export default async function workflows(): Promise<void> {
  await fourReports()
  await manySmallJobs()
  await listing()
}

/** A command that runs these one after another. */
const inTurn = (commands: readonly (readonly string[])[]): string[] => [
  'sh',
  '-ec',
  commands.map((words) => words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ')).join('\n'),
]

function workflowOf(name: string, commands: readonly (readonly string[])[]): string[] {
  const steps = commands.map((command, index) => ({ name: `job-${index}`, job: command.at(-1) }))
  writeFileSync(dataPath(`${name}.yaml`), JSON.stringify({ workflow: { steps } }))
  return [process.execPath, HDRCTL, 'workflow', 'run', dataPath(`${name}.yaml`)]
}

async function fourReports(): Promise<void> {
  const [orders, customers] = [await ordersCsv(5_000_000), await customersCsv()]
  const sources = { orders: fileSource('csv', orders), customers: fileSource('csv', customers) }
  const output = (name: string, way: string): string => dataPath(`report-${name}-${way}.csv`)
  const jobs = (way: string): string[][] =>
    REPORTS.map(({ name, steps }) =>
      hydra(`report-${name}-${way}`, { sources, steps, to: fileTarget('csv', output(name, way)) }),
    )
  const scripts = REPORTS.map(({ name, sql }) => handWritten(sql(orders, customers), output(name, 'duckdb')))
  await compare(
    'Four reports over 5,000,000 orders',
    [
      { name: 'four hand-written DuckDB scripts', command: inTurn(scripts) },
      { name: 'one workflow', command: workflowOf('reports', jobs('workflow')) },
      { name: 'four commands', command: inTurn(jobs('alone')) },
    ],
    async () => {
      for (const { name } of REPORTS)
        await requireSameRows(['duckdb', 'workflow', 'alone'].map((way) => output(name, way)))
    },
  )
}

async function manySmallJobs(): Promise<void> {
  const sources = { orders: fileSource('csv', await ordersCsv(7)) }
  const steps = [{ cast: { mapping: { amount: 'float' } } }, { filter: { expr: 'amount >= 100' } }]
  const commands = Array.from({ length: JOBS }, (_, index) =>
    hydra(`small-${index}`, { sources, steps, to: fileTarget('csv', 'out.csv') }),
  )
  const folders = commands.map((command) => command.at(-1) as string)

  const outputs: string[] = []
  const collect = (): void => {
    for (const path of folders.map((folder) => join(folder, 'out.csv'))) {
      outputs.push(readFileSync(path, 'utf8'))
      rmSync(path)
    }
  }
  await compare(
    `${JOBS} jobs of 7 rows`,
    [
      { name: 'one workflow', command: workflowOf('small-jobs', commands) },
      { name: `${JOBS} commands`, command: inTurn(commands), before: collect },
    ],
    () => {
      collect()
      if (new Set(outputs).size !== 1) throw new Error('the outputs differ')
    },
    1,
  )
}

/** Runs spread over a single day, which is the hardest case for the folders of records. */
function history(count: number): Promise<string> {
  return generated(`history-${count}`, (folder) => {
    const records = new RunRecords(join(folder, '.hydra'))
    const trigger = { type: 'manual' }
    for (let index = 0; index < count; index++) {
      const startedAt = new Date(Date.UTC(2025, 2, 4) + (index * 86_400_000) / count)
      const id = newRunId(startedAt)
      const path = records.path(id, 'json')
      mkdirSync(dirname(path), { recursive: true })
      writeFileSync(
        path,
        JSON.stringify({ version: 1, kind: 'job', id, name: 'sales', status: 'succeeded', trigger, startedAt }),
      )
    }
  })
}

async function listing(): Promise<void> {
  console.log('\nThe latest 20 runs')
  let first: number | undefined
  for (const count of [100, 100_000]) {
    const folder = await history(count)
    const times: number[] = []
    for (let round = 0; round < 51; round++) {
      const start = performance.now()
      if ((await listRuns(folder)).runs.length !== 20) throw new Error('the page is not full')
      times.push(performance.now() - start)
    }
    const median = times.sort((a, b) => a - b)[25] as number
    first ??= median
    console.log(
      `  ${`of ${count.toLocaleString('en')}`.padEnd(34)}${median.toFixed(1).padStart(6)} ms${(median / first).toFixed(2).padStart(8)}×`,
    )
  }
}
