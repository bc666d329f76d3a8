import type { ConnectorContext, ReadRequest, Source, SourceRows } from '../connectors/connector.ts'
import { connectorFor } from '../connectors/index.ts'
import { placed } from '../core/diagnostics/diagnostic.ts'
import type { DeclaredSource } from '../core/manifest/read-endpoints.ts'
import type { Job } from '../core/manifest/read-job.ts'
import type { SourceTable } from '../core/relation/node.ts'
import { DataNeeded } from '../core/relation/request.ts'

interface Opened {
  readonly declared: DeclaredSource
  readonly source: Source
  readonly limit: number | undefined
  described?: Promise<SourceTable | undefined>
  read?: Promise<SourceRows>
}

/** A job's sources. Each is opened when it is first asked for, and described and read at most once. */
export class Sources {
  /** Whether a source with no header is read whole to learn its columns, as it will be read anyway. */
  readsToDescribe = false
  /** What to ask of each source, where that is less than everything. */
  readonly requests = new Map<string, ReadRequest>()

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

  async describe(name: string): Promise<SourceTable> {
    const opened = await this.#open(name)
    if (this.readsToDescribe && !opened.declared.endpoint.abilities.hasHeader) return this.read(name)
    opened.described ??= this.#placing(opened.declared, () => opened.source.describe())
    const table = await opened.described
    if (!table) throw new DataNeeded()
    return table
  }

  async read(name: string): Promise<SourceRows> {
    const opened = await this.#open(name)
    const { declared, source } = opened
    const request = this.requests.get(name)
    const limits = [opened.limit, request?.limit].filter((limit) => limit !== undefined)
    opened.read ??= this.#placing(declared, async () => {
      const rows = await source.read({ ...request, limit: limits.length > 0 ? Math.min(...limits) : undefined })
      const { verify } = rows
      return {
        ...rows,
        verify: verify && ((onDoubt) => this.#placing(declared, () => verify(onDoubt))),
        count: () => this.#placing(declared, () => rows.count()),
      }
    })
    return opened.read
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

  async #open(name: string): Promise<Opened> {
    const declared = this.#job.sources.get(name) as DeclaredSource
    const known = this.#opened.get(name)
    if (known) return known
    const settings = declared.bind(this.#context.bindings)
    const source = (await connectorFor(declared.endpoint)).openSource(settings, this.#context)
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
