import fc from 'fast-check'
import { expect, test } from 'vitest'
import { holds } from '../support/property.ts'
import { anyTable, asText, rowsOf, tableJob } from '../support/tables.ts'
import { lines, refusal, transform, Workspace } from '../support/workspace.ts'

test('keeps the first rows, before and after a filter', async () => {
  const workspace = new Workspace()
  await holds(
    fc.asyncProperty(anyTable, fc.nat(10), fc.nat(6), async (table, first, second) => {
      tableJob(workspace, table, { limit: { rows: first } }, 'filter: {expr: n != 1}', { limit: { rows: second } })
      const kept = table.rows.slice(0, first).filter(([, , n]) => n !== 1)
      expect(await rowsOf(workspace)).toEqual(asText(kept.slice(0, second)))
    }),
    40,
  )
})

const long = `n\n${Array.from({ length: 300_000 }, (_, n) => n).join('\n')}\noops\n`

test.each([
  [['limit: {rows: 1}']],
  [['limit: {rows: 0}']],
  [['sort: {by: n}', 'limit: {rows: 1}']],
  [['sort: {by: n}', 'limit: {rows: 0}']],
  [['sort: {by: n}', 'limit: {rows: 1}', 'filter: {expr: "false"}']],
  [['sort: {by: n}', 'limit: {rows: 1}', 'aggregate: {agg: {rows: {func: count}}}']],
  [['explode: {column: tags}', 'limit: {rows: 1}']],
  [['window: {columns: {place: row_number}}', 'limit: {rows: 1}']],
  [['sql: {query: select 1 as one from input limit 0}']],
])('a bad value far down still fails the run, with %j', async (after) => {
  const steps = ['cast: {mapping: {n: int}}', `derive: {column: tags, expr: "'a,b'"}`, ...after]
  expect(await refusal({ input: long, steps })).toContain('"oops" (job/in.csv, line 300,002)')
})

test('a bad value in a row that it dropped does not', async () => {
  const steps = ['limit: {rows: 2}', 'cast: {mapping: {n: int}}']
  expect(await transform({ input: long, steps })).toBe(lines('n', 0, 1))
})
