import { setTimeout as sleep } from 'node:timers/promises'
import type { SourceRows } from '../../connectors/connector.ts'
import type { RunEvent } from '../../core/api/events.ts'
import { problem } from '../../core/diagnostics/diagnostic.ts'
import type { Job } from '../../core/manifest/read-job.ts'
import type { Session } from '../session.ts'
import { Sources } from '../sources.ts'
import { type FilesState, type ParsedFiles, TICK_MILLISECONDS } from './parsed-files.ts'
import type { Shelf } from './shelf.ts'
import type { Reading, Wanted } from './wanted-columns.ts'

/** One of a job's sources, in the state that its files had when the job came to read them. */
export class KeptSource {
  readonly files: ParsedFiles
  /** Undefined where the columns are not known before the rows are read. All are then kept, as they come. */
  wanted: Wanted | undefined
  readonly #state: FilesState
  readonly #job: Job
  readonly #shelf: Shelf
  /** A write in the same tick as the one before it leaves the stamp as it is. After this, none can. */
  readonly #settled = sleep(TICK_MILLISECONDS)

  constructor(files: ParsedFiles, state: FilesState, job: Job, shelf: Shelf) {
    this.files = files
    this.#state = state
    this.#job = job
    this.#shelf = shelf
  }

  /** Whether `fill` would bring this job nothing. */
  async isCovered(): Promise<boolean> {
    const entry = await this.#shelf.find(this.files.key, this.#state.stamp)
    return entry !== undefined && (entry.table?.covers(this.wanted?.readings ?? []) ?? true)
  }

  /**
   * Keeps what this job wants, what is kept already, and `more`. It fails only if it is cancelled: what is wrong with
   * a source is for each job to find in the files themselves.
   */
  async fill(more: readonly Reading[], inUse: readonly string[], session: Session): Promise<void> {
    const [{ key }, { stamp }, { wanted }] = [this.files, this.#state, this]
    const before = (await this.#shelf.find(key, stamp))?.table?.readings ?? []
    const readings =
      wanted && [...wanted.readings, ...before, ...more].filter(({ place }) => place < wanted.names.length)
    const share = wanted ? new Set(readings?.map(({ place }) => place)).size / wanted.names.length : 1
    const bytes = this.#state.bytes * share
    const table = await this.#shelf.makeRoom(key, bytes, inUse)
    if (!table) return
    try {
      await this.#settled
      await this.files.flush()
      const rows = await this.#readFiles(session, (event) => event.kind === 'notice' && table.notices.push(event))
      await table.fill(rows, readings, session)
      await this.#requireUnchanged()
      this.#shelf.put(key, { stamp, table, bytes })
    } catch {
      await this.#shelf.drop(table)
      session.signal.throwIfAborted()
      this.#shelf.put(key, { stamp, bytes: 0 })
    }
  }

  /** Undefined if they are not kept. */
  async rows(session: Session): Promise<SourceRows | undefined> {
    const table = (await this.#shelf.find(this.files.key, this.#state.stamp))?.table
    table?.notices.forEach(session.emit)
    let reading: Promise<SourceRows> | undefined
    return table?.rowsFor(this.wanted, () => (reading ??= this.#readFiles(session, () => undefined)))
  }

  async #readFiles(session: Session, emit: (event: RunEvent) => void): Promise<SourceRows> {
    const rows = await new Sources(this.#job, { ...session, emit }).read(this.files.name)
    await this.#requireUnchanged()
    return rows
  }

  async #requireUnchanged(): Promise<void> {
    if ((await this.files.look())?.stamp !== this.#state.stamp)
      throw problem('a source changed while it was being read', { hint: 'Run the job again once it is complete.' })
  }
}
