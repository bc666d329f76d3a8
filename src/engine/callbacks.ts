import duckdb from '@duckdb/node-bindings'
import { exactPath } from '../core/sql/paths.ts'
import { identifier, joined, literal, type Sql, sql } from '../core/sql/sql.ts'
import { fillVector, logicalType, type PackedVector, readVector, type Vector, type VectorType } from './vectors.ts'

/** Rows that Hydra hands to the engine, a block at a time. */
export interface Feed {
  readonly types: readonly VectorType[]
  /** The table that it reads, by which a sink tells its blocks from those of other feeds. */
  readonly source: object
  readonly blockCount: number
  /** Calls `fill` with a block's vectors. Blocks are asked for roughly in order. */
  read(block: number, fill: (rows: number, vectors: readonly (readonly [PackedVector, ArrayBuffer])[]) => void): void
}

/** Takes rows from the engine while a statement runs. */
export interface Sink {
  readonly types: readonly VectorType[]
  write(rows: number, vectors: Vector[]): void
  /** Says that every row that came of one block of a feed has been written, unless a join has held it back. */
  endBlock(source: Feed['source'], block: number): void
}

/** With fewer blocks than this, one thread is as quick. */
const FEWEST_SHARED_BLOCKS = 4
const columnName = (index: number): Sql => identifier(`v${index}`)

/**
 * The functions through which the engine calls back into JavaScript.
 *
 * A table function would be the natural feed, but the engine cannot keep its rows in order on more than one thread. So
 * a feed is a scalar function that gives a whole block as lists. Its argument counts through a list of files, all the
 * same tiny one, which the engine does share out among its threads and put back in order. It has to be Parquet:
 * `read_blob` would cost less, but runs on one thread.
 */
export class Callbacks {
  /** What a callback threw during the last statement. */
  thrown: { error: unknown } | undefined
  sink: Sink | undefined

  readonly #feeds: Feed[] = []
  /** By signature. A function's types are fixed, and it lasts as long as the engine. */
  readonly #names = new Map<string, string>()
  readonly #blocksRead = new Map<Feed, number>()
  #pending: ((connection: duckdb.Connection) => unknown)[] = []
  #counterFile: string | undefined

  /** How far the last statement has got through its feeds, if it has any. */
  get fractionDone(): number | undefined {
    let [done, all] = [0, 0]
    for (const [{ blockCount }, count] of this.#blocksRead) {
      done += Math.min(count, blockCount)
      all += blockCount
    }
    return all >= FEWEST_SHARED_BLOCKS ? done / all : undefined
  }

  /** Something to select from, with the feed's columns as `v0`, `v1`, …. */
  addFeed(feed: Feed, temporaryFile: () => string): Sql {
    const { types, blockCount } = feed
    const name = this.#function('feed', types, (definition) => {
      for (const _ of ['feed', 'block']) duckdb.scalar_function_add_parameter(definition, logicalType('int'))
      const lists = types.map((type) => duckdb.create_list_type(logicalType(type)))
      const names = types.map((_, index) => `v${index}`)
      duckdb.scalar_function_set_return_type(definition, duckdb.create_struct_type(lists, names))
      duckdb.scalar_function_set_init(definition, (info) => duckdb.scalar_function_init_set_state(info, {}))
      return (info, input, output) => this.#feed(info, input, output)
    })
    const lists = sql`(SELECT ${name}(${this.#feeds.push(feed) - 1}, n) AS lists FROM ${this.#count(blockCount, temporaryFile)})`
    const columns = types.map((_, index) => sql`unnest(${columnName(index)}) AS ${columnName(index)}`)
    return sql`(SELECT ${joined(columns)} FROM (SELECT lists.* FROM ${lists}))`
  }

  /** The name of a function that hands its arguments to `sink`. */
  sinkFunction(types: readonly VectorType[]): Sql {
    return this.#function('sink', types, (definition) => {
      for (const type of types) duckdb.scalar_function_add_parameter(definition, logicalType(type))
      duckdb.scalar_function_set_return_type(definition, duckdb.create_logical_type(duckdb.Type.BOOLEAN))
      return (_, input) => this.sink?.write(duckdb.data_chunk_get_size(input), vectorsOf(input, types))
    })
  }

  /** Called before each statement. Registering a function waits for a running statement, which may be waiting for us. */
  async prepare(connection: duckdb.Connection): Promise<void> {
    this.thrown = undefined
    this.#blocksRead.clear()
    for (const work of this.#pending.splice(0)) await work(connection)
  }

  /** Runs some of our own code during a statement, so that what it throws is not taken for the engine's failure. */
  attempt(work: () => void): void {
    try {
      if (this.thrown) throw this.thrown.error
      work()
    } catch (error) {
      this.thrown = { error }
      throw error
    }
  }

  /** For an engine that goes on to another job. */
  forgetFeeds(): void {
    this.#feeds.length = 0
    this.#counterFile = undefined
  }

  /** The numbers from 0, each in a batch of its own. */
  #count(blocks: number, temporaryFile: () => string): Sql {
    if (blocks < FEWEST_SHARED_BLOCKS) {
      const selects = Array.from({ length: blocks }, (_, block) => sql`SELECT ${block} AS n`)
      return sql`(${joined(selects, sql` UNION ALL `)})`
    }
    if (!this.#counterFile) {
      this.#counterFile = temporaryFile()
      const write = sql`COPY (SELECT 1) TO ${literal(this.#counterFile)} (FORMAT parquet)`.render()
      this.#pending.push(async (connection) => duckdb.destroy_result_sync(await duckdb.query(connection, write)))
    }
    const files = sql`repeat([${exactPath(this.#counterFile)}], ${blocks})`
    return sql`(SELECT CAST(file_index AS BIGINT) AS n FROM read_parquet(${files}, hive_partitioning = false))`
  }

  #function(
    kind: string,
    types: readonly VectorType[],
    define: (definition: duckdb.ScalarFunction) => duckdb.ScalarFunctionMainFunction,
  ): Sql {
    const signature = JSON.stringify([kind, types])
    const known = this.#names.get(signature)
    if (known) return identifier(known)
    const name = `hydra_${kind}_${this.#names.size}`
    this.#names.set(signature, name)
    this.#pending.push((connection) => {
      const definition = duckdb.create_scalar_function()
      const call = define(definition)
      duckdb.scalar_function_set_name(definition, name)
      duckdb.scalar_function_set_volatile(definition)
      duckdb.scalar_function_set_special_handling(definition)
      duckdb.scalar_function_set_function(definition, (info, input, output) => {
        try {
          this.attempt(() => call(info, input, output))
        } catch {
          duckdb.scalar_function_set_error(info, `${name} failed`)
        }
      })
      duckdb.register_scalar_function(connection, definition)
      duckdb.destroy_scalar_function_sync(definition)
    })
    return identifier(name)
  }

  #feed(info: duckdb.ScalarFunctionInfo, input: duckdb.DataChunk, output: duckdb.Vector): void {
    const [id = -1, block = -1] = vectorsOf(input, ['int', 'int']).map(({ data }) => (data as Buffer).readInt32LE())
    const feed = this.#feeds[id]
    if (!feed || duckdb.data_chunk_get_size(input) !== 1) throw new TypeError('A feed gives one block at a time')
    // A thread asks for its next block only when the last has gone all the way through the statement.
    const thread = duckdb.scalar_function_get_state(info) as { block?: number }
    if (thread.block !== undefined) this.sink?.endBlock(feed.source, thread.block)
    thread.block = block
    this.#blocksRead.set(feed, (this.#blocksRead.get(feed) ?? 0) + 1)
    feed.read(block, (rows, vectors) => {
      const entry = Uint32Array.of(0, 0, rows, 0).buffer
      for (const [index, [packed, buffer]] of vectors.entries()) {
        const list = duckdb.struct_vector_get_child(output, index)
        duckdb.list_vector_reserve(list, rows)
        duckdb.list_vector_set_size(list, rows)
        duckdb.copy_data_to_vector(list, 0, entry, 0, entry.byteLength)
        if (rows > 0) fillVector(duckdb.list_vector_get_child(list), rows, packed, buffer)
      }
    })
  }
}

export function vectorsOf(chunk: duckdb.DataChunk, types: readonly VectorType[]): Vector[] {
  const rows = duckdb.data_chunk_get_size(chunk)
  return types.map((type, index) => readVector(duckdb.data_chunk_get_vector(chunk, index), type, rows))
}
