import { writeFile } from 'node:fs/promises'
import { basename, resolve, sep } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { ConnectorContext } from '../../connectors/connector.ts'
import { problem } from '../../core/diagnostics/diagnostic.ts'
import { counted } from '../../core/diagnostics/wording.ts'
import { parseAddress } from '../../core/endpoints/address.ts'
import type { FileSourceSettings } from '../../core/endpoints/files.ts'
import { STABLE_SECONDS } from '../../core/endpoints/new-files.ts'
import { fetchFiles } from '../../files/fetch-files.ts'
import { type FoundFile, filesAt } from '../../files/find-files.ts'
import type { ChosenFile } from '../../files/source-files.ts'
import { Semaphore } from '../../storage/semaphore.ts'
import { nameIn } from '../../stores/index.ts'
import { contentDigest } from '../../stores/local.ts'
import { type Location, locate } from '../../stores/location.ts'
import type { Store, StoredFile } from '../../stores/store.ts'
import { withoutUser } from './find-ledger.ts'

export interface Arrival extends ChosenFile {
  /** Of its bytes. */
  readonly digest: string
}

type FolderKey = 'move_to' | 'bad_files_to'

const AT_ONCE = 16
/** A file that has grown during each of this many waits is left for a later run. */
const MOST_WAITS = 2

/** The place where a source's files arrive, and the folders to which they are moved from there. */
export class Inbox {
  readonly #store: Store
  readonly #location: Location
  readonly #destination: string
  readonly #context: ConnectorContext
  readonly #stableSeconds: number
  readonly #folders = new Map<FolderKey, string>()
  readonly #semaphore = new Semaphore(AT_ONCE)

  /** `destination` is where the job writes, as `keyOf` would name it. */
  constructor(
    store: Store,
    { connection, extract }: FileSourceSettings,
    destination: string,
    context: ConnectorContext,
  ) {
    this.#store = store
    this.#location = locate(extract.table, connection.base_path, context.places)
    this.#destination = destination
    this.#context = context
    this.#stableSeconds = extract.stable_for ?? STABLE_SECONDS
    for (const key of ['move_to', 'bad_files_to'] as const)
      if (extract[key] !== undefined) this.#folders.set(key, this.#folder(key, extract[key]))
  }

  get pattern(): string {
    return this.keyOf(this.#location)
  }

  /** How a ledger names a file. */
  keyOf({ path }: { path: string }): string {
    return this.#location.scheme ? withoutUser(this.#store.address(path)) : path
  }

  /** A bucket's own version goes by the bytes alone, so it would not show that a file was sent again. */
  versionOf({ version, modifiedAt }: StoredFile): string {
    return this.#store.showsUnfinishedFiles ? version : `${version} ${modifiedAt}`
  }

  nameOf({ path }: { path: string }): string {
    return nameIn(this.#store, path)
  }

  folderName(key: FolderKey): string {
    return this.keyOf({ path: this.#folders.get(key) ?? '' })
  }

  /** Whether the fixed part of the pattern names no folder. In a bucket, an empty folder is no folder either. */
  async isMissing(): Promise<boolean> {
    const { scheme, folder, table } = this.#location
    const fixed = table.replace(/[*?[].*/s, '').replace(/[^/\\]*$/, '')
    if (!this.#store.showsUnfinishedFiles) return false
    return (await this.#store.stat(scheme ? folder + fixed : resolve(folder, fixed))) === undefined
  }

  /** Without what the job itself has put where the pattern reaches: the files that it moved, and its destination. */
  async list(): Promise<FoundFile[]> {
    const files = await filesAt(this.#store, this.#location)
    const [first] = files
    if (!first) return []
    const start = first.path.slice(0, -labelOf(first).length)
    const same = [...this.#folders].find(([, folder]) => folder === start)
    if (same) throw problem(`${same[0]} is the folder in which the files arrive`)
    const inside = [...this.#folders.values()].filter((folder) => folder.startsWith(start))
    const separator = this.#location.scheme ? '/' : sep
    const output = this.#destination.replace(/\/$/, '') + separator
    // An inbox may lie inside a partitioned folder, beside the partitions.
    const isOutput = (file: FoundFile): boolean =>
      (this.keyOf(file) + separator).startsWith(output) && !this.pattern.startsWith(output)
    return files.filter((file) => !inside.some((folder) => file.path.startsWith(folder)) && !isOutput(file))
  }

  /** Waits for the files to be still, and gives those that are, as they are then. */
  async still(files: readonly FoundFile[]): Promise<FoundFile[]> {
    const patience = this.#stableSeconds * 1000
    if (!this.#store.showsUnfinishedFiles || patience === 0) return [...files]
    // Another machine's clock says nothing of a file's age.
    const waitFor = ({ modifiedAt }: FoundFile): number =>
      this.#location.scheme ? patience : Math.min(patience, patience - (Date.now() - Date.parse(modifiedAt)))
    const latest = new Map(files.map((file) => [file.path, file]))
    let watched = files.filter((file) => waitFor(file) > 0)
    for (let waits = 0; watched.length > 0 && waits < MOST_WAITS; waits++) {
      const longest = watched.reduce((most, file) => Math.max(most, waitFor(file)), 0)
      await sleep(longest, undefined, { signal: this.#context.signal })
      const changed = await this.#each(watched, async (file) => {
        const now = await this.#store.stat(file.path)
        if (typeof now === 'object') latest.set(file.path, { ...file, ...now })
        else latest.delete(file.path)
        return typeof now === 'object' && now.version !== file.version ? [{ ...file, ...now }] : []
      })
      watched = changed.flat()
    }
    for (const { path } of watched) latest.delete(path)
    if (watched[0]) {
      const message = `left for a later run, as still being written: ${counted(watched.length, 'file')}, such as ${this.nameOf(watched[0])}`
      this.#context.emit({ kind: 'notice', level: 'info', message })
    }
    return [...latest.values()]
  }

  async fetch(files: readonly FoundFile[]): Promise<Arrival[]> {
    const copies = fetchFiles(this.#store, files, this.#context)
    return this.#each(files, async (file, index) => {
      const copy = await (copies[index] as (typeof copies)[number])
      const digest = (await contentDigest(copy.path, file.size)).slice(0, 32)
      await copy.confirm?.()
      return { file, copy, digest }
    })
  }

  /** The copy in `move_to` of a file that was loaded at that time, if a run has got as far as making one. */
  async findArchived(file: FoundFile, digest: string, loadedAt: string): Promise<StoredFile | undefined> {
    if (!this.#folders.has('move_to')) return undefined
    for (const path of this.#names('move_to', file, loadedAt)) {
      const found = await this.#store.stat(path)
      if (found === undefined) break
      if (found !== 'folder' && (await this.fetch([found]))[0]?.digest === digest) return found
    }
    return undefined
  }

  /** Gives its new path. If its name is taken, `time` becomes a part of it. */
  move(file: FoundFile, key: FolderKey, time: string): Promise<string> {
    return this.#semaphore.run(async () => {
      for (const path of this.#names(key, file, time)) if (await this.#store.move?.(file, path)) return path
      throw new TypeError('The names have no end')
    })
  }

  /** Ends a move that was cut off with the file in both places. */
  async removeIfUnchanged(file: FoundFile): Promise<void> {
    const now = await this.#store.stat(file.path)
    if (typeof now === 'object' && now.version === file.version) await this.#store.remove?.(file.path)
  }

  async writeText(path: string, text: string): Promise<void> {
    const claim = await this.#store.claim?.(path, this.#context.engine)
    try {
      const staged = await claim?.stage((local) => writeFile(local, text))
      await staged?.publish().catch((error: unknown) => staged.abort().then(() => Promise.reject(error)))
    } finally {
      await claim?.release()
    }
  }

  *#names(key: FolderKey, file: FoundFile, time: string): Generator<string> {
    const path = this.#folders.get(key) + labelOf(file)
    const [ending = ''] = /(?:\.[^./\\]+)?(?:\.gz)?$/i.exec(path) ?? []
    const stem = `${path.slice(0, path.length - ending.length)}.${time.replace(/[-:]|\.\d+/g, '')}`
    yield path
    for (let count = 1; ; count++) yield `${stem}${count > 1 ? `-${count}` : ''}${ending}`
  }

  /** With a separator at its end. */
  #folder(key: FolderKey, given: string): string {
    const { scheme, root, folder } = this.#location
    if (!this.#store.move) throw problem(`${key} cannot be used: files at ${this.pattern} cannot be moved`)
    const address = parseAddress(given)
    if (address && address.root !== root)
      throw problem(`${key} must be on the same disk, bucket or server as the files`, {
        hint: 'Give a folder, which starts where table does.',
      })
    if (!scheme) return resolve(folder, given) + sep
    return locate(address ? given : `./${given}`, `${root}/${folder}`, this.#context.places).path.replace(/\/*$/, '/')
  }

  #each<Item, Result>(items: readonly Item[], work: (item: Item, index: number) => Promise<Result>): Promise<Result[]> {
    return Promise.all(items.map((item, index) => this.#semaphore.run(() => work(item, index))))
  }
}

const labelOf = ({ label, path }: FoundFile): string => label ?? basename(path)
