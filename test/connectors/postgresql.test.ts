import { afterAll, beforeAll, expect, test } from 'vitest'
import { dialect } from '../../src/databases/postgresql/index.ts'
import { describeWith } from '../support/requires.ts'
import { hasPostgresql, startPostgresql } from '../support/servers/postgresql.ts'
import { lines } from '../support/workspace.ts'
import { conformsOn, loadsLikeAServer, readsLikeAServer, refusesMisfits, runExample } from './database/behaviours.ts'
import { connectsSafely, survivesBrokenLoads } from './database/faults.ts'
import { filtersOnTheServer } from './database/filters.ts'
import { loadsFromCsv } from './database/from-csv.ts'
import { loadsIncrementally } from './database/incremental.ts'
import { extract, job, loading, typesOf } from './database/jobs.ts'
import { followsMissingRows } from './database/missing-rows.ts'
import { replacesPartitions, tableOn } from './database/partitions.ts'
import { commitsTablesTogether } from './database/transactions.ts'
import { comparesAsTheServerDoes } from './postgresql/modes.ts'
import { waitsForOpenTransactions } from './postgresql/open-transactions.ts'
import { readsInRanges } from './postgresql/ranges.ts'
import { ignoresServerSettings } from './postgresql/settings.ts'
import { fillsSideBySide } from './postgresql/side-by-side.ts'
import { fitsItsSurroundings } from './postgresql/surroundings.ts'

/** A declared type, a value, its type in steps, and its text there if that differs. */
const VALUES = [
  ['smallint', '-32768', 'int'],
  ['bigint', '-9223372036854775808', 'int'],
  ['real', '1.1', 'float'],
  ['double precision', '0.30000000000000004', 'float'],
  ['double precision', '-Infinity', 'float', '-inf'],
  ['numeric(20,4)', '0.0042', 'decimal(20,4)'],
  ['numeric(6,2)', 'NaN', 'str'],
  ['numeric(60,10)', `${'9'.repeat(50)}.0000000001`, 'str'],
  ['numeric', '-12.50', 'decimal(38,2)'],
  ['numeric', `1${'0'.repeat(38)}`, 'str'],
  ['boolean', 'false', 'bool'],
  ['char(4)', 'a', 'str', 'a   '],
  ['date', '0044-03-15 BC', 'date', '0044-03-15 (BC)'],
  ['date', 'infinity', 'date'],
  ['time(3)', '24:00:00', 'time'],
  ['timestamp', '2025-03-09 02:30:00.000001', 'datetime'],
  ['timestamptz', '2025-06-01 00:30:00+02', 'instant', '2025-05-31 22:30:00+00:00'],
  ['timestamptz', '0044-03-15 10:00:00+00 BC', 'instant', '0044-03-15 (BC) 10:00:00+00:00'],
  ['money', '$1,234.50', 'str', '1234.50'],
  ['money[]', '{1.5}', 'json', '["1.50"]'],
  ['daterange', '[2025-03-04,)', 'str'],
  ['timestamptz[]', '{"0044-03-15 10:00:00+00 BC"}', 'json', '["0044-03-15 10:00:00+00 BC"]'],
  ['interval day to minute', '-1 days +02:03:00', 'str'],
  ['timetz', '10:00:00+02', 'str'],
  ['interval', '1 mon -2 days', 'str'],
  ['bytea', '\\x00ff5c', 'bytes', 'AP9c'],
  ['bytea', '', 'bytes'],
  ['json', '{"b": 1.10,\n "a": "x y"}', 'json', '{"b":1.10,"a":"x y"}'],
  ['jsonb', '[12345678901234567890.123456789]', 'json'],
  ['uuid', '5f0c8a52-1b1e-4c57-9d55-0a4f3c2b1d00', 'str'],
  ['mood', 'so so', 'str'],
  ['price', '1.50', 'decimal(8,2)'],
  ['mood[]', '{"so so",ok}', 'json', '["so so","ok"]'],
  ['text[]', '{"a,{b}","q\\"\\\\",NULL,"NULL","","x\ny"}', 'json', '["a,{b}","q\\"\\\\",null,"NULL","","x\\ny"]'],
  ['int[]', '[0:1][1:2]={{1,2},{3,NULL}}', 'json', '[[1,2],[3,null]]'],
  ['int[]', '{}', 'json', '[]'],
  ['float8[]', '{1.5,NaN}', 'json', '[1.5,"NaN"]'],
  ['bool[]', '{t,f}', 'json', '[true,false]'],
  ['jsonb[]', '{"{\\"a\\": 12345678901234567890123}","[1]"}', 'json', '[{"a":12345678901234567890123},[1]]'],
  ['box[]', '{(1,1),(0,0);(2,2),(0,0)}', 'str'],
]
const TYPES = `CREATE TYPE mood AS ENUM ('ok', 'so so'); CREATE DOMAIN price AS numeric(8,2) CHECK (VALUE > 0);
  CREATE TABLE t (${VALUES.map(([type], index) => `c${index} ${type}`)});
  INSERT INTO t VALUES (${VALUES.map(([, value]) => `'${value}'`)}), (${VALUES.map(() => 'NULL')})`

describeWith('PostgreSQL', hasPostgresql, 'PostgreSQL', () => {
  let running = null
  const server = () => running
  beforeAll(async () => {
    running = await startPostgresql(undefined, ['de_DE', 'ja_JP'])
  })
  afterAll(() => running?.stop())

  conformsOn('postgresql', server)
  readsLikeAServer(server)
  loadsIncrementally(server)
  followsMissingRows(server)
  comparesAsTheServerDoes(server)
  replacesPartitions(tableOn(server))
  waitsForOpenTransactions(server)
  filtersOnTheServer(server, { text: 'text', moment: 'timestamptz', analyze: 'VACUUM ANALYZE heap' })
  loadsLikeAServer(server)
  loadsFromCsv(server, { moment: 'timestamp(2)' })
  fillsSideBySide(server)
  readsInRanges(server)
  ignoresServerSettings(server)
  fitsItsSurroundings(server)
  commitsTablesTogether(server, dialect)
  survivesBrokenLoads(server)
  connectsSafely(server)
  refusesMisfits(server, [
    ['smallint', '32768', '32767'],
    ['real', '0.123456789', '0.1'],
    ['numeric(50,2)', '1.005', '1.500'],
    ['numeric(50,2)', '1e-9', '1.25e+20'],
    ['numeric(5,-2)', '150', '100'],
    ['numeric(5,2)[]', '[1.005]', '[1.25]'],
    ['varchar(3)', 'abc ', '😀😀😀'],
    ['text', 'a\0b', 'ab'],
    ['"char"', '\x001', 'a'],
    ['timestamp(0)', '2025-03-04 10:00:00.5', '2025-03-04 10:00:00'],
    ['time(3)', '10:00:00.0005', '10:00:00.005'],
    ['text[]', '[{"a":1}]', '["{a}"]'],
    ['int[]', '1', '[1]'],
    ['"char"', 'yes', 'y'],
    ['name[]', `["${'n'.repeat(64)}"]`, '["n"]'],
    ['varchar(2)[]', '["ab "]', '["ab",null]'],
    ['date[]', '["2025-03-04 10:30"]', '["2025-03-04","infinity",null]'],
    ['date[]', '["03/04/2025"]', '[["0044-03-15 BC"]]'],
    ['timestamp[]', '["2025-03-04 10:30:00+02"]', '["2025-03-04T10:30:00.5Z"]'],
    ['timestamptz(0)[]', '["2025-03-04 10:30:00.5+02"]', '["2025-03-04 10:30:00+05:30"]'],
    ['time[]', '["10:30:00+02"]', '["10:30"]'],
    ['real[]', '[1,0.123456789]', '[0.1,-1e10,"NaN"]'],
    ['timetz(0)', '10:00:00.5+02', '10:00:00-02'],
    ['interval day', '1 day 05:00:00', '1 year 2 mons -3 days 00:00:00'],
    ['interval day', '0.5 days', 'P1Y2M3DT0S'],
    ['interval year', '1 year 2 mons', '3'],
    ['interval year to month', 'P1DT1M', '1-2'],
    ['interval hour', '05:30', '2 days 100:00:00'],
    ['interval hour to minute', '05:30:01', '1 hour 5 min'],
    ['interval(0)', '00:00:01.5', '1.5 hours'],
    ['interval(0)', '1500 ms', '1 day 00:00:01.000'],
    ['interval day[]', '["5 hours"]', '["5 days"]'],
    ['daterange', '[2025-03-04 10:30,)', '[2025-03-04,2025-03-05)'],
    ['tsrange', '["2025-03-04 10:30+02",)', '["2025-03-04 10:30:00",infinity]'],
    ['money', '12,50', '-$1,250.50'],
    ['money[]', '[1.005]', '[1.25]'],
    ['uuid', 'x', '5F0C8A52-1B1E-4C57-9D55-0A4F3C2B1D00'],
  ])

  test('every type has its place in steps', async () => {
    const db = await server().database()
    await db.sql(TYPES)
    const { columns, rows } = await job(db.source({ table: 't' })).preview()
    expect(columns.map(({ type }, index) => [type, rows[0][index], rows[1][index]])).toEqual(
      VALUES.map(([, value, type, text = value]) => [type, text, null]),
    )
  })

  test('every type survives a copy, and a new table keeps what was declared', async () => {
    const db = await server().database()
    await db.sql(`${TYPES}; CREATE TABLE existing (LIKE t)`)
    const declared = (table) =>
      db.sql(
        `SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = '${table}'::regclass ORDER BY attnum`,
      )
    await db.sql('CREATE TABLE filtered (LIKE t)')
    // Only with a step do the rows pass through the engine.
    for (const [table, ...steps] of [['existing'], ['made'], ['filtered', { filter: { expr: 'true' } }]]) {
      await job(db.source({ table: 't' }), db.target(table), steps).succeeds()
      expect(await db.sql(`SELECT * FROM ${table}`)).toEqual(await db.sql('SELECT * FROM t'))
      expect(await declared(table)).toEqual(await declared('t'))
    }
    const elsewhere = await server().database()
    await job(db.source({ query: 'SELECT * FROM t' }), elsewhere.target('t')).succeeds()
    expect(await typesOf(elsewhere.source({ table: 't' }))).toEqual(await typesOf(db.source({ table: 't' })))
  })

  test('a domain of the same name elsewhere does not round a value', async () => {
    const [db, other] = [await server().database(), await server().database()]
    const schema = (scale) => `CREATE DOMAIN price AS numeric(8,${scale}); CREATE TABLE t (id int, n price)`
    await Promise.all([db.sql(`${schema(2)}; INSERT INTO t VALUES (1, 1.25)`), other.sql(schema(1))])
    expect(await job(db.source({ table: 't' }), other.target('t')).fails()).toContain('"1.25"')
  })

  test('a large copy between tables keeps every line whole', async () => {
    const db = await server().database()
    await db.sql(`CREATE TABLE t AS SELECT id, repeat(E'\\\\é\\n', CASE id WHEN 9 THEN 700000 ELSE id % 999 END) AS note
      FROM generate_series(1, 4000) AS id`)
    await job(db.source({ table: 't' }), db.target('made', { connections: 3 })).succeeds()
    expect(await db.sql('SELECT count(*), count(t.id) FROM made LEFT JOIN t USING (id, note)')).toEqual([
      ['4000', '4000'],
    ])
  })

  test('arrays come back from a file', async () => {
    const db = await server().database()
    await db.sql(`${TYPES}; CREATE TABLE back (LIKE t)`)
    const columns = VALUES.flatMap(([, , type], index) => (type === 'json' ? `c${index}` : []))
    const select = [{ select: { columns } }]
    const { csv } = await extract(db.source({ table: 't', limit: 1 }), select)
    await loading(csv, db.target('back')).succeeds()
    expect((await extract(db.source({ table: 'back' }), select)).csv).toBe(csv)
  })

  test('a numeric of no size keeps the scale of each value', async () => {
    const db = await server().database()
    await db.sql('CREATE TABLE t (n numeric); INSERT INTO t VALUES (1.5), (1.500); CREATE TABLE other (LIKE t)')
    await job(db.source({ table: 't' }), db.target('other'), [{ filter: { expr: 'n * 2 == 3' } }]).succeeds()
    expect(await db.sql('SELECT * FROM other')).toEqual([['1.5'], ['1.500']])
  })

  test('a collation that ignores case does not change a filter', async () => {
    const db = await server().database()
    await db.sql(`CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
      CREATE TABLE t (s text COLLATE loose); INSERT INTO t VALUES ('a'), ('A')`)
    const kept = async (expr) => (await extract(db.source({ table: 't' }), [{ filter: { expr } }])).csv
    expect([await kept("s == 'a'"), await kept("s != 'a'")]).toEqual([lines('s', 'a'), lines('s', 'A')])
  })

  test('a filter on a uuid can use an index, and stays exact', async () => {
    const db = await server().database()
    const id = '5f0c8a52-1b1e-4c57-9d55-0a4f3c2b1d00'
    await db.sql(`CREATE TABLE t (id uuid); INSERT INTO t VALUES ('${id}')`)
    const finding = (text) => [db.source({ table: 't' }), [{ filter: { expr: `id == '${text}'` } }]]
    const [from, steps] = finding(id)
    expect((await job(from, undefined, steps).hdrctl('explain', 'job')).stdout).toContain(`"id" = '${id}'`)
    for (const text of [id, id.toUpperCase(), 'none'])
      expect((await extract(...finding(text))).run.rowsWritten).toBe(text === id ? 1 : 0)
  })

  test('two spellings of one key are one row, and the last wins', async () => {
    const db = await server().database()
    const id = '5f0c8a52-1b1e-4c57-9d55-0a4f3c2b1d00'
    await db.sql('CREATE TABLE t (id uuid, note text)')
    const csv = lines('id,note', `${id},first`, `${id.toUpperCase()},last`)
    await loading(csv, db.target('t', { mode: 'upsert', key: 'id' })).succeeds()
    expect(await db.sql('SELECT * FROM t')).toEqual([[id, 'last']])
  })

  test('an error after the first rows fails the read', async () => {
    const db = await server().database()
    const query = 'SELECT 1 / (50000 - n) AS ratio FROM generate_series(1, 60000) AS n'
    expect(await job(db.source({ query })).fails()).toContain('division by zero')
  })

  test('a table is found in, or made in, its schema', async () => {
    const db = await server().database()
    await loading(lines('id', 1), db.target('a.b', {}, { schema: 'ignored' })).succeeds()
    await loading(lines('id', 2), db.target('"b.c"', {}, { schema: 'a' })).succeeds()
    const query = 'SELECT * FROM b UNION ALL SELECT * FROM "b.c"'
    expect((await extract(db.source({ query }, { schema: 'a' }))).csv).toBe(lines('id', 1, 2))
  })

  test('replace works on a partitioned table, under a deferred foreign key', async () => {
    const db = await server().database()
    await db.sql(`CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, note text) PARTITION BY RANGE (id);
      CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (9); INSERT INTO t (note) VALUES ('old');
      CREATE TABLE child (id int REFERENCES t DEFERRABLE); INSERT INTO child VALUES (1)`)
    expect(await loading(lines('id,note', '2,new'), db.target('t', { mode: 'replace' })).fails()).toContain('child')
    await loading(lines('id,note', '1,new'), db.target('t', { mode: 'replace' })).succeeds()
    expect(await db.sql('SELECT * FROM t')).toEqual([['1', 'new']])
  })

  test('the example upserts its orders', async () => {
    const db = await server().database()
    await runExample('postgresql-upsert', db)
    expect(await db.sql('SELECT count(*), sum(amount) FROM orders')).toEqual([['3', '171.40']])
  })
})
