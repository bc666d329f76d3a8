import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import {
  type Contender,
  compare,
  dataPath,
  duckdb,
  fileSource,
  generated,
  hydra,
  measureOnce,
  ordersCsv,
} from '../harness.ts'
import { handWritten, ordersParquet } from '../workloads.ts'

const FILES = 10_000
const ROWS = 2_000_000
const LIST_FILES = fileURLToPath(new URL('../peers/list-files.mjs', import.meta.url))

const remove = (path: string): void => rmSync(path, { recursive: true, force: true })

async function nothingNew(): Promise<void> {
  const inbox = await generated(`inbox-${FILES}`, (folder) => {
    mkdirSync(folder, { recursive: true })
    for (let n = 0; n < FILES; n++) writeFileSync(join(folder, `${n}.csv`), `id,qty\n${n},1\n`)
  })
  remove(dataPath('jobs/lake-inbox'))
  const command = hydra('lake-inbox', {
    sources: { in: { type: 'csv', extract: { table: join(inbox, '*.csv'), incremental: { by: 'file' } } } },
    to: { type: 'csv', load: { table: 'out.csv', mode: 'append' } },
  })
  const { seconds } = measureOnce(command)
  await compare(
    `Nothing new among ${FILES} loaded files, which took ${seconds.toFixed(1)} s to load`,
    [
      { name: 'Node lists them', command: [process.execPath, LIST_FILES, inbox] },
      { name: 'Hydra', command },
    ],
    () => {
      const rows = readFileSync(dataPath('jobs/lake-inbox/out.csv'), 'utf8').trim().split('\n').length - 1
      if (rows !== FILES) throw new Error(`${rows} rows were loaded from ${FILES} files`)
    },
  )
}

async function partitionedWrite(from: 'Parquet' | 'CSV', column: string, title: string): Promise<void> {
  const source = await (from === 'CSV' ? ordersCsv : ordersParquet)(ROWS)
  const [ours, theirs] = [dataPath('lake-ours'), dataPath('lake-theirs')]
  const to = { type: 'parquet', load: { table: ours, mode: 'replace_partitions', partition_by: [column] } }
  const byHand = (name: string, query: string, folder: string, options = ''): Contender => ({
    name,
    command: handWritten(query, folder).map((part) =>
      part.replace(/^COPY .*/, `$& (FORMAT parquet, PARTITION_BY (${column})${options})`),
    ),
    before: () => remove(folder),
  })
  await compare(
    `${ROWS} rows of ${from} into ${title}`,
    [
      byHand('hand-written DuckDB', `FROM '${source}'`, theirs),
      // That mixes the rows of each partition. To keep their order, as Hydra does, it needs their numbers as a column.
      byHand(
        'DuckDB, keeping the order',
        `SELECT *, ${from === 'CSV' ? 'row_number() OVER ()' : 'file_row_number'} AS n FROM '${source}'`,
        dataPath('lake-ordered'),
        ', ORDER_BY (n)',
      ),
      {
        name: 'Hydra',
        command: hydra('lake-write', { sources: { in: fileSource(from.toLowerCase(), source) }, to }),
        before: () => remove(ours),
      },
    ],
    async () => {
      const digest = (folder: string) =>
        duckdb(
          `SELECT count(*), bit_xor(hash(order_id, customer_id::INT, city, amount::DECIMAL(10, 2), status, order_date::DATE)) FROM '${folder}/*=*/*.parquet'`,
        )
      if (String(await digest(ours)) !== String(await digest(theirs))) throw new Error('The folders hold other rows')
    },
  )
}

export default async function lake(): Promise<void> {
  await nothingNew()
  for (const from of ['Parquet', 'CSV'] as const) {
    await partitionedWrite(from, 'city', '7 partitions')
    await partitionedWrite(from, 'order_date', '700 partitions')
  }
}
