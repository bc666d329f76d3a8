import { readFileSync, rmSync } from 'node:fs'
import { parse } from 'yaml'
import { dataPath, fileSource, fileTarget, hydra, type Measurement, measureOnce } from '../harness.ts'
import { CASES } from '../operations/cases.ts'
import { INPUTS } from '../operations/inputs.ts'
import { handWritten } from '../workloads.ts'

const ONLY = new RegExp(process.env.BENCH_ONLY ?? '')

interface Result {
  title: string
  ours: Measurement
  theirs: Measurement
}

/** Every operation and family of functions against hand-written DuckDB, once each. BENCH_ONLY picks cases by title. */
export default async function operations(): Promise<void> {
  const paths: Record<string, string> = {}
  for (const [name, make] of Object.entries(INPUTS)) paths[name] = await make()
  const files = Object.fromEntries(Object.entries(paths).map(([name, path]) => [name, fileSource('csv', path)]))
  const outputs = ['ours', 'theirs'].map((side) => dataPath(`operations-out-${side}.csv`)) as [string, string]

  const results: Result[] = []
  for (const [input, cases] of Object.entries(CASES)) {
    for (const [name, [steps, sql]] of Object.entries(cases)) {
      const title = `${input}: ${name}`
      if (!ONLY.test(title)) continue
      const job = hydra(`operations-${title.replace(/\W+/g, '-')}`, {
        sources: { [input]: {}, ...files },
        steps: steps.map((step) => parse(step)),
        to: fileTarget('csv', outputs[0]),
      })
      const query = `WITH t AS (FROM $${input}) FROM (${sql})`.replace(/\$(\w+)/g, (_, file) => `'${paths[file]}'`)
      for (const output of outputs) rmSync(output, { force: true })
      results.push({ title, ours: measureOnce(job), theirs: measureOnce(handWritten(query, outputs[1])) })
      requireSameLines(title, outputs)
    }
  }
  printRanked(results)
}

/** Numbers may be spelled differently, and differ in their last digits, as sums of floats do. */
function requireSameLines(title: string, paths: readonly string[]): void {
  const [ours = [], theirs = []] = paths.map((path) => readFileSync(path, 'latin1').split('\n'))
  const isSameCell = (a: string, b = ''): boolean =>
    a === b || (a !== '' && b !== '' && Math.abs(Number(a) - Number(b)) <= Math.abs(Number(a)) * 1e-9)
  const differs = (line: string, index: number): boolean => {
    if (line === theirs[index]) return false
    const [a, b] = [line.split(','), theirs[index]?.split(',')]
    return a.length !== b?.length || !a.every((cell, place) => isSameCell(cell, b[place]))
  }
  const first = ours.length === theirs.length ? ours.findIndex(differs) : Math.min(ours.length, theirs.length) - 1
  if (first >= 0) throw new Error(`${title}: line ${first + 1} differs in ${paths.join(' and ')}`)
}

function printRanked(results: readonly Result[]): void {
  const ratio = ({ ours, theirs }: Result): number => ours.seconds / theirs.seconds
  const cell = ({ seconds, peakMegabytes }: Measurement): string =>
    `${seconds.toFixed(2)} s${peakMegabytes === undefined ? '' : `${peakMegabytes.toFixed(0).padStart(6)} MB`}`
  const print = (title: string, ours: string, theirs: string, last: string): void =>
    console.log(`  ${title.padEnd(36)}${ours.padStart(18)}${theirs.padStart(21)}${last.padStart(8)}`)
  print('', 'Hydra', 'hand-written DuckDB', '')
  for (const one of results.toSorted((a, b) => ratio(b) - ratio(a)))
    print(one.title, cell(one.ours), cell(one.theirs), `${ratio(one).toFixed(2)}×`)
  const mean = Math.exp(results.reduce((sum, one) => sum + Math.log(ratio(one)), 0) / results.length)
  print(`Geometric mean of ${results.length}`, '', '', `${mean.toFixed(2)}×`)
}
