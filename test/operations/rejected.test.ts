import { readdirSync, readFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { expect, test } from 'vitest'
import { fileSource, lines, Workspace } from '../support/workspace.ts'

const job = (input, steps, other = 'id\n') =>
  new Workspace({ 'job/in.csv': input, 'job/other.csv': other }).job({
    sources: { main: fileSource('csv', 'in.csv'), other: fileSource('csv', 'other.csv') },
    steps,
  })
const filesOf = (run) => run.rejected.map(({ path }) => readFileSync(path, 'utf8')).sort()
const rejecting = (mapping) => ({ cast: { mapping, on_error: 'reject' } })

test('each step sets its rows aside as they entered it, with the reason', async () => {
  const workspace = job(lines('id,n,m', 'a,01,1', 'b,x,y', 'c,03,z', 'd,-4,4', 'a,5,5', 'e,6,6'), [
    rejecting({ n: 'int' }),
    rejecting({ m: 'int' }),
    'check: {expr: n > 0, unique: id, on_error: reject}',
    'select: {columns: id}',
  ])
  const run = await workspace.succeeds()
  expect(run).toMatchObject({ rowsRead: 6, rowsRejected: 4, rowsWritten: 2 })
  expect(workspace.read('job/out.csv')).toBe(lines('id', 'a', 'e'))
  expect(filesOf(run)).toEqual(
    ['a,5,5,unique: id', 'b,x,y,n: x cannot become int', 'c,3,z,m: z cannot become int', 'd,-4,4,expr: n > 0'].map(
      (row) => lines('id,n,m,rejected_because', row),
    ),
  )
})

test('rows of a right-hand stream are set aside too, even when nothing is on the left', async () => {
  const right = { from: 'other', steps: [rejecting({ n: 'int' })] }
  for (const input of [lines('id', 'a', 'b'), lines('id')]) {
    const run = await job(input, [{ join: { right, key: 'id' } }], lines('id,n', 'a,1', 'b,x')).succeeds()
    expect(filesOf(run)).toEqual([lines('id,n,rejected_because', 'b,x,n: x cannot become int')])
  }
})

test('a run that starts over several times writes each file once', async () => {
  // A short row makes the file irregular, the prices have a local spelling, and the names turn out to spell numbers.
  const rows = Array.from({ length: 50_000 }, (_, n) => `${n % 1000 === 999 ? 'x' : n},"1,5",name`)
  const workspace = job(`n,price,name\n${rows.join('\n')}\r\n-1,"2,25",7\n\n1,"2,25",7\n`, [
    rejecting({ n: 'int' }),
    rejecting({ price: 'float' }),
    'check: {expr: n >= 0, on_error: reject}',
    'sort: {by: name}',
    'check: {min_rows: 1}',
    'window: {columns: {total: {func: sum, col: price}}}',
  ])
  const run = await workspace.succeeds()
  expect(run).toMatchObject({ rowsRead: 50_002, rowsRejected: 51, rowsWritten: 49_951 })
  expect(run.rejected.map(({ rows }) => rows)).toEqual([50, 1])
  expect(readdirSync(dirname(run.rejected[0].path)).filter((name) => name.endsWith('.csv'))).toHaveLength(2)
})

test('rows past a limit are counted, and clean data leaves no file', async () => {
  const steps = [rejecting({ n: 'int' }), 'limit: {rows: 1}']
  expect(await job(lines('n', 1, 2, 'x'), steps).succeeds()).toMatchObject({ rowsRejected: 1, rowsWritten: 1 })
  expect((await job(lines('n', 1, 2), steps).succeeds()).rejected).toEqual([])
})

test('a preview leaves the rows out, and writes nothing', async () => {
  const workspace = job(lines('n', 1, 'x', 1), [rejecting({ n: 'int' }), 'check: {unique: n, on_error: reject}'])
  expect((await workspace.preview()).rows).toEqual([['1']])
  expect(workspace.exists('job/.hydra')).toBe(false)
})
