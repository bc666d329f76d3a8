import { expect, test } from 'vitest'
import { explainJob } from '../../src/index.ts'
import { casting, Files } from '../connectors/files-support.ts'
import { fileSource, fileTarget, Workspace } from '../support/workspace.ts'

test.each([
  ['copy', 'csv', []],
  ['stream', 'csv', [{ filter: { expr: "city == 'Lyon'" } }]],
  ['pick', 'csv', [{ sort: { by: ['city'] } }]],
  ['fetch', 'csv', [{ aggregate: { by: ['city'], agg: { id: 'max' } } }]],
  [undefined, 'parquet', []],
])('explain names the way %s into %s', async (way, type, steps) => {
  const sources = { rows: { type: 'csv', extract: { table: 'in.csv' } } }
  const workspace = new Workspace({ 'job/in.csv': 'id,city\n1,Paris\n2,Lyon\n' })
  workspace.job({ sources, steps, to: fileTarget(type, `out.${type}`) })
  expect((await explainJob(workspace.path('job'))).way).toBe(way)
})

test.each([
  ['-', '"-1"-0.5-"2024-01-01"'],
  ['.', '-1."0.5".2024-01-01'],
])('a number or a date that holds the delimiter %s is quoted', async (delimiter, line) => {
  const files = new Files({ 'in.csv': 'id,x,d\n-1,0.5,2024-01-01\n' })
  await files.copy('in.csv', 'out.csv', { steps: casting({ id: 'int', x: 'float', d: 'date' }), target: { delimiter } })
  expect(files.read('out.csv').split('\n')[1]).toBe(line)
})

test.each(['csv', 'parquet'])('a block that a join makes far larger is written in parts, to %s', async (type) => {
  const text = (key) => String(key).repeat(40_000)
  const keys = Array.from({ length: 2500 }, (_, n) => n % 3)
  const files = new Files({
    'in.csv': `n,k,pad\n${keys.map((key, n) => `${n},${key},${'x'.repeat(40)}\n`).join('')}`,
    'texts.csv': `k,text\n0,${text(0)}\n1,${text(1)}\n`,
  })
  const sources = { rows: fileSource('csv', files.path('in.csv')), texts: fileSource('csv', files.path('texts.csv')) }
  const steps = [{ join: { right: 'texts', key: 'k', how: 'left' } }]
  files.job({ sources, steps, to: fileTarget(type, files.path(`out.${type}`)) })
  await files.succeeds()
  const query = 'SELECT n, length(text), text = repeat(k, 40000) FROM input'
  const [, ...rows] = await files.table(`out.${type}`, { steps: [{ sql: { query } }] })
  expect(rows).toEqual(keys.map((key, n) => (key < 2 ? [String(n), '40000', 'true'] : [String(n), null, null])))
})

test('long labels that come again and again are each written in their row', async () => {
  const labels = ['the first of the long labels', 'the second of the long labels', 'the first of the long']
  const ids = Array.from({ length: 5000 }, (_, n) => (n * n) % 7)
  const files = new Files({ 'in.csv': `id\n${ids.join('\n')}\n` })
  const expr = `if(id == '0', '${labels[0]}', if(id == '1', '${labels[1]}', '${labels[2]}'))`
  await files.copy('in.csv', 'out.csv', { steps: [{ derive: { column: 'label', expr } }] })
  expect(files.read('out.csv')).toBe(`id,label\n${ids.map((id) => `${id},${labels[Math.min(id, 2)]}\n`).join('')}`)
})
