import { once } from 'node:events'
import { readdirSync } from 'node:fs'
import { describe, expect, test, vi } from 'vitest'
import { fileSource, fileTarget, lines, Workspace } from '../support/workspace.ts'

const STEPS = ['cast: {mapping: {amount: float}}', 'filter: {expr: amount >= 100}']
const sales = (steps = STEPS, input = lines('id,note,amount', '1,,120.50', '2,"",99', '3,"a\n\x1b[2J",260')) =>
  new Workspace({ 'job/in.csv': input }).job({
    sources: { sales: fileSource('csv', 'in.csv') },
    steps,
    to: fileTarget('csv', 'out/large.csv'),
  })

test('test prints its report, and writes nothing', async () => {
  const workspace = sales()
  expect(await workspace.hdrctl('test', 'job')).toEqual({
    code: 0,
    stderr: '',
    stdout: lines(
      '',
      '  Sources',
      '  ok  sources.yaml         — DSL valid',
      '  ok  sales                — csv (local file)',
      '',
      '  Destinations',
      '  ok  destinations.yaml    — DSL valid',
      '  ok  out                  — mode replace',
      '',
      '  Transformations',
      '  ok  transformations.yaml — 2 step(s) valid',
      '  Operations: cast, filter',
      '',
      '  ✅ All tests pass — ready to execute.',
    ),
  })
  expect(readdirSync(workspace.path('job')).filter((name) => !name.endsWith('.yaml'))).toEqual(['in.csv'])
})

test('test reports problems in several steps, and waits where columns depend on the data', async () => {
  const { code, stderr } = await sales(['sort: {by: amonut}', 'filter: {expr: amount > 1}']).hdrctl('test', 'job')
  expect([code, stderr.match(/^error: step \d/gm)]).toEqual([1, ['error: step 1', 'error: step 2']])
  expect(
    (
      await sales(['pivot: {index: id, column: note, values: amount}', 'select: {columns: later}']).hdrctl(
        'test',
        'job',
      )
    ).stdout,
  ).toContain('depend on the data')
})

test('test only warns of a column that a first batch of JSON lacks', async () => {
  const workspace = new Workspace({ 'job/in.jsonl': `${'{"a":1}\n'.repeat(5000)}{"late":2}\n` })
  workspace.job({ sources: { rows: fileSource('json', 'in.jsonl') }, steps: ['select: {columns: late}'] })
  expect(await workspace.hdrctl('test', 'job')).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/^warning: .*"late"/),
  })
  await workspace.succeeds()
})

test('run prints its counts, and leaves a record that names its input', async () => {
  const workspace = sales()
  const { stdout } = await workspace.hdrctl('run', 'job')
  expect(stdout).toMatch(/✅ Pipeline completed successfully\n {2}Rows read {3}: 3\n {2}Rows written: 2\n/)
  const [id] = /\d{8}-\S+/.exec((await workspace.hdrctl('runs', '--in', 'job')).stdout)
  expect((await workspace.hdrctl('runs', id, '--in', 'job')).stdout).toContain(`${workspace.path('job/in.csv')} (`)
})

test('a folder that cannot hold the record costs the record, not the run', async () => {
  const workspace = sales().write({ 'job/.hydra': 'a file' })
  expect(await workspace.hdrctl('run', 'job')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('could not be recorded'),
  })
})

test('preview tells null from empty text, and does not obey control characters', async () => {
  expect((await sales().hdrctl('preview', 'job', '--step', '1')).stdout).toBe(
    lines(
      'id   note          amount',
      'str  str            float',
      '───  ────────────  ──────',
      '1    ∅              120.5',
      '2    ""              99.0',
      '3    a\\n\\u001b[2J   260.0',
      '',
      '3 rows after step 1 of 2 (cast). ∅ is null.',
    ),
  )
})

test('explain shows the types after each step, and the SQL', async () => {
  const { stdout } = await sales().hdrctl('explain', 'job')
  expect(stdout).toContain('step 1 of 2 (cast)\n  id str, note str, amount float')
  expect(stdout).toMatch(/SQL\nWITH[\s\S]*SELECT/)
})

describe.each(['validate', 'test', 'run', 'preview', 'explain'])('%s --json', (command) => {
  test('prints one object, whether it succeeds or fails', async () => {
    expect(JSON.parse((await sales().hdrctl(command, 'job', '--json')).stdout).status).toBe('succeeded')
    const { code, stdout } = await sales(['fliter: {}']).hdrctl(command, 'job', '--json')
    expect([code, JSON.parse(stdout)]).toMatchObject([
      1,
      { status: 'failed', error: { message: expect.stringContaining('fliter') } },
    ])
  })
})

test.each([
  [['run', 'nowhere'], 1, 'there is no job folder'],
  [['run', 'job/in.csv'], 1, 'a job is a folder'],
  [['run', '.'], 1, 'is not a job'],
  [['run', 'job', '--memory', 'lots'], 1, '512MB'],
  [['run', 'job', '--threads', '0'], 1, 'whole number'],
  [['preview', 'job', '--step', '3'], 1, 'the job has 2 steps'],
  [['rnu', 'job'], 2, 'Did you mean run?'],
  [['run', 'job', '--fast'], 2, 'unknown option'],
])('%j exits with %i', async (args, code, words) => {
  const result = await sales().hdrctl(...args)
  expect(result).toMatchObject({ code, stdout: '', stderr: expect.stringContaining(words) })
  expect(result.stderr).not.toMatch(/^\s+at /m)
})

test('--verbose adds the stack trace', async () => {
  expect((await sales(['select: {columns: gone}']).hdrctl('run', 'job', '--verbose')).stderr).toMatch(/^\s+at /m)
})

test('Ctrl-C exits with 130, and leaves the destination as it was', async () => {
  const workspace = sales(['join: {right: sales, how: cross}'], `id\n${'1\n'.repeat(100_000)}`).write({
    'job/out/large.csv': 'old\n',
  })
  const { child } = workspace.start('run', 'job')
  await vi.waitUntil(() => readdirSync(workspace.path('job/out')).join().includes('.hydra-new'), { timeout: 60_000 })
  child.kill('SIGINT')
  expect(await once(child, 'exit')).toEqual([130, null])
  expect([readdirSync(workspace.path('job/out')), workspace.read('job/out/large.csv')]).toEqual([
    ['large.csv'],
    'old\n',
  ])
})

test("the result does not depend on the machine's zone or locale", async () => {
  const workspace = sales(
    ['cast: {mapping: {at: instant}}', 'derive: {column: day, expr: "strftime(at, \'%d %B\')"}'],
    lines('at', '2025-03-04T23:30:00-05:00'),
  )
  workspace.env = { TZ: 'Pacific/Auckland', LC_ALL: 'th_TH.UTF-8', LANG: 'th_TH.UTF-8' }
  await workspace.hdrctl('run', 'job')
  expect(workspace.read('job/out/large.csv')).toBe(lines('at,day', '2025-03-05 04:30:00+00:00,05 March'))
})

test('outside a project, base_path starts where the command runs, and the error says so', async () => {
  const workspace = new Workspace({ 'job/data/in.csv': lines('a', '1') }).job({
    sources: { rows: fileSource('csv', 'in.csv', { base_path: 'data' }) },
  })
  expect(await workspace.fails()).toMatch(/there is no file .*data.in\.csv[\s\S]*Set base_path to "job.data"/)
  await workspace.succeeds('.', { workingFolder: workspace.path('job') })
})
