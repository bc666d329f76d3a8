import { rm } from 'node:fs/promises'
import { HydraError } from '../../core/diagnostics/diagnostic.ts'
import type { Scratch } from '../../storage/scratch.ts'
import { type MoveOptions, moveRows } from '../move-rows.ts'
import type { JobOptions } from '../options.ts'
import type { Ends } from '../pipeline.ts'
import { type BoundJob, Session } from '../session.ts'
import { blames, findBadFiles, mayBeFaultOfFile } from './bad-files.ts'
import type { Arrival } from './inbox.ts'

interface BadFileRules {
  /** Whether a file that fails on its own is left out, rather than a reason to fail. */
  readonly setsAside: boolean
  /** Whether the job, as it is now, has ever loaded a file. */
  readonly hasWorked: boolean
}

/** Moves the rows of chosen files. Each try has a session of its own, since a search for bad files takes several. */
export class FileMover {
  readonly #bound: BoundJob
  readonly #ends: Ends
  readonly #options: JobOptions
  readonly #move: MoveOptions
  readonly #scratch: Scratch
  /** Of the last failure to move rows. */
  #mayBeFaultOfFile = false

  constructor(bound: BoundJob, ends: Ends, options: JobOptions, move: MoveOptions, scratch: Scratch) {
    this.#bound = bound
    this.#ends = ends
    this.#options = options
    this.#move = move
    this.#scratch = scratch
  }

  /** `commit` must call `move`. Gives the files that were left out, with their errors. */
  async commitGood(
    arrivals: readonly Arrival[],
    commit: (some: readonly Arrival[]) => Promise<void>,
    { setsAside, hasWorked }: BadFileRules,
  ): Promise<Map<Arrival, HydraError>> {
    if (arrivals.length === 0) return new Map()
    const failure = await commit(arrivals).catch((error: unknown) =>
      setsAside ? this.#faultOfFile(error) : Promise.reject(error),
    )
    if (!failure) return new Map()
    const bad = new Map(await findBadFiles(arrivals, failure, (some) => this.#trial(some)))
    if (bad.size === 0 || (bad.size === arrivals.length && this.#mayBeFaultOfJob(bad, hasWorked))) throw failure
    const { tally } = this.#move
    for (const { path } of tally.rejected) await rm(path, { force: true })
    Object.assign(tally, { inputs: [], rowsRead: 0, rejected: [] })
    if (bad.size < arrivals.length) await commit(arrivals.filter((one) => !bad.has(one)))
    return bad
  }

  /** `own` takes the place of some of the run's options for moving rows. */
  async move(arrivals: readonly Arrival[], own: Partial<MoveOptions>, options = this.#options): Promise<void> {
    const { name } = this.#ends.from
    this.#mayBeFaultOfFile = false
    let isCommitting = false
    const move: MoveOptions = {
      ...this.#move,
      ...own,
      async beforeCommit() {
        isCommitting = true
        await own.beforeCommit?.()
      },
    }
    await Session.run(this.#bound, options, (session) => {
      session.sources.chosenFiles.set(name, arrivals)
      return moveRows(this.#bound.job, this.#ends, session, move).catch((error: unknown) => {
        // The session masks an error by copying it, which loses its class.
        this.#mayBeFaultOfFile = !isCommitting && !session.signal.aborted && mayBeFaultOfFile(error, name)
        throw error
      })
    })
  }

  async #trial(arrivals: readonly Arrival[]): Promise<HydraError | undefined> {
    let isStaged = false
    const own: Partial<MoveOptions> = {
      tally: { ...this.#move.tally, rejected: [] },
      rejectsPath: async () => this.#scratch.file('rejected'),
      async beforeCommit() {
        isStaged = true
        throw new Error('a trial commits nothing')
      },
    }
    return this.move(arrivals, own, { ...this.#options, onEvent: undefined }).then(
      () => undefined,
      (error: unknown) => (isStaged ? undefined : this.#faultOfFile(error)),
    )
  }

  /** For a run in which every file has failed, so that none shows the job and its other sources to be sound. */
  #mayBeFaultOfJob(bad: ReadonlyMap<Arrival, HydraError>, hasWorked: boolean): boolean {
    if (bad.size > 1 && new Set(Array.from(bad.values(), ({ message }) => message)).size === 1) return true
    if (hasWorked && this.#bound.job.sources.size === 1) return false
    return ![...bad].every(([arrival, error]) => blames(error, arrival, this.#ends.from.name))
  }

  #faultOfFile(error: unknown): HydraError {
    if (!this.#mayBeFaultOfFile || !(error instanceof HydraError)) throw error
    return error
  }
}
