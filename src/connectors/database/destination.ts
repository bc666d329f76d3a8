import { problem } from '../../core/diagnostics/diagnostic.ts'
import { quoted } from '../../core/diagnostics/wording.ts'
import type { DatabaseDestination } from '../../core/endpoints/database.ts'
import { describeValue, guarded, offenders } from '../../core/relation/checks.ts'
import { selectInOrder } from '../../core/relation/order.ts'
import { type Column, type Relation, textIn } from '../../core/relation/relation.ts'
import type { StepContext } from '../../core/relation/step.ts'
import type { ConnectorContext, Destination, Load, Staged, Target } from '../connector.ts'
import { type Address, addressOf, dotted, hostAndPort, parseTableName, type TableName } from './address.ts'
import { ConnectionLost } from './link.ts'
import { RowFile } from './row-file.ts'
import type { Dialect, Table, Upload, Writer } from './server.ts'
import { encode, type ServerColumn, type ServerType, targetField } from './server-type.ts'

/** The engine checks the rows and writes them to a file, from which the server loads them in one transaction. */
export class ServerDestination implements Destination {
  readonly location: string
  readonly #dialect: Dialect
  readonly #address: Address
  readonly #name: TableName
  readonly #context: ConnectorContext
  #writer: Promise<Writer> | undefined
  #table: Table | undefined

  constructor(dialect: Dialect, { connection, load }: DatabaseDestination, context: ConnectorContext) {
    this.#dialect = dialect
    this.#context = context
    this.#address = addressOf(connection, dialect.schemes, context.places)
    this.#name = parseTableName(load.table, this.#address.schema)
    this.location = `${dialect.schemes[0]}://${hostAndPort(this.#address)}/${this.#address.database}/${dotted(this.#name)}`
  }

  async probe(): Promise<void> {
    await this.#connect()
  }

  async claim(): Promise<void> {
    const message = `waiting for another run to finish with ${this.location}`
    await (await this.#connect()).claim(() =>
      this.#context.emit({ kind: 'notice', level: 'info', message, isWaiting: true }),
    )
  }

  async describe(): Promise<Target | undefined> {
    this.#table = await (await this.#connect()).describe()
    return this.#table && { fields: this.#table.columns.map(targetField) }
  }

  async stage({ rows, mode, key, added, step }: Load): Promise<Staged> {
    const writer = await this.#connect()
    const table = this.#table
    try {
      const created = await writer.declare(table ? added : rows.columns, table ? [] : key)
      const known = new Map([...(table?.columns ?? []), ...created].map((column) => [column.name, column]))
      const pairs = rows.columns.map((column) => ({ column, target: known.get(column.name) as ServerColumn }))
      const generated = pairs.find(({ target }) => target.isGenerated)?.target.name
      if (generated !== undefined)
        throw step.error(`the target computes its column ${quoted(generated)}`, { hint: 'Leave it out with select.' })
      const fitting = pairs.reduce((input, { column, target }) => requireFit(input, column, target.server, step), rows)
      const cells = pairs.map(({ column, target }) => encode(column, target.server))
      const file = new RowFile(selectInOrder(fitting, cells), this.#context)
      const columns = pairs.map(({ target }) => target)
      const replacesRows = await send(file, writer, { columns, created, table, mode, key })
      const rowCount = await file.written
      return { rowCount, replacesRows, commit: () => writer.commit().catch(inDoubt), abort: () => this.close() }
    } catch (error) {
      await this.close()
      throw error
    }
  }

  async close(): Promise<void> {
    const writer = this.#writer
    this.#writer = undefined
    await (await writer?.catch(() => undefined))?.close()
  }

  #connect(): Promise<Writer> {
    this.#writer ??= this.#dialect.openWriter(this.#address, this.#name, this.#context)
    return this.#writer
  }
}

/**
 * A large load starts while the engine is still at work, on the bet that it will not have to start again. That is not
 * done where a lost bet could leave a trace: a counter that fills a column is never wound back.
 */
async function send(file: RowFile, writer: Writer, upload: Omit<Upload, 'rows'>): Promise<boolean> {
  const { table, columns, created, mode } = upload
  const isTraceless = !table || (created.length === 0 && (mode === 'upsert' || columns.length === table.columns.length))
  if (isTraceless && (await file.hasHeadStart())) {
    const early = writer.load({ ...upload, rows: file.chunks() })
    // The engine's own error, if it has one, names the line at fault.
    await Promise.allSettled([file.written, early])
    await file.written
    if (!file.wasRestarted) return early
    await writer.rewind()
  }
  await file.written
  return writer.load({ ...upload, rows: file.chunks() })
}

/** Stops at the first value that the server would quietly change. */
function requireFit(input: Relation, column: Column, server: ServerType, step: StepContext): Relation {
  const isBad = server.misfits?.(column)
  if (!isBad) return input
  return guarded(input, isBad, function* () {
    const [first] = yield* offenders(input, isBad, [textIn(column)])
    throw step.error(
      `column ${quoted(column.name)}: ${describeValue(first?.values[0])}${first?.place} does not fit the target's ${server.declared}`,
    )
  })
}

function inDoubt(error: unknown): never {
  if (!(error instanceof ConnectionLost)) throw error
  const hint =
    'That happened during the commit, so the table holds all of the load or none. Look before you append again.'
  throw problem(error.message, { hint, code: 'in-doubt' }, { cause: error })
}

/** For a `replace` that would reach into another table. */
export function wouldCascade(table: string, other: string): Error {
  return problem(`replacing the rows of ${quoted(table)} would reach ${quoted(other)}, whose rows refer to them`, {
    hint: 'Use mode: upsert, which deletes nothing, or empty that table first.',
  })
}
