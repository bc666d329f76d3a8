import { readFileSync, writeFileSync } from 'node:fs'
import { DuckDBInstance } from '@duckdb/node-api'
import { expect, test } from 'vitest'
import { lines } from '../support/workspace.ts'
import { Files } from './files-support.ts'

async function duckdb(query) {
  const instance = await DuckDBInstance.create()
  const connection = await instance.connect()
  const rows = (await connection.runAndReadAll(query)).getRows().map((row) => row.map(String))
  connection.closeSync()
  instance.closeSync()
  return rows
}

async function holding(values, more) {
  const files = new Files(more)
  await duckdb(`COPY (SELECT ${values}) TO '${files.path('in.parquet')}'`)
  return files
}

const contents = (path) => duckdb(`SELECT typeof(COLUMNS(*)), COLUMNS(*)::VARCHAR FROM '${path}'`)
const UNUSUAL = `1::INT AS id, 1.1::FLOAT AS f, {'a': [1, 2]} AS nested, MAP {'k': 1.50} AS m, 18446744073709551615::UBIGINT AS u,
  TIMESTAMP_NS '2025-01-01 00:00:00.123456789' AS ns, TIMESTAMPTZ '2025-01-01 00:00:00+02' AS tz, '\\xFF'::BLOB AS b`

test('a copy keeps the types and values of columns that no step touches', async () => {
  const files = await holding(UNUSUAL)
  await files.copy('in.parquet', 'out.parquet')
  expect(await contents(files.path('out.parquet'))).toEqual(await contents(files.path('in.parquet')))
})

test.each([{ mode: 'append' }, { mode: 'upsert', key: 'id' }])(
  '$mode leaves the old rows as they were',
  async (load) => {
    const files = await holding(UNUSUAL, { 'more.csv': lines('id,f', '2,2.5'), 'wide.csv': lines('id', '3000000000') })
    const [before] = await contents(files.path('in.parquet'))
    await files.copy('more.csv', 'in.parquet', { load })
    expect(await contents(files.path('in.parquet'))).toEqual([before, expect.arrayContaining(['2', '2.5'])])
    expect(await files.refusal('wide.csv', 'in.parquet', { load })).toContain("does not fit the target's INTEGER")
  },
)

test('nested values are valid JSON, even with NaN in them', async () => {
  const files = await holding(`{'x': 'NaN'::DOUBLE, 'y': [1.5, '-inf'::DOUBLE], 's': 'NaN'} AS v`)
  await files.copy('in.parquet', 'out.json')
  expect(JSON.parse(files.read('out.json'))).toEqual([{ v: { x: 'NaN', y: [1.5, '-Infinity'], s: 'NaN' } }])
})

test('nanoseconds are refused, not dropped', async () => {
  expect(await (await holding(UNUSUAL)).refusal('in.parquet', 'out.csv')).toContain('column "ns" has nanoseconds')
})

test('a decimal of more than 38 digits is refused once it is used, not rounded', async () => {
  const files = await holding('1 AS id, 1.25::DECIMAL(38, 2) AS wide')
  // The footer gives scale and precision twice, each as a field mark and twice the number. 38 becomes 50.
  const bytes = readFileSync(files.path('in.parquet'), 'latin1').replaceAll('\x15\x04\x15\x4c', '\x15\x04\x15\x64')
  writeFileSync(files.path('in.parquet'), bytes, 'latin1')
  expect(await files.refusal('in.parquet', 'out.parquet')).toContain('column "wide" is a decimal of 50 digits')
  expect(await files.table('in.parquet', { steps: [{ select: { columns: ['id'] } }] })).toEqual([['id:int'], ['1']])
})

test('another kind of file is refused by name', async () => {
  expect(await new Files({ 'in.parquet': 'a,b\n1,2\n' }).refusal('in.parquet', 'out.csv')).toContain(
    'in.parquet cannot be read as Parquet',
  )
})
