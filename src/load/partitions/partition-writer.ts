import { rm } from 'node:fs/promises'
import { type ConnectorContext, FormulaFound, type Load, type SourceRows } from '../../connectors/connector.ts'
import { grouped } from '../../core/diagnostics/wording.ts'
import type { Abilities } from '../../core/endpoints/endpoint.ts'
import type { FileDestinationSettings } from '../../core/endpoints/files.ts'
import { type Column, type Relation, scanned } from '../../core/relation/relation.ts'
import type { StepContext } from '../../core/relation/step.ts'
import { identifier, sql } from '../../core/sql/sql.ts'
import type { Engine } from '../../engine/engine.ts'
import { reading } from '../../files/file-source.ts'
import type { DataFile, ExistingFile, FileFormat, FormatWriter } from '../../files/format.ts'
import { OWN_FILE_STEM } from '../../files/path-columns.ts'
import { forEachAtOnce } from '../../storage/in-parallel.ts'
import { Semaphore } from '../../storage/semaphore.ts'
import { needsRewrite, rewrite } from '../rewrite.ts'
import { linedUpWithFile, widened, widerTypes } from './file-columns.ts'
import type { Values } from './folder-names.ts'
import { type SpooledPartition, scatterRows } from './scatter-rows.ts'
import { type StoredPartition, splitRows } from './split-rows.ts'

/** The engine gives each thread this many rows at a time, so a smaller partition keeps only one busy. */
const ROWS_FOR_ONE_THREAD = 122_880
/** Each statement holds one of the four threads in Node's pool, and the files need one too. */
const MOST_CONNECTIONS = 3
/** While some files are written, others are on their way to or from the store. */
const FILES_AT_ONCE = 8

export type Partition = SpooledPartition | StoredPartition

/** A file that is to be written. */
export interface PartitionFile<Own = Partition> {
  readonly partition: Own
  /** Fetches the old file, if its rows are to be kept. */
  readonly fetchOld: (() => Promise<DataFile>) | undefined
  /** Has `write` fill a local file, and brings that to the store. */
  stage(write: (path: string) => Promise<void>): Promise<void>
}

/** Splits rows into partitions, and writes each one's file. */
export class PartitionWriter {
  readonly #writerIn: (context: ConnectorContext) => FormatWriter
  readonly #writer: FormatWriter
  readonly #abilities: Abilities
  readonly #keyNames: readonly string[]
  readonly #context: ConnectorContext

  /** `abilities` are those of a single file in this format. */
  constructor(format: FileFormat, abilities: Abilities, settings: FileDestinationSettings, context: ConnectorContext) {
    const ofOneFile = { ...settings, load: { ...settings.load, table: OWN_FILE_STEM + format.extension } }
    this.#writerIn = (own) => format.writer(ofOneFile, own)
    this.#writer = this.#writerIn(context)
    this.#abilities = abilities
    this.#keyNames = settings.load.partition_by ?? []
    this.#context = context
  }

  inspect(file: DataFile): Promise<ExistingFile | undefined> {
    return reading(file, () => this.#writer.inspect(file))
  }

  /** In one pass if the kernel can print these rows in this format, and else by storing them in the engine. */
  async split(rows: Relation, columns: readonly Column[], step: StepContext): Promise<Partition[]> {
    const partitions: Partition[] =
      (await this.#spool(rows, columns, step)) ?? (await this.#context.drive(splitRows(rows, columns, step)))
    return partitions.sort((a, b) => (JSON.stringify(a.values) < JSON.stringify(b.values) ? -1 : 1))
  }

  async write(files: readonly PartitionFile[], step: StepContext): Promise<void> {
    await this.#sideBySide(files.filter(isSmallAndStored), step)
    const turn = new Semaphore(1)
    const others = files.filter((file) => !isSmallAndStored(file))
    await forEachAtOnce(others, FILES_AT_ONCE, async ({ partition, fetchOld, stage }) => {
      if (partition.kind === 'spooled' && !fetchOld) return stage(partition.create)
      const old = await fetchOld?.()
      await stage((path) => turn.run(() => this.#writeOne(partition, old, path, step)))
    })
  }

  async #spool(rows: Relation, columns: readonly Column[], step: StepContext): Promise<SpooledPartition[] | undefined> {
    const writer = await this.#writer.spoolWriter?.(rows.columns.filter((column) => !columns.includes(column)))
    try {
      return writer && (await scatterRows(rows, columns, writer, step, this.#context))
    } catch (error) {
      // Only SQL has the exact rule for formulas.
      if (error instanceof FormulaFound) return undefined
      throw error
    }
  }

  /** These read nothing but the stored rows, which every connection to the engine can see. */
  async #sideBySide(files: readonly PartitionFile<StoredPartition>[], step: StepContext): Promise<void> {
    const { engine, copy } = this.#context
    const count = Math.min(files.length, engine.threads > 1 ? MOST_CONNECTIONS : 1)
    if (count === 0) return
    const connections: Engine[] = []
    try {
      while (connections.length < count) connections.push(await engine.connect())
      // An engine that serves many jobs keeps each one's rows in a database of its own.
      const [[database] = []] = await engine.rows('SELECT current_database()')
      for (const connection of connections) await connection.run(sql`USE ${identifier(String(database))}`.render())
      const idle = connections.map((connection) =>
        this.#writerIn({ ...this.#context, copy: (query, path, options) => copy(query, path, options, connection) }),
      )
      const semaphore = new Semaphore(count)
      async function create({ rows }: StoredPartition, path: string): Promise<void> {
        const writer = idle.pop() as FormatWriter
        await writer.create(loadOf(rows, step), path, undefined).finally(() => idle.push(writer))
      }
      await engine.withFilterPushdown(() =>
        forEachAtOnce(files, FILES_AT_ONCE, (file) =>
          file.stage((path) => semaphore.run(() => create(file.partition, path))),
        ),
      )
    } finally {
      for (const connection of connections) await connection.close()
    }
  }

  async #writeOne(partition: Partition, old: DataFile | undefined, path: string, step: StepContext): Promise<void> {
    const { engine, scratch } = this.#context
    const target = old && (await this.inspect(old))
    const write = async (rows: Relation): Promise<unknown> =>
      target
        ? this.#append(loadOf(rows, step), partition.values, target, path)
        : this.#writer.create(loadOf(rows, step), path, undefined)
    if (partition.kind === 'stored') return void (await engine.withFilterPushdown(() => write(partition.rows)))
    const own = scratch.file('partition')
    const locate = async (row: number): Promise<string> => `row ${grouped(row)} of those to add to ${old?.name}`
    const rows: SourceRows = { ...(await partition.read(own)), locate }
    await write(scanned(rows))
    await rm(own)
  }

  async #append(own: Load, values: Values, target: ExistingFile, path: string): Promise<unknown> {
    const keys = this.#keyNames.map((name, level) => ({ name, value: values[level] ?? null }))
    const more: Load = { ...own, ...linedUpWithFile(own.rows, keys, target.fields), mode: 'append', target }
    const wider = widerTypes(target.fields, more.rows)
    // What another tool has noted in a file about its columns would be wrong once they change, so it is made anew.
    if (this.#abilities.typing === 'strict' && wider.size + more.added.length > 0) {
      const old = widened(scanned(await target.read()), wider, own.step)
      return this.#writer.create(loadOf(rewrite(old, more), own.step), path, undefined)
    }
    const all = needsRewrite(more, this.#abilities) && rewrite(scanned(await target.read()), more)
    return target.write(all ? { ...more, mode: 'replace', rows: all } : more, path)
  }
}

const isSmallAndStored = (file: PartitionFile): file is PartitionFile<StoredPartition> =>
  file.partition.kind === 'stored' && !file.fetchOld && file.partition.rowCount <= ROWS_FOR_ONE_THREAD

const loadOf = (rows: Relation, step: StepContext): Load => ({
  rows,
  mode: 'replace',
  key: [],
  target: undefined,
  added: [],
  step,
})
