import { appendFileSync, linkSync, mkdirSync, readdirSync, renameSync, rmSync, utimesSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { jobState, runWorkflow, testJob, validateJob } from '../../src/index.ts'
import { LedgerFile } from '../../src/project/loaded-files.ts'
import { fileSource, fileTarget, lines, notices, report, Workspace } from '../support/workspace.ts'

const INT = ['cast: {mapping: {v: int}}']
const ARCHIVED = { move_to: 'archive', bad_files_to: 'failed' }

class DropFolder extends Workspace {
  constructor(extract = {}, load = {}, steps = []) {
    super({ '.hydra/project.json': { version: 1 } })
    this.edit(extract, load, steps)
  }

  edit({ table = 'inbox/*.csv', ...extract }, load = {}, steps = [], folder = 'job') {
    const from = fileSource('csv', table, {}, { incremental: { by: 'file' }, stable_for: 0, ...extract })
    return this.job(
      { sources: { s: from }, steps, to: fileTarget('csv', 'out.csv', { mode: 'append', ...load }) },
      folder,
    )
  }

  drop(name, ...rows) {
    return this.write({ [`job/inbox/${name}`]: lines('v', ...rows) })
  }

  names = (folder) => (this.exists(`job/${folder}`) ? readdirSync(this.path(`job/${folder}`)).sort() : [])
  rows = (job = 'job') => this.read(`${job}/out.csv`).trim().split('\n').slice(1).join()

  /** Rewrites the ledger, as a run would have left it had it been killed. */
  async rewind(change) {
    const [file] = await LedgerFile.all(this.path('.hydra'))
    await file.write(change(await file.read()))
  }
}

test('an empty inbox passes a test and a run, and makes no target', async () => {
  const folder = new DropFolder()
  expect((await testJob(folder.path('job'))).waitsForData).toBe(true)
  expect(notices(await folder.succeeds())).toContain('no new file')
  expect(folder.exists('job/out.csv')).toBe(false)
})

test.each([
  ['a file', { table: 'inbox/all.csv' }],
  ['partitions', { table: 'inbox/all', partition_by: ['v'] }],
])('%s that the job writes within reach of its pattern is no new file', async (_, load) => {
  const folder = new DropFolder({ table: 'inbox/**/*.csv' }, load).write({ 'job/inbox/a.csv': lines('v,w', '1,2') })
  expect((await folder.succeeds()).rowsRead).toBe(1)
  expect(notices(await folder.succeeds())).toContain('no new file')
})

test('each sheet of a workbook gets each file once, also after a job has come to name its sheet', async () => {
  const folder = new DropFolder().drop('a.csv', 1)
  const load = async (job, table, sheet) => {
    const s = fileSource('csv', '../job/inbox/*.csv', {}, { incremental: { by: 'file' }, stable_for: 0 })
    const to = fileTarget('excel', table, { mode: 'append', ...(sheet && { sheet }) })
    return (await folder.job({ sources: { s }, to }, job).succeeds(job)).rowsRead
  }
  for (const count of [1, 0])
    for (const sheet of ['One', 'Two']) expect(await load(sheet, '../book.xlsx', sheet)).toBe(count)
  expect([await load('own', 'own.xlsx'), await load('own', 'own.xlsx', 'Sheet1')]).toEqual([1, 0])
})

test('nothing but a reset appends a file again', async () => {
  const folder = new DropFolder().drop('a.csv', 1)
  await folder.succeeds()
  utimesSync(folder.path('job/inbox/a.csv'), 1, 1)
  await folder.edit({ table: 'inbox/*' }, {}, INT).drop('b.csv', 2).succeeds()
  await folder.succeeds('job', { fullRefresh: true })
  renameSync(folder.path('job/inbox'), folder.path('job/unmounted'))
  await folder.succeeds()
  renameSync(folder.path('job/unmounted'), folder.path('job/inbox'))
  await folder.succeeds()
  expect(folder.rows()).toBe('1,2')
  const [{ files }] = await jobState(folder.path('job'), { reset: true })
  expect(files.map(({ path }) => path)).toEqual(['a', 'b'].map((name) => folder.path(`job/inbox/${name}.csv`)))
  await folder.succeeds()
  expect(folder.rows()).toBe('1,2,1,2')
})

test('the list follows a job that is renamed, and a project that is moved', async () => {
  const folder = new DropFolder().drop('a.csv', 1)
  await folder.succeeds()
  renameSync(folder.path('job'), folder.path('renamed'))
  expect(notices(await folder.succeeds('renamed'))).toMatch(/^source s: no new file at \S+$/)
  const other = new Workspace()
  renameSync(folder.root, other.path('moved'))
  await other.succeeds('moved/renamed')
  expect(other.read('moved/renamed/out.csv')).toBe(lines('v', 1))
})

test('a file that changes in place stops an append, and is loaded again by an upsert', async () => {
  const [appending, upserting] = [new DropFolder(), new DropFolder({}, { mode: 'upsert', key: ['v'] })]
  for (const folder of [appending, upserting]) {
    await folder.drop('a.csv', 1).succeeds()
    folder.drop('a.csv', 1, 2)
  }
  expect(await appending.fails()).toContain('a.csv has changed since it was loaded')
  await upserting.succeeds()
  expect([appending.rows(), upserting.rows()]).toEqual(['1', '1,2'])
  rmSync(appending.path('job/inbox/a.csv'))
  await appending.succeeds()
  await appending.drop('a.csv', 3).succeeds()
  expect(appending.rows()).toBe('1,3')
})

test('a name that comes again is archived beside the first, and the same bytes get a warning', async () => {
  const folder = new DropFolder({ table: 'inbox/**/*.csv', move_to: 'inbox/done' })
  await folder.drop('a.csv', 1).succeeds()
  expect(notices(await folder.drop('a.csv', 1).succeeds())).toContain('has the same bytes as the earlier')
  await folder.succeeds()
  expect(folder.rows()).toBe('1,1')
  expect(folder.names('inbox/done')).toEqual([expect.stringMatching(/^a\.\d{8}T\d{6}Z\.csv$/), 'a.csv'])
})

test('a move that was cut off is completed, and hides no new file of that name', async () => {
  const folder = new DropFolder(ARCHIVED).drop('a.csv', 1).drop('b.csv', 2)
  await folder.succeeds()
  await folder.rewind((ledger) => ({ ...ledger, files: ledger.files.map(({ fate, ...file }) => file) }))
  linkSync(folder.path('job/archive/a.csv'), folder.path('job/inbox/a.csv'))
  await folder.drop('b.csv', 3).succeeds()
  expect([folder.rows(), folder.names('inbox'), folder.names('archive').length]).toEqual(['1,2,3', [], 3])
})

test.each([
  ['loaded', '1'],
  ['not-loaded', '1,1'],
])('a commit with no receipt stops the job until it is settled as %s', async (settle, rows) => {
  const folder = new DropFolder().drop('a.csv', 1)
  await folder.succeeds()
  await folder.rewind((ledger) => ({ ...ledger, files: [], inDoubt: { files: ledger.files, rows: 1 } }))
  expect(await folder.fails()).toMatch(/cannot say how that ended.*1 row of "a.csv"/s)
  await jobState(folder.path('job'), { settle })
  await folder.succeeds()
  expect(folder.rows()).toBe(rows)
})

test('a file that goes on growing is left for a later run', async () => {
  const folder = new DropFolder({ stable_for: 0.3 }).drop('a.csv', 1).drop('growing.csv', 2)
  utimesSync(folder.path('job/inbox/growing.csv'), 4e9, 4e9)
  let later = 4e9
  const timer = setInterval(() => {
    appendFileSync(folder.path('job/inbox/growing.csv'), '2\n')
    utimesSync(folder.path('job/inbox/growing.csv'), ++later, later)
  }, 20)
  onTestFinished(() => clearInterval(timer))
  expect(notices(await folder.succeeds())).toContain('still being written: 1 file')
  expect(folder.rows()).toBe('1')
})

test('bad files are set aside with their errors, and a step sees all the good ones at once', async () => {
  const folder = new DropFolder(ARCHIVED, {}, [...INT, 'aggregate: {agg: {v: {func: sum, col: v}}}'])
  for (const n of [1, 2, 3, 4]) folder.drop(`${n}.csv`, n)
  folder.drop('2b.csv', 9, 'x').write({ 'job/inbox/empty.csv': '' })
  const steps = [
    { name: 'load', job: 'job' },
    { name: 'tell', action: 'log', params: { message: '{{ step:load.files_failed }}' }, depends_on: ['load'] },
  ]
  const run = await runWorkflow(folder.write({ 'w.yaml': { workflow: { steps } } }).path('w.yaml'))
  expect(report(run)).toBe('')
  expect(run.steps).toMatchObject([{ rowsRead: 4, filesFailed: 2 }, { output: '2' }])
  expect(folder.rows()).toBe('10')
  expect(folder.names('failed')).toEqual(['2b.csv', '2b.csv.error.txt', 'empty.csv', 'empty.csv.error.txt'])
  expect(folder.read('job/failed/2b.csv.error.txt')).toContain('2b.csv, line 3')
})

test("a file's extra column is its own fault", async () => {
  const folder = new DropFolder(ARCHIVED)
  await folder.drop('a.csv', 1).succeeds()
  await folder
    .drop('b.csv', 2)
    .write({ 'job/inbox/c.csv': lines('v,w', '3,4') })
    .succeeds()
  expect([folder.rows(), folder.names('failed')[0]]).toEqual(['1,2', 'c.csv'])
})

test.each([
  ['the destination', [], (folder) => mkdirSync(folder.path('job/out.csv'))],
  ["the target's content", [], (folder) => folder.write({ 'job/out.csv': 'v\n"never closed\n' })],
  ['the job', ['cast: {mapping: {w: int}}'], () => {}],
  ['the files together', ['check: {unique: [v]}'], () => {}],
])('a failure of %s moves nothing', async (_, steps, spoil) => {
  const folder = new DropFolder(ARCHIVED, {}, steps).drop('a.csv', 1).drop('b.csv', 1)
  spoil(folder)
  await validateJob(folder.path('job'))
  await folder.fails()
  expect(folder.names('inbox')).toEqual(['a.csv', 'b.csv'])
})

test.each([
  ['a step', {}, ['cast: {mapping: {w: int}}']],
  ['the destination', { table: 'lake', partition_by: ['w'] }, []],
])(
  'a lone file stays where it is if %s of a new or edited job names a column that it lacks',
  async (_, load, steps) => {
    const folder = new DropFolder(ARCHIVED)
    await folder.drop('a.csv', 1).succeeds()
    expect(await folder.edit(ARCHIVED, load, steps).drop('b.csv', 2).fails()).toContain('no column "w"')
    expect([folder.names('inbox'), folder.names('failed')]).toEqual([['b.csv'], []])
  },
)

test('a lone file is set aside for a bad value, and for its columns once the job has loaded another', async () => {
  const folder = new DropFolder(ARCHIVED, {}, INT)
  await folder.drop('a.csv', 'x').succeeds()
  expect(notices(await folder.drop('b.csv', 1).succeeds())).toContain(`moved 1 file to ${folder.path('job/archive')}`)
  await folder.write({ 'job/inbox/c.csv': lines('w', 2) }).succeeds()
  expect(folder.names('failed').filter((name) => name.endsWith('.csv'))).toEqual(['a.csv', 'c.csv'])
})

test.each([
  ['a bad value', 'v,n\n1,x\n'],
  ['no key', 'w,n\n1,1\n'],
])('a lone file stays where it is if another source has %s', async (_, spoilt) => {
  const folder = new DropFolder().drop('a.csv', 1).write({ 'job/other.csv': 'v,n\n1,1\n' })
  const s = fileSource('csv', 'inbox/*.csv', {}, { incremental: { by: 'file' }, stable_for: 0, ...ARCHIVED })
  const steps = ['join: {right: other, key: v}', 'cast: {mapping: {n: int}}']
  const to = fileTarget('csv', 'out.csv', { mode: 'append' })
  await folder.job({ sources: { s, other: fileSource('csv', 'other.csv') }, steps, to }).succeeds()
  await folder.drop('b.csv', 1).write({ 'job/other.csv': spoilt }).fails()
  expect([folder.names('inbox'), folder.names('failed')]).toEqual([['b.csv'], []])
})

test('a drop folder that does not exist is warned of, and an empty one is not', async () => {
  const folder = new DropFolder()
  expect(notices(await folder.succeeds())).toContain('does not exist')
  mkdirSync(folder.path('job/inbox'))
  expect(notices(await folder.succeeds())).not.toContain('does not exist')
})

test('runs at the same time load each file once', async () => {
  const folder = new DropFolder(ARCHIVED).drop('a.csv', 1)
  await Promise.all([1, 2, 3].map(() => folder.succeeds()))
  expect(folder.rows()).toBe('1')
})

test('a second job on the same files and target says why it loads nothing', async () => {
  const folder = new DropFolder()
    .drop('a.csv', 1)
    .edit({ table: '../job/inbox/*.csv' }, { table: '../job/out.csv' }, INT, 'b')
  await folder.succeeds()
  expect(notices(await folder.succeeds('b'))).toContain('by the job "job"')
})

test.each([
  [{}, { mode: 'replace' }, 'cannot go with mode: replace'],
  [{}, { mode: 'replace_partitions', partition_by: ['v'] }, 'cannot go with mode: replace_partitions'],
  [{ limit: 5 }, {}, 'cannot go with limit'],
  [{ incremental: undefined, move_to: 'a' }, {}, 'move_to only has a meaning with'],
  [{ incremental: { by: 'file', column: 'v' } }, {}, 'has no meaning with by: file'],
])('validate refuses %j with %j', async (extract, load, message) => {
  await expect(validateJob(new DropFolder(extract, load).path('job'))).rejects.toThrow(message)
})
