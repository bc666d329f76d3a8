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
  expect(await (await holding(UNUSUAL)).refusal('in.parquet', 'out.csv')).toContain(
    'column "ns" of in.parquet has nanoseconds',
  )
})

test('a decimal of more than 38 digits is refused once it is used, not rounded', async () => {
  const files = await holding('1 AS id, 1.25::DECIMAL(38, 2) AS wide')
  // The footer gives scale and precision twice, each as a field mark and twice the number. 38 becomes 50.
  const bytes = readFileSync(files.path('in.parquet'), 'latin1').replaceAll('\x15\x04\x15\x4c', '\x15\x04\x15\x64')
  writeFileSync(files.path('in.parquet'), bytes, 'latin1')
  expect(await files.refusal('in.parquet', 'out.parquet')).toContain(
    'column "wide" of in.parquet is a decimal of 50 digits',
  )
  expect(await files.table('in.parquet', { steps: [{ select: { columns: ['id'] } }] })).toEqual([['id:int'], ['1']])
})

test('another kind of file is refused by name', async () => {
  expect(await new Files({ 'in.parquet': 'a,b\n1,2\n' }).refusal('in.parquet', 'out.csv')).toContain(
    'in.parquet cannot be read as Parquet',
  )
})

test('a JSON column is compact, so that each row stays on its line', async () => {
  const files = await holding(`'{"a": "x y",\n "b": [1.10]}'::JSON AS v`)
  await files.copy('in.parquet', 'out.jsonl')
  expect(files.read('out.jsonl')).toBe(lines('{"v":{"a":"x y","b":[1.10]}}'))
})

// Written by pyarrow with use_deprecated_int96_timestamps, since the engine cannot write that type.
const INT96 = {
  micros:
    'UEFSMRUAFVQVVCwVCBUAFQYVBhwAAAACAAAAAwcAWu4GYSIAAEOMJQAAAAAAAAAAAFJEGgAY/E6RlE4AACz+UQAVBBksNQAYBnNjaGVtYRUCABUGJQIYAmF0ABYIGRwZHCYAHBUGGSUGABkYAmF0FQAWCBZ6FnomCEkcFQAVABUCADwpBhkmAgYAAAAWehYIJggWegAoIHBhcnF1ZXQtY3BwLWFycm93IHZlcnNpb24gMjMuMC4xGRwcAAAAfAAAAFBBUjE=',
  nanos:
    'UEFSMRUAFSQVJCwVAhUAFQYVBhwAAAACAAAAAgEVXe4GYSIAAEOMJQAVBBksNQAYBnNjaGVtYRUCABUGJQIYAmF0ABYCGRwZHCYAHBUGGSUGABkYAmF0FQAWAhZKFkomCEkcFQAVABUCADwpBhkmAAIAAAAWShYCJggWSgAoIHBhcnF1ZXQtY3BwLWFycm93IHZlcnNpb24gMjMuMC4xGRwcAAAAfAAAAFBBUjE=',
}

test('INT96 timestamps are read exactly, or refused', async () => {
  const files = new Files({
    'micros.parquet': Buffer.from(INT96.micros, 'base64'),
    'nanos.parquet': Buffer.from(INT96.nanos, 'base64'),
  })
  expect((await files.table('micros.parquet')).flat()).toEqual([
    'at:datetime',
    '2025-03-04 10:30:00.123456',
    '0001-01-01 00:00:00',
    '9999-12-31 23:59:59.999999',
    null,
  ])
  expect(await files.refusal('nanos.parquet', 'out.csv')).toContain('column "at" of nanos.parquet has nanoseconds')
})

test('an INT96 whose microseconds wrapped round as Spark wrote it is put right', async () => {
  const micros = 9_089_380_393_200_000_000n
  const wrapped = BigInt.asIntN(64, micros + 2_440_588n * 86_400_000_000n)
  const bytes = Buffer.from(INT96.nanos, 'base64')
  const at = bytes.indexOf(Buffer.from('155dee0661220000', 'hex'))
  bytes.writeBigInt64LE((wrapped % 86_400_000_000n) * 1000n, at)
  bytes.writeInt32LE(Number(wrapped / 86_400_000_000n), at + 8)
  expect(await new Files({ 'in.parquet': bytes }).table('in.parquet')).toEqual([
    ['at:datetime'],
    ['290000-12-30 23:00:00'],
  ])
})

test.each(['in.parquet', 'i*.parquet'])('damage behind a sound footer names its file, read as %s', async (name) => {
  const files = await holding('range::VARCHAR AS id FROM range(5000)')
  files.write({ 'id.parquet': readFileSync(files.path('in.parquet')) })
  files.write({ 'in.parquet': readFileSync(files.path('in.parquet')).fill(255, 4, 200) })
  expect(await files.refusal(name, 'out.csv', { steps: ['cast: {mapping: {id: int}}'] })).toContain(
    'source rows: in.parquet cannot be read as Parquet',
  )
})

test('files of a pattern meet in a type that holds them all, and one that is no Parquet is named', async () => {
  const files = await holding('1::INT AS a, 1.5::DECIMAL(4, 1) AS d')
  await duckdb(`COPY (SELECT 3000000000 AS a, 1.25::DECIMAL(4, 2) AS d) TO '${files.path('io.parquet')}'`)
  expect((await files.table('i?.parquet')).slice(1)).toEqual([
    ['1', '1.50'],
    ['3000000000', '1.25'],
  ])
  expect(await files.write({ 'ip.parquet': 'text' }).refusal('i?.parquet', 'out.csv')).toContain('ip.parquet cannot')
})

test('nested values are spelt as they are at the top, and can be loaded again', async () => {
  const files = await holding(`[{'a "b': '\\xFF'::BLOB, 'f': 1.1::FLOAT, 'in': MAP {'k': ['a'::BLOB, NULL]},
    't': TIMESTAMPTZ '2025-01-01 00:00:00+02', 'j': '[0.12345678901234567890]'::JSON}, NULL] AS v`)
  await files.copy('in.parquet', 'out.jsonl')
  const row =
    '{"v":[{"a \\"b":"/w==","f":1.1,"in":{"k":["YQ==",null]},"t":"2024-12-31 22:00:00+00:00","j":[0.12345678901234567890]},null]}'
  expect(files.read('out.jsonl')).toBe(lines(row))
  await files
    .write({ 'more.jsonl': row.replace('234567890]', ']') })
    .copy('more.jsonl', 'in.parquet', { load: { mode: 'append' } })
  expect(await duckdb(`SELECT hex(v[1]."a ""b") FROM '${files.path('in.parquet')}'`)).toEqual([['FF'], ['FF']])
})

test('files line up where one repeats a name and the next has the name that the repeat is given', async () => {
  const files = await holding('1 AS twice, 2 AS other')
  const bytes = readFileSync(files.path('in.parquet'), 'latin1').replaceAll('other', 'twice')
  writeFileSync(files.path('in.parquet'), bytes, 'latin1')
  await duckdb(`COPY (SELECT 3 AS twice, 4 AS twice_2) TO '${files.path('io.parquet')}'`)
  expect(await files.table('i?.parquet')).toEqual([
    ['twice:int', 'twice_2:int'],
    ['1', '2'],
    ['3', '4'],
  ])
})
