import type { ConnectorContext, ReadRequest, Source, SourceRows } from '../../connectors/connector.ts'
import type { DatabaseSource } from '../../core/endpoints/database.ts'
import type { SourceTable } from '../../core/relation/node.ts'
import type { Database, Dialect, Selectable, Snapshot } from './dialect.ts'
import { planSelect, queryText, withoutEnding } from './select.ts'
import { sourceField } from './server-type.ts'
import { parseTableName } from './table-name.ts'

export function describeTable({ columns, size, primaryKey }: Selectable): SourceTable {
  return { fields: columns.map((column) => sourceField(column)), size, primaryKey }
}

interface Wanted {
  readonly label: string
  readonly selectable: Selectable
  readonly request: ReadRequest
  readonly isSorted?: boolean
  /** Set if nothing else is read from the snapshot. */
  readonly isOnlyRead?: boolean
}

export async function readTable<Rows>(
  { statements, transport }: Pick<Dialect<unknown, Rows>, 'statements' | 'transport'>,
  snapshot: Snapshot<Rows>,
  { label, selectable, request, isSorted = false, isOnlyRead }: Wanted,
  context: ConnectorContext,
): Promise<SourceRows> {
  const select = planSelect(selectable, request, statements, isOnlyRead)
  const fetch = { label, columns: selectable.columns, request, select, isSorted }
  const rows = await transport.receive(snapshot.select(select), fetch, context)
  return selectable.hasHeirs ? rows : { ...rows, uniqueKey: selectable.primaryKey }
}

/** A table or a query of a SQL database. */
export class TableSource<Settings, Rows> implements Source {
  readonly #dialect: Dialect<Settings, Rows>
  readonly #settings: DatabaseSource<Settings>
  readonly #context: ConnectorContext
  #snapshot: Promise<Snapshot<Rows>> | undefined
  #selectable: Promise<Selectable> | undefined

  constructor(dialect: Dialect<Settings, Rows>, settings: DatabaseSource<Settings>, context: ConnectorContext) {
    this.#dialect = dialect
    this.#settings = settings
    this.#context = context
  }

  async describe(): Promise<SourceTable> {
    return describeTable(await this.#inspect())
  }

  async explain(request: ReadRequest): Promise<string> {
    const { statements } = this.#dialect
    const { statement } = planSelect(await this.#inspect(), request, statements)
    const { query } = this.#settings.extract
    if (query === undefined) return statement
    // As it was written, since a placeholder in it may stand for a secret.
    const bound = queryText(query, this.#context.bindings, statements)
    return statement.replace(bound, () => withoutEnding(query, statements.query))
  }

  async openTransactions(): Promise<string[]> {
    const { origin } = await this.#inspect()
    return ('from' in origin && (await (await this.#connect()).openTransactions?.(origin.from))) || []
  }

  async read(request: ReadRequest): Promise<SourceRows> {
    const { table: label = 'the query', query = '' } = this.#settings.extract
    const wanted = { label, selectable: await this.#inspect(), request, isSorted: /\border\s+by\b/i.test(query) }
    const [snapshot, { origin }] = [await this.#connect(), wanted.selectable]
    if ('from' in origin) await snapshot.freeze?.([origin.from])
    // The connection's locks must be gone before a load, which may be into this very table.
    return readTable(this.#dialect, snapshot, { ...wanted, isOnlyRead: true }, this.#context).finally(() =>
      this.close(),
    )
  }

  async close(): Promise<void> {
    const snapshot = this.#snapshot
    this.#snapshot = undefined
    await (await snapshot)?.close()
  }

  get #database(): Database<Rows> {
    return this.#dialect.locate(this.#settings.connection, this.#context)
  }

  #connect(): Promise<Snapshot<Rows>> {
    this.#snapshot ??= this.#database.openSnapshot()
    return this.#snapshot
  }

  #inspect(): Promise<Selectable> {
    const { table, query = '' } = this.#settings.extract
    this.#selectable ??= this.#connect().then((snapshot) =>
      table === undefined
        ? snapshot.query(queryText(query, this.#context.bindings, this.#dialect.statements))
        : snapshot.table(parseTableName(table, this.#database.schema)),
    )
    return this.#selectable
  }
}
