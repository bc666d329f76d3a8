import { afterAll, beforeAll, expect, test } from 'vitest'
import { describeWith } from '../support/requires.ts'
import { hasMysql, startMysql } from '../support/servers/mysql.ts'
import { hasPostgresql, startPostgresql } from '../support/servers/postgresql.ts'
import { fileSource, fileTarget, lines, Workspace } from '../support/workspace.ts'
import { extract, job, loading, quotedCell } from './database/jobs.ts'

const AWKWARD = {
  id: ['int', '1', '2', '3', '4'],
  text: ['str', '', '\\N', 'a\tb\r\n"😀"\\', '007'],
  whole: ['int', '9223372036854775807', '-9223372036854775808', '0', null],
  ratio: ['float', '0.30000000000000004', '1e+300', '5e-324', null],
  amount: ['decimal(38,10)', `${'9'.repeat(28)}.0000000001`, '-0.0000000001', '1.5', null],
  paid: ['bool', 'true', 'false', 'true', null],
  day: ['date', '0001-01-01', '9999-12-31', '1582-10-10', null],
  clock: ['time', '00:00:00', '23:59:59.999999', '12:00:00.5', null],
  wall: ['datetime', '2025-03-09 02:30:00.000001', '1969-12-31 23:59:59', '2100-01-01 00:00:00', null],
  moment: ['instant', '2025-11-02 01:30:00-05:00', '1900-01-01 00:00:00Z', '2040-01-01 00:00:00.25Z', null],
  raw: ['bytes', 'AP9cCg==', 'XE4=', 'CQ==', null],
  doc: ['json', '{"a":[1,"\\n\\\\"]}', '[]', '[null]', null],
}
const CAST = [{ cast: { mapping: Object.fromEntries(Object.entries(AWKWARD).map(([name, [type]]) => [name, type])) } }]
const CSV = lines(
  Object.keys(AWKWARD).join(),
  ...[1, 2, 3, 4].map((row) =>
    Object.values(AWKWARD)
      .map((values) => quotedCell(values[row]))
      .join(),
  ),
)
const SERVERS = ['postgresql', 'mysql']
const KINDS = [...SERVERS, 'csv', 'json', 'parquet', 'excel']
const PAIRS = KINDS.flatMap((from) => KINDS.map((to) => [from, to])).filter((pair) =>
  pair.some((kind) => SERVERS.includes(kind)),
)

describeWith('PostgreSQL and MariaDB', hasPostgresql && hasMysql, 'awkward values', () => {
  const [servers, databases] = [{}, {}]
  let count = 0
  beforeAll(async () => {
    servers.postgresql = await startPostgresql()
    servers.mysql = await startMysql()
    for (const kind of SERVERS) databases[kind] = await servers[kind].database()
  }, 900_000)
  afterAll(() => Promise.all(Object.values(servers).map((server) => server.stop())))

  function fresh(kind) {
    const [db, table] = [databases[kind], `t${++count}`]
    if (db) return { source: db.source({ table }), target: db.target(table, { mode: 'replace' }) }
    const path = new Workspace().path(`rows.${kind === 'excel' ? 'xlsx' : kind}`)
    return { source: fileSource(kind, path), target: fileTarget(kind, path) }
  }

  test.each(PAIRS)('survive from %s to %s', async (...kinds) => {
    const [from, to] = kinds.map(fresh)
    const original = loading(CSV, undefined, CAST)
    await original.succeeds()
    await loading(CSV, from.target, CAST).succeeds()
    // The second time, a server's table exists.
    for (const _time of [1, 2]) {
      await job(from.source, to.target).succeeds()
      expect((await extract(to.source, CAST)).csv).toBe(original.read('job/out.csv'))
    }
  })

  test.each([
    ['postgresql', "'NaN'::float8", 'mysql'],
    ['postgresql', "'infinity'::date", 'mysql'],
    ['postgresql', "'0044-03-15 BC'::date", 'mysql'],
    ['postgresql', "'12000-01-01'::timestamp", 'mysql'],
    ['mysql', "concat('a', char(0 USING utf8mb4))", 'postgresql'],
  ])('from %s, %s is refused by name', async (from, value, to) => {
    const source = databases[from].source({ query: `SELECT ${value} AS odd_one` })
    expect(await job(source, fresh(to).target).fails()).toContain('odd_one')
  })
})
