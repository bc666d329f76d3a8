import { Readable } from 'node:stream'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { JsonCursor } from '../../src/connectors/json/cursor.ts'
import { Shapes } from '../../src/connectors/json/shapes.ts'
import { splitRows } from '../../src/connectors/json/split-rows.ts'
import { holds } from '../support/property.ts'
import { lines, notices } from '../support/workspace.ts'
import { casting, Files } from './files-support.ts'

const tableOf = (text, extract) => new Files({ 'in.json': text }).table('in.json', { extract })

describe('reading', () => {
  test('takes columns from all rows, and types from JSON', async () => {
    const text = '[{"b":1,"2025":"2025-03-04","o":{"x":true}},\n{"b":2.5,"list":[1, {"k": null}],"o":null}]'
    expect(await tableOf(text)).toEqual([
      ['b:float', '2025:str', 'o.x:bool', 'list:json'],
      ['1.0', '2025-03-04', 'true', null],
      ['2.5', null, null, '[1,{"k":null}]'],
    ])
  })

  test.each([
    ['int', '9007199254740993', '-9223372036854775808'],
    ['str', '9223372036854775808', '1'],
    ['str', '0.12345678901234567890123', '1.10'],
    ['str', '9007199254740993', '0.5'],
    ['str', '1e400', '1e2'],
    ['str', '1.10', 'true'],
    ['float', '0.30000000000000004', '1.5'],
  ])('keeps every digit, as %s, of %s beside %s', async (type, a, b) => {
    expect(await tableOf(`{"n":${a}}\n{"n":${b}}`)).toEqual([[`n:${type}`], [a], [b]])
  })

  test('takes an empty object for an object', async () => {
    expect(await tableOf('{"a":{},"b":{},"c":{}}\n{"b":1,"c":{"d":2}}\n{}')).toEqual([
      ['a:json', 'b:str', 'c.d:int'],
      ['{}', '{}', null],
      [null, '1', '2'],
      [null, null, null],
    ])
  })

  test('follows json_path, and reads a lone object as a row', async () => {
    expect(await tableOf('{"data":{"items":[{"a":1}]}}', { json_path: '$.data.items' })).toEqual([['a:int'], ['1']])
    expect(await tableOf('{"items":[]}', { json_path: 'items' })).toEqual([[]])
    expect(await tableOf('{"id":1,"tags":[]}')).toEqual([
      ['id:int', 'tags:json'],
      ['1', '[]'],
    ])
  })

  test.each([
    ['a wrapper', '{"n":1,"people":[{"a":1}]}', /json_path: people/],
    ['a wrapper of no rows', '{"people": []}', /json_path: people/],
    ['a page of no rows', '{"total":0,"items":[]}', /json_path: items/],
    ['an array that is cut short', '[{"a":1},\n', /ends too soon/],
    ['a row that is no object', '[{"a":1},\n2]', /line 2: a row must be an object/],
    ['a bad row', '{"a":1}\n{a:2}', /line 2, is not valid JSON.*double quotes/s],
    ['a repeated key', '[{"a":1,"a":2}]', /row 1.*key "a" twice/],
    ['a comment', '// rows\n[]', /no comments/],
  ])('refuses %s', async (_, text, message) => {
    expect(await new Files({ 'in.json': text }).refusal('in.json', 'out.csv')).toMatch(message)
  })

  test('JSON Lines of zero bytes have no rows, and the run warns', async () => {
    const run = await new Files({ 'in.jsonl': '' }).copy('in.jsonl', 'out.csv', { load: { mode: 'append' } })
    expect([run.rowsRead, notices(run)]).toEqual([0, 'in.jsonl is empty: it has zero bytes'])
  })
})

test('an upsert changes only the members that it is given', async () => {
  const untouched = '{"x": 1.10, "id": 1, "big": 123456789012345678901234567890, "s": "\\u00e9"}'
  const files = new Files({
    'in.csv': lines('id,x,s', '3,9,new', '2,2.5,'),
    'out.jsonl': lines(untouched, '{"o":{"x":[1e2,",}"]},"\\u0078":1,"id":2}'),
  })
  await files.copy('in.csv', 'out.jsonl', { load: { mode: 'upsert', key: 'id' } })
  expect(files.read('out.jsonl')).toBe(
    lines(
      untouched,
      '{"o":{"x":[1e2,",}"]},"\\u0078":2.5,"id":2,"s":null}',
      '{"x":9.0,"id":3,"big":null,"s":"new","o":null}',
    ),
  )
})

test('an upsert finds its rows all through a long array', async () => {
  const old = Array.from({ length: 7000 }, (_, id) => ({ id, x: 'old' }))
  const ids = [7001, 6999, 4000, 1999, 0]
  const files = new Files({ 'in.csv': lines('id,x', ...ids.map((id) => `${id},new`)), 'out.json': old })
  await files.copy('in.csv', 'out.json', { load: { mode: 'upsert', key: 'id' } })
  const wanted = [...old, { id: 7001 }].map(({ id }) => ({ id, x: ids.includes(id) ? 'new' : 'old' }))
  expect(JSON.parse(files.read('out.json'))).toEqual(wanted)
})

test('a float that JSON cannot spell is refused', async () => {
  const files = new Files({ 'in.json': '[{"x":NaN}]' })
  expect(await files.refusal('in.json', 'out.json', { steps: casting({ x: 'float' }) })).toContain(
    'no way to write nan',
  )
})

async function rowsIn(text, sizes, path) {
  const chunks = []
  for (let at = 0; at < text.length; at += chunks.at(-1).length)
    chunks.push(text.substr(at, sizes[chunks.length % sizes.length]))
  const rows = []
  for await (const batch of splitRows(new JsonCursor('in', Readable.from(chunks)), path)) rows.push(...batch)
  return rows
}

const objects = fc.array(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 3 }), { maxLength: 4 })
const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 })

test('rows are found however the text is laid out and cut', () =>
  holds(
    fc.asyncProperty(objects, fc.jsonValue({ maxDepth: 1 }), fc.nat(2), sizes, async (rows, other, indent, sizes) => {
      const text = JSON.stringify({ before: other, rows, after: other }, null, indent)
      const found = await rowsIn(text, sizes, ['rows'])
      expect(found.map((row) => JSON.parse(row.text))).toEqual(JSON.parse(text).rows)
      expect(found).toEqual(await rowsIn(text, [text.length], ['rows']))
    }),
    300,
  ))

test('an array that is cut anywhere is refused', () =>
  holds(
    fc.asyncProperty(objects, fc.nat(), sizes, async (rows, at, sizes) => {
      const text = JSON.stringify(rows)
      await expect(rowsIn(text.slice(0, at % text.length), sizes)).rejects.toThrow(/ends too soon|empty/)
    }),
    300,
  ))

const VALID = {
  null: ['null'],
  bool: ['true'],
  string: ['"a,"', '"\\ud83d\\ude00\\""'],
  int: ['0', '-12'],
  float: ['1.5', '1e5'],
  long: ['1234567890123456', '1e100'],
  array: ['[]', '[1, {"a": ["]"]}]'],
  object: ['{"b":1}'],
}
const INVALID = ['01', '1.', 'nul', '"\\x"', '"\\ud83d"', '[1,]', '[1, ]', '[1 2]', '[{"a"}]', '', '1,']

test('a row is known only if it is valid, and each of its kinds has been seen under that key', () => {
  const valid = Object.entries(VALID).flatMap(([kind, texts]) => texts.map((text) => ({ kind, text })))
  const value = fc.constantFrom(...valid)
  const bad = fc.constantFrom(...INVALID)
  return holds(
    fc.property(fc.array(fc.tuple(value, value), { size: 'medium' }), bad, (rows, invalid) => {
      const [shapes, seen] = [new Shapes(), new Set()]
      for (const [x, y] of rows) {
        const [row, kinds] = [`{"x":${x.text},"y": ${y.text}}`, [`x ${x.kind}`, `y ${y.kind}`]]
        if (shapes.isKnown(row)) expect(kinds.filter((kind) => !seen.has(kind))).toEqual([])
        else for (const kind of kinds) seen.add(kind)
        expect(shapes.isKnown(row)).toBe(true)
      }
      expect(shapes.isKnown(`{"x":${invalid},"y": null}`)).toBe(false)
    }),
    200,
  )
})

test('a key that comes twice is found under another spelling', async () => {
  const files = new Files({ 'in.json': String.raw`[{"é":1,"\u00e9":2}]` })
  expect(await files.refusal('in.json', 'out.csv')).toContain('has the key "é" twice')
})

describe('a declared column does not depend on the other rows', () => {
  test('as text, a number keeps its spelling', async () => {
    const table = await tableOf('[{"v":1},{"v":1.10},{"v":null}]', { columns: { v: 'text' } })
    expect(table).toEqual([['v:str'], ['1'], ['1.10'], [null]])
  })

  test('a nested one is found though its parent is no object elsewhere, or is declared too', async () => {
    expect(await tableOf('[{"p":{"x":1}},{"p":"n/a"},{"p":[]}]', { columns: { 'p.x': 'int' } })).toEqual([
      ['p.x:int'],
      ['1'],
      [null],
      [null],
    ])
    expect(await tableOf('[{"p":{"x":1}}]', { columns: { p: 'json', 'p.x': 'int' } })).toEqual([
      ['p:json', 'p.x:int'],
      ['{"x":1}', '1'],
    ])
  })
})

test('objects with no keys, of which nothing can be written, are reported', async () => {
  const run = await new Files({ 'in.json': '[{},{}]' }).copy('in.json', 'out.csv', { load: { mode: 'append' } })
  expect(notices(run)).toContain('in.json is empty: its objects have no keys')
})
