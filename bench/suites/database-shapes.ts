// Each load mode and a read, on inputs of other shapes than the orders, against each server's own client.
import { deepStrictEqual } from 'node:assert'
import { compare, dataPath, duckdb, fileSource, fileTarget, generated, hydra } from '../harness.ts'
import { type Database, inShell, mariadb, psql, shellWords, withServer } from '../servers.ts'

const WIDE = Array.from({ length: 999 }, (_, index) => `c${index}`)
const notes = (rows: number, note: string): string => `SELECT i AS id, ${note} AS note FROM range(${rows}) AS t(i)`

/** Each has an `id`, and these other columns. */
const SHAPES = [
  { name: 'seven rows', columns: ['note text'], query: notes(7, "'n' || i") },
  {
    name: '1,000 columns',
    columns: WIDE.map((name) => `${name} int`),
    query: `SELECT i AS id, ${WIDE.map((name) => `hash(i, '${name}') % 1000 AS ${name}`)} FROM range(5000) AS t(i)`,
  },
  {
    name: 'a few long texts among short ones',
    columns: ['note text'],
    query: notes(200_000, `CASE WHEN i % 200 = 199 THEN repeat('a "long", text' || chr(10), 2000) ELSE 'n' || i END`),
  },
]

/** What a server's own client would be given. */
interface Client {
  run(db: Database, ...statements: string[]): string[]
  load(table: string, csv: string): string
  merge(names: readonly string[]): string
  dump(db: Database): string[]
}

const PSQL: Client = {
  run: (db, ...statements) => psql(db, 'BEGIN', ...statements, 'COMMIT'),
  load: (table, csv) => `\\copy ${table} FROM '${csv}' CSV HEADER`,
  merge: (names) => `ON CONFLICT (id) DO UPDATE SET ${names.map((name) => `${name} = excluded.${name}`)}`,
  dump: (db) => psql(db, '\\copy ours TO STDOUT CSV HEADER'),
}

const MARIADB: Client = {
  run: (db, ...statements) => mariadb(db, ['BEGIN', ...statements, 'COMMIT'].join('; ')),
  load: (table, csv) =>
    `LOAD DATA LOCAL INFILE '${csv}' INTO TABLE ${table} FIELDS TERMINATED BY ',' ENCLOSED BY '"' IGNORE 1 LINES`,
  merge: (names) => `ON DUPLICATE KEY UPDATE ${names.map((name) => `${name} = VALUES(${name})`)}`,
  dump: (db) => mariadb(db, 'SELECT * FROM ours'),
}

async function timeShapes(title: string, client: Client, db: Database): Promise<void> {
  for (const [index, { name, columns, query }] of SHAPES.entries()) {
    const csv = await generated(`database-shape-${index}.csv`, (path) => duckdb(`COPY (${query}) TO '${path}'`))
    const names = columns.map((column) => column.split(' ')[0] ?? '')
    const totals = `SELECT count(*), sum(id), sum(length(concat(${names.at(-1)}, ''))) FROM`
    const expected = await duckdb(`${totals} (${query})`)
    const recreate = (table: string) =>
      db.sql(`DROP TABLE IF EXISTS ${table}; CREATE TABLE ${table} (id int PRIMARY KEY, ${columns})`)
    // In this order, each mode finds the rows that the one before has left.
    const modes = {
      append: [client.load('theirs', csv)],
      replace: ['DELETE FROM theirs', client.load('theirs', csv)],
      upsert: [
        `CREATE TEMPORARY TABLE fresh (id int, ${columns})`,
        client.load('fresh', csv),
        `INSERT INTO theirs SELECT * FROM fresh ${client.merge(names)}`,
      ],
    }
    for (const [mode, statements] of Object.entries(modes)) {
      const to = db.target('ours', { mode, ...(mode === 'upsert' && { key: 'id' }) })
      const contenders = [
        { name: 'its own client', command: client.run(db, ...statements), table: 'theirs' },
        {
          name: 'Hydra',
          command: hydra('database-shape', { sources: { rows: fileSource('csv', csv) }, to }),
          table: 'ours',
        },
      ].map(({ table, ...one }) => ({ ...one, before: () => mode === 'append' && recreate(table) }))
      const verify = async (): Promise<void> => {
        for (const table of ['theirs', 'ours']) deepStrictEqual(await db.sql(`${totals} ${table}`), expected)
      }
      await compare(`${title}, ${name}: ${mode}`, contenders, verify, 1)
    }
    const [theirs, ours] = [dataPath('out-database-shape.txt'), dataPath('out-database-shape.csv')]
    const job = { sources: { rows: db.source({ table: 'ours' }) }, to: fileTarget('csv', ours) }
    const contenders = [
      { name: 'its own client', command: inShell(`${shellWords(client.dump(db))} > ${shellWords([theirs])}`) },
      { name: 'Hydra', command: hydra('database-shape', job) },
    ]
    const verify = async (): Promise<void> =>
      deepStrictEqual(await duckdb(`${totals} read_csv('${ours}', quote = '"')`), expected)
    await compare(`${title}, ${name}: out`, contenders, verify, 1)
  }
}

export default async function databaseShapes(): Promise<void> {
  await withServer('PostgreSQL', (db) => timeShapes('PostgreSQL', PSQL, db))
  await withServer('MariaDB', (db) => timeShapes('MariaDB', MARIADB, db))
}
