import { type DuckDBConnection, DuckDBInstance, type DuckDBResultReader } from '@duckdb/node-api'
import accessors from '@duckdb/node-api/lib/vectors/dataAccessors.js'
import { problem } from '../core/diagnostics/diagnostic.ts'
import type { TextRow } from '../core/relation/request.ts'

// The library's own decoder takes a U+FEFF at the start of a value for a byte-order mark, and drops it.
Object.assign(accessors, { textDecoder: new TextDecoder('utf-8', { ignoreBOM: true }) })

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
// skip the check where they can prove a later step empty, or choose a join's sides from estimates, which are the
// same for every CSV.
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
const POLL_MILLISECONDS = 50
const LIGHT_WEIGHT = 10_000
const STREAMING_MEBIBYTES_PER_THREAD = 256

/** One embedded DuckDB. It runs one statement at a time, on all its threads. */
export class Engine {
  readonly #instance: DuckDBInstance
  readonly #connection: DuckDBConnection
  #queue: Promise<unknown> = Promise.resolve()

  private constructor(instance: DuckDBInstance, connection: DuckDBConnection) {
    this.#instance = instance
    this.#connection = connection
  }

  static async open({ threads, memory, spillFolder }: EngineOptions): Promise<Engine> {
    const instance = await DuckDBInstance.create(':memory:', {
      ...(threads === undefined ? {} : { threads: String(threads) }),
      ...(memory === undefined ? {} : { memory_limit: memory }),
      temp_directory: spillFolder,
      autoinstall_known_extensions: 'false',
      autoload_known_extensions: 'false',
      disabled_optimizers: PASSES_OFF,
      enable_external_file_cache: 'false',
    })
    const connection = await instance.connect()
    await connection.run(
      "SET TimeZone = 'UTC'; SET Calendar = 'gregorian'; SET max_expression_depth = 5000; SET enable_progress_bar = true; SET enable_progress_bar_print = false",
    )
    return new Engine(instance, connection)
  }

  /** Runs a statement, and gives the number of rows that it stored or wrote. */
  async run(statement: string, options?: CallOptions): Promise<number> {
    return Number((await this.rows(statement, options))[0]?.[0] ?? 0)
  }

  async rows(query: string, options?: CallOptions): Promise<TextRow[]> {
    const reading = this.#queue.then(() => this.#watched(query, options))
    this.#queue = reading.catch(() => undefined)
    return (await reading).getRows().map((row) => row.map((value) => (value === null ? null : String(value))))
  }

  /** The names and engine types of a query's columns. Nothing is run. */
  async describe(query: string, options?: CallOptions): Promise<{ name: string; type: string }[]> {
    return (await this.rows(`DESCRIBE ${query}`, options)).map(([name, type]) => ({
      name: name ?? '',
      type: type ?? '',
    }))
  }

  /** For a user's own SQL: with every optimisation, and on one thread, so that rows come in the same order each time. */
  async repeatably<Result>(work: () => Promise<Result>): Promise<Result> {
    const threads = await this.run("SELECT current_setting('threads')")
    await this.run("SET disabled_optimizers = ''; SET threads = 1")
    try {
      return await work()
    } finally {
      await this.run(`SET disabled_optimizers = '${PASSES_OFF}'; SET threads = ${threads}`)
    }
  }

  /** For statements in which no check could lose a row to it: filters move down into the scans. */
  async skippingRows<Result>(work: () => Promise<Result>): Promise<Result> {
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
  async frugally<Result>(work: () => Promise<Result>): Promise<Result> {
    const [threads, limit, bytes, held] =
      (
        await this.rows(
          "SELECT current_setting('threads'), current_setting('memory_limit') AS m, parse_formatted_bytes(m), sum(memory_usage_bytes) FROM duckdb_memory()",
        )
      )[0] ?? []
    const mebibytes = STREAMING_MEBIBYTES_PER_THREAD * Math.max(2, Number(threads)) + Math.ceil(Number(held) / 2 ** 20)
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
    this.#connection.closeSync()
    this.#instance.closeSync()
  }

  async #watched(query: string, { signal, onProgress }: CallOptions = {}): Promise<DuckDBResultReader> {
    signal?.throwIfAborted()
    // An interrupt that arrives before the statement has started is lost, so it is repeated.
    const poll = setInterval(() => {
      if (signal?.aborted) this.#connection.interrupt()
      else if (onProgress) {
        const fraction = fractionDone(this.#connection.progress, query)
        // It is also zero in the moment after the statement has ended.
        if (fraction > 0) onProgress(fraction)
      }
    }, POLL_MILLISECONDS)
    const interrupt = (): void => this.#connection.interrupt()
    signal?.addEventListener('abort', interrupt)
    try {
      return await this.#connection.runAndReadAll(query)
    } catch (error) {
      signal?.throwIfAborted()
      throw explained(error as Error)
    } finally {
      clearInterval(poll)
      signal?.removeEventListener('abort', interrupt)
    }
  }
}

/**
 * The engine weighs each part of a statement by its estimated rows. The scan of a CSV weighs one, whatever its size,
 * and what follows it a few dozen; so where nothing weighs much more, the scans are all that count.
 */
export function fractionDone(
  { percentage, total_rows_to_process }: DuckDBConnection['progress'],
  statement: string,
): number {
  const [fraction, weight] = [Math.max(0, percentage) / 100, Number(total_rows_to_process)]
  const scans = statement.split('read_csv(').length - 1
  return weight < scans * LIGHT_WEIGHT ? Math.min(1, (fraction * weight) / scans) : fraction
}

const isOutOfMemory = (error: unknown): boolean =>
  error instanceof Error && error.message.startsWith('Out of Memory Error')

function explained(cause: Error): Error {
  const message = cause.message.replace(/^Failed to extract statements: /, '')
  if (isOutOfMemory(cause)) {
    const hint = 'Raise --memory, or lower --threads.'
    return problem('the engine ran out of memory', { hint }, { cause })
  }
  return new EngineError(message, { cause })
}
