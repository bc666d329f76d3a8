import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { startPostgresql } from '../../support/servers/postgresql.ts'
import { job } from '../database/jobs.ts'

/** Few rows on each of 2,500 pages, with some moved out of the order in which they were added. */
const large = (key = '', id = 'n * 3 - 9000') => `
  CREATE TABLE t (id bigint, part int, note text ${key && `, PRIMARY KEY (${key})`}) WITH (fillfactor = 10);
  INSERT INTO t SELECT ${id}, -n, repeat('x', 330) FROM generate_series(1, 5000) n;
  UPDATE t SET note = 'moved' WHERE part % 97 = 0; DELETE FROM t WHERE part % 89 = 0; ANALYZE t`

/** Stands between a job and its server. `before` can hold back what each connection sends, or cut it. */
async function relay(db, before = async (_) => undefined) {
  const copies = []
  const server = createServer(async (client) => {
    const connection = copies.push(0) - 1
    const upstream = connect(db.connection.port, db.connection.host).on('error', () => undefined)
    upstream.pipe(client.on('error', () => undefined).on('close', () => upstream.destroy()))
    try {
      for await (const bytes of client) {
        const isCopy = bytes.includes('COPY (')
        if (isCopy) copies[connection]++
        await before({ connection, isCopy, client })
        upstream.write(bytes)
      }
    } catch {
      upstream.destroy()
    }
  })
  await once(server.listen(0, db.connection.host), 'listening')
  onTestFinished(() => void server.close())
  return { copies, workspace: job(db.source({ table: 't' }, { port: server.address().port })) }
}

/** Holds the first connection's rows back until the second has asked for some, and `meanwhile` has run. */
function bothCopying(meanwhile = async (_) => undefined) {
  let release = (_) => undefined
  const released = new Promise((resolve) => {
    release = resolve
  })
  return async ({ connection, isCopy, client }) => {
    if (isCopy) await (connection === 0 ? released : meanwhile(client).then(release))
  }
}

async function rowsOf(workspace, threads = 2) {
  await workspace.succeeds('job', { threads })
  return workspace.read('job/out.csv')
}

export function readsInRanges(server) {
  describe('a large table', () => {
    async function filled(statements) {
      const db = await server().database()
      await db.sql(statements)
      const { copies, workspace } = await relay(db)
      const whole = await rowsOf(workspace, 1)
      expect(copies).toEqual([1])
      return { db, whole }
    }

    test.each([
      ['no key', large()],
      ['a key', large('id')],
      ['a key whose first column repeats', large('id, part', 'n / 700')],
      ['more rows than the server believes', `${large()}; INSERT INTO t SELECT * FROM t LIMIT 1500`],
    ])('with %s is read on two connections, in one order and at one moment', async (_, statements) => {
      const { db, whole } = await filled(statements)
      const changing = bothCopying(() => db.sql('DELETE FROM t WHERE part % 2 = 0'))
      const { copies, workspace } = await relay(db, changing)
      expect([(await rowsOf(workspace)) === whole, copies.length]).toEqual([true, 2])
    })

    test.each([
      ['its rows are not stored by its key', large('id', 'n * 2749 % 5003')],
      ['it has a policy', `${large()}; ALTER TABLE t ENABLE ROW LEVEL SECURITY`],
      ['another inherits from it', `${large()}; CREATE TABLE heir () INHERITS (t); INSERT INTO heir VALUES (1, 1, '')`],
      [
        'only its columns may be read',
        `${large()}; REVOKE SELECT ON t FROM etl; GRANT SELECT (id, part, note) ON t TO etl`,
      ],
      [
        'the server shares no snapshot',
        `${large()}; SET ROLE admin; REVOKE ALL ON FUNCTION pg_export_snapshot FROM public`,
      ],
    ])('is read by one statement if %s', async (_, statements) => {
      const { db, whole } = await filled(statements)
      const { copies, workspace } = await relay(db)
      expect([(await rowsOf(workspace)) === whole, copies]).toEqual([true, [1]])
    })

    test('is read by one statement on a standby', async () => {
      const standby = await startPostgresql()
      onTestFinished(() => standby.stop())
      const db = await standby.database()
      await db.sql(large('id'))
      const whole = await rowsOf(job(db.source({ table: 't' })))
      await standby.becomeStandby()
      const { copies, workspace } = await relay(db)
      expect([(await rowsOf(workspace)) === whole, copies]).toEqual([true, [1]])
    })

    test('does not wait for a second connection that gets no answer', async () => {
      const { db, whole } = await filled(large())
      const { workspace } = await relay(db, ({ connection }) => connection > 0 && new Promise(() => undefined))
      expect((await rowsOf(workspace)) === whole).toBe(true)
    })

    test('waits for upkeep of its long values, on either connection', async () => {
      const { db, whole } = await filled(`${large()}; ALTER TABLE t ALTER note SET STORAGE external;
        UPDATE t SET note = repeat('y', 3000) WHERE part % 50 = 0`)
      const [[toast]] = await db.sql("SELECT reltoastrelid::regclass FROM pg_class WHERE relname = 't'")
      const locks = `SET ROLE admin; SELECT FROM pg_locks WHERE relation = '${toast}'::regclass AND mode = 'ShareLock'`
      let upkeep: Promise<unknown> | undefined
      async function startUpkeep() {
        if (upkeep) return
        upkeep = db.sql(`SET ROLE admin; REINDEX TABLE ${toast}; SELECT pg_sleep(0.6)`)
        // A slow machine may not see the lock before it has gone.
        await vi.waitUntil(async () => (await db.sql(locks)).length > 0).catch(() => undefined)
      }
      const { workspace } = await relay(db, bothCopying(startUpkeep))
      expect((await rowsOf(workspace)) === whole).toBe(true)
      await upkeep
    })

    test('is not cut short when the second connection is lost', async () => {
      const { db } = await filled(large())
      const { workspace } = await relay(
        db,
        bothCopying(async (client) => client.destroy()),
      )
      const { error } = await workspace.run('job', { threads: 2 })
      expect([error?.message, workspace.exists('job/out.csv')]).toEqual([expect.stringContaining('was lost'), false])
    })
  })
}
