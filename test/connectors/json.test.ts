import { describe, expect, test } from 'vitest'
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

  test('lists the arrays when json_path finds nothing', async () => {
    const files = new Files({ 'in.json': { a: [], b: { c: [{ d: [] }], e: 1 } } })
    expect(await files.refusal('in.json', 'out.csv', { extract: { json_path: 'x' } })).toMatch(/at "a"\D+"b.c"\./)
  })

  test.each([
    ['a wrapper of a wrapper', '{"data":{"people":[null,{"a":1}]}}', /json_path: data.people/],
    ['a wrapper', '{"n":1,"people":[{"a":1}]}', /json_path: people/],
    ['a wrapper of no rows', '{"people": []}', /json_path: people/],
    ['a page of no rows', '{"total":0,"items":[]}', /json_path: items/],
    ['an array that is cut short', '[{"a":1},\n', /ends too soon/],
    ['a row that is no object', '[{"a":1},\n2]', /line 2: a row must be an object/],
    ['a bad row', '{"a":1}\n{a:2}', /line 2 \(row 2\): this is not valid JSON.*double quotes/s],
    ['a repeated key', '[{"a":1,"a":2}]', /row 1.*key "a" is given twice/],
    ['a comma before a brace', '[{"a":1,\n}]', /line 2 \(row 1\).*comma only between/s],
    ['a comma before a bracket', '{"a":[1,]}', /not valid JSON/],
    ['half a character', '[{"a":"\\ud83d"}]', /half of a character/],
    ['a path from Windows', '[{"a":"C:\\Users"}]', /backslash comes before "Users"/],
    ['deep nesting', `[{"a":${'['.repeat(100_000)}`, /the limit is 200 levels/],
    ['too many keys', [Object.fromEntries(Array.from({ length: 10_001 }, (_, n) => [n, n]))], /10,000 different keys/],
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

test('a key that comes twice is found under another spelling', async () => {
  const files = new Files({ 'in.json': String.raw`[{"é":1,"\u00e9":2}]` })
  expect(await files.refusal('in.json', 'out.csv')).toContain('the key "é" is given twice')
})

describe('a declared column does not depend on the other rows', () => {
  test('as text, a number keeps its spelling', async () => {
    const table = await tableOf('[{"v":1},{"v":1.10},{"v":null}]', { columns: { v: 'text' } })
    expect(table).toEqual([['v:str'], ['1'], ['1.10'], [null]])
  })

  test('as json, a string stays a string', async () => {
    const table = await tableOf('[{"v":"12"},{"v":"a b"},{"v":"{}"},{"v":null}]', { columns: { v: 'json' } })
    expect(table).toEqual([['v:json'], ['"12"'], ['"a b"'], ['"{}"'], [null]])
  })

  test('as json, an object may have more keys than there can be columns', async () => {
    const rows = Array.from({ length: 11_000 }, (_, n) => ({ by: { [`k${n}`]: n } }))
    expect((await tableOf(rows, { columns: { by: 'json' } })).at(-1)).toEqual(['{"k10999":10999}'])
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

test('NaN inside a json value becomes a string, so that the value is valid', async () => {
  expect(await tableOf('[{"v":[NaN, "NaN", -Infinity]}]')).toEqual([['v:json'], ['["NaN","NaN","-Infinity"]']])
})

describe('a large file of lines', () => {
  const rows = Array.from({ length: 3000 }, (_, id) => `{"id":${id},"pad":"${'é'.repeat(200)}"}`)
  test.each([
    ['nothing odd', '{"id":7}', ['id:int', 'pad:str'], ['7', null]],
    ['a late key and a late fraction', '{"id":0.5,"z":true}', ['id:float', 'pad:str', 'z:bool'], ['0.5', null, 'true']],
    ['a late long number', '{"id":1.00000000000000000001}', ['id:str', 'pad:str'], ['1.00000000000000000001', null]],
    ['a row on two lines', '{"id":\n7}', ['id:int', 'pad:str'], ['7', null]],
    ['an array', '[{"id":7}]', ['id:int', 'pad:str'], ['7', null]],
    ['blank lines and CRLF', ' \r\n\r\n\t{"id":7} \r\n', ['id:int', 'pad:str'], ['7', null]],
  ])('may end in %s', async (_, last, heading, values) => {
    const files = new Files({ 'in.jsonl': lines(...rows, last) })
    await files.copy('in.jsonl', 'out.parquet')
    const table = await files.table('out.parquet')
    expect([table.length, table[0], table.at(-1)]).toEqual([3002, heading, values])
  })
})

describe('several files', () => {
  test('are one table, in which no number is respelt', async () => {
    const files = new Files({ 'a.json': '[{"v":1.10},{ }]', 'b.json': '{"v":"x","w":1}', 'c.json': '[]' })
    expect(await files.table('?.json', { extract: { filename_column: 'file' } })).toEqual([
      ['v:str', 'w:int', 'file:str'],
      ['1.10', null, 'a.json'],
      [null, null, 'a.json'],
      ['x', '1', 'b.json'],
    ])
  })

  test('pass `test` if they would run', async () => {
    const files = new Files({ 'a.json': [{ v: 1 }], 'b.json': [{ v: true }] })
    expect(await files.hdrctl('test', files.copying('?.json', 'out.csv'))).toMatchObject({ code: 0 })
  })

  test('are lined up by like names', async () => {
    const files = new Files({ 'a.json': [{ 'Order Id': 1 }], 'b.json': [{ order_id: 2 }] })
    expect(await files.table('?.json')).toEqual([['Order Id:int'], ['1'], ['2']])
  })

  test('line a flat key up with the same key nested', async () => {
    const files = new Files({ 'a.json': [{ 'address.city': 'Oslo' }], 'b.json': [{ address: { city: 'Rome' } }] })
    expect(await files.table('?.json')).toEqual([['address.city:str'], ['Oslo'], ['Rome']])
  })

  test('name the file and the row of a bad value', async () => {
    const files = new Files({ 'a.json': [{ v: '1' }], 'b.json': [], 'c.json': [{ v: '2' }, { v: 'x' }] })
    expect(await files.refusal('?.json', 'out.csv', { steps: casting({ v: 'int' }) })).toContain('c.json, row 2')
  })

  test('must leave the name of the file name column free', async () => {
    const files = new Files({ 'a.json': [{ file: 1 }] })
    expect(await files.refusal('?.json', 'out.csv', { extract: { filename_column: 'file' } })).toContain('already')
  })
})

describe('a file of lines that several threads survey', () => {
  const many = `{"id":1,"pad":"${'x'.repeat(4000)}"}\n`.repeat(9000)
  async function run(last) {
    const files = new Files({ 'in.jsonl': many + last })
    const job = files.copying('in.jsonl', 'out.csv', { steps: ['select: {exclude: pad}'] })
    const { stdout, stderr } = await files.hdrctl('run', job, '--threads', '2')
    return stderr || stdout + files.read('out.csv').replace(/\n1,*(?=\n)/g, '')
  }

  test.each([
    ['{"o":{"y":1},"b":[1e400],"o2":{},"id":0.10000000000000000001}', /9,?001.*id,o.y,b,o2\n0.10+1,1,\[1e400\],\{\}/s],
    ['{"id":\n2}', /9,?001.*id\n2\n/s],
    ['{"id":02}', /line 9,001 \(row 9,001\)/],
  ])('may end in %s', async (last, expected) => expect(await run(last)).toMatch(expected))
})
