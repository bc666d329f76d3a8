import { randomBytes } from 'node:crypto'
import { readdir, readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { type JobRun, RUN_RECORD_VERSION } from '../core/api/run-record.ts'
import { problem } from '../core/diagnostics/diagnostic.ts'
import { quoted } from '../core/diagnostics/wording.ts'
import { writeAtomically } from '../storage/atomic.ts'
import { undefinedIfMissing } from '../storage/file-errors.ts'

const RUN_ID = /^\d{8}-\d{9}-[0-9a-f]{6}$/

/** The start in UTC, then a random part: ids sort by time. */
export function newRunId(startedAt: Date): string {
  const digits = startedAt.toISOString().replace(/\D/g, '')
  return `${digits.slice(0, 8)}-${digits.slice(8)}-${randomBytes(3).toString('hex')}`
}

/** The records under a `.hydra` folder. One folder for each day keeps the latest quick to list, however many there are. */
export class RunRecords {
  readonly #folder: string

  constructor(stateFolder: string) {
    this.#folder = join(stateFolder, 'runs')
  }

  /** A file that belongs to a run: its record with `json`, or another beside it. */
  path(id: string, ending: string): string {
    return join(this.#folder, id.slice(0, 8), `${id}.${ending}`)
  }

  async save(run: JobRun): Promise<void> {
    await writeAtomically(this.path(run.id, 'json'), `${JSON.stringify(run, null, 2)}\n`, { isDurable: false })
  }

  async read(id: string): Promise<JobRun> {
    const text = RUN_ID.test(id) ? await readFile(this.path(id, 'json'), 'utf8').catch(undefinedIfMissing) : undefined
    if (text === undefined)
      throw problem(`there is no run ${quoted(id)} in ${this.#folder}`, { hint: '"hdrctl runs" lists them.' })
    const run = parseRecord(text)
    if (!run) throw problem(`${this.path(id, 'json')} is damaged, or was written by a later release`)
    return run
  }

  /** The latest runs, newest first. A record that cannot be read is left out. */
  async latest(limit: number): Promise<JobRun[]> {
    const runs: JobRun[] = []
    for (const day of await newestFirst(this.#folder, /^\d{8}$/)) {
      for (const name of await newestFirst(join(this.#folder, day), /^[^.]+\.json$/)) {
        if (runs.length === limit) return runs
        const run = parseRecord(await readFile(join(this.#folder, day, name), 'utf8').catch(() => ''))
        if (run) runs.push(run)
      }
    }
    return runs
  }
}

async function newestFirst(folder: string, pattern: RegExp): Promise<string[]> {
  const names = (await readdir(folder).catch(undefinedIfMissing)) ?? []
  return names
    .filter((name) => pattern.test(name))
    .sort()
    .reverse()
}

function parseRecord(text: string): JobRun | undefined {
  try {
    const run = JSON.parse(text) as JobRun
    return run.version === RUN_RECORD_VERSION ? run : undefined
  } catch {
    return undefined
  }
}
