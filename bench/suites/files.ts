import { copyFileSync, mkdirSync } from 'node:fs'
import { compare, dataPath, duckdb, fileSource, fileTarget, generated, hydra, ordersQuery } from '../harness.ts'
import { handWritten, requireSameRows } from '../workloads.ts'

const PATTERN_FILES = 1000
const OLD_ROWS = 1_000_000
const HAND_WRITTEN = 'hand-written DuckDB'

const output = (name: string): string => dataPath(`files-out-${name}`)

function toCsv(title: string, type: string, path: string, columns = '*'): Promise<unknown> {
  const [ours, theirs] = [output('ours.csv'), output('theirs.csv')]
  const job = { sources: { in: fileSource(type, path) }, to: fileTarget('csv', ours) }
  const byHand = { name: HAND_WRITTEN, command: handWritten(`SELECT ${columns} FROM '${path}'`, theirs) }
  return compare(title, [{ name: 'Hydra', command: hydra('files-read', job) }, byHand], () =>
    requireSameRows([ours, theirs]),
  )
}

async function jsonShapes(): Promise<void> {
  const lines = (name: string, columns: string, rows: number): Promise<string> =>
    generated(`files-${name}.jsonl`, (path) =>
      duckdb(`COPY (SELECT ${columns} FROM range(${rows}) AS t(i)) TO '${path}'`),
    )
  const nested =
    "i AS id, {name: 'n' || i, geo: {lat: i % 9000 / 100}} AS who, [{sku: 's' || i % 99, qty: i % 5}] AS items"
  await toCsv(
    'Nested JSON Lines to CSV, 500000 rows',
    'json',
    await lines('nested', nested, 500_000),
    'id, who.name, who.geo.lat, to_json(items)',
  )
  const wide = Array.from({ length: 1000 }, (_, n) => `${n % 2 ? "'v' || " : ''}hash(i, ${n}) % 1000 AS c${n}`)
  await toCsv('JSON Lines of 1000 columns to CSV, 2000 rows', 'json', await lines('wide', wide.join(), 2000))
  const long = 'hash(i) // 2 AS id, hash(i, 1) / 1e19 AS x, hash(i, 2) / 1e17 AS y'
  await toCsv('JSON Lines of long numbers to CSV, 500000 rows', 'json', await lines('long', long, 500_000))
}

async function patterns(): Promise<void> {
  for (const type of ['csv', 'json', 'parquet']) {
    const folder = await generated(`files-parts-${type}`, (path) => {
      mkdirSync(path, { recursive: true })
      const copies = Array.from(
        { length: PATTERN_FILES },
        (_, part) => `COPY (FROM orders WHERE rowid // 100 = ${part}) TO '${path}/${PATTERN_FILES + part}.${type}'`,
      )
      return duckdb([`CREATE TABLE orders AS ${ordersQuery(PATTERN_FILES * 100)}`, ...copies].join(';'))
    })
    await toCsv(`${PATTERN_FILES} ${type} files of 100 rows to CSV`, type, `${folder}/*.${type}`)
  }
}

async function loadModes(): Promise<void> {
  const fresh = await generated('files-new-orders.parquet', (path) =>
    duckdb(`COPY (${ordersQuery(OLD_ROWS + 10_000)} WHERE i >= ${OLD_ROWS - 10_000}) TO '${path}'`),
  )
  for (const [type, extension] of [
    ['json', 'jsonl'],
    ['parquet', 'parquet'],
  ] as const) {
    const old = await generated(`files-old.${extension}`, (path) =>
      duckdb(`COPY (${ordersQuery(OLD_ROWS)}) TO '${path}'`),
    )
    const [ours, theirs] = [output(`ours.${extension}`), output(`theirs.${extension}`)]
    for (const mode of ['append', 'upsert']) {
      const to = { type, load: { table: ours, mode, ...(mode === 'upsert' && { key: 'order_id' }) } }
      const kept = mode === 'upsert' ? `WHERE order_id NOT IN (SELECT order_id FROM '${fresh}')` : ''
      await compare(
        `To ${mode} 20000 rows to ${OLD_ROWS} in ${extension}`,
        [
          {
            name: 'Hydra',
            command: hydra('files-load', { sources: { in: fileSource('parquet', fresh) }, to }),
            before: () => copyFileSync(old, ours),
          },
          { name: HAND_WRITTEN, command: handWritten(`FROM '${old}' ${kept} UNION ALL FROM '${fresh}'`, theirs) },
        ],
        async () => {
          // The hand-written upsert keeps no order.
          const digests = await Promise.all(
            [ours, theirs].map((path) => duckdb(`SELECT count(*), sum(hash(*COLUMNS(*))) FROM '${path}'`)),
          )
          if (String(digests[0]) !== String(digests[1])) throw new Error(`These outputs differ: ${ours}, ${theirs}`)
        },
      )
    }
  }
}

export default async function files(): Promise<void> {
  await jsonShapes()
  await patterns()
  await loadModes()
}
