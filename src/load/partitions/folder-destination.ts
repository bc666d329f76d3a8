import { setTimeout as sleep } from 'node:timers/promises'
import type {
  ConnectorContext,
  Destination,
  Fingerprint,
  Load,
  Receipt,
  Staged,
  Target,
} from '../../connectors/connector.ts'
import { diagnosticsOf, isInDoubt, problem } from '../../core/diagnostics/diagnostic.ts'
import { listed, quoted } from '../../core/diagnostics/wording.ts'
import type { Abilities } from '../../core/endpoints/endpoint.ts'
import type { FileDestinationSettings } from '../../core/endpoints/files.ts'
import { requireColumns } from '../../core/relation/step.ts'
import { nameFinder } from '../../core/values/field.ts'
import { fetchFiles } from '../../files/fetch-files.ts'
import type { DataFile, FileFormat } from '../../files/format.ts'
import { filesBelow } from '../../files/partitioned-folder.ts'
import { OWN_FILE_STEM, partitionValues } from '../../files/path-columns.ts'
import { digestOf } from '../../project/run-records.ts'
import { storeAt } from '../../stores/index.ts'
import { type Location, locate } from '../../stores/location.ts'
import type { MatchedFile, Store } from '../../stores/store.ts'
import { withFolderColumns } from './file-columns.ts'
import { FolderNames, type Values } from './folder-names.ts'
import { describeFolder, type FolderFiles } from './folder-target.ts'
import { valuesByLabel, withKeys } from './folder-values.ts'
import { type Partition, type PartitionFile, PartitionWriter } from './partition-writer.ts'
import { Publisher, type Turn, type WritableStore } from './publisher.ts'

const MOST_NAME_BYTES = 255
const MOST_ATTEMPTS = 30

/** A partition's new file, and the version of the old one whose rows it holds too. */
interface Built {
  readonly number: number
  readonly base: string | undefined
}

/**
 * A folder in Hive's layout. It keeps one file in each partition, since a single file is all that every store can
 * replace in one step. A load that changes only its own partitions takes the folder's turn just to publish them.
 */
export class FolderDestination implements Destination {
  /** An upsert may move a row to another partition, so it writes them all anew. */
  readonly abilities: Abilities
  readonly #writer: PartitionWriter
  readonly #extension: string
  readonly #needsOwnName: boolean
  readonly #settings: FileDestinationSettings
  readonly #columns: readonly string[]
  readonly #location: Location
  readonly #context: ConnectorContext
  #opened: Store | undefined
  #publisher: Publisher | undefined
  #turn: Turn | undefined

  constructor(format: FileFormat, abilities: Abilities, settings: FileDestinationSettings, context: ConnectorContext) {
    const { connection, load } = settings
    if (!format.extension) throw problem('this format cannot be partitioned', { hint: 'Use parquet, csv or json.' })
    this.abilities = { ...abilities, rewritesFor: ['upsert'] }
    this.#extension = format.extension
    this.#needsOwnName = Boolean(format.needsOwnName)
    this.#writer = new PartitionWriter(format, abilities, settings, context)
    this.#settings = settings
    this.#columns = load.partition_by ?? []
    this.#location = locate(load.table.replace(/(?<=[^/])\/+$/, ''), connection.base_path, context.places)
    this.#context = context
  }

  get location(): string {
    return this.#opened?.address(this.#location.path) ?? this.#location.path
  }

  async probe(): Promise<void> {
    const store = await this.#store()
    if (typeof (await store.stat(this.#location.path)) === 'object')
      throw problem(`cannot write partitions into ${this.location}: it is a file`, {
        hint: 'With partition_by, table names a folder.',
      })
    await store.inspectTarget?.((await this.#publishing()).log.path)
  }

  async claim(): Promise<void> {
    const { mode } = this.#settings.load
    // Taking the turn completes a commit that was cut off.
    if (mode === 'append' || mode === 'replace_partitions') await this.#inTurn(async () => undefined)
    else this.#turn = await (await this.#publishing()).takeTurn()
  }

  async describe(triesLeft = 3): Promise<Target | undefined> {
    const folder: FolderFiles = {
      files: await this.#files(),
      isTyped: this.abilities.typing === 'strict',
      fetch: async (files) => fetchFiles(await this.#store(), files, this.#context),
      inspect: (file) => this.#writer.inspect(file),
    }
    // Another run may have replaced the newest file just then.
    return describeFolder(folder, this.#context).catch((error: unknown) =>
      triesLeft > 1 && !this.#turn ? this.describe(triesLeft - 1) : Promise.reject(error),
    )
  }

  async fingerprint(): Promise<Fingerprint> {
    return { id: digestOf((await this.#files()).map(({ label, version }) => [label, version])) }
  }

  async stage(load: Load): Promise<Staged> {
    const { step } = load
    const publisher = await this.#publishing()
    const given = requireColumns(load.rows, this.#columns, step)
    const types = load.partitionTypes ?? given.map(({ type }) => type)
    const inFiles = withFolderColumns(load, given, this.abilities.typing === 'strict')
    if (inFiles.columns.length === 0)
      throw step.error('partition_by takes every column, which leaves none for the files', { at: 'partition_by' })
    const { rows, keys } = withKeys(inFiles, given, types)
    const partitions = await this.#writer.split(rows, keys, step)
    const ownName = OWN_FILE_STEM + this.#extension
    const appends = load.mode === 'append' && this.#settings.load.mode === 'append'
    const built = new Map<Partition, Built>()

    /** Looks at the folder, and writes each file that is missing, or rests on an old one that has changed since. */
    const build = async () => {
      const files = await this.#files(load.mode === 'replace')
      const fitting = files.filter(({ label }) => this.#fits(label))
      const paths = fitting.map(({ label }) => label)
      const existing = await this.#context.drive(valuesByLabel(paths, types))
      const old = byPartition(fitting, existing)
      // A folder keeps its spelling of the keys' names, since readers would take two spellings for two columns.
      const keyNames = paths[0] ? partitionValues(paths[0]).map(([name]) => name) : keys.map(({ name }) => name)
      const names = new FolderNames(keyNames, existing)
      const labels: string[] = []
      const unwritten: PartitionFile[] = []
      const replaced = load.mode === 'replace' ? [...files] : []
      for (const partition of partitions) {
        const own = old.get(JSON.stringify(partition.values)) ?? []
        const reused = own.find(({ label }) => !this.#needsOwnName || label.endsWith(`/${ownName}`))
        const label = reused?.label ?? names.of(partition.values) + ownName
        const tooLong = label.split('/').find((name) => Buffer.byteLength(name) > MOST_NAME_BYTES)
        if (tooLong) throw step.error(`${quoted(tooLong)} is too long for a folder's name`, { at: 'partition_by' })
        labels.push(label)
        if (!appends && load.mode !== 'replace') replaced.push(...own)
        const base = appends ? reused : undefined
        if (built.has(partition) && built.get(partition)?.base === base?.version) continue
        unwritten.push({
          partition,
          fetchOld: base?.size ? () => this.#fetch(base) : undefined,
          stage: async (write) =>
            void built.set(partition, { number: await publisher.stage(write), base: base?.version }),
        })
      }
      await this.#writer.write(unwritten, step)
      const moves = partitions.map((one, at): [number, string] => [
        (built.get(one) as Built).number,
        labels[at] as string,
      ])
      const written = new Set(labels)
      return { moves, removals: replaced.map(({ label }) => label).filter((label) => !written.has(label)) }
    }

    const { removals } = await build().catch((error) => publisher.abort().then(() => Promise.reject(error)))
    const changesNothing = partitions.length === 0 && removals.length === 0
    return {
      rowCount: partitions.reduce((sum, { rowCount }) => sum + rowCount, 0),
      replacesRows: load.mode === 'replace' && removals.length > 0,
      receipt: { commit: publisher.id },
      commit: async () =>
        changesNothing ? undefined : this.#inTurn(async (turn) => publisher.commit(await build(), turn)),
      abort: () => publisher.abort(),
    }
  }

  async wasCommitted({ commit }: Receipt): Promise<boolean | undefined> {
    await this.#turn?.claim.release()
    const isHeld = this.#turn !== undefined
    this.#turn = undefined
    const publisher = await this.#publishing()
    const answer = commit === undefined ? undefined : await this.#inTurn((turn) => publisher.wasCommitted(commit, turn))
    if (isHeld) this.#turn = await publisher.takeTurn()
    return answer
  }

  async close(): Promise<void> {
    try {
      await this.#publisher?.close()
      await this.#turn?.claim.release()
    } finally {
      await this.#opened?.close?.()
    }
  }

  async #inTurn<Result>(work: (turn: Turn) => Promise<Result>): Promise<Result> {
    if (this.#turn) return work(this.#turn)
    const publisher = await this.#publishing()
    for (let attempt = 1; ; attempt++) {
      const before = await publisher.log.version()
      try {
        const turn = await publisher.takeTurn()
        return await work(turn).finally(() => turn.claim.release())
      } catch (error) {
        // The turn keeps out only this machine's runs, so one on another may have committed first.
        const mayRetry = attempt < MOST_ATTEMPTS && !isInDoubt({ diagnostics: diagnosticsOf(error) })
        if (!mayRetry || (await publisher.log.version().catch(() => before)) === before) throw error
        await sleep(Math.random() * 100 * attempt, undefined, { signal: this.#context.signal })
      }
    }
  }

  async #fetch(file: MatchedFile): Promise<DataFile> {
    return fetchFiles(await this.#store(), [file], this.#context)[0] as Promise<DataFile>
  }

  /** Throws for a file that is not a partition's, so that no load mixes with such files or removes them. */
  async #files(takesAnyLayout = ['replace', 'recreate'].includes(this.#settings.load.mode)): Promise<MatchedFile[]> {
    const files = await filesBelow(await this.#store(), this.#location.path)
    const isData = (label: string): boolean => label.endsWith(this.#extension) || !/\.[^/]*$/.test(label)
    const partitioned = files.filter(({ label }) => /^(?:[^=/]+=[^/]*\/)+[^/]+$/.test(label))
    const isPartitioned = new Set(partitioned)
    const stray = files.find((file) =>
      isPartitioned.has(file) ? !isData(file.label) : file.label.endsWith(this.#extension),
    )
    if (stray)
      throw problem(
        `${this.location} holds ${quoted(stray.label)}, which is not a partition's ${this.#extension} file`,
        {
          hint: 'Give the table a folder of its own.',
        },
      )
    const other = takesAnyLayout ? undefined : partitioned.find(({ label }) => !this.#fits(label))
    if (other)
      throw problem(
        `${this.location} is partitioned by ${listed(partitionValues(other.label).map(([name]) => name))}`,
        {
          hint: 'Give the same partition_by, or write the whole folder anew with mode: replace.',
        },
      )
    return partitioned
  }

  #fits(label: string): boolean {
    const levels = partitionValues(label)
    const isNamed = (column: string, at: number): boolean =>
      Boolean(nameFinder([{ name: levels[at]?.[0] ?? '' }])(column))
    return levels.length === this.#columns.length && this.#columns.every(isNamed)
  }

  async #store(): Promise<WritableStore> {
    this.#opened ??= await storeAt(this.#location, this.#settings.connection.store, this.#context)
    const { claim, list, move, moveOver, remove } = this.#opened
    if (claim && list && move && moveOver && remove) return this.#opened as WritableStore
    throw problem(`cannot write partitions to ${this.location}: files there cannot be listed and moved`)
  }

  async #publishing(): Promise<Publisher> {
    this.#publisher ??= new Publisher(
      await this.#store(),
      this.#location.path.replace(/(?<=[^/])$/, '/'),
      this.#context,
    )
    return this.#publisher
  }
}

function byPartition(files: readonly MatchedFile[], values: ReadonlyMap<string, Values>): Map<string, MatchedFile[]> {
  const groups = new Map<string, MatchedFile[]>()
  for (const file of files) {
    const key = JSON.stringify(values.get(file.label))
    if (!groups.get(key)?.push(file)) groups.set(key, [file])
  }
  return groups
}
