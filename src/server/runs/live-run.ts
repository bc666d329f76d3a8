import { createWriteStream, type WriteStream } from 'node:fs'
import { finished } from 'node:stream/promises'
import type { RunEvent } from '../../core/api/events.ts'
import type { LiveEvent, LogEntry } from '../../core/api/routes/index.ts'
import type { RunRecord } from '../../core/api/run-record.ts'
import type { Project } from '../../project/workspace.ts'
import { readIfThere } from '../../storage/change-together.ts'

const LOG_VERSION = 1
const MOST_LOG_CHARACTERS = 8 * 2 ** 20

/** A run that this server has under way: its latest record, its log, and those who follow it. */
export class LiveRun {
  readonly project: Project
  readonly controller = new AbortController()
  readonly entries: LogEntry[] = []
  readonly listeners = new Set<(event: LiveEvent) => void>()
  /** Gives the last record, once that and the log are on disk. */
  readonly ended: Promise<RunRecord>
  #record: RunRecord
  #log: WriteStream | undefined
  #characters = 0

  /** The first record must be on disk already. `work` must not throw. */
  constructor(project: Project, record: RunRecord, work: (live: LiveRun) => Promise<RunRecord>) {
    this.project = project
    this.#record = record
    this.ended = work(this).then(async (last) => {
      if (this.#log) await finished(this.#log.end()).catch(() => undefined)
      this.update(last)
      return last
    })
  }

  get record(): RunRecord {
    return this.#record
  }

  update(run: RunRecord): void {
    this.#record = run
    this.#tell({ kind: 'run', at: new Date().toISOString(), run })
  }

  readonly onEvent = (event: RunEvent): void => {
    const entry = { ...event, at: new Date().toISOString() }
    if (entry.kind === 'progress') this.#tell(entry)
    else if (entry.kind !== 'log') this.#keep(entry)
    else if (this.#characters <= MOST_LOG_CHARACTERS) {
      // Each entry counts for more than its text, so that empty lines reach the limit too.
      this.#characters += entry.text.length + 80
      const message = `the log has reached ${MOST_LOG_CHARACTERS / 2 ** 20} MB, and further output is left out`
      this.#keep(
        this.#characters <= MOST_LOG_CHARACTERS ? entry : { kind: 'notice', level: 'warning', message, at: entry.at },
      )
    }
  }

  #keep(entry: LogEntry): void {
    if (!this.#log) {
      // A log that cannot be written costs the log, not the run.
      this.#log = createWriteStream(this.project.records.path(this.#record.id, 'log')).on('error', () => undefined)
      this.#log.write(`${JSON.stringify({ version: LOG_VERSION })}\n`)
    }
    this.#log.write(`${JSON.stringify(entry)}\n`)
    this.entries.push(entry)
    this.#tell(entry)
  }

  #tell(event: LiveEvent): void {
    for (const listener of this.listeners) listener(event)
  }
}

/** The log of a run that is not under way here. One started from the command line has only its notices. */
export async function storedLog(project: Project, run: RunRecord): Promise<LogEntry[]> {
  const text = await readIfThere(project.records.path(run.id, 'log'))
  // What follows the last line end was cut short by a crash.
  const [head, ...entries] = (text?.split('\n') ?? []).slice(0, -1).map((line) => JSON.parse(line))
  if (head?.version === LOG_VERSION) return entries
  return run.notices.map((notice) => ({ kind: 'notice', ...notice, at: run.endedAt ?? run.startedAt }))
}
