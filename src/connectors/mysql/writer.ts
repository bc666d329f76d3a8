import { createHash } from 'node:crypto'
import { problem } from '../../core/diagnostics/diagnostic.ts'
import { quoted } from '../../core/diagnostics/wording.ts'
import type { Field } from '../../core/values/field.ts'
import type { ConnectorContext } from '../connector.ts'
import type { Address, TableName } from '../database/address.ts'
import { wouldCascade } from '../database/destination.ts'
import { TIDY_SECONDS, tidying } from '../database/link.ts'
import type { NewColumn, Table, Upload, Writer } from '../database/server.ts'
import { cascadesFrom, findTable } from './catalog.ts'
import { Connection } from './connection.ts'
import { declareColumns } from './declare.ts'
import { sendRows } from './send-rows.ts'
import { type FullName, qualified, quote, textLiteral } from './syntax.ts'
import { upsert } from './upsert.ts'

const OPENING = [
  // Whatever the server's own mode: nothing is cut to fit, 0 is not the next id, and a backslash escapes.
  "SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'",
  // A decimal that is rounded gets only a note.
  'SET SESSION sql_notes = 1, sql_safe_updates = 0',
  'SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ',
]
const LONGEST_NAME = 64
const WAIT_SECONDS = 3600

const definitionOf = ({ name, definition }: NewColumn): string => `${quote(name)} ${definition}`

/**
 * The server commits at every `CREATE` and `ALTER`. So a new table is filled under another name, which the commit
 * changes, and columns that were added are dropped again if there is no commit.
 */
export class MysqlWriter implements Writer {
  readonly #address: Address
  readonly #connection: Connection
  readonly #name: FullName
  readonly #target: string
  /** The name of the table's lock, and of the table while it is being made. */
  readonly #alias: string
  #commit = 'COMMIT'
  #undo: string | undefined

  private constructor(address: Address, connection: Connection, name: FullName) {
    this.#address = address
    this.#connection = connection
    this.#name = name
    this.#target = qualified(name)
    // In lower case, since names on some servers ignore it.
    this.#alias = `hydra_new_${createHash('sha256').update(this.#target.toLowerCase()).digest('hex').slice(0, 32)}`
  }

  static async open(address: Address, { schema, name }: TableName, context: ConnectorContext): Promise<Writer> {
    if (Array.from(name).length > LONGEST_NAME)
      throw problem(`${quoted(name)} cannot be a name in MySQL, which allows ${LONGEST_NAME} characters`)
    const connection = await Connection.open(address, context, OPENING)
    return new MysqlWriter(address, connection, { schema: schema ?? address.database, name })
  }

  async claim(onWait: () => void): Promise<void> {
    if (await this.#lock(this.#connection, 0)) return
    onWait()
    while (!(await this.#lock(this.#connection, WAIT_SECONDS)));
  }

  async describe(): Promise<Table | undefined> {
    const table = await findTable(this.#connection, this.#name)
    if (!table || table.hasTransactions) return table
    const name = quoted(this.#name.name)
    if (table.engine === null) throw problem(`${name} is a view`, { hint: 'Load the table behind it.' })
    throw problem(`${name} is stored by ${table.engine}, which cannot undo a load that fails`, {
      hint: `Convert it with ALTER TABLE ${quote(this.#name.name)} ENGINE = InnoDB.`,
    })
  }

  async declare(fields: readonly Field[], key: readonly string[]): Promise<NewColumn[]> {
    const [server] = await this.#connection.rows<{ version: string }>('SELECT version() AS version')
    return declareColumns(fields, key, /mariadb/i.test(server?.version ?? ''))
  }

  async load(upload: Upload): Promise<boolean> {
    const { created, table, mode } = upload
    const connection = this.#connection
    if (!table) return this.#create(upload).then(() => false)
    if (created.length > 0) {
      await connection.run(`ALTER TABLE ${this.#target} ${created.map((one) => `ADD ${definitionOf(one)}`).join(', ')}`)
      this.#undo = `ALTER TABLE ${this.#target} ${created.map(({ name }) => `DROP ${quote(name)}`).join(', ')}`
    }
    if (mode === 'upsert') return upsert(connection, this.#target, upload).then(() => false)
    await connection.run('START TRANSACTION')
    const hadRows = mode === 'replace' && (await this.#empty())
    await sendRows(connection, this.#target, upload)
    return hadRows
  }

  async rewind(): Promise<void> {
    await this.#connection.run('ROLLBACK')
  }

  async commit(): Promise<void> {
    this.#connection.holdOn()
    // If the answer is lost, the load may be in place, and must not be taken apart.
    this.#undo = undefined
    await this.#connection.run(this.#commit)
  }

  async close(): Promise<void> {
    const undo = this.#undo
    if (undo !== undefined) {
      await this.#connection
        .run('ROLLBACK')
        .then(() => this.#connection.run(undo))
        .catch(() => this.#afterLoss(undo))
        .catch(() => undefined)
    }
    await this.#connection.close()
  }

  /** An interrupt or the network has cut the connection, and the table's turn went with it. */
  async #afterLoss(undo: string): Promise<void> {
    await this.#connection.close()
    // Another run may have filled the added columns since, so they stay.
    if (this.#commit === 'COMMIT') return
    const connection = await Connection.open(this.#address, tidying(), OPENING)
    try {
      if (await this.#lock(connection, TIDY_SECONDS)) await connection.run(undo)
    } finally {
      await connection.close()
    }
  }

  async #lock(connection: Connection, seconds: number): Promise<boolean> {
    const [lock] = await connection.rows<{ got: number | null }>(
      `SELECT GET_LOCK(${textLiteral(this.#alias)}, ${seconds}) AS got`,
    )
    return lock?.got === 1
  }

  async #create(upload: Upload): Promise<void> {
    const { created, key } = upload
    const unfinished = qualified({ ...this.#name, name: this.#alias })
    const primaryKey = key.length > 0 ? [`PRIMARY KEY (${key.map(quote).join(', ')})`] : []
    this.#undo = `DROP TABLE IF EXISTS ${unfinished}`
    this.#commit = `RENAME TABLE ${unfinished} TO ${this.#target}`
    // A run that was killed may have left one, as may a load that was taken back.
    await this.#connection.run(this.#undo)
    await this.#connection.run(
      `CREATE TABLE ${unfinished} (${[...created.map(definitionOf), ...primaryKey].join(', ')}) ENGINE = InnoDB`,
    )
    await this.#connection.run('START TRANSACTION')
    await sendRows(this.#connection, unfinished, upload)
  }

  /** Not `TRUNCATE`, which commits. */
  async #empty(): Promise<boolean> {
    for (const { name, probe } of await cascadesFrom(this.#connection, this.#name))
      if ((await this.#connection.rows(probe)).length > 0) throw wouldCascade(this.#name.name, name)
    return (await this.#connection.run(`DELETE FROM ${this.#target}`)) > 0
  }
}
