import fc from 'fast-check'
import { expect, test } from 'vitest'
import { RowSieve } from '../../src/databases/postgresql/copy-out.ts'
import { holds } from '../support/property.ts'
import { describeWith } from '../support/requires.ts'
import { hasPostgresql, startPostgresql } from '../support/servers/postgresql.ts'
import { fileTarget, Workspace } from '../support/workspace.ts'
import { counts, expectAlike, mirror, sharedServer } from './support.ts'

test("the rows of a COPY are told from the server's other messages, wherever the bytes are cut", async () => {
  const message = fc.tuple(
    fc.constantFrom('d', 'd', 'N', 'c'),
    fc.oneof(...[12, 60, 300].map((maxLength) => fc.uint8Array({ maxLength, size: 'max' }))),
  )
  const framed = ([letter, body]) =>
    Buffer.from([letter.charCodeAt(0), 0, 0, (body.length + 4) >> 8, body.length + 4, ...body])
  const law = fc.property(
    fc.array(message),
    fc.array(fc.oneof(...[30, 900].map((max) => fc.integer({ min: 1, max })))),
    (messages, sizes) => {
      const [bytes, rows, others] = [Buffer.concat(messages.map(framed)), [], []]
      const sieve = new RowSieve((other) => others.push(other))
      let at = 0
      for (const size of [...sizes, bytes.length]) {
        rows.push(sieve.sift(Buffer.from(bytes.subarray(at, at + size))))
        at += size
      }
      expect(Buffer.concat(rows)).toEqual(
        Buffer.concat(messages.flatMap(([letter, body]) => (letter === 'd' ? [body] : []))),
      )
      expect(Buffer.concat(others)).toEqual(Buffer.concat(messages.filter(([letter]) => letter !== 'd').map(framed)))
    },
  )
  await holds(law, 300)
})

describeWith('PostgreSQL', hasPostgresql, 'rows that pass the engine by', () => {
  const server = sharedServer(startPostgresql)
  const LARGE = ['a', 'b', 'c']
  const large = (type = 'int') =>
    `${LARGE.map(
      (name) => `CREATE TABLE ${name} (id ${type} PRIMARY KEY, note text);
        INSERT INTO ${name} SELECT i, repeat('x', 999) FROM generate_series(1, 5000) i;`,
    ).join('')} ANALYZE`
  async function pair(source, target = 'SELECT') {
    const [from, to] = [await server.database(), await server.database()]
    await Promise.all([from.sql(source), to.sql(target)])
    return [from, to]
  }
  const relations = async (db) =>
    (await db.sql("SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 1")).flat()
  const transactions = async (db, schema) =>
    Number(
      await db.sql(`SELECT count(DISTINCT xmin::text) FROM pg_attribute WHERE attname = 'note'
      AND attrelid IN (SELECT oid FROM pg_class WHERE relnamespace = '${schema}'::regnamespace)`),
    )

  test('keep every value in a new table, also of types that have no binary form or that the target lacks', async () => {
    const [from, to] = await pair(`CREATE TYPE mood AS ENUM ('calm');
      CREATE TABLE plain (n numeric, f real, d date, z timetz, at timestamptz, c char(3), b bytea, j json, u uuid);
      INSERT INTO plain VALUES ('1.50', '-0', '0044-03-15 BC', '10:00+05', 'infinity', 'é', '\\x000a', '{"a":  1}', gen_random_uuid());
      INSERT INTO plain (n) VALUES ('NaN'), (NULL);
      CREATE TABLE other AS SELECT ARRAY[E'a\\tb', NULL] AS list, 12.5::money AS price, interval '-1 day 2 hours' AS span;
      CREATE TABLE own AS SELECT 'calm'::mood AS mood; CREATE TABLE nothing (id int PRIMARY KEY)`)
    const run = await mirror(from, to).succeeds()
    await expectAlike(from, to, 'plain', 'other', 'own', 'nothing')
    expect(run.tables.map(({ rowsRead, rowsWritten }) => `${rowsRead} ${rowsWritten}`)).toEqual([
      '0 0',
      '1 1',
      '1 1',
      '3 3',
    ])
  })

  test.each([["'0001-01-01'"], ["'0044-03-15 BC'"]])(
    'print as the engine prints them, with the date %s',
    async (day) => {
      const db = await server.database()
      await db.sql(`CREATE TABLE t (n int8, a numeric(4,4), b numeric(38,0), c numeric(30,10), d date, t time, at timestamp);
      INSERT INTO t VALUES (-9223372036854775808, -0.05, -1e37, 0, ${day}, '24:00', ${day}),
        (0, 0, 0, -0.5, 'infinity', '00:00:00.000010', '-infinity'), (7, NULL, 1, 1e19, '12345-01-01', '01:02:03.5', '12345-01-01 00:00:00.120')`)
      const written = async (steps) => {
        const workspace = new Workspace().job({
          sources: { s: db.source({ table: 't' }) },
          steps,
          to: fileTarget('csv', 'out.csv'),
        })
        await workspace.succeeds()
        return workspace.read('job/out.csv')
      }
      expect(await written([])).toBe(await written([{ sort: { by: 'n' } }]))
    },
  )

  test('fill new tables side by side, with their keys, unless the schema is new', async () => {
    const [from, to] = await pair(large())
    expect(counts(await mirror(from, to).succeeds()).b).toEqual([5000, 5000, 0, 0])
    await expectAlike(from, to, ...LARGE)
    expect(await relations(to)).toEqual(LARGE.flatMap((name) => [name, `${name}_pkey`]))
    expect(await transactions(to, 'public')).toBe(3)
    await mirror(from, to, {}, { table: 'raw.{{ table }}' }).succeeds()
    expect(await to.sql('SELECT count(*) FROM raw.c')).toEqual([['5000']])
  })

  test('leave nothing if either end fails, and say which', async () => {
    const [from, to] = await pair(
      `CREATE DOMAIN code AS int; ${large('code')}`,
      'CREATE DOMAIN code AS int CHECK (VALUE < 5001)',
    )
    await mirror(from, to).fails('job', { beforeCommit: () => Promise.reject(new Error('no')) })
    expect(await relations(to)).toEqual([])
    await from.sql('INSERT INTO b VALUES (5001)')
    expect(await mirror(from, to).fails()).toMatch(/table b, destination.*code_check/s)
    await from.sql('DELETE FROM b WHERE id = 5001; CREATE VIEW bad AS SELECT 1 / (5000 - id) AS share FROM a')
    expect(await mirror(from, to, { tables: ['*', 'bad'] }).fails()).toMatch(
      /table bad, source shop.*division by zero/s,
    )
    expect(await relations(to)).toEqual([])
  })
})
