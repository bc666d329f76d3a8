import type { ConnectorContext } from '../../connectors/connector.ts'
import { problem } from '../../core/diagnostics/diagnostic.ts'
import { printable } from '../../core/diagnostics/wording.ts'
import { distinctNames } from '../../core/values/field.ts'
import type { Address } from '../shared/address.ts'
import type { Catalog, Select, Selectable, Snapshot, WholeTable } from '../shared/dialect.ts'
import type { TabbedText } from '../shared/tabbed-transport.ts'
import { noSuchTable, type TableName } from '../shared/table-name.ts'
import { findTable, readCatalog, resultColumns, tableNames } from './catalog.ts'
import { Connection, sqlStateOf } from './connection.ts'
import { exportSnapshot, freeze, lockOrGiveUp } from './freeze.ts'
import { openTransactions } from './open-transactions.ts'
import { copyRanges, rangesOf } from './ranges.ts'
import { qualified, quote } from './syntax.ts'

const READING = 'ISOLATION LEVEL REPEATABLE READ, READ ONLY'
/** Workers would hand their rows over in another order each time. */
const NO_WORKERS = ['max_parallel_workers_per_gather = 0']
/** An index can still serve a filter, through a bitmap, which keeps the table's order. */
const NO_INDEX_ORDER = ['enable_indexscan = off', 'enable_indexonlyscan = off']

/** Else a scan may start in the middle of a table, to join one that is under way. */
const FROM_THE_START = 'synchronize_seqscans = off'

interface Split {
  readonly from: string
  readonly ranges: readonly string[]
  /** Begins a transaction that shows the same moment. */
  readonly mode: string
}

export class PostgresSnapshot implements Snapshot<TabbedText> {
  readonly #connection: Connection
  readonly #context: ConnectorContext
  readonly #address: Address
  /** Whether any table has row-level security at the snapshot's moment. */
  #hasPolicies: boolean | undefined

  private constructor(connection: Connection, address: Address, context: ConnectorContext) {
    this.#connection = connection
    this.#address = address
    this.#context = context
  }

  static async open(address: Address, context: ConnectorContext, mode = READING): Promise<PostgresSnapshot> {
    return new PostgresSnapshot(await Connection.open(address, context, mode, [FROM_THE_START]), address, context)
  }

  freeze(origins: readonly string[]): Promise<void> {
    this.#hasPolicies = undefined
    return freeze(this.#connection, origins)
  }

  async share(origins: readonly string[]): Promise<(() => Promise<PostgresSnapshot>) | undefined> {
    const mode = await exportSnapshot(this.#connection, READING)
    if (!mode) return undefined
    return async () => {
      const twin = await PostgresSnapshot.open(this.#address, this.#context, mode)
      await lockOrGiveUp(twin.#connection, origins).catch((error: unknown) =>
        twin.close().then(() => Promise.reject(error)),
      )
      return twin
    }
  }

  catalog(schema: string | undefined): Promise<Catalog> {
    return readCatalog(this.#connection, schema)
  }

  async table(name: TableName): Promise<Selectable> {
    const table = await findTable(this.#connection, name)
    if (!table) throw noSuchTable(name, await tableNames(this.#connection, name.schema))
    const settings = table.isView ? NO_WORKERS : [...NO_WORKERS, ...NO_INDEX_ORDER]
    return { ...table, origin: { from: qualified({ ...name, schema: table.schema }) }, storedOrder: { settings } }
  }

  async query(text: string): Promise<Selectable> {
    const subquery = `(${text}\n) AS query`
    const describing = resultColumns(this.#connection, `SELECT * FROM ${subquery} LIMIT 0`, distinctNames)
    const columns = await describing.catch((error: unknown) => {
      // Inside another query, these are only a syntax error.
      if (!/^\s*(?:insert|update|delete|merge|create|alter|drop|truncate|call)\b/i.test(text)) throw error
      throw problem('a query can only read', { hint: 'Write a SELECT.' }, { cause: error })
    })
    const storedOrder = { settings: /\border\s+by\b/i.test(text) ? [] : NO_WORKERS }
    const names = columns.map(({ name }) => quote(name))
    return { columns, primaryKey: [], size: 0, origin: { from: `${subquery}(${names.join(', ')})` }, storedOrder }
  }

  tableNames(schema: string | undefined): Promise<string[]> {
    return tableNames(this.#connection, schema)
  }

  openTransactions(from: string): Promise<string[]> {
    return openTransactions(this.#connection, from)
  }

  async storageOf(from: string): Promise<string | undefined> {
    const query = "SELECT oid || '/' || relfilenode AS id FROM pg_class WHERE oid = to_regclass($1)"
    return (await this.#connection.rows<{ id: string }>(query, [from]))[0]?.id
  }

  rows<Row extends object>(query: string): Promise<Row[]> {
    return this.#connection.rows(query)
  }

  async *select({ statement, settings = [], isBinary, whole }: Select): AsyncGenerator<Buffer, number> {
    const split = whole && this.#context.engine.threads > 1 ? await this.#split(whole) : undefined
    await this.#warnOfHiddenRows(statement)
    if (settings.length > 0) await this.#set(settings)
    const rowCount = yield* split
      ? this.#copyWithTwin(split, settings)
      : this.#connection.copyOut(statement, isBinary ? '(FORMAT binary)' : '')
    if (settings.length > 0) await this.#unset()
    return rowCount
  }

  close(): Promise<void> {
    return this.#connection.close()
  }

  async #split(table: WholeTable): Promise<Split | undefined> {
    const { from } = table
    try {
      const ranges = await rangesOf(this.#connection, table)
      const mode = ranges.length > 0 && (await exportSnapshot(this.#connection, READING))
      return mode ? { from, ranges, mode } : undefined
    } catch (error) {
      if (sqlStateOf(error) === undefined) throw error
      // A server may refuse to share a snapshot. That ends the transaction, from which nothing has been read yet.
      await this.freeze([from])
      return undefined
    }
  }

  async *#copyWithTwin({ from, ranges, mode }: Split, settings: readonly string[]): AsyncGenerator<Buffer, number> {
    const ended = new AbortController()
    const run = { signal: AbortSignal.any([this.#context.signal, ended.signal]) }
    let twin: Connection | undefined
    const open = async (): Promise<Connection> => {
      twin = await Connection.open(this.#address, run, mode, [FROM_THE_START, ...settings])
      await lockOrGiveUp(twin, [from])
      return twin
    }
    // If the server grants no second connection, or not soon, the first reads all the ranges.
    const opening = open().catch(() => undefined)
    try {
      return yield* copyRanges(ranges, this.#connection, opening)
    } finally {
      await twin?.close()
      ended.abort()
    }
  }

  /** With `row_security` off, the server refuses any statement that a policy would filter, also through a view. */
  async #warnOfHiddenRows(statement: string): Promise<void> {
    const connection = this.#connection
    this.#hasPolicies ??= (await connection.rows('SELECT FROM pg_class WHERE relrowsecurity LIMIT 1')).length > 0
    if (!this.#hasPolicies) return
    await this.#set(['row_security = off'])
    const outcome = await connection.attempt(`EXPLAIN ${statement}`, () => true)
    await this.#unset()
    if (typeof outcome === 'number' || outcome.routine !== 'check_enable_rls') return
    const table = printable(/["«»].*["«»]/.exec(outcome.message)?.[0] ?? 'a table')
    const message = `row-level security applies to ${table}, so only the rows that this role may see were read`
    this.#context.emit({ kind: 'notice', level: 'warning', message })
  }

  /** The settings hold until `#unset`. */
  async #set(settings: readonly string[]): Promise<void> {
    await this.#connection.run('SAVEPOINT settings')
    for (const setting of settings) await this.#connection.run(`SET LOCAL ${setting}`)
  }

  async #unset(): Promise<void> {
    await this.#connection.run('ROLLBACK TO SAVEPOINT settings')
  }
}
