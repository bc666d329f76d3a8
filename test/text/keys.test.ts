/** The reader's bets on keys and amounts change no result. The same texts in Parquet files are read without any. */
import fc from 'fast-check'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Engine } from '../../src/engine/engine.ts'
import { Files } from '../connectors/files-support.ts'
import { holds } from '../support/property.ts'
import { fileSource, fileTarget, notices, report } from '../support/workspace.ts'

const CAST = { cast: { mapping: { amount: 'float', qty: 'int' } } }
const TOTALS = {
  amount: 'sum',
  qty: 'max',
  rows: { func: 'count' },
}
const MORE_TOTALS = {
  ...TOTALS,
  mean: { func: 'mean', col: 'amount' },
  items: { func: 'sum', col: 'qty' },
  tags: { func: 'count', col: 'tag' },
  least: { func: 'min', col: 'tag' },
}
const join = (how, right = 'names') => ({ join: { right, key: 'id', how } })
const aggregate = (by, agg = TOTALS) => ({ aggregate: { by, agg } })
const lastOfEach = { deduplicate: { columns: ['id'], keep: 'last' } }
const pivot = { pivot: { index: 'id', column: 'tag', values: 'amount', aggfunc: 'sum' } }

async function tables(rows, names) {
  const files = new Files({
    'rows.csv': `id,amount,qty,tag\n${rows.join('\n')}\n`,
    'names.csv': `id,team\n${names.map((name) => `${name}\n`).join('')}`,
  })
  for (const name of ['rows', 'names']) await files.copy(`${name}.csv`, `${name}.parquet`, { connection: PLAINLY })
  return files
}
const PLAINLY = { header: true, skip_footer: 0 }

/** Runs the steps on both kinds of file, and gives the statements that were run for the CSVs. */
async function expectSame(files, steps, options) {
  const outcomes = []
  const spies = ['rows', 'fetchInto', 'streamInto'].map((method) => vi.spyOn(Engine.prototype, method))
  onTestFinished(() => vi.restoreAllMocks())
  for (const type of ['parquet', 'csv']) {
    const source = (name) => fileSource(type, files.path(`${name}.${type}`), type === 'csv' ? PLAINLY : {})
    const sources = { rows: source('rows'), names: source('names') }
    files.job({ sources, steps, to: fileTarget('csv', files.path('out.csv')) })
    for (const spy of spies) spy.mockClear()
    const run = await files.run('job', options)
    outcomes.push({ said: (report(run) + notices(run)).replace(/\(rows\.[^)]*\)/g, ''), rows: files.read('out.csv') })
  }
  expect(outcomes[1].said).toBe(outcomes[0].said)
  // A difference between two large files would take minutes to draw.
  expect(outcomes[1].rows === outcomes[0].rows || outcomes.map(({ rows }) => rows.slice(0, 2000))).toBe(true)
  return spies.flatMap(({ mock }) => mock.calls.flat()).join('\n')
}

test('small tables give the same rows and notices', async () => {
  const ints = ['1', '2', '10', '-3', '0', '999999999999999998', '999999999999999999', '']
  const table = fc
    .tuple(fc.subarray(['01', '-0', '1.0', 'x', '""'], { maxLength: 1 }), fc.boolean())
    .chain(([odd, isExact]) => {
      const id = fc.constantFrom(...ints, ...odd)
      const amount = fc.constantFrom('', '0.1', '-0.0', '19.99', '999999999.999999', isExact ? '0.000001' : '0.1234567')
      const row = fc.tuple(id, amount, fc.constantFrom('0', '7', '-2'), fc.constantFrom('', 'a', '10', '9'))
      return fc.tuple(
        fc.array(row, { minLength: 90, maxLength: 400, size: 'max' }),
        fc.array(fc.tuple(id, fc.constantFrom('blue', 'red', '5')), { maxLength: 6 }),
      )
    })
  const how = fc.constantFrom('inner', 'inner', 'left', 'outer')
  const by = fc.constantFrom([], ['team'], ['id', 'team'], ['id'], ['tag', 'id'])
  const steps = fc.oneof(
    {
      weight: 3,
      arbitrary: fc.tuple(
        how.map((how) => join(how)),
        by.map((by) => aggregate(by, MORE_TOTALS)),
      ),
    },
    fc.constantFrom(
      [lastOfEach],
      [pivot],
      [{ pivot: { index: 'tag', column: 'id', values: 'qty', aggfunc: 'last' } }],
      [join('left')],
      [aggregate(['id']), { sort: { by: 'rows' } }, join('inner')],
      [{ cast: { mapping: { id: 'int' }, on_error: 'set_null' } }, aggregate(['id'])],
    ),
  )
  let groupedEarly = 0
  const check = async ([[rows, names], steps]) => {
    if ((await expectSame(await tables(rows, names), [CAST, ...steps])).includes('lambda turn')) groupedEarly++
  }
  await holds(fc.asyncProperty(fc.noShrink(fc.tuple(table, steps)), check), 25)
  expect(groupedEarly).toBeGreaterThan(1)
})

const id = (row) => (row % 101 === 0 ? '' : Math.floor(Math.abs(Math.sin(row) * 1e9) % 20_000) - 5000)
const MANY = Array.from({ length: 280_000 }, (_, row) => `${id(row)},${(row % 9973) / 100},${row % 7},${'ab'[row % 2]}`)
const NAMES = Array.from({ length: 12_000 }, (_, id) => `${id},team ${id % 5}`)

const byTeam = [join('inner'), aggregate(['team'])]
const byId = [aggregate(['id', 'qty'], { amount: 'mean' })]

test.each([
  ['holds', '5,1.5,1,', [[lastOfEach], byId, byTeam, [pivot]]],
  ['is lost to an id with a leading zero', '05,1.5,1,a', [[lastOfEach], byTeam, [pivot]]],
  ['is lost to an id that is far from the others', '300000,1.5,1,a', [[lastOfEach], byTeam]],
  ['is lost to an amount with many decimals', '5,0.12345678,1,a', [byTeam]],
  ['is lost to a new text', '5,1.5,1,""', [[pivot]]],
])('a bet that %s in a late block gives the same', async (_, late, jobs) => {
  const files = await tables(MANY.with(-3000, late), NAMES)
  for (const steps of jobs)
    expect(await expectSame(files, [CAST, ...steps], { threads: 1 })).toContain('perfect_ht_threshold')
})

test('a key that is joined as ints and grouped as text stays text', async () => {
  const copies = ['a', 'b', 'c'].map((column) => ({ derive: { column, expr: 'team' } }))
  const wide = { join: { right: { from: 'names', steps: copies }, key: 'id' } }
  const steps = [CAST, wide, aggregate(['id', 'team', 'a', 'b', 'c'])]
  expect(await expectSame(await tables(MANY, NAMES), steps, { threads: 1 })).toContain('perfect_ht_threshold')
})

test('a bet that is lost late on the other side of a join gives the same', async () => {
  const padding = Array.from({ length: 60 }, (_, row) => `${row + 50_000},${'x'.repeat(36_000)}`)
  const files = await tables(MANY, [...padding, '007,spies', 'x,others', ...NAMES.slice(0, 9)])
  expect(await expectSame(files, [CAST, ...byTeam], { threads: 1 })).toContain('perfect_ht_threshold')
})

test('a bad value is found though its row has no match', async () => {
  const files = await tables(MANY.with(-3000, '-1,oops,1,a'), NAMES)
  const sources = { rows: fileSource('csv', files.path('rows.csv')), names: fileSource('csv', files.path('names.csv')) }
  files.job({ sources, steps: [CAST, join('inner'), aggregate(['team'])] })
  expect(await files.fails('job', { threads: 1 })).toMatch(/"oops" \(.*rows\.csv, line 277,?002\) cannot become float/)
})

test('the unmatched rows of a large file are counted once, in groups and after a lost bet', async () => {
  const ids = Array.from({ length: 34_000 }, (_, row) => (row === 33_000 ? 'guest' : (row * row) % 11))
  const files = new Files({
    'rows.csv': `id,note\n${ids.map((id) => `${id},${'x'.repeat(1000)}\n`).join('')}`,
    'names.csv': 'id,team\n1,red\n4,blue\n',
  })
  const sources = { rows: fileSource('csv', files.path('rows.csv')), names: fileSource('csv', files.path('names.csv')) }
  files.job({ sources, steps: [join('inner'), aggregate(['team'], { rows: { func: 'count' } })] })
  const count = ids.filter((id) => id !== 1 && id !== 4).length
  expect(notices(await files.succeeds())).toContain(
    `${count.toLocaleString('en')} rows of the left side found no match`,
  )
})
