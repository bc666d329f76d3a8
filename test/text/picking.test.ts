/** Sorted rows and a join's other side are picked from a CSV's own text. From Parquet, the engine carries every value. */
import fc from 'fast-check'
import { expect, onTestFinished, test, vi } from 'vitest'
import { HeldText } from '../../src/text/held-text.ts'
import { casting, Files } from '../connectors/files-support.ts'
import { holds } from '../support/property.ts'
import { fileSource, fileTarget } from '../support/workspace.ts'

const CONNECTION = { comment: '#', skip_footer: 0 }
const key = fc.constantFrom('a', 'b', '"b"', 'c', 'd', 'a key that is rather long', '')
const amount = fc.constantFrom('1', '2.50', '-3.25', '', '"7"', '1e1')
const note = fc.constantFrom('', '""', 'é', '"a,b"', '"two\r\nlines"', '"say ""hi"""', '5" pipe', 'x'.repeat(70))
const lineEnd = fc.constantFrom('\n', '\r\n', '\r', '\n\n', '\n# a remark, "unclosed\n')

function table(header, isUnique) {
  const line = fc.tuple(key, amount, note, lineEnd)
  const selector = ([key]) => key.replaceAll('"', '')
  const lines = isUnique ? fc.uniqueArray(line, { selector, minLength: 1 }) : fc.array(line, { minLength: 1 })
  return fc.tuple(lines, fc.boolean()).map(([lines, hasLastEnd]) => {
    const text = lines.map(([key, amount, note, end], n) => `r${n},${key},${amount},${note}${end}`).join('')
    return `${header}\n${hasLastEnd ? text : text.replace(/[\r\n]+$/, '')}`
  })
}

const sort = fc.record({ by: fc.constantFrom('k', 'x', 'note'), ascending: fc.boolean() }).map((sort) => ({ sort }))
const join = fc
  .constantFrom('left', 'inner', 'right', 'outer')
  .map((how) => ({ join: { right: 'other', key: 'k', how } }))
const steps = fc
  .tuple(
    fc.subarray([...casting({ x: 'float' }), { filter: { expr: "id != 'r1'" } }]),
    fc.oneof(fc.tuple(sort), fc.tuple(join), fc.tuple(join, sort), fc.tuple(sort, join)),
    fc.subarray([{ derive: { column: 'loud', expr: 'upper(note)' } }, { limit: { rows: 4 } }]),
  )
  .map((parts) => parts.flat())

function countPicks() {
  const pick = vi.spyOn(HeldText.prototype, 'pick')
  onTestFinished(() => pick.mockRestore())
  return () => pick.mock.calls.length
}

async function written(files, type, steps, to, options) {
  const source = (name) => fileSource(type, files.path(`${name}.${type}`), type === 'csv' ? CONNECTION : undefined)
  const target = fileTarget(to, files.path(`out.${to}`), { mode: 'replace' })
  files.job({ sources: { rows: source('in'), other: source('other') }, steps, to: target })
  await files.succeeds('job', options)
  return to === 'csv' ? files.read('out.csv') : files.table('out.parquet')
}

async function withParquet(texts) {
  const files = new Files(texts)
  for (const name of ['in', 'other']) await files.copy(`${name}.csv`, `${name}.parquet`, { connection: CONNECTION })
  return files
}

test('picked rows are those that the engine gives', async () => {
  const picks = countPicks()
  const other = fc.boolean().chain((isUnique) => table('ref,k,y,remark', isUnique))
  const property = fc.asyncProperty(
    table('id,k,x,note'),
    other,
    steps,
    fc.constantFrom('csv', 'parquet'),
    async (rows, others, steps, to) => {
      const files = await withParquet({ 'in.csv': rows, 'other.csv': others })
      expect(await written(files, 'csv', steps, to)).toEqual(await written(files, 'parquet', steps, to))
    },
  )
  await holds(property, 25)
  expect(picks()).toBeGreaterThan(10)
})

test('the rows of many small files each get their own match', async () => {
  const picks = countPicks()
  const files = new Files({
    'a1.csv': 'id,k\n1,y\n2,none\n',
    'a2.csv': 'id,k\n3,x\n4,y\n',
    'other.csv': 'k,name,size\nx,"Ex, Ltd",1\ny,Why,2',
  })
  const sources = { rows: fileSource('csv', files.path('a*.csv')), other: fileSource('csv', files.path('other.csv')) }
  const steps = [{ join: { right: 'other', key: 'k', how: 'left' } }]
  files.job({ sources, steps, to: fileTarget('csv', files.path('out.csv')) })
  await files.succeeds()
  expect(files.read('out.csv')).toBe('id,k,name,size\n1,y,Why,2\n2,none,,\n3,x,"Ex, Ltd",1\n4,y,Why,2\n')
  expect(picks()).toBe(1)
})

test('a wide table is not picked from for a block of many short rows', async () => {
  const picks = countPicks()
  const names = Array.from({ length: 400 }, (_, n) => `c${n}`).join()
  const cells = Array(400).fill('v').join()
  const files = new Files({ 'in.csv': `k\na\n${'b\n'.repeat(30_000)}a\n`, 'other.csv': `k,${names}\na,${cells}\n` })
  const steps = [{ join: { right: 'other', key: 'k' } }]
  expect(await written(files, 'csv', steps, 'csv')).toBe(`k,${names}\na,${cells}\na,${cells}\n`)
  expect(picks()).toBe(0)
})

test('a text is held only if it fits in a share of the memory', async () => {
  const picks = countPicks()
  const lines = Array.from({ length: 3000 }, (_, n) => `${n},k${(n * 7919) % 1000},${'x'.repeat(11_000)}\n`)
  const files = new Files({ 'in.csv': `id,k,pad\n${lines.join('')}`, 'other.csv': 'k\na\n' })
  const steps = [{ sort: { by: 'k' } }]
  const wanted = await written(files, 'csv', steps, 'csv', { memory: '128MB', threads: 1 })
  expect(picks()).toBe(0)
  expect((await written(files, 'csv', steps, 'csv')) === wanted).toBe(true)
  expect(picks()).toBeGreaterThan(0)
})

test('a few rows of a large text are read by themselves', async () => {
  const line = (n) => `${n},k${String((n * 7919) % 5000).padStart(4, '0')},"${'x'.repeat(n % 200)}, and more"\n`
  const lines = Array.from({ length: 5000 }, (_, n) => line(n))
  const files = new Files({ 'in.csv': `id,k,pad\n${lines.join('')}`, 'other.csv': 'k\na\n' })
  const picks = countPicks()
  const first = lines.toSorted((a, b) => a.split(',')[1].localeCompare(b.split(',')[1])).slice(0, 5)
  const steps = [{ sort: { by: 'k' } }, { limit: { rows: 5 } }]
  expect(await written(files, 'csv', steps, 'csv')).toBe(`id,k,pad\n${first.join('')}`)
  expect(picks()).toBe(1)
})
