import { type DuckDBConnection, DuckDBInstance } from '@duckdb/node-api'
import { beforeAll, expect, test } from 'vitest'
import * as model from '../../studio/src/job/model/index.ts'
import { RESERVED, withSourceRenamed } from '../../studio/src/job/model/query-sources.ts'
import { Canvas } from './support.ts'

let engine: DuckDBConnection
beforeAll(async () => {
  engine = await (await DuckDBInstance.create()).connect()
  await engine.run("CREATE TABLE input AS SELECT 1 AS id, date '2025-03-04' AS orders, 'x' AS sales")
})

/** The names and the rows that a query gives, when the source has this name. */
async function resultOf(query, source) {
  const table = `"${source.replaceAll('"', '""')}"`
  await engine.run(`CREATE TABLE ${table} AS SELECT range AS id, range * 7 AS amount FROM range(3)`)
  try {
    const result = await engine.runAndReadAll(query)
    return [result.columnNames(), result.getRowsJson()]
  } finally {
    await engine.run(`DROP TABLE ${table}`)
  }
}

test.each([
  ['select * from orders', 'select * from sales'],
  ['FROM Orders o SELECT o.id', 'FROM sales o SELECT o.id'],
  ['select orders.id from orders', 'select orders.id from sales as orders'],
  ['select amount from input, "orders" where true', 'select amount from input, sales where true'],
  ['select sales from input join orders using (id)', 'select sales from input join sales as orders using (id)'],
  ["select 'from orders' -- from orders\nfrom 'orders'", "select 'from orders' -- from orders\nfrom sales"],
  ['select id, orders from input order by id, orders'],
  ['select extract(year from orders) as y, null is distinct from orders as d from input'],
  ['select [id, id] as l from input, (select orders from input)'],
  ['with orders as (select 5 as id) select * from orders'],
  ['with recursive orders(n) as (select 1 union all select n + 1 from orders where n < 3) from orders'],
  [
    'with a(n) as (select 1), orders as (from orders where id > 0) from orders, a',
    expect.stringContaining('(from sales '),
  ],
  [
    'from (with orders as (select 5 as n) from orders), orders',
    expect.stringMatching(/from orders\), sales as orders$/),
  ],
  ['from (orders join input using (id))', 'from (sales join input using (id))'],
  ['from input join input b on b.id = input.id, orders', 'from input join input b on b.id = input.id, sales'],
  ['select o.id from o: orders', 'select o.id from o: sales'],
  ['from (unpivot orders on id, amount)', 'from (unpivot sales on id, amount)'],
  ['select id from input where id in (select id from orders)', expect.stringContaining('from sales)')],
])('%s gives the same rows after a rename', async (query, expected = query) => {
  expect(withSourceRenamed(query, ['orders'], 'orders', 'sales')).toEqual(expected)
  for (const name of ['sales', 'order', 'my "best" orders'])
    expect(await resultOf(withSourceRenamed(query, ['orders'], 'orders', name), name)).toEqual(
      await resultOf(query, 'orders'),
    )
})

test("the reserved words are the engine's", async () => {
  const words = await engine.runAndReadAll(
    "SELECT keyword_name FROM duckdb_keywords() WHERE json_serialize_sql('SELECT 1 FROM ' || keyword_name) LIKE '%syntax error%'",
  )
  expect([...RESERVED].sort()).toEqual([...new Set(words.getRows().flat())].sort())
})

test('a source that is renamed is followed by the queries that read it, connected or not', () => {
  const canvas = new Canvas({
    sources: `sources:\n${['main', 'rates', 'rate'].map((name) => `  ${name}: {type: csv, extract: {table: a.csv}}\n`).join('')}`,
    transformations:
      'steps:\n  - sql:\n      query: | # kept\n        with best as (select rate from rates)\n        from input, best\n',
    destinations: 'destinations:\n  out: {type: csv, load: {table: out.csv}}\n',
    pipeline: 'pipeline: {from: main, to: out}\n',
  })
  const loose = canvas.add('transformation', 'sql', 'query: from rates where id = {{ param:rates }}')
  const { id } = canvas.node('rates')
  expect([canvas.node('rates').isConnected, canvas.node('rate').isConnected]).toEqual([true, false])
  expect(model.nameProblem(canvas.document, id, 'input')).toMatch(/^This name means something else in the query of/)

  const before = canvas.texts.transformations
  canvas.apply(model.renameNode, id, 'prices')
  expect(canvas.texts.transformations).toBe(before.replace('rates', 'prices'))
  expect(canvas.node(loose).settings.get('query')).toBe('from prices where id = {{ param:rates }}')
  expect(canvas.node('prices').isConnected).toBe(true)
})

test('a name that the query gives to something else is refused', () => {
  expect(withSourceRenamed('with best as (select 1) from best, orders', ['orders'], 'orders', 'Best')).toBeUndefined()
})
