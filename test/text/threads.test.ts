/** These run the built command, since only that has threads. */
import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { casting, Files } from '../connectors/files-support.ts'
import { fileSource, fileTarget } from '../support/workspace.ts'

const ROWS = 320_000
const note = (n) =>
  [`"line ${n},1\n${n},2,""x"",3\nend"`, '', 'a 5" pipe', 'plain words, quoted'.replace(/.+/, '"$&"')][n % 4]
const line = (n, amount = n % 7 === 0 ? '' : n % 1000 === 1 ? '1e1' : `${n % 500}.5`) =>
  `${n},${amount},${note(n)},${'x'.repeat(50)}`
const file = (change = line) =>
  `n,amount,note,pad\r\n${Array.from({ length: ROWS }, (_, n) => change(n) + (n % 3 ? '\r\n' : '\n')).join('')}`

async function digestOf(files, from, to, steps, ...flags) {
  const { code, stderr } = await files.hdrctl('run', files.copying(from, to, { steps }), ...flags)
  expect([code, stderr]).toEqual([0, ''])
  return createHash('sha1')
    .update(readFileSync(files.path(to)))
    .digest('hex')
}

test('each way of writing gives the same bytes on 1, 2 and 8 threads, and those that the engine writes', async () => {
  const files = new Files({ 'in.csv': file() })
  await digestOf(files, 'in.csv', 'texts.parquet', [])
  for (const steps of [
    [],
    [
      ...casting({ amount: 'float' }),
      { filter: { expr: 'amount > 498' } },
      { derive: { column: 'loud', expr: 'upper(note)' } },
    ],
    [...casting({ amount: 'float' }), { deduplicate: { columns: 'amount', keep: 'last' } }],
    [...casting({ amount: 'float' }), { sort: { by: 'amount', ascending: false } }],
  ]) {
    const wanted = await digestOf(files, 'texts.parquet', 'out.csv', steps)
    for (const threads of ['1', '2', '8'])
      expect(await digestOf(files, 'in.csv', 'out.csv', steps, '--threads', threads)).toBe(wanted)
  }
})

test('a bad value and a bad line deep in a file are reported on their lines', async () => {
  const at = 250_001
  const place = `line ${(2 + at + 2 * Math.ceil(at / 4)).toLocaleString('en')}`
  for (const [bad, said] of [
    [line(at, 'oops'), `"oops" (in.csv, ${place})`],
    ['1,2,3,4,5', `${place}: 5 fields`],
  ]) {
    const files = new Files({ 'in.csv': file((n) => (n === at ? bad : line(n))) })
    const job = files.copying('in.csv', 'out.csv', { steps: casting({ amount: 'float' }) })
    expect((await files.hdrctl('run', job, '--threads', '4')).stderr).toContain(said)
    expect(files.exists('out.csv')).toBe(false)
  }
})

test('a value that is not plain, far down a column that began plainly, is read like any other', async () => {
  const amount = (n) => (n === ROWS - 9 ? ' 1e3' : `${n % 500}.5`)
  const files = new Files({ 'in.csv': file((n) => line(n, amount(n))) })
  await digestOf(files, 'in.csv', 'texts.parquet', [])
  const cast = casting({ amount: 'float', n: 'int' })
  for (const steps of [cast, [...cast, { aggregate: { by: 'pad', agg: { amount: 'sum' } } }]])
    expect(await digestOf(files, 'in.csv', 'out.csv', steps)).toBe(
      await digestOf(files, 'texts.parquet', 'out.csv', steps),
    )
})

test.each([
  ['one match or none', ''],
  ['a key that comes twice', `${ROWS - 5},and its twin\n`],
])('a join with %s keeps the order of the rows', async (_, more) => {
  const names = Array.from({ length: ROWS / 5 }, (_, n) => `${5 * n},${n % 2 ? 'short' : `a name that is long ${n}`}\n`)
  const files = new Files({ 'in.csv': file(), 'names.csv': `n,name\n${names.join('')}${more}` })
  await digestOf(files, 'in.csv', 'texts.parquet', [])
  const digests = new Set()
  for (const [type, from, threads] of [
    ['parquet', 'texts.parquet', 2],
    ['csv', 'in.csv', 1],
    ['csv', 'in.csv', 8],
  ]) {
    const sources = { rows: fileSource(type, files.path(from)), names: fileSource('csv', files.path('names.csv')) }
    const steps = [{ join: { right: 'names', key: 'n', how: 'left' } }]
    files.job({ sources, steps, to: fileTarget('csv', files.path('out.csv'), { mode: 'replace' }) })
    expect((await files.hdrctl('run', 'job', '--threads', String(threads))).code).toBe(0)
    digests.add(
      createHash('sha1')
        .update(readFileSync(files.path('out.csv')))
        .digest('hex'),
    )
  }
  expect(digests.size).toBe(1)
})
