import { join } from 'node:path'
import type { ConnectorContext, Destination, PrintedRows, SourceRows } from '../connectors/connector.ts'
import type { RunEvent } from '../core/api/events.ts'
import { problem } from '../core/diagnostics/diagnostic.ts'
import type { Job } from '../core/manifest/read-job.ts'
import type { Bindings } from '../core/placeholders/placeholder.ts'
import type { Secrets } from '../core/placeholders/secrets.ts'
import { ChosenSpellings } from '../core/relation/chosen-spellings.ts'
import type { Relation } from '../core/relation/relation.ts'
import { DataNeeded, type Exchanges, type Planning, type Request, type RequestKind } from '../core/relation/request.ts'
import { failureReason } from '../core/sql/failure.ts'
import { literal, type Sql, sql } from '../core/sql/sql.ts'
import { type Engine, EngineError } from '../engine/engine.ts'
import { type EngineLoan, newEngine, spareEngine } from '../engine/spare-engines.ts'
import type { Places } from '../project/places.ts'
import { Scratch } from '../storage/scratch.ts'
import type { OpenStore } from '../stores/store.ts'
import { canSplice } from '../transfer/plan-printing.ts'
import { printRows } from '../transfer/print-rows.ts'
import { Executor } from './executor.ts'
import type { JobOptions } from './options.ts'
import { Sources } from './sources.ts'

type Answerers = { [Kind in RequestKind]: (request: Request<Kind>) => Promise<Exchanges[Kind]['answer']> }

/** A job whose manifests have been read and bound. */
export interface BoundJob {
  readonly job: Job
  readonly places: Places
  readonly bindings: Bindings
  /** Masked in every event and error that leaves a session. */
  readonly secrets: Secrets
}

/** Everything that one command on one job holds open, and the only loop that answers a plan's requests. */
export class Session implements ConnectorContext {
  readonly engine: Engine
  readonly scratch: Scratch
  readonly places: Places
  readonly bindings: Bindings
  readonly signal: AbortSignal
  readonly emit: (event: RunEvent) => void
  readonly executor: Executor
  readonly sources: Sources
  readonly spellings = new ChosenSpellings()
  /** Set by a run: what its steps have to say once the rows are staged. */
  reports: (() => Planning<void>)[] | undefined
  /** Set for one table of many: its destination, which the run has opened and will close. */
  destination: Destination | undefined
  /** Takes the rows that a step sets aside, and gives their count. Only a run keeps them. */
  onReject: (rows: Relation, step: string) => Promise<number> = async () => 0
  readonly #newName: () => string
  #hasData = false

  private constructor(
    { job, places, bindings, secrets }: BoundJob,
    options: JobOptions,
    engine: Engine,
    scratch: Scratch,
    newName?: () => string,
  ) {
    let tableCount = 0
    this.#newName = newName ?? (() => `stored_${++tableCount}`)
    this.engine = engine
    this.scratch = scratch
    this.places = places
    this.bindings = bindings
    this.signal = options.signal ?? new AbortController().signal
    this.emit = (event) => options.onEvent?.(secrets.maskData(event))
    this.sources = new Sources(job, this)
    this.executor = new Executor({
      engine,
      signal: this.signal,
      hasData: () => this.hasData,
      drive: this.drive,
      newName: this.#newName,
      onProgress: (fraction) => this.emit({ kind: 'progress', fraction }),
    })
  }

  /** Opens a session for `work`, and closes it whatever happens. */
  static async run<Result>(
    bound: BoundJob,
    options: JobOptions,
    work: (session: Session) => Promise<Result>,
  ): Promise<Result> {
    const scratch = await Scratch.create()
    let session: Session | undefined
    let loan: EngineLoan | undefined
    let isSound = true
    try {
      loan = await (options.lendEngine ?? (options.reusesEngine ? spareEngine : newEngine))({
        threads: options.threads,
        memory: options.memory,
        spillFolder: join(scratch.folder, 'spill'),
      })
      session = new Session(bound, options, loan.engine, scratch)
      return await work(session)
    } catch (thrown) {
      isSound = false
      const error = scratch.explain(thrown)
      throw bound.secrets.maskError(
        error instanceof EngineError ? problem(failureReason(error.message), {}, { cause: error }) : error,
      )
    } finally {
      await session?.sources.close()
      await loan?.giveBack(isSound)
      await scratch.remove()
    }
  }

  /** As `run`, for work that reads the sources from its start. */
  static read<Result>(
    bound: BoundJob,
    options: JobOptions,
    work: (session: Session) => Promise<Result>,
  ): Promise<Result> {
    return Session.run(bound, options, (session) => session.withData(() => work(session)))
  }

  /** Another session in the same engine and temporary folder. The two must take turns. */
  beside(bound: BoundJob, options: Pick<JobOptions, 'signal' | 'onEvent'>): Session {
    return new Session(bound, options, this.engine, this.scratch, this.#newName)
  }

  /** Whether a plan's sources are read. Outside `withData` they are only described, and no row is touched. */
  get hasData(): boolean {
    return this.#hasData
  }

  withData<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#during(true, work)
  }

  /** For a look ahead from within `withData`, such as to find which columns to ask a server for. */
  withoutData<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#during(false, work)
  }

  async #during<Result>(hasData: boolean, work: () => Promise<Result>): Promise<Result> {
    const before = this.#hasData
    this.#hasData = hasData
    try {
      return await work()
    } finally {
      this.#hasData = before
    }
  }

  /** `own` answers some kinds of request in place of the session. */
  readonly drive = async <Result>(planning: Planning<Result>, own?: Partial<Answerers>): Promise<Result> => {
    const answerers = { ...this.#answerers, ...own }
    let step = planning.next()
    while (!step.done) {
      const request = step.value
      const answer = (answerers[request.kind] as (request: Request) => Promise<unknown>)(request)
      step = await answer.then(
        (value) => planning.next(value),
        (error: unknown) => planning.throw(error),
      )
    }
    return step.value
  }

  readonly copy = (query: Sql, path: string, options: Sql, connection = this.engine): Promise<number> => {
    const target = sql`TO ${literal(path)} (${options}, USE_TMP_FILE false)`.render()
    return this.executor.execute(query, (text, call) => connection.run(`COPY (${text}) ${target}`, call))
  }

  readonly print = (rows: PrintedRows, path: string): Promise<number> =>
    printRows(rows, path, this.engine, (query, finish) => this.executor.execute(query, finish))

  readonly canSplice = (rows: Relation): boolean => canSplice(rows, this.engine.spareBytes)

  readonly findStore = async (scheme: string): Promise<OpenStore | undefined> =>
    (await import('../plugins/plugin-store.ts')).pluginStore(scheme, this)

  readonly #answerers: Answerers = {
    source: ({ name }) => (this.hasData ? this.sources.read(name) : this.sources.describe(name)),
    query: ({ query }) => this.executor.execute(query, (text, call) => this.engine.rows(text, call)),
    confirm: ({ condition }) =>
      this.engine.rows(this.executor.compile(sql`SELECT ${condition}`).text, { signal: this.signal }).then(
        ([row]) => row?.[0] === 'true',
        (error: unknown) => (error instanceof EngineError ? false : Promise.reject(error)),
      ),
    locate: ({ source, row }) => (source as SourceRows).locate(row),
    reject: ({ rows, step }) => this.onReject(rows, step),
    script: async (request) => (await import('./answer-script.ts')).answerScript(request, this),
    http: async (request) => (await import('./answer-http.ts')).answerHttp(request, this),
    plugin: async (request) => {
      if (!this.hasData) throw new DataNeeded()
      return (await import('../plugins/run-step.ts')).runPluginStep(request, this)
    },
    sql: async (request) => (await import('./answer-sql.ts')).answerSql(request, this),
  }
}
