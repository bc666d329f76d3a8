import fc from 'fast-check'
import { expect, test } from 'vitest'
import { columnsJob } from '../support/columns.ts'
import { holds } from '../support/property.ts'
import { anyTable, asText, rowsOf, tableJob } from '../support/tables.ts'
import { lines, refusal, Workspace } from '../support/workspace.ts'

const orNull = (parts) => (parts.length > 0 ? parts : [null])

test('text gives the rows of the model, even if the column is then dropped', async () => {
  const workspace = new Workspace()
  await holds(
    fc.asyncProperty(anyTable, fc.constantFrom(',', ', ', '0', '.'), fc.boolean(), async (table, sep, isDropped) => {
      tableJob(workspace, table, { explode: { column: 's', sep } }, ...(isDropped ? ['select: {exclude: s}'] : []))
      const pieces = (text) => (text ?? '').split(sep).flatMap((piece) => piece.trim() || [])
      const expected = table.rows.flatMap(([i, k, n, s]) =>
        orNull(pieces(s)).map((piece) => (isDropped ? [i, k, n] : [i, k, n, piece])),
      )
      expect(await rowsOf(workspace)).toEqual(asText(expected))
    }),
    50,
  )
})

const EXPLODE = ['cast: {mapping: {v: json}}', 'explode: {column: v}']

test('arrays of objects give the rows of the model', async () => {
  const workspace = new Workspace()
  const item = fc.option(fc.record({ sku: fc.string({ unit: 'grapheme' }), qty: fc.option(fc.integer()) }))
  await holds(
    fc.asyncProperty(fc.array(fc.option(fc.array(item, { maxLength: 4 }))), fc.boolean(), async (more, isReversed) => {
      const arrays = [[{ sku: '007', qty: 1 }], ...more]
      const steps = [...(isReversed ? ['sort: {by: row, ascending: false}'] : []), ...EXPLODE]
      columnsJob({ v: arrays.map((array) => array && JSON.stringify(array)) }, steps, workspace)
      const groups = arrays.map((array, row) =>
        orNull(array ?? []).map((one) => [row, one?.sku ?? null, one?.qty ?? null]),
      )
      expect(await rowsOf(workspace)).toEqual(asText((isReversed ? groups.toReversed() : groups).flat()))
    }),
    40,
  )
})

test.each([
  [['[1,null]', '[]', '2'], 'v int', [['1'], [null], [null], ['2']]],
  [['[9007199254740993]', '9007199254740995'], 'v int', [['9007199254740993'], ['9007199254740995']]],
  [['[0.12345678901234567890123]'], 'v str', [['0.12345678901234567890123']]],
  [['["null","",1]'], 'v str', [['null'], [''], ['1']]],
  [['[[12345678901234567890123],[]]'], 'v json', [['[12345678901234567890123]'], ['[]']]],
  [['{"a":{"b":1.5},"A":true}'], 'v.a.b float,v.A bool', [['1.5', 'true']]],
  [['["\ufdd01","\ufdd0",1e400]'], 'v str', [['\ufdd01'], ['\ufdd0'], ['1e400']]],
  [['[{}]'], 'v str', [['{}']]],
  [['[]', null], 'v str', [[null], [null]]],
])('%j becomes %s', async (values, heading, expected) => {
  const { columns, rows } = await columnsJob({ v: values }, [...EXPLODE, 'select: {exclude: row}']).preview()
  expect({ heading: columns.map(({ name, type }) => `${name} ${type}`).join(), rows }).toEqual({
    heading,
    rows: expected,
  })
})

test('refuses a number, and a name that is taken', async () => {
  const input = lines('v,v.a', '"[{""a"":1}]",2')
  expect(await refusal({ input, steps: EXPLODE })).toContain('two columns would be named "v.a"')
  const steps = ['cast: {mapping: {v.a: int}}', 'explode: {column: v.a}']
  expect(await refusal({ input, steps })).toContain('is int, and only json or text has parts')
})

test.each([
  ['[{"a":1},{"b":1,"a":2,"a":3}]', 'a'],
  ['[{"o":{"x":1,"x":1}}]', 'x'],
])('refuses %s, which repeats a key', async (value, key) => {
  const said = await columnsJob({ v: ['[]', value] }, [...EXPLODE, 'select: {columns: row}']).fails()
  expect(said).toContain(`has the key "${key}" twice`)
})
