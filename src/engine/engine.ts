import duckdb from '@duckdb/node-bindings'
import { problem } from '../core/diagnostics/diagnostic.ts'
import type { TextRow } from '../core/relation/request.ts'
import type { Sql } from '../core/sql/sql.ts'
import { Callbacks, type Feed, type Sink, vectorsOf } from './callbacks.ts'
import { fetchChunks } from './fetch-chunks.ts'
import { readVector, textAt } from './vectors.ts'

export interface EngineOptions {
  threads?: number | undefined
  /** Such as `512MB`. Past it, the engine spills to `spillFolder`. */
  memory?: string | undefined
  spillFolder: string
}

export interface CallOptions {
  signal?: AbortSignal | undefined
  onProgress?: ((fraction: number) => void) | undefined
}

/** A statement failed. `message` is the engine's own. */
export class EngineError extends Error {
  override readonly name = 'EngineError'

  /** Whether a value could be at fault, rather than the machine or the statement. */
  get isAboutData(): boolean {
    return /^(?:Conversion|Invalid Input|Out of Range|Invalid) Error/.test(this.message)
  }
}

// The planner orders the work itself. These passes would move a filter ahead of a check that must see every row,
// skip the check where they can prove a later step empty, or choose a join's sides from estimates, of which the
// engine has none for text.
const PASSES_ALWAYS_OFF = [
  'filter_pullup',
  'join_filter_pushdown',
  // Without the pass above, it would read a whole Parquet file for a few rows of it.
  'late_materialization',
  'join_order',
  'build_side_probe_side',
  'outer_join_simplification',
  'join_elimination',
  'projection_pullup',
  'projection_placement',
  'common_subplan',
  'statistics_propagation',
  // It turns a long IN into a join, which shuffles the rows and computes its operand even in a branch not taken.
  'in_clause',
  // It takes quadratic time over columns that are computed alike, and never looks inside a CASE, where repeats are.
  'common_subexpressions',
].join()
const PASSES_OFF = `filter_pushdown,${PASSES_ALWAYS_OFF}`
const SPARE_SHARE = 1 / 4
const POLL_MILLISECONDS = 50
const STREAMING_MEBIBYTES_PER_THREAD = 256

/**
 * One embedded DuckDB. It runs one statement at a time, on all its threads.
 *
 * Every result and prepared statement is destroyed by hand. Left to the garbage collector, one could be destroyed
 * during a later statement: that waits for the statement, which may itself be waiting for a callback.
 */
export class Engine {
  #threads = 1
  #spareBytes = 0
  readonly #database: duckdb.Database
  #ownsDatabase = true
  readonly #connection: duckdb.Connection
  readonly #callbacks = new Callbacks()
  #queue: Promise<unknown> = Promise.resolve()

  private constructor(database: duckdb.Database, connection: duckdb.Connection) {
    this.#database = database
    this.#connection = connection
  }

  static async open({ threads, memory, spillFolder }: EngineOptions): Promise<Engine> {
    const settings = { threads, memory_limit: memory, temp_directory: spillFolder, disabled_optimizers: PASSES_OFF }
    const database = await openDatabase(':memory:', settings)
    const engine = new Engine(database, await duckdb.connect(database))
    const [limits = []] = await engine.rows(
      "SET TimeZone = 'UTC'; SET Calendar = 'gregorian'; SET max_expression_depth = 5000; SET enable_progress_bar = true; SET enable_progress_bar_print = false; SELECT current_setting('threads'), parse_formatted_bytes(current_setting('memory_limit'))::VARCHAR",
    )
    engine.#threads = Number(limits[0])
    engine.#spareBytes = Math.floor(Number(limits[1]) * SPARE_SHARE)
    return engine
  }

  /** A user's own database. Without the prefix, a file that is named like a CSV would be opened in memory. */
  static async openFile(path: string, options: { isWritable: boolean; threads: number }): Promise<Engine> {
    const settings = { threads: options.threads, access_mode: options.isWritable ? 'read_write' : 'read_only' }
    const database = await openDatabase(`duckdb:${path}`, settings)
    return new Engine(database, await duckdb.connect(database))
  }

  /** Another connection to the same database, with a transaction of its own. It must be closed before this one. */
  async connect(): Promise<Engine> {
    const other = new Engine(this.#database, await duckdb.connect(this.#database))
    other.#ownsDatabase = false
    await other.run("SET TimeZone = 'UTC'; SET Calendar = 'gregorian'")
    return other
  }

  get threads(): number {
    return this.#threads
  }

  /** How much a job may hold for speed's sake, beside the engine's own memory. It is a share of the engine's limit. */
  get spareBytes(): number {
    return this.#spareBytes
  }

  /** Runs a statement, and gives the number of rows that it stored or wrote. */
  async run(statement: string, options?: CallOptions): Promise<number> {
    return Number((await this.rows(statement, options))[0]?.[0] ?? 0)
  }

  rows(query: string, options?: CallOptions): Promise<TextRow[]> {
    const asTexts = /^\s*(?:SELECT|WITH|FROM)\b/i.test(query)
      ? `SELECT CAST(COLUMNS(*) AS VARCHAR) FROM (${query})`
      : query
    return this.#inTurn(options, () => this.#query(asTexts))
  }

  /** The names and engine types of a query's columns. Nothing is run. */
  async describe(query: string, options?: CallOptions): Promise<{ name: string; type: string }[]> {
    return (await this.rows(`DESCRIBE ${query}`, options)).map(([name, type]) => ({
      name: name ?? '',
      type: type ?? '',
    }))
  }

  /** Something to select from, with the feed's columns as `v0`, `v1`, …. It is valid until `forgetFeeds`. */
  feed(feed: Feed, temporaryFile: () => string): Sql {
    return this.#callbacks.addFeed(feed, temporaryFile)
  }

  forgetFeeds(): void {
    this.#callbacks.forgetFeeds()
  }

  /** Hands `sink` a query's rows in order. Only one thread computes the query's last stage. */
  fetchInto(sink: Omit<Sink, 'endBlock'>, query: string, options?: CallOptions): Promise<void> {
    const take = (chunk: duckdb.DataChunk): void =>
      this.#callbacks.attempt(() => sink.write(duckdb.data_chunk_get_size(chunk), vectorsOf(chunk, sink.types)))
    return this.#inTurn(options, () => fetchChunks(this.#connection, query, take))
  }

  /** Hands `sink` the rows of a query through which one feed flows, from all threads as they come. */
  streamInto(sink: Sink, query: string, options?: CallOptions): Promise<void> {
    const name = this.#callbacks.sinkFunction(sink.types).render()
    return this.#inTurn(options, async () => {
      this.#callbacks.sink = sink
      try {
        // A filter would otherwise hold back a few rows of one block, and pass them on with those of the next.
        await this.#query(`SET enable_caching_operators = false; SELECT count(${name}(*COLUMNS(*))) FROM (${query})`)
      } finally {
        this.#callbacks.sink = undefined
        await this.#query('RESET enable_caching_operators').catch(() => undefined)
      }
    })
  }

  /** For a user's own SQL: with every optimisation, and on one thread, so that rows come in the same order each time. */
  async withOneThread<Result>(work: () => Promise<Result>): Promise<Result> {
    await this.run("SET disabled_optimizers = ''; SET threads = 1")
    try {
      return await work()
    } finally {
      await this.run(`SET disabled_optimizers = '${PASSES_OFF}'; SET threads = ${this.#threads}`)
    }
  }

  /** For statements in which no check could lose a row to it: filters move down into the scans. */
  async withFilterPushdown<Result>(work: () => Promise<Result>): Promise<Result> {
    await this.run(`SET disabled_optimizers = '${PASSES_ALWAYS_OFF}'`)
    try {
      return await work()
    } finally {
      await this.run(`SET disabled_optimizers = '${PASSES_OFF}'`)
    }
  }

  /**
   * For a statement that only streams. To keep rows in order, the engine lets finished ones pile up to a share of its
   * memory limit, which gains no speed. If the lower limit proves too low, `work` is done again without it.
   */
  async withLowMemoryLimit<Result>(work: () => Promise<Result>): Promise<Result> {
    const [limit, bytes, held] =
      (
        await this.rows(
          "SELECT current_setting('memory_limit') AS m, parse_formatted_bytes(m), sum(memory_usage_bytes) FROM duckdb_memory()",
        )
      )[0] ?? []
    const mebibytes = STREAMING_MEBIBYTES_PER_THREAD * Math.max(2, this.#threads) + Math.ceil(Number(held) / 2 ** 20)
    if (mebibytes * 2 ** 20 >= Number(bytes)) return work()
    try {
      await this.run(`SET memory_limit = '${mebibytes}MiB'`)
      return await work()
    } catch (error) {
      if (!isOutOfMemory((error as Error).cause)) throw error
    } finally {
      await this.run(`SET memory_limit = '${limit}'`)
    }
    return work()
  }

  async close(): Promise<void> {
    await this.#queue
    duckdb.disconnect_sync(this.#connection)
    if (this.#ownsDatabase) duckdb.close_sync(this.#database)
  }

  async #query(statement: string): Promise<TextRow[]> {
    const result = await duckdb.query(this.#connection, statement)
    try {
      return textRowsOf(result)
    } finally {
      duckdb.destroy_result_sync(result)
    }
  }

  #inTurn<Result>(options: CallOptions | undefined, work: () => Promise<Result>): Promise<Result> {
    const working = this.#queue.then(() => this.#watched(work, options))
    this.#queue = working.catch(() => undefined)
    return working
  }

  async #watched<Result>(work: () => Promise<Result>, { signal, onProgress }: CallOptions = {}): Promise<Result> {
    signal?.throwIfAborted()
    const interrupt = (): void => duckdb.interrupt(this.#connection)
    // An interrupt that arrives before the statement has started is lost, so it is repeated.
    const poll = setInterval(() => {
      if (signal?.aborted) interrupt()
      else if (onProgress) {
        const fraction = this.#callbacks.fractionDone ?? duckdb.query_progress(this.#connection).percentage / 100
        // It is also zero in the moment after the statement has ended.
        if (fraction > 0) onProgress(fraction)
      }
    }, POLL_MILLISECONDS)
    signal?.addEventListener('abort', interrupt)
    try {
      await this.#callbacks.prepare(this.#connection)
      return await work()
    } catch (error) {
      signal?.throwIfAborted()
      throw this.#callbacks.thrown ? this.#callbacks.thrown.error : explained(error as Error)
    } finally {
      clearInterval(poll)
      signal?.removeEventListener('abort', interrupt)
    }
  }
}

function openDatabase(path: string, own: Record<string, string | number | undefined>): Promise<duckdb.Database> {
  const config = duckdb.create_config()
  const settings = {
    ...own,
    autoinstall_known_extensions: false,
    autoload_known_extensions: false,
    enable_external_file_cache: false,
    // A statement that fails while one of these threads writes its file can deadlock with that thread.
    async_threads: 0,
  }
  for (const [name, value] of Object.entries(settings))
    if (value !== undefined) duckdb.set_config(config, name, String(value))
  return duckdb.open(path, config)
}

/** Every column is text, but for the counts that statements give. */
function textRowsOf(result: duckdb.Result): TextRow[] {
  const types = Array.from({ length: duckdb.column_count(result) }, (_, index) => duckdb.column_type(result, index))
  const rows: TextRow[] = []
  for (let index = 0; index < duckdb.result_chunk_count(result); index++) {
    const chunk = duckdb.result_get_chunk(result, index)
    const size = duckdb.data_chunk_get_size(chunk)
    if (size === 0) continue
    const readers = types.map((type, column): ((row: number) => string | null) => {
      if (type !== duckdb.Type.VARCHAR && type !== duckdb.Type.BIGINT) throw new TypeError('A result must be text')
      const vector = readVector(
        duckdb.data_chunk_get_vector(chunk, column),
        type === duckdb.Type.VARCHAR ? 'text' : 'int',
        size,
      )
      if (type === duckdb.Type.VARCHAR) return (row) => textAt(vector, row)
      return (row) => String((vector.data as Buffer).readBigInt64LE(8 * row))
    })
    for (let row = 0; row < size; row++) rows.push(readers.map((read) => read(row)))
  }
  return rows
}

const isOutOfMemory = (error: unknown): boolean =>
  error instanceof Error && error.message.startsWith('Out of Memory Error')

function explained(cause: Error): Error {
  if (!isOutOfMemory(cause)) return new EngineError(cause.message, { cause })
  return problem('the engine ran out of memory', { hint: 'Raise --memory, or lower --threads.' }, { cause })
}
