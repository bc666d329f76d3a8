import { expect, onTestFinished, test } from 'vitest'
import { Engine } from '../../src/engine/engine.ts'
import { withGroupArrays } from '../../src/engine/group-arrays.ts'
import { textAt } from '../../src/engine/vectors.ts'
import { Workspace } from '../support/workspace.ts'

async function openEngine(memory) {
  const engine = await Engine.open({ threads: 2, memory, spillFolder: new Workspace().path('spill') })
  onTestFinished(() => engine.close())
  return { engine, limit: async () => (await engine.rows("SELECT current_setting('memory_limit')"))[0][0] }
}

test('a streaming statement gets a lower memory limit, and never a higher one', async () => {
  const [large, small] = [await openEngine('4GiB'), await openEngine('128MiB')]
  expect([await large.engine.withLowMemoryLimit(large.limit), await large.limit()]).toEqual(['512.0 MiB', '4.0 GiB'])
  expect(await small.engine.withLowMemoryLimit(small.limit)).toBe('128.0 MiB')
})

test('a statement that needs more than the lower limit gets it', async () => {
  const { engine } = await openEngine('4GiB')
  expect(await engine.withLowMemoryLimit(() => engine.run('SELECT len(list(i)) FROM range(50000000) AS t(i)'))).toBe(
    50_000_000,
  )
})

test('running out of memory says what to change', async () => {
  const { engine } = await openEngine('32MiB')
  await expect(engine.run('SELECT len(list(i)) FROM range(50000000) AS t(i)')).rejects.toMatchObject({
    diagnostics: [{ hint: expect.stringContaining('--memory') }],
  })
})

test('a statement stops when it is cancelled, and the engine goes on', async () => {
  const { engine } = await openEngine('1GiB')
  const signal = AbortSignal.timeout(20)
  await expect(engine.run('SELECT max(hash(i)) FROM range(1000000000000) AS t(i)', { signal })).rejects.toThrow(
    'timeout',
  )
  expect(await engine.run('SELECT 7')).toBe(7)
})

test('a statement that fails while it writes a file always ends', async () => {
  const { engine } = await openEngine('1GiB')
  const failing = `COPY (SELECT CASE WHEN i < 5000 THEN i ELSE error('late') END FROM range(5001) AS t(i))
    TO '${new Workspace().path('out.csv')}' (PREFIX '[', SUFFIX ']', HEADER false, USE_TMP_FILE false)`
  for (let round = 0; round < 200; round++) await expect(engine.run(failing)).rejects.toThrow('late')
})

test('fetched rows come in order with their long texts whole, however many chunks have waited', async () => {
  const { engine } = await openEngine('1GiB')
  const [count, texts] = [300_000, []]
  const write = (rows, [vector]) => texts.push(...Array.from({ length: rows }, (_, row) => textAt(vector, row)))
  await engine.fetchInto({ types: ['text'], write }, `SELECT 'a text that is long, ' || i FROM range(${count}) t(i)`)
  expect([texts.length, texts.findIndex((text, at) => text !== `a text that is long, ${at}`)]).toEqual([count, -1])
})

test('a fetch ends with the failure of its query or of its sink, and the engine goes on', async () => {
  const { engine } = await openEngine('1GiB')
  const rows = (last) => `SELECT CASE WHEN i < ${last} THEN i ELSE error('late') END FROM range(90000000) t(i)`
  await expect(engine.fetchInto({ types: ['int'], write() {} }, rows(3_000_000))).rejects.toThrow('late')
  const write = () => expect.fail('full')
  await expect(engine.fetchInto({ types: ['int'], write }, rows(90_000_000))).rejects.toThrow('full')
  expect(await engine.run('SELECT 7')).toBe(7)
})

test('groups by the two halves of a code are kept in an array', async () => {
  const { engine } = await openEngine()
  const enumOf = (size) => `ENUM(${Array.from({ length: size }, (_, code) => `'${code}'`)})`
  const halves = [2046, 510].map((size) => `CAST(CAST(i AS VARCHAR) AS ${enumOf(size)})`)
  const explained = async () =>
    String(await engine.rows(`EXPLAIN SELECT count(*) FROM range(9) t(i) GROUP BY ${halves}`))
  expect(await withGroupArrays(engine, explained)).toMatch(/perfect/i)
  expect(await explained()).not.toMatch(/perfect/i)
})
