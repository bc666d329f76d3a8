// With BENCH_LARGE=1, it also compares the memory of 2,000,000 rows with that of 20,000,000.
import { spawnSync } from 'node:child_process'
import { hasMysql, startMysql } from '../../test/support/servers/mysql.ts'
import { hasPostgresql, postgresqlProgram, startPostgresql } from '../../test/support/servers/postgresql.ts'
import { type Contender, compare, dataPath, duckdb, fileSource, fileTarget, hydra, ordersCsv } from '../harness.ts'
import { peer } from '../workloads.ts'

const ROWS = 2_000_000
const COLUMNS =
  'order_id varchar(12), customer_id int, city varchar(20), amount decimal(10,2), status varchar(10), order_date date'
const TOTALS = 'count(*), count(DISTINCT order_id), sum(customer_id), sum(amount), max(city), min(status)'

type Database = Awaited<ReturnType<Awaited<ReturnType<typeof startPostgresql>>['database']>>

/** Throws unless every source gives the totals of the CSV. A source is a table of the database, or a file. */
async function requireTotals(db: Database, csv: string, ...sources: string[]): Promise<void> {
  const ofFile = (path: string) => duckdb(`SELECT ${TOTALS.replace('amount', 'amount::DECIMAL(10,2)')} FROM '${path}'`)
  const expected = String(await ofFile(csv))
  for (const source of sources) {
    const found = String(await (source.includes('.') ? ofFile(source) : db.sql(`SELECT ${TOTALS} FROM ${source}`)))
    if (found !== expected) throw new Error(`${source} gives ${found}, not ${expected}`)
  }
}

const recreate = (db: Database, table: string, more = '') =>
  db.sql(`DROP TABLE IF EXISTS ${table}; CREATE TABLE ${table} (${COLUMNS}${more})`)

const loading = (name: string, db: Database, csv: string, load?: object): Contender => ({
  name,
  command: hydra('database-in', { sources: { orders: fileSource('csv', csv) }, to: db.target('orders', load) }),
  before: () => recreate(db, 'orders'),
})

const PARQUET = dataPath('out-database.parquet')
const reading = (name: string, db: Database): Contender => ({
  name,
  command: hydra('database-out', {
    sources: { orders: db.source({ table: 'orders' }) },
    to: fileTarget('parquet', PARQUET),
  }),
})

/** None, unless a Python has both pandas and the driver. */
function pandas(kind: string, driver: string, db: Database): Contender[] {
  const python = [process.env.BENCH_PYTHON ?? 'python3', '/usr/bin/python3'].find(
    (one) => spawnSync(one, ['-c', `import pandas, ${driver}`]).status === 0,
  )
  const args = [peer('read_sql.py'), kind, JSON.stringify(db.connection), String(ROWS)]
  return python ? [{ name: `pandas with ${driver}, to memory`, command: [python, ...args] }] : []
}

async function postgresql(db: Database, csv: string): Promise<void> {
  const { host, port, user, password, database } = db.connection
  const psql = (...statements: string[]): string[] => [
    ...['env', `PGPASSWORD=${password}`, 'PGSSLMODE=disable', postgresqlProgram('psql'), '-X', '-v', 'ON_ERROR_STOP=1'],
    ...['-h', host, '-p', `${port}`, '-U', user, database, ...statements.flatMap((statement) => ['-c', statement])],
  ]
  const copyInto = (table: string): string => `\\copy ${table} FROM '${csv}' CSV HEADER`

  await compare(
    'PostgreSQL: a CSV into a table',
    [
      { name: 'psql \\copy', command: psql(copyInto('theirs')), before: () => recreate(db, 'theirs') },
      loading('Hydra', db, csv),
    ],
    () => requireTotals(db, csv, 'theirs', 'orders'),
  )

  await db.sql('VACUUM')
  const copied = dataPath('out-database.csv')
  await compare(
    'PostgreSQL: a table out',
    [
      { name: 'psql \\copy, to CSV', command: psql(`\\copy orders TO '${copied}' CSV HEADER`) },
      reading('Hydra, to Parquet', db),
      ...pandas('postgresql', 'psycopg2', db),
    ],
    () => requireTotals(db, csv, copied, PARQUET),
  )

  const halfFull = (table: string) =>
    db.sql(`DROP TABLE IF EXISTS ${table}; CREATE TABLE ${table} (${COLUMNS});
      INSERT INTO ${table} SELECT order_id, 0, city, 0, status, order_date FROM theirs WHERE customer_id % 2 = 0;
      ALTER TABLE ${table} ADD PRIMARY KEY (order_id); ANALYZE ${table}`)
  const changes = ['customer_id', 'city', 'amount', 'status', 'order_date'].map((name) => `${name} = excluded.${name}`)
  const merging = `INSERT INTO merged SELECT * FROM fresh ON CONFLICT (order_id) DO UPDATE SET ${changes}`
  await compare(
    'PostgreSQL: an upsert in which half the keys exist',
    [
      {
        name: 'psql \\copy, ON CONFLICT',
        command: psql('CREATE TEMPORARY TABLE fresh (LIKE merged)', copyInto('fresh'), merging),
        before: () => halfFull('merged'),
      },
      { ...loading('Hydra', db, csv, { mode: 'upsert', key: 'order_id' }), before: () => halfFull('orders') },
    ],
    () => requireTotals(db, csv, 'merged', 'orders'),
    1,
  )
}

async function mysql(db: Database, csv: string): Promise<void> {
  const { host, port, user, password, database } = db.connection
  const statement = `LOAD DATA LOCAL INFILE '${csv}' INTO TABLE theirs FIELDS TERMINATED BY ',' IGNORE 1 LINES`
  const client = ['mariadb', '--no-defaults', '--skip-ssl', '--default-character-set=utf8mb4', '--local-infile']
  const command = [...client, '-h', host, '-P', `${port}`, '-u', user, `-p${password}`, database, '-e', statement]
  await compare(
    'MariaDB: a CSV into a table',
    [{ name: 'mariadb, LOAD DATA', command, before: () => recreate(db, 'theirs') }, loading('Hydra', db, csv)],
    () => requireTotals(db, csv, 'theirs', 'orders'),
  )
  await compare('MariaDB: a table out', [reading('Hydra, to Parquet', db), ...pandas('mysql', 'MySQLdb', db)], () =>
    requireTotals(db, csv, PARQUET),
  )
}

async function memory(title: string, db: Database): Promise<void> {
  for (const rows of [ROWS, ROWS * 10]) {
    const csv = await ordersCsv(rows)
    const contenders = [loading('in', db, csv), reading('out, to Parquet', db)]
    await compare(`${title}: ${rows.toLocaleString('en')} rows`, contenders, () => requireTotals(db, csv, PARQUET), 1)
  }
}

export default async function databases(): Promise<void> {
  const servers = [
    { title: 'PostgreSQL', isInstalled: hasPostgresql, start: () => startPostgresql([]), run: postgresql },
    {
      title: 'MariaDB',
      isInstalled: hasMysql,
      start: () => startMysql(['--character-set-server=utf8mb4']),
      run: mysql,
    },
  ]
  for (const { title, isInstalled, start, run } of servers) {
    if (!isInstalled) {
      console.log(`\n${title} is not installed: see scripts/install-test-servers.sh`)
      continue
    }
    const server = await start()
    try {
      const db = await server.database()
      await run(db, await ordersCsv(ROWS))
      if (process.env.BENCH_LARGE) await memory(title, db)
    } finally {
      await server.stop()
    }
  }
}
