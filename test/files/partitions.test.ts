import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, utimesSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { DuckDBInstance } from '@duckdb/node-api'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { committedFiles } from '../../src/files/committed-files.ts'
import { opened } from '../stores/laws.ts'
import { holds } from '../support/property.ts'
import { describeWith } from '../support/requires.ts'
import { fileSource, fileTarget, lines, notices, Workspace } from '../support/workspace.ts'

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

class Lake extends Workspace {
  constructor(type = 'parquet') {
    super()
    this.type = type
  }

  /** Writes a job that loads rows such as `1,mon`, of the columns `id` and `day`. */
  loading(mode, rows, { header = 'id,day', steps = [], folder = 'job', ...load } = {}) {
    const to = fileTarget(this.type, '../lake', { mode, partition_by: ['day'], ...load })
    this.write({ [`${folder}/in.csv`]: lines(header, ...rows) })
    return this.job({ sources: { s: fileSource('csv', 'in.csv') }, steps, to }, folder)
  }

  load = (...args) => this.loading(...args).succeeds()
  folders = () =>
    readdirSync(this.path('lake'))
      .filter((name) => name[0] !== '.')
      .sort()

  makeNewest(day) {
    const [name] = readdirSync(this.path(`lake/day=${day}`))
    utimesSync(this.path(`lake/day=${day}/${name}`), new Date(), new Date(Date.now() + 60_000))
  }

  async rows(...steps) {
    await this.job({ sources: { s: fileSource(this.type, '../lake') }, steps }, 'read').succeeds('read')
    return this.read('read/out.csv').trim().split('\n').slice(1).join(' ')
  }
}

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

  test('takes a new column only when told to', async () => {
    const lake = new Lake(type)
    await lake.load('append', ['1,mon', '2,tue'])
    const wider = { header: 'id,day,n' }
    expect(await lake.loading('append', ['3,tue,x'], wider).fails()).toContain('"n"')
    await lake.load('append', ['3,tue,x'], { ...wider, on_new_column: 'add' })
    expect(await lake.rows('select: {columns: [id, n]}')).toBe('1, 2, 3,x')
    expect(await lake.rows(`filter: {expr: "day == 'mon'"}`, 'select: {columns: [id, n]}')).toBe('1,')
  })

  test('keeps a column that later loads lack', async () => {
    const [lake, header] = [new Lake(type), 'id,day,n']
    await lake.load('append', ['1,mon'])
    await lake.load('append', ['2,tue,x'], { header, on_new_column: 'add' })
    await lake.load('append', ['3,mon', '4,wed'])
    expect(await lake.rows(`filter: {expr: "day == 'wed'"}`, 'select: {columns: [id, n]}')).toBe('4,')
    await lake.load('append', ['5,wed,y'], { header })
    expect(await lake.rows()).toBe('1,,mon 3,,mon 2,x,tue 4,,wed 5,y,wed')
  })

  test.each([
    ['append', {}, '1,,mon 2,x,tue 2,y,tue'],
    ['upsert', { key: ['id'], on_new_column: 'add' }, '1,,mon 2,y,tue'],
    ['replace_partitions', { on_new_column: 'ignore' }, '1,,mon 2,y,tue'],
  ])('finds a column that its newest file lacks, for %s', async (mode, load, rows) => {
    const [lake, header] = [new Lake(type), 'id,day,n']
    await lake.load('append', ['1,mon'])
    await lake.load('append', ['2,tue,x'], { header, on_new_column: 'add' })
    lake.makeNewest('mon')
    await lake.load(mode, ['2,tue,y'], { header, ...load })
    expect(await lake.rows()).toBe(rows)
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

test.each([
  ['int', '03', '3', true],
  ['float', '3', '3', true],
  ['bool', 'True', 'true', true],
  ['date', '2025-03-01%2000%3A00%3A00', '2025-03-01', true],
  ['datetime', '2025-03-01%2000%3A00%3A00.000000', '2025-03-01 00:00:00', true],
  ['instant', '2025-03-01%2000%3A00%3A00.000000Z', '2025-03-01 01:00:00+01', true],
  ['str', '03', '3', false],
  ['int', '3.5', '3', false],
  ['date', '2025-03-01%2010%3A00%3A00', '2025-03-01', false],
])('for a partition column of %s, whether the folder %s holds %s is %s', async (day, folder, value, isSame) => {
  const lake = new Lake()
  await lake.load('append', ['1,old'])
  renameSync(lake.path('lake/day=old'), lake.path(`lake/day=${folder}`))
  await lake.load('replace_partitions', [`2,${value}`], { steps: [{ cast: { mapping: { day } } }] })
  expect(await lake.rows('sort: {by: id}', 'select: {columns: [id]}')).toBe(isSame ? '2' : '1 2')
})

test("a partition's column stays in files that have it, and is taken from the folder for those that do not", async () => {
  const lake = new Lake('csv').write({ 'lake/day=mon/part-0.csv': 'id,day\n1,mon\n\n' })
  await lake.load('append', ['2,mon', '3,tue'])
  expect(lake.read('lake/day=tue/part-0.csv')).toBe('id,day\n3,tue\n')
  expect(await lake.write({ 'lake/day=wed/part-0.csv': 'id\n4\n' }).rows()).toBe('1,mon 2,mon 3,tue 4,wed')
})

test('a Parquet partition whose file lacks its column takes it from the folder, beside one that has it', async () => {
  const lake = new Lake()
  await lake.load('append', ['1,mon', '2,tue'])
  const to = fileTarget('parquet', '../lake/day=wed/data_0.parquet')
  await lake
    .write({ 'one/in.csv': 'id,day\n3,wed\n' })
    .job({ sources: { s: fileSource('csv', 'in.csv') }, to }, 'one')
    .succeeds('one')
  await lake.load('append', ['4,wed', '5,mon'])
  expect(await lake.rows()).toBe('1,mon 5,mon 2,tue 3,wed 4,wed')
  lake.makeNewest('mon')
  await lake.load('append', ['6,wed'])
  expect(await lake.rows()).toBe('1,mon 5,mon 2,tue 3,wed 4,wed 6,wed')
})

test('a column whose letter case differs between partitions is one column', async () => {
  const lake = new Lake('csv').write({
    'lake/day=mon/part-0.csv': 'Id,n\n1,a\n',
    'lake/day=tue/part-0.csv': 'id,n\n2,b\n',
  })
  lake.makeNewest('tue')
  await lake.load('append', ['3,mon'])
  expect(lake.read('lake/day=mon/part-0.csv')).toBe('Id,n\n1,a\n3,\n')
  await lake.load('upsert', ['3,tue'], { key: ['id'] })
  expect(await lake.rows()).toBe('1,a,mon 3,,tue 2,b,tue')
})

describe.each(['parquet', 'csv', 'json'])('a folder of %s with its own spellings', (type) => {
  const steps = ['cast: {mapping: {day: int}}']

  test.each(['upsert', 'history'])('keeps one folder for a value through %s', async (mode) => {
    const lake = new Lake(type)
    await lake.load(mode, ['1,03,a', '2,03,a'], { header: 'id,day,n', key: ['id'] })
    await lake.load(mode, ['1,3,b', '3,3,b'], { header: 'id,day,n', key: ['id'], steps })
    expect(lake.folders()).toEqual(['day=03'])
    expect(await lake.rows('select: {columns: [id]}')).toBe(mode === 'upsert' ? '1 2 3' : '1 2 1 3')
  })

  test('upserts with a typed key beside one of text', async () => {
    const [lake, how] = [new Lake(type), { header: 'id,day,shop', key: ['id'], partition_by: ['day', 'shop'], steps }]
    await lake.load('upsert', ['1,3,a', '2,4,b'], how)
    await lake.load('upsert', ['1,4,b'], how)
    expect(await lake.rows()).toBe('1,4,b 2,4,b')
  })

  test.each([
    ['append', '1,03 2,3'],
    ['replace_partitions', '2,3'],
  ])('%s matches a key that the files hold as text, in another letter case', async (mode, rows) => {
    const lake = new Lake(type).write({ 'one/in.csv': 'id,Day\n1,03\n' })
    const to = fileTarget(type, `../lake/day=03/part-0.${type === 'json' ? 'jsonl' : type}`)
    await lake.job({ sources: { s: fileSource('csv', 'in.csv') }, to }, 'one').succeeds('one')
    await lake.load(mode, ['2,3'], { steps })
    expect([lake.folders(), await lake.rows()]).toEqual([['day=03'], rows])
  })

  test.each(['replace', 'recreate'])("%s keeps the spelling of the key's name", async (mode) => {
    const lake = new Lake(type)
    await lake.load('append', ['1,mon'], { header: 'id,Day' })
    await lake.load(mode, ['2,mon', '3,tue'])
    expect([lake.folders(), await lake.rows()]).toEqual([['Day=mon', 'Day=tue'], '2,mon 3,tue'])
  })
})

test('an old file takes the wider type that its folder has come to have', async () => {
  const [lake, wide] = [new Lake(), new Lake()]
  await lake.load('append', ['1,mon'], { steps: ['cast: {mapping: {id: int}}'] })
  await wide.load('append', ['1.5,tue'], { steps: ['cast: {mapping: {id: float}}'] })
  renameSync(wide.path('lake/day=tue'), lake.path('lake/day=tue'))
  lake.makeNewest('tue')
  await lake.load('append', ['2.5,mon'])
  expect(await lake.rows()).toBe('1.0,mon 2.5,mon 1.5,tue')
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

test('typed partition columns are matched by their values', async () => {
  const lake = new Lake()
  const steps = ['cast: {mapping: {id: int, day: date}}']
  await lake.load('append', ['1,2025-03-01', '2,2025-03-02'], { steps })
  await lake.load('replace_partitions', ['3,2025-03-02'], { steps })
  await lake.load('upsert', ['3,2025-03-02', '4,2025-03-02'], { steps, key: ['id', 'day'] })
  expect(await lake.rows()).toBe('1,2025-03-01 3,2025-03-02 4,2025-03-02')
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
