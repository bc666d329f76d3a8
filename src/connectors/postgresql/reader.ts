import { problem } from '../../core/diagnostics/diagnostic.ts'
import { distinctNames } from '../../core/values/field.ts'
import type { ConnectorContext } from '../connector.ts'
import { type Address, noSuchTable, type TableName } from '../database/address.ts'
import type { Download, Readable, Reader } from '../database/server.ts'
import { findTable, resultColumns, tableNames } from './catalog.ts'
import { Connection } from './connection.ts'
import { qualified, quote } from './syntax.ts'

export class PostgresReader implements Reader {
  readonly #connection: Connection

  private constructor(connection: Connection) {
    this.#connection = connection
  }

  static async open(address: Address, context: ConnectorContext): Promise<Reader> {
    // Else a scan may start in the middle of a table, to join one that is under way.
    const settings = ['synchronize_seqscans = off']
    const mode = 'ISOLATION LEVEL REPEATABLE READ, READ ONLY'
    return new PostgresReader(await Connection.open(address, context, mode, settings))
  }

  async table(name: TableName): Promise<Readable> {
    const table = await findTable(this.#connection, name)
    if (!table) throw noSuchTable(name, await tableNames(this.#connection, name.schema))
    // Workers would hand their rows over in another order each time.
    await this.#connection.query('SET LOCAL max_parallel_workers_per_gather = 0')
    return { ...table, origin: { from: qualified({ ...name, schema: table.schema }) } }
  }

  async query(text: string): Promise<Readable> {
    const subquery = `(${text}\n) AS query`
    const describing = resultColumns(this.#connection, `SELECT * FROM ${subquery} LIMIT 0`, distinctNames)
    const columns = await describing.catch((error: unknown) => {
      // Inside another query, these are only a syntax error.
      if (!/^\s*(?:insert|update|delete|merge|create|alter|drop|truncate|call)\b/i.test(text)) throw error
      throw problem('a query can only read', { hint: 'Write a SELECT.' }, { cause: error })
    })
    const names = columns.map(({ name }) => quote(name))
    return { columns, primaryKey: [], size: 0, origin: { from: `${subquery}(${names.join(', ')})` } }
  }

  tableNames(schema: string | undefined): Promise<string[]> {
    return tableNames(this.#connection, schema)
  }

  download({ statement }: Download): AsyncIterable<Buffer> {
    return this.#connection.copyOut(statement)
  }

  close(): Promise<void> {
    return this.#connection.close()
  }
}
