import { expect, test } from 'vitest'
import { explainJob, testJob } from '../../src/index.ts'
import { everyTypeJob, tableOf } from '../support/every-type.ts'
import { fileSource, lines, refusal, transform, Workspace } from '../support/workspace.ts'

const input = lines('who,n', 'b,1', "O'Brien,2", 'b,3')
const step = (query) => ({ sql: { query } })
const job = (steps, sources = {}) =>
  new Workspace({ 'job/in.csv': input }).job({ sources: { main: fileSource('csv', 'in.csv'), ...sources }, steps })

test('every type passes through unchanged', async () => {
  expect(await tableOf(everyTypeJob([step('from input')]))).toEqual(await tableOf(everyTypeJob([])))
})

test("the engine's other types become ours, and names keep their case", async () => {
  const query = `select 1 as a, 2 as "A", sum(3) as a, [1] as l, null as x, '{"k": 1}'::json as j; -- done`
  const { columns, rows } = await job([step(query)]).preview()
  expect(columns.map(({ name, type }) => `${name} ${type}`).join()).toBe(
    'a int,A int,a_2 decimal(38,0),l json,x str,j json',
  )
  expect(rows).toEqual([['1', '2', '3', '[1]', null, '{"k":1}']])
})

test('a text that starts like a byte-order mark keeps it', async () => {
  expect((await job([step("select chr(65279) || 'a'")]).preview()).rows).toEqual([['\ufeffa']])
})

test('rows arrive in order, and leave in the order of the query', async () => {
  const steps = [
    'sort: {by: n, ascending: false}',
    step('select *, row_number() over () as place from INPUT'),
    step(
      'with recursive r(i) as (select 1 union all select i + 1 from r where i < 2) from input, r order by who, n, i',
    ),
    'filter: {expr: i == 2}',
  ]
  expect(await transform({ input, steps })).toBe(lines('who,n,place,i', "O'Brien,2,2,2", 'b,1,3,2', 'b,3,1,2'))
})

test('opens only the sources that it reads, with their declared columns', async () => {
  const workspace = job([step('with gone as (from stored_1) select sum(n) + count(*) as n from gone')], {
    gone: fileSource('csv', 'missing.csv'),
    stored_1: fileSource('json', 'in.json', {}, { columns: { n: 'int' } }),
  }).write({ 'job/in.json': [{ n: '3' }, { n: '4' }] })
  await workspace.succeeds()
  expect(workspace.read('job/out.csv')).toBe(lines('n', 9))
})

test('a placeholder is a value', async () => {
  const workspace = job([
    step(
      "select n::int + {{ param:more }} as n from input where who = {{ param:who }} and who like '%{{ param:who }}'",
    ),
  ]).write({ 'job/parameters.yaml': { parameters: { who: { type: 'str' }, more: { type: 'int' } } } })
  await workspace.succeeds('job', { parameters: { who: "O'Brien", more: 5 } })
  expect(workspace.read('job/out.csv')).toBe(lines('n', 7))
})

test('test and explain follow its columns without running it', async () => {
  const explosive = step("select error('it ran')::int as k from range(1)")
  const workspace = job([explosive, 'check: {min_rows: 1}', 'derive: {column: m, expr: k + 1}'])
  expect((await testJob(workspace.path('job'))).waitsForData).toBe(false)
  expect((await explainJob(workspace.path('job'))).stages.at(-1).columns.at(-1)).toEqual({ name: 'm', type: 'int' })
  expect(await workspace.fails()).toContain('step 1 of 3 (sql): it ran')
  await expect(testJob(job([explosive, 'select: {columns: who}']).path('job'))).rejects.toThrow('no column "who"')
})

test.each([
  ['select 1; select 2', 'one SELECT'],
  ['drop table input', 'one SELECT'],
  ['-- nothing', 'one SELECT'],
  ['with gone as (delete from input returning *) from gone', 'one SELECT'],
  ['pivot input on who', 'IN (…)'],
  ['select 1 /* /* a */ {{ date }} */', /\(sql\): a placeholder cannot follow a comment/],
  ['select from where', 'not valid SQL'],
  ['from inptu', 'Did you mean "input"?'],
  ["from 'in.csv'", 'there is no table "in.csv"'],
  ["select (from read_csv('in.csv'))", 'cannot read from read_csv()'],
  ['select whom from input', /\(sql\): Referenced column "whom" not found.*"who"/s],
  ['select who::int from input', /\(sql\): Could not convert string 'b'/],
])('refuses %s', async (query, message) => {
  expect(await refusal({ input, steps: [step(query)] })).toMatch(message)
})

test('refuses names that it could not tell apart', async () => {
  expect(await refusal({ input: lines('a,A', '1,2'), steps: [step('select A from input')] })).toContain('"a" and "A"')
})

test('an input with no columns is passed on, unless rows of another table would be lost', async () => {
  const workspace = new Workspace({ 'job/in.json': '[]', 'job/in.csv': input })
  const sources = { main: fileSource('json', 'in.json'), other: fileSource('csv', 'in.csv') }
  await workspace.job({ sources, steps: [step('select id from input')] }).succeeds()
  const steps = [step('from input union by name from other')]
  expect(await workspace.job({ sources, steps }).fails()).toContain('"input" has no rows, and so no columns')
})

test('a bad value fails the run even if the query does not read the stream', async () => {
  const steps = ['cast: {mapping: {who: int}}', step('from main')]
  expect(await refusal({ input, steps })).toContain('"b" (job/in.csv, line 2) cannot become int')
})

test.each([
  ['select max(B) as r from input', 'y'],
  ['select count(*) as r from (select distinct * from input)', '2'],
  ['select count(distinct t) as r from input as t', '2'],
  ['select count(distinct input) as r from input', '2'],
  ['select max(#2) as r from input', 'y'],
  ['select max(q) as r from input as t(p, q)', 'y'],
  ['select count(*) as r from input natural join input as twin', '2'],
  ['select count(*) as r from input join input as twin using (b)', '2'],
  ['select count(*) as r from (describe input)', '2'],
  ['select count(*) as r from (from input) as t', '2'],
  ['select count(*) as r from input pivot (count(*) for a in (1))', '2'],
  ['select max(b.upper()) as r from input', 'Y'],
])('a query is given every column that it uses, named or not: %s', async (query, result) => {
  expect(await transform({ input: lines('a,b', '1,x', '1,y'), steps: [{ sql: { query } }] })).toBe(lines('r', result))
})
