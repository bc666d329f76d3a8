import type { SourceRows } from '../connectors/connector.ts'
import { problem } from '../core/diagnostics/diagnostic.ts'
import { compileQuery, isKeptAfterwards, type Program, trippedCheck } from '../core/plan/compile.ts'
import { type Check, LostBet, type PlanNode, type SelectNode } from '../core/relation/node.ts'
import { DataNeeded, type Planning } from '../core/relation/request.ts'
import { identifier, type Sql, sql } from '../core/sql/sql.ts'
import { type CallOptions, type Engine, EngineError } from '../engine/engine.ts'
import { withGroupArrays } from '../engine/group-arrays.ts'

const LARGE_BYTES = 100_000_000
const FEWEST_HALVED = 3

export interface ExecutorOptions {
  readonly engine: Engine
  readonly signal: AbortSignal
  /** Without data, a query that reads a source is refused with `DataNeeded`. */
  hasData(): boolean
  drive<Result>(planning: Planning<Result>): Promise<Result>
  /** A name for a temporary table that no other executor on the engine has. */
  newName(): string
  onProgress(fraction: number): void
}

/** What to do with a query's text once its temporary tables are filled. */
export type Finish<Result> = (query: string, options: CallOptions, program: Program) => Promise<Result>

/**
 * Runs queries over a plan. A plan makes bets, such as that a column has the standard spelling. When
 * one is lost, the executor has the plan find out why, and runs the query again.
 */
export class Executor {
  readonly #options: ExecutorOptions
  readonly #kept = new Map<PlanNode, string>()
  /** Counts the times that a plan has adapted, here or in a query that an investigation ran. */
  #adaptations = 0

  constructor(options: ExecutorOptions) {
    this.#options = options
  }

  compile(query: Sql): Program {
    return compileQuery(query, { kept: this.#kept, newName: this.#options.newName })
  }

  /** A query that depends on how the plan has adapted is given as a function, which is called for each attempt. */
  async execute<Result>(query: Sql | (() => Sql), finish: Finish<Result>): Promise<Result> {
    for (;;) {
      const program = this.compile(typeof query === 'function' ? query() : query)
      if (program.sources.size > 0 && !this.#options.hasData()) throw new DataNeeded()
      try {
        return await this.#attempt(program, finish)
      } catch (error) {
        if (error instanceof EngineError) await this.#investigate(program, error)
        else if (error instanceof LostBet) for (const reset of program.resets) await this.#options.drive(reset())
        else throw error
      }
    }
  }

  async #attempt<Result>(program: Program, finish: Finish<Result>): Promise<Result> {
    const { engine, signal } = this.#options
    const keeps = new Map<PlanNode, string>()
    try {
      signal.throwIfAborted()
      const plain = (): Promise<Result> => this.#run(program, finish, signal)
      const run = program.hasGroupCodes ? (): Promise<Result> => withGroupArrays(engine, plain) : plain
      const [ran] = await Promise.allSettled([program.maySkipRows ? engine.withFilterPushdown(run) : run()])
      signal.throwIfAborted()
      if (ran.status === 'rejected' && ran.reason instanceof LostBet) throw ran.reason
      // A row of totals, say, explains a bad value better than the step that met it could.
      for (const source of program.sources) await (source as SourceRows).validate?.()
      if (ran.status === 'rejected') throw ran.reason
      for (const { node, table } of program.preparations) if (isKeptAfterwards(node)) keeps.set(node, table)
      return ran.value
    } finally {
      for (const { node, table } of program.preparations) {
        if (keeps.has(node)) this.#kept.set(node, table)
        else await engine.run(dropping(table))
      }
    }
  }

  async #run<Result>(program: Program, finish: Finish<Result>, signal: AbortSignal): Promise<Result> {
    const { preparations, text, sources, isStreaming } = program
    const { engine, onProgress } = this.#options
    const phase = (index: number): CallOptions => ({
      signal,
      onProgress:
        sources.size > 0 ? (fraction) => onProgress((index + fraction) / (preparations.length + 1)) : undefined,
    })
    for (const [index, { table, text, frees }] of preparations.entries()) {
      await engine.run(`CREATE TABLE ${identifier(table).render()} AS ${text}`, phase(index))
      for (const freed of frees) await engine.run(dropping(freed))
    }
    const last = (): Promise<Result> => finish(text, phase(preparations.length), program)
    const isLarge = [...sources].reduce((size, source) => size + source.size, 0) > LARGE_BYTES
    return isStreaming && isLarge ? engine.withLowMemoryLimit(last) : last()
  }

  /** Returns once the plan has adapted. Otherwise throws the error that explains the failure best. */
  async #investigate(program: Program, error: EngineError): Promise<void> {
    const before = this.#adaptations
    const named = trippedCheck(program, error.message)
    for (const check of named ? [named] : error.isAboutData ? await this.#likeliestFirst(program.suspects) : []) {
      if (await this.#options.drive(check.investigate(error.message))) this.#adaptations++
      if (this.#adaptations > before) return
    }
    for (const source of program.sources) await (source as SourceRows).findDamage?.()
    throw named ? problem('a source changed while it was being read', {}, { cause: error }) : error
  }

  /** Each investigation runs all the steps before its own, so among many, halving finds where to begin. */
  async #likeliestFirst(suspects: readonly SelectNode[]): Promise<Check[]> {
    let [low, high] = [0, suspects.length]
    while (high - low > FEWEST_HALVED) {
      const middle = (low + high) >> 1
      const probe = this.compile(sql`SELECT count(*) FROM ${suspects[middle] as SelectNode}`)
      try {
        await this.#attempt(probe, (text, call) => this.#options.engine.run(text, call))
        low = middle
      } catch (error) {
        if (error instanceof EngineError) high = middle
        else if (!(error instanceof LostBet)) throw error
      }
    }
    return [...suspects.slice(low), ...suspects.slice(0, low)].flatMap(({ check }) => check ?? [])
  }
}

const dropping = (table: string): string => `DROP TABLE IF EXISTS ${identifier(table).render()}`
