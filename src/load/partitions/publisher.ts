/**
 * Changes many files of a folder as one commit, in any store. A run stages its files and a plan in a hidden folder, and
 * commits by adding its id to the log there. Then it carries the plan out, and removes it. Whoever takes the turn at the
 * log first carries out the last commit's plan, if that is still there.
 */
import { writeFile } from 'node:fs/promises'
import type { ConnectorContext } from '../../connectors/connector.ts'
import { diagnosticsOf, problem } from '../../core/diagnostics/diagnostic.ts'
import { PartitionLog, type Plan } from '../../files/partition-log.ts'
import { newRunId } from '../../project/run-records.ts'
import { forEachAtOnce } from '../../storage/in-parallel.ts'
import type { Claim, Store, StoredFile } from '../../stores/store.ts'

const MOST_LOGGED = 1000
const AT_ONCE = 8
const MOST_LOST_RACES = 3
/** Staged files that are older than this were left by a killed run. */
const ABANDONED_MILLISECONDS = 24 * 3600_000

export type WritableStore = Store & Required<Pick<Store, 'claim' | 'list' | 'move' | 'moveOver' | 'remove'>>

/** The hold on a folder's log. No other run on this machine commits meanwhile, and a bucket refuses a stale commit. */
export interface Turn {
  readonly claim: Claim
  readonly commits: readonly string[]
}

const forEach = <Item>(items: readonly Item[], work: (item: Item) => Promise<void>): Promise<void> =>
  forEachAtOnce(items, AT_ONCE, work)

export class Publisher {
  readonly id = newRunId()
  readonly log: PartitionLog
  readonly #store: WritableStore
  readonly #folder: string
  readonly #context: ConnectorContext
  readonly #staged: string[] = []
  #staging: Promise<Claim> | undefined
  #mayHaveCommitted = false

  /** `folder` ends with `/`. */
  constructor(store: WritableStore, folder: string, context: ConnectorContext) {
    this.#store = store
    this.#folder = folder
    this.log = new PartitionLog(store, folder)
    this.#context = context
  }

  /** Waits for the turn, and completes a commit that was cut off. Release its claim. */
  async takeTurn(): Promise<Turn> {
    const claim = await this.#store.claim(this.log.path, this.#context.engine)
    try {
      const { commits, unfinished } = await this.log.read()
      if (unfinished) {
        await this.#carryOut(unfinished.id, unfinished.plan)
        const message = `completed another run's write to ${this.#store.address(this.#folder)}`
        this.#context.emit({ kind: 'notice', level: 'info', message })
      }
      return { claim, commits }
    } catch (error) {
      await claim.release()
      throw error
    }
  }

  /** Has `write` fill a file, brings that to the store, and gives its number. */
  async stage(write: (path: string) => Promise<void>): Promise<number> {
    const number = this.#staged.length
    await this.#put(number, write)
    return number
  }

  /** A failure that is not `in-doubt` has changed nothing. */
  async commit(plan: Plan, { claim, commits }: Turn): Promise<void> {
    await this.#put('plan', (path) => writeFile(path, JSON.stringify({ version: 1, ...plan })))
    const { files } = await this.#store.list(this.log.folder)
    const present = new Map(files.map((file) => [this.#nameOf(file.path), file]))
    if (plan.moves.some(([number]) => !present.has(`${this.id}.${number}`)))
      throw problem(`the files that this run had staged in ${this.#store.address(this.log.folder)} have been removed`)
    await this.#writeLog([...commits, this.id].slice(-MOST_LOGGED), claim)
    try {
      await this.#carryOut(this.id, plan, present)
    } catch (cause) {
      const hint = 'Every partition is whole, and the next run that writes this folder publishes the rest.'
      throw problem(`${diagnosticsOf(cause)[0]?.message}`, { hint, code: 'in-doubt' }, { cause })
    }
    const isLeftOver = ({ path, modifiedAt }: StoredFile): boolean =>
      /^\.?\d{8}-/.test(this.#nameOf(path)) && Date.now() - Date.parse(modifiedAt) > ABANDONED_MILLISECONDS
    const moved = new Set(plan.moves.map(([number]) => this.log.pathOf(this.id, number)))
    const unused = this.#staged.filter((path) => !moved.has(path))
    await this.#removeAll([...unused, ...files.filter(isLeftOver).map(({ path }) => path)])
  }

  /** As `Destination.wasCommitted`. A run that has not committed loses its staged files, so that it never can. */
  async wasCommitted(id: string, { claim, commits }: Turn): Promise<boolean | undefined> {
    if (commits.includes(id)) return true
    const { files } = await this.#store.list(this.log.folder)
    const own = files.filter(({ path }) => this.#nameOf(path).includes(id)).map(({ path }) => path)
    // Otherwise the folder may have been emptied since, or the log may have forgotten.
    const isRemembered = commits.length < MOST_LOGGED ? await this.log.fileAt(this.log.path) : (commits[0] ?? '') < id
    if (own.length === 0 && !isRemembered) return undefined
    // A commit that is still on its way to a bucket is then stale, and the answer outlasts the staged files.
    await this.#writeLog(commits, claim)
    await forEach(own, (path) => this.#store.remove(path))
    return false
  }

  async abort(): Promise<void> {
    if (!this.#mayHaveCommitted) await this.#removeAll(this.#staged.splice(0))
  }

  async close(): Promise<void> {
    const staging = await this.#staging?.catch(() => undefined)
    this.#staging = undefined
    await staging?.release()
  }

  #nameOf(path: string): string {
    return path.slice(this.log.folder.length)
  }

  async #put(name: number | 'plan', write: (path: string) => Promise<void>): Promise<void> {
    const path = this.log.pathOf(this.id, name)
    this.#staged.push(path)
    this.#staging ??= this.#store.claim(this.log.folder + this.id, this.#context.engine)
    const claim = await this.#staging
    // Publishing the plan makes the names of the others durable.
    if (claim.create && name !== 'plan') return claim.create(write, path)
    const staged = await claim.stage(write, path)
    await staged.publish().catch((error: unknown) => staged.abort().then(() => Promise.reject(error)))
  }

  async #writeLog(commits: readonly string[], claim: Claim): Promise<void> {
    const text = JSON.stringify({ version: 1, commits, writtenBy: newRunId() })
    const staged = await claim.stage((path) => writeFile(path, text))
    this.#mayHaveCommitted ||= commits.includes(this.id)
    await staged.publish().catch(async (error: unknown) => {
      await staged.abort()
      if (!diagnosticsOf(error).some(({ code }) => code === 'in-doubt')) this.#mayHaveCommitted = false
      throw error
    })
  }

  /**
   * It can be cut off and done again any number of times, also while a run on another machine is doing the same.
   * `seen` has the staged files that have just been listed, by name.
   */
  async #carryOut(id: string, { moves, removals }: Plan, seen?: ReadonlyMap<string, StoredFile>): Promise<void> {
    const store = this.#store
    await forEach(moves, ([number, label]) =>
      this.#publish(this.log.pathOf(id, number), this.#folder + label, seen?.get(`${id}.${number}`)),
    )
    const old: StoredFile[] = []
    await forEach(removals, async (label) => {
      const file = await this.log.fileAt(this.#folder + label)
      if (file) old.push(file)
    })
    // Once another machine has finished the plan, a later commit may write these paths anew. While the plan is still
    // there, the versions just seen are the old ones, and only those are removed.
    if (removals.length > 0 && !(await this.log.fileAt(this.log.pathOf(id, 'plan')))) return
    await forEach(old, ({ path, version }) => store.remove(path, version))
    const folders = removals.flatMap((label) => Array.from(label.matchAll(/\//g), ({ index }) => label.slice(0, index)))
    for (const folder of [...new Set(folders)].sort().reverse()) await store.removeIfEmpty?.(this.#folder + folder)
    await store.remove(this.log.pathOf(id, 'plan'))
  }

  /** A move fails if another machine makes the same one meanwhile. The staged file is then gone, or soon will be. */
  async #publish(staged: string, to: string, seen: StoredFile | undefined): Promise<void> {
    for (let failures = 0; ; failures++) {
      const file = failures === 0 && seen ? seen : await this.log.fileAt(staged)
      try {
        if (file && !(await this.#store.move(file, to))) await this.#store.moveOver(file, to)
        return
      } catch (error) {
        if (failures >= MOST_LOST_RACES) throw error
      }
    }
  }

  async #removeAll(paths: readonly string[]): Promise<void> {
    await forEach(paths, (path) => this.#store.remove(path)).catch(() => undefined)
  }
}
