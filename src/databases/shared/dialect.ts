/**
 * The contract of a SQL database. Sources, destinations and load modes are written once, against it. `Rows` is the form
 * in which the database's driver gives and takes rows, such as tabbed text.
 */

import type { ConnectorContext, Load, ReadRequest, Receipt, SourceRows } from '../../connectors/connector.ts'
import type { ChangeLog, Changes, TableChanges } from '../../connectors/table-set.ts'
import type { WriteMode } from '../../core/endpoints/endpoint.ts'
import type { Field } from '../../core/values/field.ts'
import type { ServerColumn, ServerType } from './server-type.ts'
import type { Staging, Statements } from './statements.ts'
import type { TableName } from './table-name.ts'

export interface Dialect<ConnectionSettings, Rows> {
  readonly statements: Statements
  readonly transport: Transport<Rows>
  /** Reads a manifest's `connection`. It does not connect. */
  locate(connection: ConnectionSettings, context: ConnectorContext): Database<Rows>
}

/** One database, on a server or in a file. */
export interface Database<Rows> {
  /** A URL or a path. It holds no secret. */
  readonly location: string
  /** The schema of a table whose name gives none, if the connection states one. */
  readonly schema: string | undefined
  openSnapshot(): Promise<Snapshot<Rows>>
  openTransaction(): Promise<Transaction<Rows>>
  /** Runs a user's statements on a connection of its own, in one transaction. Gives the number of rows that they changed. */
  runScript(statements: readonly string[]): Promise<number>
  /** For a database that has a log of changes. It does not connect. */
  openLog?(slot: string): DatabaseLog
  /** For a database whose transactions give receipts. It uses a connection of its own. */
  wasCommitted?(receipt: Receipt): Promise<boolean | undefined>
}

/** A `ChangeLog` that says in SQL which rows have changed. */
export interface DatabaseLog extends Omit<ChangeLog, 'read'> {
  read(frozen: Snapshot<unknown>, tables: readonly TableName[], position: string | undefined): Promise<LoggedChanges>
}

export interface LoggedChanges extends Omit<Changes, 'of'> {
  /** In the order in which they were asked for. */
  readonly tables: readonly LoggedTable[]
}

/** As `TableChanges`, with two things to select from. */
export type LoggedTable =
  | { readonly obstacle: string; readonly changedRows?: undefined }
  | (Omit<Extract<TableChanges, { version: string }>, 'keys'> & {
      readonly changedKeys: string
      readonly changedRows: string
    })

/** Carries rows between the engine and a driver. */
export interface Transport<Rows> {
  /** Set if rows are received into a file, so that the engine is free meanwhile. */
  readonly isSpooled?: boolean
  receive(rows: Rows, fetch: Fetch, context: ConnectorContext): Promise<SourceRows>
  /** Has the writer load the rows, converted for `plan.columns`. */
  send(load: Load, plan: LoadPlan, writer: Receiver<Rows>, context: ConnectorContext): Promise<Sent>
}

/** What a transport needs of a writer. */
export interface Receiver<Rows> extends Pick<TableWriter<Rows>, 'load' | 'rewind'> {
  readonly capabilities: Pick<Capabilities, 'hasSavepoints'>
}

/** One read of a source. */
export interface Fetch {
  /** The table's name, or `the query`, for messages. */
  readonly label: string
  /** All the source's columns, of which `select` may ask for fewer. */
  readonly columns: readonly ServerColumn[]
  readonly request: ReadRequest
  readonly select: Select
  /** Whether the user's query states an order. */
  readonly isSorted: boolean
}

export interface Sent extends Written {
  readonly sentCount: number
}

/** A read-only connection. All that is read through it, one `select` after another, shows the same moment. */
export interface Snapshot<Rows> {
  table(name: TableName): Promise<Selectable>
  query(text: string): Promise<Selectable>
  /** The tables and views of a schema; by default, those that need no schema in front. */
  tableNames(schema: string | undefined): Promise<string[]>
  /** The tables and views of every schema of the user's. `schema` is the connection's, if it states one. */
  catalog(schema: string | undefined): Promise<Catalog>
  /** Moves the moment up to now, and keeps these tables readable at it. Called before the first `select`. */
  freeze?(origins: readonly string[]): Promise<void>
  /** After `freeze`: gives a way to open more connections that show the same moment, if the server has one. */
  share?(origins: readonly string[]): Promise<(() => Promise<Snapshot<Rows>>) | undefined>
  /** As for a `Source`. `from` is a selectable's origin. What is read afterwards shows a later moment. */
  openTransactions?(from: string): Promise<string[]>
  /** Something that changes when a table is truncated or made anew. `from` is its origin. */
  storageOf?(from: string): Promise<string | undefined>
  /** For a query of our own that gives a few rows. */
  rows<Row extends object>(query: string): Promise<Row[]>
  /** The rows end only once the database has said that there are no more; else reading them throws. */
  select(select: Select): Rows
  close(): Promise<void>
}

export interface Catalog {
  readonly defaultSchema: string
  readonly entries: readonly CatalogEntry[]
}

export interface CatalogEntry {
  readonly schema: string
  readonly name: string
  /** Set for a view, a partition or an extension's table, which a pattern does not pick. */
  readonly isDerived: boolean
}

/** A table, a view or a query's result. */
export interface Selectable {
  readonly columns: readonly ServerColumn[]
  readonly primaryKey: readonly string[]
  /** Set if its rows include those of other tables, which its primary key does not cover. */
  readonly hasHeirs?: boolean
  /** Roughly, in bytes. */
  readonly size: number
  /** What to select from; or else a query that must run as it is, with no column or row left out. */
  readonly origin: { readonly from: string } | { readonly statement: string }
  /** How to get the rows in the same order each time, when there is no key to sort by. */
  readonly storedOrder?: StoredOrder
}

export interface StoredOrder {
  /** Stands after the table's name. */
  readonly hint?: string | undefined
  /** Settings of the session, as `name = value`. */
  readonly settings?: readonly string[]
}

export interface Select {
  readonly statement: string
  /** Set for a user's query that runs as it is, so that no column's `select` applies. */
  readonly isVerbatim?: boolean
  readonly columns: readonly ServerColumn[]
  readonly limit: number | undefined
  /** Asks for the server's binary form, for columns that all have one. */
  readonly isBinary?: boolean
  /** To hold while the statement runs. */
  readonly settings?: readonly string[] | undefined
  /** Set if it takes every row of a table, and is all that its snapshot will read. It may then be made in parts. */
  readonly whole?: WholeTable | undefined
}

export interface WholeTable {
  readonly from: string
  /** Roughly, in bytes. */
  readonly size: number
  /** The column that the rows are sorted by first, if they are. */
  readonly key: string | undefined
  /** The same statement, for only the rows that meet a condition. */
  where(condition: string): string
}

/**
 * Changes to any number of tables, which commit together. Closing it undoes whatever is not committed. The order is:
 * `claim` and `describe` each table, `prepare` each, `load` or `deleteKeys` each, then `finish` and `commit`.
 */
export interface Transaction<Rows> {
  table(name: TableName): Promise<TableWriter<Rows>>
  /**
   * For a database whose types have a `form`: makes these tables and fills them, side by side on up to so many
   * connections. It takes the place of their `load`, and comes before any other table is prepared.
   */
  fillNew?(fills: readonly Fill<Rows>[], connections: number): Promise<void>
  /** Those among its tables. Asked once all are prepared. */
  foreignKeys?(): Promise<ForeignKey<Rows>[]>
  /** Does what had to wait for every table, such as checking foreign keys. Gives a receipt if the database has them. */
  finish(): Promise<Receipt | undefined>
  commit(): Promise<void>
  close(): Promise<void>
}

/** A new table, and rows for it that are still on another server. */
export interface Fill<Rows> {
  readonly writer: TableWriter<Rows>
  readonly plan: LoadPlan
  /** Roughly, in bytes. */
  readonly size: number
  /** Reads the rows into `copy`, which gives the number that the table took. */
  pipe(copy: (rows: Rows, isBinary: boolean) => Promise<number>): Promise<void>
  /** Has a failure of `work` name this table. */
  placing(work: () => Promise<void>): Promise<void>
}

export interface ForeignKey<Rows> {
  readonly child: TableWriter<Rows>
  readonly parent: TableWriter<Rows>
  /** Puts its checks off until `finish`. */
  defer(): Promise<void>
}

/** One table's part in a transaction. `SqlTableWriter` does most of it. */
export interface TableWriter<Rows> {
  readonly capabilities: Capabilities
  /**
   * Waits for other runs on the table, and keeps them waiting until the transaction closes. `partitionBy` is given for a
   * load that only replaces partitions by these columns, which a database may let run beside others of its kind.
   */
  claim(onWait: () => void, partitionBy?: readonly string[]): Promise<void>
  /** Undefined if the table is missing. Throws if it is one that cannot be loaded. */
  describe(): Promise<Table | undefined>
  /** How these fields would be declared. `key` names the primary key of a new table. */
  declare(fields: readonly Field[], key: readonly string[]): Promise<NewColumn[]>
  /**
   * Makes the table, or its new columns. `load` does so itself if it must, but some databases commit at such a change,
   * so with several tables all are prepared first.
   */
  prepare(plan: LoadPlan): Promise<void>
  load(plan: LoadPlan, rows: Rows): Promise<Written>
  /** Empties the table ahead of its `replace`, so that its parents can be emptied too. */
  clear(): Promise<void>
  /** For a database that can: gives these columns wider types. Called before `prepare`. */
  widen?(columns: readonly NewColumn[]): Promise<void>
  /** Deletes the rows that have one of these keys, and gives their number. */
  deleteKeys(key: readonly ServerColumn[], keys: Rows, match?: KeyMatch): Promise<number>
  /** Gives each row that has one of these keys in another spelling this spelling of it. */
  respellKeys(key: readonly ServerColumn[], keys: Rows): Promise<number>
  /** Sets the other columns in the rows that have exactly one of these keys, and gives their number. It adds no row. */
  updateKeys(key: readonly ServerColumn[], columns: readonly ServerColumn[], rows: Rows): Promise<number>
  /** Gives the rows back in their order, as columns of these types would hold them. Needed if a type `respells`. */
  echo?(columns: readonly ServerColumn[], rows: Rows): Promise<{ select: Select; rows: Rows }>
  /** Takes back the rows of the last `load`, failed or not, so that it can be made again. Needs `hasSavepoints`. */
  rewind(): Promise<void>
}

export type KeyMatch = Pick<Staging, 'keyWithNulls' | 'isExact'>

/** What a kind of database can do while it is loaded. What a manifest may ask of it is in its endpoint's `Abilities`. */
export interface Capabilities {
  /** Whether part of a transaction can be undone. Without that, no row is sent until all are checked. */
  readonly hasSavepoints: boolean
  /** Whether a new table gets its primary key after its rows, which builds the index faster. */
  readonly addsKeyLast: boolean
}

export interface Table {
  readonly columns: readonly ServerColumn[]
  readonly primaryKey?: readonly string[]
  /** Set if a trigger or a rule may skip a row that it is given. */
  readonly maySkipRows?: boolean
  /** Set if it has a foreign key to its own rows. */
  readonly refersToItself?: boolean
}

/** A column that is about to be made. */
export interface NewColumn {
  readonly name: string
  readonly server: ServerType
  /** Its type, as `CREATE TABLE` takes it. */
  readonly definition: string
}

/** A load, in the database's terms. */
export interface LoadPlan {
  /** One for each value of a row. */
  readonly columns: readonly ServerColumn[]
  /** Those of them that the table lacks: all, if there is no table yet. */
  readonly created: readonly NewColumn[]
  readonly table: Table | undefined
  readonly mode: WriteMode
  /** Set when a table of this name, if there is one, is dropped first. `table` is then undefined. */
  readonly isRecreated?: boolean | undefined
  readonly key: readonly string[]
  /** How many connections may fill a new table side by side, which mixes the order of its rows. */
  readonly connections: number
}

export interface Written {
  /** The rows that the table took. That is fewer than were sent if a trigger skipped some. */
  readonly rowCount: number
  /** Whether a `replace` removed any. */
  readonly replacesRows: boolean
  /** For an upsert into a table that was there: how many rows were new, and how many differed. */
  readonly changes?: { readonly added: number; readonly changed: number }
}
