import { DuckDBInstance } from '@duckdb/node-api'
import { expect, test } from 'vitest'
import { Files } from '../connectors/files-support.ts'

/** Four row groups, each with its own range of `n`, and with its own oddity in `x` and `text`. */
async function rowGroups() {
  const files = new Files()
  const instance = await DuckDBInstance.create()
  const connection = await instance.connect()
  await connection.run(`COPY (
    SELECT n, DATE '2025-01-01' + (n // 100)::INT AS day, if(n = 7, 'seven', n::VARCHAR) AS text,
      (CASE n // 2048 WHEN 0 THEN '-0.0' WHEN 1 THEN if(n % 999 = 0, 'nan', '5') WHEN 2 THEN NULL ELSE n::VARCHAR END)::DOUBLE AS x
    FROM range(8192) AS t(n)) TO '${files.path('in.parquet')}' (ROW_GROUP_SIZE 2048)`)
  connection.closeSync()
  instance.closeSync()
  return files
}

test('a filter keeps the same rows of a Parquet file whether or not row groups may be skipped', async () => {
  const files = await rowGroups()
  // It must see every row, and so holds the filter back.
  const guard = { cast: { mapping: { n: 'decimal(9,0)' } } }
  const tests = ['x == 0', 'x != 5', 'not (x >= 5)', 'x is null', "day >= '2025-03-01' and x > 7000", "text < '10'"]
  for (const expr of tests) {
    const [skipping, reading] = await Promise.all(
      [[], [guard]].map((before) => files.table('in.parquet', { steps: [...before, { filter: { expr } }] })),
    )
    expect(skipping.length).toBeGreaterThan(1)
    expect(skipping.slice(1)).toEqual(reading.slice(1))
  }
})

test('rows that are skipped still count as read', async () => {
  const run = await (await rowGroups()).copy('in.parquet', 'out.csv', { steps: [{ filter: { expr: 'n >= 8000' } }] })
  expect(run).toMatchObject({ rowsRead: 8192, rowsWritten: 192 })
})

test('a bad value is found even in a row group that a later filter drops', async () => {
  const steps = [{ cast: { mapping: { text: 'int' } } }, { filter: { expr: 'n >= 8000' } }]
  expect(await (await rowGroups()).refusal('in.parquet', 'out.csv', { steps })).toContain('"seven" (in.parquet, row 8)')
})
