import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { DuckDBInstance } from '@duckdb/node-api'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { committedFiles } from '../../src/files/committed-files.ts'
import { opened } from '../stores/laws.ts'
import { holds } from '../support/property.ts'
import { describeWith } from '../support/requires.ts'
import { fileSource, fileTarget, notices } from '../support/workspace.ts'
import { Lake } from './lake-support.ts'

const PYTHON = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'hydra-test-servers/pyarrow/bin/python')
const AWKWARD = [
  'a/b',
  '..',
  'x=y',
  '100%',
  'a b',
  'a+b',
  'Oslo',
  'oslo',
  'é日本',
  'NULL',
  '__HIVE_DEFAULT_PARTITION__',
  'q"?*',
  'end.',
  null,
]

describe.each(['parquet', 'csv', 'json'])('a folder of %s', (type) => {
  test('keeps the meaning of each mode', async () => {
    const lake = new Lake(type)
    await lake.load('append', ['2,mon', '3,tue', '1,mon'])
    await lake.load('append', ['4,tue', '5,wed'])
    expect(await lake.rows()).toBe('2,mon 1,mon 3,tue 4,tue 5,wed')
    expect((await lake.load('replace_partitions', ['6,tue'])).rowsWritten).toBe(1)
    await lake.load('replace_partitions', [])
    expect(await lake.rows()).toBe('2,mon 1,mon 6,tue 5,wed')
    await lake.load('upsert', ['5,mon', '7,thu'], { key: ['id'] })
    expect(await lake.rows()).toBe('2,mon 1,mon 5,mon 7,thu 6,tue')
    await lake.load('replace', ['8,fri'])
    expect([await lake.rows(), lake.folders()]).toEqual(['8,fri', ['day=fri']])
    expect(readdirSync(lake.path('lake/.hydra-partitions'))).toEqual(['log'])
  })

  test('gives back any rows, whatever they look like', async () => {
    const cell = fc.option(fc.constantFrom('x', 'id', 'n', 'Total', ' ', '3', '# a', 'a;b', 'a,b', 'a\nb'), { freq: 2 })
    const rows = fc.array(fc.record({ id: cell, n: cell, day: fc.constantFrom('mon', 'tue') }), { minLength: 1 })
    const property = fc.asyncProperty(rows, fc.constantFrom([], ['n']), async (given, exclude) => {
      const lake = new Lake(type).write({ 'in.json': [{ id: 'x', n: 'x', day: 'fri' }, ...given] })
      const steps = exclude.length > 0 ? [{ select: { exclude } }] : []
      const to = fileTarget(type, '../lake', { mode: 'append', partition_by: ['day'] })
      lake.job({ sources: { s: fileSource('json', '../in.json') }, steps, to })
      lake.job({ sources: { s: fileSource(type, '../lake') }, to: fileTarget('json', 'out.json') }, 'read')
      for (const job of ['job', 'job', 'read']) await lake.succeeds(job)
      const wanted = [...given, ...given].toSorted((a, b) => a.day.localeCompare(b.day))
      const back = JSON.parse(lake.read('read/out.json')).slice(2)
      expect(back).toEqual(wanted.map(({ n, ...row }) => (exclude.length > 0 ? row : { ...row, n })))
    })
    await holds(property, type === 'csv' ? 25 : 3)
  })
})

test("rows of nulls survive beside another tool's CSV, and a file of another name keeps its guards", async () => {
  const lake = new Lake('csv').write({ 'lake/day=mon/data_0.csv': 'id,n\n1,a\n', 'lake/day=tue/x.csv': 'id,n\n2,b\n' })
  const header = 'id,n,day'
  await lake.load('append', [',,mon'], { header })
  await lake.load('replace_partitions', [',,tue'], { header })
  expect(await lake.rows()).toBe('1,a,mon ,,mon ,,tue')
  await lake.job({ sources: { s: fileSource('csv', '../lake/day=tue/*.csv') } }, 'one').succeeds('one')
  expect(lake.read('one/out.csv')).toBe('id,n\n,\n')
  lake.write({ 'lake/day=wed/data_1.csv': 'id,n\na,500.50\nb,599.50\nTotal,1100\n' })
  expect(await lake.fails('read')).toContain('totals')
})

test.each([7, 101])('%i partitions keep their rows in order', async (count) => {
  const lake = new Lake()
  const rows = Array.from({ length: 150_000 }, (_, id) => `${id},${1000 + (id % count)}`)
  await lake
    .loading('replace', [])
    .write({ 'job/in.csv': `id,day\n${rows.join('\n')}\n` })
    .succeeds()
  const inOrder = rows.toSorted((a, b) => a.slice(-4) - b.slice(-4)).join(' ')
  expect((await lake.rows()) === inOrder).toBe(true)
})

test('small, large and old partitions of one load keep their rows in order', async () => {
  const [lake, days, count] = [new Lake(), 5, 260_000]
  const dayOf = (id) => (id % 2 ? days - 1 : (id / 2) % days)
  const ids = Array.from({ length: count }, (_, id) => id)
  const rows = ids.map((id) => `${id},${1000 + dayOf(id)}`)
  await lake.load('append', rows.slice(0, 4))
  await lake.load('append', [rows.slice(4).join('\n')])
  const expected = ids.toSorted((a, b) => dayOf(a) - dayOf(b)).map((id) => rows[id])
  expect((await lake.rows()) === expected.join(' ')).toBe(true)
})

test('a filter leaves folders unread', async () => {
  const lake = new Lake()
  await lake.load('append', ['1,2025-03-01', '2,2025-03-02', '3,2025-03-03', '4,'])
  lake.write({ 'lake/day=2025-03-01/part-0.parquet': 'damaged', 'lake/_SUCCESS': '', 'lake/README.md': 'Orders' })
  const kept = (expr) => lake.rows({ filter: { expr } }, 'select: {columns: [id]}')
  expect(await kept("day >= '2025-03-02' and id != '3'")).toBe('2')
  expect(await kept("day != '2025-03-01'")).toBe('2 3 4')
  expect(await kept("day == 'never'")).toBe('')
  await expect(kept("day == '2025-03-02' or id == '1'")).rejects.toThrow('lake/day=')
})

test('runs that write other partitions do not wait, and appends to the same one lose nothing', async () => {
  const lake = new Lake()
  await lake.load('append', ['1,mon'])
  lake.loading('append', ['2,mon', '3,tue']).loading('append', ['4,mon', '5,wed'], { folder: 'other' })
  await lake.succeeds('job', { beforeCommit: () => lake.succeeds('other') })
  expect(await lake.rows()).toBe('1,mon 4,mon 2,mon 3,tue 5,wed')
})

test('a failure publishes nothing, and the next run completes a publication that was cut off', async () => {
  const lake = new Lake()
  await lake.load('append', ['1,mon'])
  await lake.loading('append', ['2,mon', '3,tue']).fails('job', { beforeCommit: () => Promise.reject(new Error('no')) })
  expect([await lake.rows(), readdirSync(lake.path('lake/.hydra-partitions'))]).toEqual(['1,mon', ['log']])
  const obstacle = lake.path('lake/day=tue/part-0.parquet')
  const block = async () => void mkdirSync(obstacle, { recursive: true })
  expect(await lake.fails('job', { beforeCommit: block })).toContain('the next run that writes this folder')
  rmSync(obstacle, { recursive: true })
  expect(notices(await lake.load('append', ['4,wed']))).toContain("completed another run's write")
  expect(await lake.rows()).toBe('1,mon 2,mon 3,tue 4,wed')
})

test.each(['parquet', 'json'])('a source reads all of a commit that is only partly published, in %s', async (type) => {
  const lake = new Lake(type)
  await lake.load('replace', ['1,mon', '2,tue', '3,sun'])
  // A file in the way of a folder stops the publication, after the commit.
  const block = async () => void lake.write({ 'lake/day=wed': '' })
  await lake.loading('replace', ['2,mon', '1,tue', '3,wed']).fails('job', { beforeCommit: block })
  rmSync(lake.path('lake/day=wed'))
  expect(lake.folders()).toEqual(['day=mon', 'day=sun', 'day=tue'])
  expect(await lake.rows()).toBe('2,mon 1,tue 3,wed')
  expect(await lake.rows(`filter: {expr: "day == 'wed'"}`)).toBe('3,wed')
})

test('a source never sees a part of a commit that another run is publishing', async () => {
  const lake = new Lake('csv')
  const days = Array.from({ length: 30 }, (_, day) => day)
  const load = (round) =>
    lake.load(
      'replace',
      days.map((day) => `${round},${round}-${day}`),
    )
  await load(0)
  let isWriting = true
  const writing = load(1)
    .then(() => load(2))
    .finally(() => (isWriting = false))
  const { store, folder } = await opened({ base_path: lake.path('lake') })
  while (isWriting) {
    const labels = (await committedFiles(store, folder)).map(({ label }) => label.split('-')[0])
    expect([labels.length, new Set(labels).size]).toEqual([days.length, 1])
  }
  await writing
})

test.each([
  ['too many partitions', Array.from({ length: 10_001 }, (_, n) => `${n},${n}`), {}, {}, 'more than 10,000 partitions'],
  ['a long value', [`1,${'x'.repeat(300)}`], {}, {}, 'too long'],
  ['no column for the files', ['1,a'], { partition_by: ['id', 'day'], mode: 'replace' }, {}, 'leaves none'],
  ['another layout', ['1,a'], { partition_by: ['id'] }, {}, 'is partitioned by "day"'],
  ["someone else's file", ['1,mon'], { mode: 'replace' }, { 'lake/day=mon/notes.txt': 'mine' }, 'notes.txt'],
])('refuses %s, and changes nothing', async (_, rows, load, files, message) => {
  const lake = new Lake()
  await lake.load('append', ['1,mon'])
  expect(await lake.write(files).loading('append', rows, load).fails()).toContain(message)
  expect(lake.folders()).toEqual(['day=mon'])
})

async function withAwkwardValues() {
  const lake = new Lake()
  const to = fileTarget('parquet', '../lake', { mode: 'replace_partitions', partition_by: ['day'] })
  lake.write({ 'job/in.json': AWKWARD.map((day, id) => ({ id, day })) })
  lake.job({ sources: { s: fileSource('json', 'in.json') }, to })
  const json = fileTarget('json', 'out.json')
  lake.job({ sources: { s: fileSource('parquet', '../lake') }, steps: ['sort: {by: id}'], to: json }, 'read')
  const days = () => lake.succeeds('read').then(() => JSON.parse(lake.read('read/out.json')).map(({ day }) => day))
  return { lake, days }
}

test('any value comes back, also through DuckDB', async () => {
  const { lake, days } = await withAwkwardValues()
  await lake.succeeds()
  expect(await days()).toEqual(AWKWARD)
  expect(new Set(lake.folders().map((name) => name.toLowerCase())).size).toBe(AWKWARD.length)
  const connection = await (await DuckDBInstance.create()).connect()
  const read = await connection.runAndReadAll(`SELECT day FROM '${lake.path('lake')}/**/*.parquet' ORDER BY id`)
  expect(read.getRows().flat()).toEqual(AWKWARD)
})

describeWith('pyarrow', existsSync(PYTHON), 'pyarrow', () => {
  const python = (lake, code) =>
    execFileSync(PYTHON, ['-c', `import json, pyarrow as pa, pyarrow.dataset as ds\n${code}`], { cwd: lake.root })
  // It takes this name for null even when it is escaped.
  const expected = AWKWARD.map((day) => (day === '__HIVE_DEFAULT_PARTITION__' ? null : day))

  test('reads our folders', async () => {
    const { lake } = await withAwkwardValues()
    await lake.succeeds()
    const code =
      "print(json.dumps(ds.dataset('lake', partitioning='hive').to_table().sort_by('id')['day'].to_pylist()))"
    expect(JSON.parse(python(lake, code))).toEqual(expected)
  })

  test('has rows added to files that lack a column, or have only nulls in it', async () => {
    const lake = new Lake()
    const tables = { mon: "{'id': ['1']}", tue: "{'id': ['2'], 'n': [None]}", wed: "{'id': ['3'], 'n': [1.5]}" }
    for (const [day, table] of Object.entries(tables))
      python(lake, `ds.write_dataset(pa.table(${table}), 'lake/day=${day}', format='parquet')`)
    await lake.load('append', ['4,mon'])
    await lake.load('append', ['5,tue,2.5'], { header: 'id,day,n' })
    const code = "print(json.dumps(ds.dataset('lake', partitioning='hive').to_table().sort_by('id')['n'].to_pylist()))"
    expect(JSON.parse(python(lake, code))).toEqual([null, null, 1.5, null, 2.5])
  })

  test('has its folders read, and their partitions replaced', async () => {
    const { lake, days } = await withAwkwardValues()
    const table = "pa.Table.from_pylist(json.load(open('job/in.json')) * 2)"
    const layout =
      "format='parquet', partitioning=['day'], partitioning_flavor='hive', max_rows_per_file=1, max_rows_per_group=1"
    python(lake, `ds.write_dataset(${table}, 'lake', ${layout})`)
    expect(await days()).toEqual(expected.flatMap((day) => [day, day]))
    await lake.succeeds()
    expect(await days()).toEqual(AWKWARD)
  })
})
