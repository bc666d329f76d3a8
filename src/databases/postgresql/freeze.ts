import { problem } from '../../core/diagnostics/diagnostic.ts'
import type { Connection } from './connection.ts'
import { textLiteral } from './syntax.ts'

const MOST_TRIES = 5
const NOT_ALLOWED = '42501'

/** Of the relations that this transaction has locked, those whose file is not the one that its snapshot shows. */
const REWRITTEN = `
  SELECT FROM pg_locks JOIN pg_class ON pg_class.oid = relation
  WHERE pid = pg_backend_pid() AND relkind IN ('r', 'm') AND relfilenode <> 0
    AND relfilenode <> pg_relation_filenode(pg_class.oid)`

/** Unlike `LOCK TABLE`, this works for every kind of relation, and with rights to only some columns. */
async function lockForReading(connection: Connection, origins: readonly string[]): Promise<void> {
  for (const origin of origins) await connection.query(`SELECT FROM ${origin} LIMIT 0`)
}

/**
 * Takes a new snapshot in which these tables can be read. A table that is truncated or rewritten
 * looks empty to an earlier snapshot, so each is locked against that, and checked for having escaped just before.
 */
export async function freeze(connection: Connection, origins: readonly string[]): Promise<void> {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    await connection.beginAgain()
    await lockForReading(connection, origins)
    const rewritten = await connection.attempt(REWRITTEN, ({ code }) => code === NOT_ALLOWED)
    // A role that may not see locks cannot tell. Its second try at least comes after any wait for one.
    if (typeof rewritten === 'number' ? rewritten === 0 : tries > 0) return
  }
  throw problem('a table was truncated or rewritten each time that the run began to read', {
    hint: 'Run the job again.',
  })
}

/**
 * Gives what begins another transaction, in this mode, that shows the connection's snapshot. A standby gives nothing.
 * While a transaction on its primary has over 64 subtransactions, releases such as 15.18 export a snapshot in which no
 * transaction is open. Whoever reads with that marks their changes as aborted, and the standby stays wrong for everyone.
 */
export async function exportSnapshot(connection: Connection, mode: string): Promise<string | undefined> {
  const [exported] = await connection.rows<{ name: string }>(
    'SELECT pg_export_snapshot() AS name WHERE NOT pg_is_in_recovery()',
  )
  return exported && `${mode}; SET TRANSACTION SNAPSHOT ${textLiteral(exported.name)}`
}

/**
 * For a connection that shows another's snapshot. It must not queue behind an `ALTER TABLE` that waits for the first connection,
 * which waits for this one's rows: the server cannot see that deadlock.
 */
export async function lockOrGiveUp(connection: Connection, origins: readonly string[]): Promise<void> {
  await connection.query("SET LOCAL lock_timeout = '200ms'")
  await lockForReading(connection, origins)
  // Each long value takes a lock of its own when it is read, and may wait for a `VACUUM` or a `REINDEX`.
  await connection.query('SET LOCAL lock_timeout TO DEFAULT')
}
