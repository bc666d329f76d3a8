/**
 * A replication slot. The log says only which keys have changed. Their rows are read from the run's snapshot, so a
 * change that is seen twice does no harm, and the slot may safely lag behind.
 *
 * It is decoded by `test_decoding`, which needs nothing but the slot. `pgoutput` needs a publication, and the server
 * refuses every update and deletion on a published table from the moment that its owner drops its primary key.
 */
import type { ConnectorContext } from '../../../connectors/connector.ts'
import { problem } from '../../../core/diagnostics/diagnostic.ts'
import type { Address } from '../../shared/address.ts'
import type { DatabaseLog, LoggedChanges, LoggedTable, Snapshot } from '../../shared/dialect.ts'
import { wholeLines } from '../../shared/spool.ts'
import { fromCell } from '../../shared/tabbed-text.ts'
import type { TableName } from '../../shared/table-name.ts'
import { Connection, lockKey, sqlStateOf, WRITING } from '../connection.ts'
import { qualified, quote, textLiteral } from '../syntax.ts'
import { ChangedKeys, KeyCollector, parsePosition, shownBy } from './messages.ts'
import { requireLog } from './requirements.ts'
import { type TableFacts, tableFacts } from './table-facts.ts'

const PATIENCE_MILLISECONDS = 2000
const NO_SUCH_FILE = '58P01'
/** The classes of errors for a lack of memory or disk, and for a value past a limit. */
const TOO_MUCH = /^5[34]/

interface ReplicationSlot {
  /** Null if the server has removed some of the log that it needs. */
  readonly position: string | null
  readonly heldBytes: number | null
}

export function openLog(name: string, address: Address, context: ConnectorContext): DatabaseLog {
  if (!/^[a-z_][a-z\d_]*$/.test(name)) throw problem(`${name} cannot be the name of a replication slot`)
  let opening: Promise<Connection> | undefined
  let isNew = false
  const connect = (): Promise<Connection> =>
    (opening ??= Connection.open(address, context, WRITING, ['synchronous_commit = local']))

  async function saying<Result>(message: string, work: Promise<Result>): Promise<Result> {
    const say = (): void => context.emit({ kind: 'notice', level: 'info', message, isWaiting: true })
    const timer = setTimeout(say, PATIENCE_MILLISECONDS)
    return work.finally(() => clearTimeout(timer))
  }

  /** The lock lasts as long as the session, so it also waits for the server to notice that a run was killed. */
  async function claim(): Promise<Connection> {
    const connection = await connect()
    const locking = connection.query('SELECT pg_advisory_lock($1)', [lockKey(name)])
    await saying(`waiting for another run to finish with the slot ${name}`, locking)
    return connection
  }

  async function find(): Promise<ReplicationSlot | undefined> {
    const [slot] = await (await connect()).rows<ReplicationSlot>(
      `SELECT CASE WHEN wal_status <> 'lost' THEN confirmed_flush_lsn::text END AS position,
        pg_wal_lsn_diff(pg_current_wal_lsn(), restart_lsn)::float8 AS "heldBytes"
      FROM pg_replication_slots WHERE slot_name = $1`,
      [name],
    )
    return slot
  }

  async function dropSlot(connection: Connection): Promise<void> {
    await connection.query(
      'SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = $1',
      [name],
    )
  }

  async function follow(): Promise<void> {
    const connection = await connect()
    isNew = !(await find())?.position
    if (!isNew) return
    await dropSlot(connection)
    const making = connection.query("SELECT pg_create_logical_replication_slot($1, 'test_decoding')", [name])
    try {
      await saying(`waiting for the server's open transactions to end, so that the slot ${name} can be made`, making)
    } catch (error) {
      if (sqlStateOf(error) !== NO_SUCH_FILE) throw error
      const hint = "Have an administrator install PostgreSQL's contrib package, or use incremental.column."
      throw problem('by: log needs the plug-in test_decoding, which the server lacks', { hint }, { cause: error })
    } finally {
      await connection.beginAgain().catch(() => undefined)
    }
  }

  /** The log has the changes of every table of the database. The server passes on only those of `names`. */
  async function decode(end: string, names: readonly string[], collector: KeyCollector): Promise<void> {
    const connection = await connect()
    const starts = ['COMMIT', ...names.map((one) => `table ${one}`.split(': ')[0] as string)]
    const rows = connection.copyOut(
      `SELECT lsn, xid, data
      FROM pg_logical_slot_peek_changes('${name}', '${end}', NULL, 'include-xids', '0', 'skip-empty-xacts', '1')
      WHERE split_part(data, ': ', 1) IN (${starts.map(textLiteral).join(', ')})`,
    )
    try {
      for await (const lines of wholeLines(rows)) {
        for (const line of lines.toString().split('\n').slice(0, -1)) {
          const [position = '', transaction, data = ''] = line.split('\t')
          collector.add(position, Number(transaction), fromCell(data))
        }
      }
    } catch (error) {
      if (!TOO_MUCH.test(sqlStateOf(error) ?? '')) throw error
      // Every later run would fail at the same place, while the slot fills the server's disk.
      await connection.beginAgain()
      await dropSlot(connection)
      const hint = `The slot ${name} has been dropped. Run the job again, which then reads everything.`
      throw problem(`the server could not decode its log: ${(error as Error).message}`, { hint }, { cause: error })
    }
    await connection.beginAgain()
  }

  /** The server decodes only what is on its disk, and a snapshot may show a commit that is not there yet. */
  async function flush(connection: Connection): Promise<string> {
    const [written] = await connection.rows<{ end: string }>(
      "SELECT pg_logical_emit_message(true, 'hydra', '')::text AS end",
    )
    await connection.beginAgain()
    return String(written?.end)
  }

  async function read(
    snapshot: Snapshot<unknown>,
    tables: readonly TableName[],
    acknowledged: string | undefined,
  ): Promise<LoggedChanges> {
    const connection = await connect()
    const facts = await snapshot.rows<TableFacts>(tableFacts(tables))
    const [moment] = await snapshot.rows<{ text: string }>('SELECT txid_current_snapshot()::text AS text')
    const start = (await find())?.position
    if (!start) throw problem(`the slot ${name} was lost during the run`, { hint: 'Run the job again.' })
    const end = await flush(connection)
    const keys = facts.map(({ keyLabels }) => new ChangedKeys(keyLabels))
    const byName = new Map(
      facts.flatMap(({ names, obstacle }, index) =>
        obstacle === null ? names.map((one) => [one, keys[index] as ChangedKeys] as const) : [],
      ),
    )
    const collector = new KeyCollector(byName, shownBy(String(moment?.text)))
    await decode(end, [...byName.keys()], collector)
    return {
      position: collector.hasUnshown ? (collector.shownUpTo ?? start) : end,
      hasGap: isNew || acknowledged === undefined || parsePosition(start) > parsePosition(acknowledged),
      tables: facts.map((one, index) => logged(tables[index] as TableName, one, keys[index] as ChangedKeys)),
    }
  }

  return {
    check: async () => requireLog(await connect(), name),
    claim: async () => void (await claim()),
    follow,
    read,
    async acknowledge(position) {
      const connection = await connect()
      await connection.query('SELECT pg_replication_slot_advance($1, $2)', [name, position])
    },
    heldBytes: async () => Math.max(0, (await find())?.heldBytes ?? 0),
    drop: async () => dropSlot(await claim()),
    close: async () => (await opening?.catch(() => undefined))?.close(),
  }
}

function logged(table: TableName, facts: TableFacts, { values, whyWhole }: ChangedKeys): LoggedTable {
  const { key, keyTypes, obstacle, version } = facts
  if (obstacle !== null) return { obstacle }
  const rows = Array.from(values, (value): string[] => JSON.parse(value))
  const lists = key.map((_, place) => {
    const items = rows.map((row) => `"${row[place]?.replace(/["\\]/g, '\\$&')}"`)
    return `unnest(${textLiteral(`{${items.join(',')}}`)}::${keyTypes[place]}[])`
  })
  const names = key.map(quote).join(', ')
  const changedKeys = `ROWS FROM (${lists.join(', ')}) AS changed_keys(${names})`
  const changedRows = `(SELECT * FROM ${qualified(table)} WHERE (${names}) IN (SELECT * FROM ${changedKeys})) AS changed`
  return { version, whyWhole, changedKeys, changedRows }
}
