/** How a load is matched to a partitioned folder's columns and keys, as those change or are spelled in other ways. */
import { renameSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { fileSource, fileTarget } from '../support/workspace.ts'
import { Lake } from './lake-support.ts'

describe.each(['parquet', 'csv', 'json'])('a folder of %s', (type) => {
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

test('typed partition columns are matched by their values', async () => {
  const lake = new Lake()
  const steps = ['cast: {mapping: {id: int, day: date}}']
  await lake.load('append', ['1,2025-03-01', '2,2025-03-02'], { steps })
  await lake.load('replace_partitions', ['3,2025-03-02'], { steps })
  await lake.load('upsert', ['3,2025-03-02', '4,2025-03-02'], { steps, key: ['id', 'day'] })
  expect(await lake.rows()).toBe('1,2025-03-01 3,2025-03-02 4,2025-03-02')
})
