/**
 * `incremental: { by: file }`. A run holds the destination's ledger from first to last, and orders its writes so that a
 * kill at any moment neither loses nor repeats a file:
 *
 * 1. Just before a commit that appends, it saves the files as in doubt, with the commit's receipt.
 * 2. After the commit, it saves them as loaded. If it is killed before that, the next run asks the destination.
 * 3. Only then does it move them. The next run moves any that it did not get to.
 */
import type { Receipt } from '../../connectors/connector.ts'
import { diagnosticsOf, HydraError, isInDoubt, placed, problem } from '../../core/diagnostics/diagnostic.ts'
import { formatDiagnostic } from '../../core/diagnostics/format.ts'
import { counted, listed } from '../../core/diagnostics/wording.ts'
import type { FileSourceSettings } from '../../core/endpoints/files.ts'
import { checkIncremental } from '../../core/plan/incremental/rules.ts'
import { stepContext } from '../../core/plan/step-context.ts'
import type { StepContext } from '../../core/relation/step.ts'
import type { FoundFile } from '../../files/find-files.ts'
import { SourceFiles } from '../../files/source-files.ts'
import { type Ledger, LedgerFile, type LoadedFile, mayShareSheet, withLoaded } from '../../project/loaded-files.ts'
import { stateFolder } from '../../project/places.ts'
import { digestOf } from '../../project/run-records.ts'
import { rootOf } from '../../project/settings-files.ts'
import { failedTo } from '../../storage/file-errors.ts'
import { waitForTurn } from '../../stores/turn.ts'
import { editionDigest, jobPathOf } from '../incremental/held-marks.ts'
import type { MoveOptions } from '../move-rows.ts'
import type { JobOptions } from '../options.ts'
import { Outlet } from '../outlet.ts'
import { type Ends, planContext } from '../pipeline.ts'
import { type BoundJob, Session } from '../session.ts'
import { FileMover } from './file-mover.ts'
import { findLedger, withoutUser } from './find-ledger.ts'
import { type Arrival, Inbox } from './inbox.ts'
import { type Reading, sortFiles } from './sort-files.ts'

type Options = JobOptions & { readonly fullRefresh?: boolean | undefined }
type Entries = ReadonlyMap<FoundFile, LoadedFile>

/** The settings that choose a part of each file. */
const PARTS = ['sheet', 'range', 'member', 'json_path', 'row_path']

const shortDigest = (data: unknown): string => digestOf(data).slice(0, 8)

export function loadNewFiles(bound: BoundJob, ends: Ends, options: Options, move: MoveOptions): Promise<void> {
  return Session.run(bound, options, async (session) => {
    checkIncremental(bound.job, bound.bindings)
    const source = new SourceFiles(ends.from.bind(bound.bindings) as FileSourceSettings, session)
    try {
      await new FileLoad(bound, ends, { ...options, lendEngine: undefined }, move, session).run(source)
    } finally {
      await source.close()
    }
  })
}

class FileLoad {
  readonly #bound: BoundJob
  readonly #ends: Ends
  readonly #move: MoveOptions
  readonly #session: Session
  readonly #step: StepContext
  readonly #settings: FileSourceSettings
  readonly #appends: boolean
  readonly #fullRefresh: boolean
  readonly #mover: FileMover

  constructor(bound: BoundJob, ends: Ends, options: Options, move: MoveOptions, session: Session) {
    this.#bound = bound
    this.#ends = ends
    this.#move = move
    this.#session = session
    this.#mover = new FileMover(bound, ends, options, move, session.scratch)
    this.#step = stepContext(`source ${ends.from.name}`, ends.from.locate, planContext(session))
    this.#settings = ends.from.bind(bound.bindings) as FileSourceSettings
    this.#appends = ends.to.bind(bound.bindings).load.mode === 'append'
    this.#fullRefresh = options.fullRefresh ?? false
  }

  async run(source: SourceFiles): Promise<void> {
    const { places, engine } = this.#session
    const store = await this.#placing(() => source.store())
    const location = await this.#atDestination(async ({ destination }) => destination.location)
    this.#move.tally.destination = location
    const destination = withoutUser(location)
    const inbox = await this.#placing(async () => new Inbox(store, this.#settings, destination, this.#session))
    const file = LedgerFile.of(stateFolder(places), destination)
    const lock = await waitForTurn(file.lockPath, location, engine, this.#session).catch(failedTo('write', file.path))
    try {
      const edition = editionDigest(this.#bound.job, this.#ends)
      const owner = { root: rootOf(places), job: jobPathOf(places), edition }
      const save = (ledger: Ledger): Promise<void> => lock.confirm().then(() => file.write(ledger))
      const ledger = await this.#settled(await findLedger(file, stateFolder(places), destination, owner), save)
      await this.#load(inbox, ledger, save)
    } finally {
      await lock.release()
    }
  }

  async #load(inbox: Inbox, before: Ledger, save: (ledger: Ledger) => Promise<void>): Promise<void> {
    if (this.#fullRefresh && this.#appends)
      this.#step.note('a full refresh appends no file again; for that, use "hdrctl state --reset"')
    const parts = Object.entries(this.#settings.extract).filter(([key]) => PARTS.includes(key))
    const { sheet } = this.#ends.to.bind(this.#bound.bindings).load as { sheet?: string }
    const reading: Reading = {
      job: before.savedBy.job,
      part: parts.length > 0 ? shortDigest(parts) : undefined,
      pattern: shortDigest(inbox.pattern),
      sheet: sheet?.toLowerCase(),
    }
    const entries = before.files.filter((entry) => mayShareSheet(entry, reading))
    const how = { appends: this.#appends, loadsAll: this.#fullRefresh && !this.#appends }
    const { arrivals, loaded, hasNews } = await this.#placing(() => sortFiles(inbox, entries, reading, how, this.#step))
    if (hasNews) await save(before)
    const news = arrivals.length > 0 ? counted(arrivals.length, 'new file') : 'no new file'
    this.#step.note(`${news} at ${inbox.pattern}`)
    if (arrivals.length === 0 && (await this.#placing(() => inbox.isMissing())))
      this.#step.warn(`the folder of ${inbox.pattern} does not exist`)

    const loadedAt = new Date().toISOString()
    const edition = before.savedBy.edition.slice(0, 8)
    const entryOf = ({ file, digest }: Arrival): LoadedFile => {
      return { path: inbox.keyOf(file), version: inbox.versionOf(file), digest, loadedAt, edition, ...reading }
    }
    const commit = (some: readonly Arrival[]): Promise<void> => this.#commit(some, some.map(entryOf), before, save)
    const hasWorked = entries.some((entry) => entry.edition === edition)
    const setsAside = this.#settings.extract.bad_files_to !== undefined
    const bad = await this.#mover.commitGood(arrivals, commit, { setsAside, hasWorked })
    const fresh = new Map(arrivals.filter((one) => !bad.has(one)).map((one) => [one.file, entryOf(one)]))
    const after = withLoaded(before, [...fresh.values()])
    // The rows have arrived, so nothing from here on fails the run.
    await this.#warning(async () => {
      if (fresh.size > 0) await save(after)
      if (this.#settings.extract.move_to === undefined || loaded.size + fresh.size === 0) return
      await this.#archiveAll(inbox, loaded, fresh)
      await save(after)
    })
    if (setsAside) this.#move.tally.filesFailed = bad.size
    for (const [{ file }, error] of bad) await this.#setAside(inbox, file, error, loadedAt)
  }

  async #commit(
    arrivals: readonly Arrival[],
    files: LoadedFile[],
    ledger: Ledger,
    save: (ledger: Ledger) => Promise<void>,
  ): Promise<void> {
    let receipt: Receipt | undefined
    let isNoted = false
    let hasRows = true
    try {
      await this.#mover.move(arrivals, {
        onReceipt: async (stored) => {
          receipt = stored.receipt
          hasRows = stored.rowsWritten > 0
        },
        beforeCommit: async () => {
          await this.#move.beforeCommit?.()
          // The other modes can load a file twice without harm.
          isNoted = this.#appends && hasRows
          if (isNoted) await save({ ...ledger, inDoubt: { files, rows: this.#move.tally.rowsRead, receipt } })
        },
      })
    } catch (error) {
      if (isNoted && !(error instanceof HydraError && isInDoubt(error))) await save(ledger).catch(() => undefined)
      throw error
    }
  }

  /** The ledger with no commit in doubt. Throws if the destination cannot say how that ended. */
  async #settled({ inDoubt, ...ledger }: Ledger, save: (ledger: Ledger) => Promise<void>): Promise<Ledger> {
    if (!inDoubt) return ledger
    const { files, rows, receipt } = inDoubt
    const tookPlace = await this.#atDestination(async ({ destination }) => {
      // Also without a receipt, so that the user looks only after a commit that was on its way has ended.
      await destination.claim?.()
      return receipt && destination.wasCommitted?.(receipt)
    })
    if (tookPlace === undefined) {
      const what = `${counted(rows, 'row')} of ${listed(files.map(({ path }) => path.replace(/.*[/\\]/, '')))}`
      throw problem(`a run was cut off as it appended to ${ledger.destination}, which cannot say how that ended`, {
        hint: `Look there for the ${what}. If all are there, run "hdrctl state JOB --settle loaded". If not, delete any that are, and give "--settle not-loaded".`,
        code: 'would-repeat',
      })
    }
    const settled = withLoaded(ledger, tookPlace ? files : [])
    await save(settled)
    if (tookPlace) this.#step.note(`a run that was cut off did load its ${counted(files.length, 'file')}`)
    return settled
  }

  /** `loaded` are those that an earlier run did not get to move. */
  async #archiveAll(inbox: Inbox, loaded: Entries, fresh: Entries): Promise<void> {
    for (const [file, entry] of loaded) await this.#archive(inbox, file, entry, true)
    await Promise.all(Array.from(fresh, ([file, entry]) => this.#archive(inbox, file, entry, false)))
    const moved = [...loaded.values(), ...fresh.values()].filter(({ fate }) => fate === 'moved')
    this.#step.note(`moved ${counted(moved.length, 'file')} to ${inbox.folderName('move_to')}`)
  }

  async #archive(inbox: Inbox, file: FoundFile, entry: LoadedFile, mayBeHalfMoved: boolean): Promise<void> {
    await this.#warning(
      async () => {
        const copy = mayBeHalfMoved && (await inbox.findArchived(file, entry.digest, entry.loadedAt))
        if (copy) await inbox.removeIfUnchanged(file)
        else await inbox.move(file, 'move_to', entry.loadedAt)
        entry.fate = 'moved'
      },
      `${inbox.nameOf(file)} is loaded, and a later run will move it`,
    )
  }

  async #setAside(inbox: Inbox, file: FoundFile, error: HydraError, time: string): Promise<void> {
    const name = inbox.nameOf(file)
    this.#step.warn(`${name} was not loaded: ${error.message}`)
    await this.#warning(async () => {
      const path = await inbox.move(file, 'bad_files_to', time)
      await inbox.writeText(`${path}.error.txt`, `${error.diagnostics.map(formatDiagnostic).join('\n')}\n`)
    }, `${name} could not be set aside`)
  }

  async #warning(work: () => Promise<void>, opening = 'after the commit'): Promise<void> {
    await work().catch((error: unknown) => this.#step.warn(`${opening}: ${diagnosticsOf(error)[0]?.message}`))
  }

  async #atDestination<Result>(work: (outlet: Outlet) => Promise<Result>): Promise<Result> {
    const outlet = await Outlet.open(this.#ends.to, this.#session)
    try {
      return await outlet.placing(() => outlet.destination.probe().then(() => work(outlet)))
    } finally {
      await outlet.destination.close()
    }
  }

  async #placing<Result>(work: () => Promise<Result>): Promise<Result> {
    return work().catch((error: unknown) => {
      this.#session.signal.throwIfAborted()
      throw placed(error, { span: this.#ends.from.locate(), step: this.#step.label })
    })
  }
}
