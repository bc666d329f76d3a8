import type { ConnectorContext, ReadRequest, Source, SourceRows } from '../connectors/connector.ts'
import { placed, problem } from '../core/diagnostics/diagnostic.ts'
import type { DeclaredSource } from '../core/manifest/read-endpoints.ts'
import type { Job } from '../core/manifest/read-job.ts'
import type { JobPlan } from '../core/plan/plan-job.ts'
import { demandsOf } from '../core/plan/pushdown.ts'
import type { ScanColumn, SourceTable } from '../core/relation/node.ts'
import { DataNeeded } from '../core/relation/request.ts'
import { identifier, joined, type Sql, sql } from '../core/sql/sql.ts'
import { sqlType } from '../core/values/types.ts'
import type { ChosenFile } from '../files/source-files.ts'
import { connectorFor } from './connectors.ts'
import { firstTableOf } from './tables/first-table.ts'

interface Opened {
  readonly declared: DeclaredSource
  readonly source: Source
  readonly limit: number | undefined
  described?: Promise<SourceTable | undefined>
  read?: Promise<SourceRows>
}

/** A job's sources. Each is opened when it is first asked for, and described and read at most once. */
export class Sources {
  /** Whether a source with no header is described by a first batch. A run, which fetches it once, waits for the rows. */
  takesSamples = true
  /** What to ask of each source, where that is less than everything. */
  readonly requests = new Map<string, ReadRequest>()
  /** The files to read, for a source whose run has chosen them already. */
  readonly chosenFiles = new Map<string, readonly ChosenFile[]>()

  readonly #job: Job
  readonly #context: ConnectorContext
  readonly #opened = new Map<string, Opened>()

  constructor(job: Job, context: ConnectorContext) {
    this.#job = job
    this.#context = context
  }

  get used(): DeclaredSource[] {
    return Array.from(this.#opened.values(), ({ declared }) => declared)
  }

  /** For a source that has been opened elsewhere. */
  provide(declared: DeclaredSource, source: Source): void {
    this.#opened.set(declared.name, { declared, source, limit: declared.bind(this.#context.bindings).extract.limit })
  }

  async describe(name: string): Promise<SourceTable> {
    const opened = await this.#open(name)
    if (!this.takesSamples && !opened.declared.endpoint.abilities.hasHeader) throw new DataNeeded()
    opened.described ??= this.#placing(opened.declared, () => opened.source.describe())
    const table = await opened.described
    if (!table) throw new DataNeeded()
    // Nothing scans a table that was only described. `explain` shows it under the source's name.
    return { ...table, scan: () => identifier(name), select: table.isText ? shownAs(name, table) : undefined }
  }

  async read(name: string): Promise<SourceRows> {
    const opened = await this.#open(name)
    const { declared, source } = opened
    opened.read ??= this.#placing(declared, async () => {
      const rows = await source.read(this.#requestFor(opened))
      const { validate, findDamage } = rows
      return {
        ...rows,
        validate: validate && (() => this.#placing(declared, validate)),
        findDamage: findDamage && (() => this.#placing(declared, findDamage)),
        count: () => this.#placing(declared, () => rows.count()),
      }
    })
    return opened.read
  }

  /** From now on, sources that can read selectively are asked for no more than this plan, made without data, needs. */
  narrowTo(plan: JobPlan): void {
    const isSelective = (name: string): boolean =>
      Boolean(this.#job.sources.get(name)?.endpoint.abilities.readsSelectively) ||
      plan.streams.some(({ from, stages }) => from === name && stages[0]?.rows.columns.some(({ isInPath }) => isInPath))
    if (!plan.streams.some(({ from }) => isSelective(from))) return
    for (const [name, demand] of demandsOf(plan, this.#context.bindings))
      if (isSelective(name)) this.requests.set(name, demand)
  }

  /** What each source that has a server would ask of it. */
  async explain(): Promise<{ source: string; request: string }[]> {
    const requests = []
    for (const [name, opened] of this.#opened) {
      const request = await this.#placing(opened.declared, async () =>
        opened.source.explain?.(this.#requestFor(opened)),
      )
      if (request !== undefined) requests.push({ source: name, request })
    }
    return requests
  }

  /** The transactions that are still writing to a source. To be asked before it is read. */
  async openTransactions(name: string): Promise<readonly string[]> {
    const { declared, source } = await this.#open(name)
    return (await this.#placing(declared, async () => source.openTransactions?.())) ?? []
  }

  /** Whether a source has no row at all, whatever a filter has left of it. */
  async isEmpty(name: string): Promise<boolean> {
    const { declared, source } = await this.#open(name)
    const rows = this.requests.get(name)?.filter
      ? await this.#placing(declared, () => source.read({ limit: 1 }))
      : await this.read(name)
    return (await rows.count()) === 0
  }

  /** Forgets what was read, so that a source can be asked for more. */
  forget(name: string): void {
    delete this.#opened.get(name)?.read
  }

  /** The sources that have been read without a failure. */
  async allRead(): Promise<SourceRows[]> {
    const outcomes = await Promise.allSettled(Array.from(this.#opened.values(), ({ read }) => read))
    return outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' && outcome.value) || [])
  }

  async close(): Promise<void> {
    await Promise.allSettled(Array.from(this.#opened.values(), ({ source }) => source.close?.()))
  }

  #requestFor({ declared, limit }: Opened): ReadRequest {
    const request = this.requests.get(declared.name) ?? {}
    if (limit === undefined && request.limit === undefined) return request
    // A limit counts the source's first rows, not the first that a filter keeps.
    return {
      columns: request.columns,
      limit: Math.min(limit ?? Number.POSITIVE_INFINITY, request.limit ?? Number.POSITIVE_INFINITY),
    }
  }

  async #open(name: string): Promise<Opened> {
    const declared = this.#job.sources.get(name) as DeclaredSource
    const known = this.#opened.get(name)
    if (known) return known
    const [settings, chosen] = [declared.bind(this.#context.bindings), this.chosenFiles.get(name)]
    const connector = await connectorFor(declared.endpoint)
    const tables = settings.extract.tables && connector.openTables?.(settings, this.#context)
    if (tables && !this.takesSamples)
      throw problem("tables is only for a job's main source", { span: declared.locate() })
    const source = tables
      ? firstTableOf(tables, this.#context)
      : connector.openSource(chosen ? ({ ...settings, chosen } as typeof settings) : settings, this.#context)
    const opened = { declared, source, limit: settings.extract.limit }
    this.#opened.set(name, opened)
    return opened
  }

  async #placing<Result>({ name, locate }: DeclaredSource, work: () => Promise<Result>): Promise<Result> {
    try {
      return await work()
    } catch (error) {
      this.#context.signal.throwIfAborted()
      throw placed(error, { span: locate(), step: `source ${name}` })
    }
  }
}

/** How `explain` shows a scan by Hydra's own reader. */
function shownAs(source: string, { fields }: SourceTable): SourceTable['select'] {
  const shown = (column: ScanColumn): Sql => {
    if (column.kind === 'position' || column.kind === 'extent') return sql`row_number`
    const name = identifier(fields[column.place]?.name ?? '')
    if (column.kind === 'field') return name
    return sql`${column.kind === 'plain' ? sql`plain_value` : sql`text_unless_plain`}(${name}, ${sqlType(column.type)})`
  }
  return (columns) =>
    sql`(SELECT ${columns.length > 0 ? joined(columns.map(shown)) : sql`1`} FROM ${identifier(source)})`
}
