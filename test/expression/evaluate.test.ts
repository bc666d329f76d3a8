import { expect, test } from 'vitest'
import { columnsJob, lastColumn } from '../support/columns.ts'

const ROW = {
  n: '-7',
  x: '1.005',
  m: '19.99',
  s: ' Straße ',
  d: '2024-01-31',
  at: '2025-07-01 22:30:00Z',
  flag: null,
  j: '{"a":{"b":[0.12345678901234567890,{"c":"é"}]}}',
  'a.b': 'dotted',
}
const TYPES = {
  cast: { mapping: { n: 'int', x: 'float', m: 'decimal(6,2)', d: 'date', at: 'instant', flag: 'bool', j: 'json' } },
}
const derive = (expr) => ({ derive: { column: 'result', expr } })
const job = (expr) =>
  columnsJob(Object.fromEntries(Object.entries(ROW).map(([name, value]) => [name, [value]])), [TYPES, derive(expr)])

test.each([
  ['2 ** 3 ** 2', 'float', '512.0'],
  ['2 ** -1', 'float', '0.5'],
  ['n ** 0.5', 'float', null],
  ['7.5 // -2', 'float', '-4.0'],
  ['7.5 % -2', 'float', '-0.5'],
  ['n % 0', 'int', null],
  ['-9223372036854775808', 'int', '-9223372036854775808'],
  ['m * 1.2', 'decimal(8,3)', '23.988'],
  ['m + n', 'decimal(22,2)', '12.99'],
  ['-m // 3', 'decimal(38,0)', '-7'],
  ['-m % 3', 'decimal(21,2)', '1.01'],
  ['m == 19.99', 'bool', 'true'],
  ['round(x, 2)', 'float', '1.01'],
  ['round(-0.4)', 'float', '0.0'],
  ['round(m, 1)', 'decimal(6,2)', '20.00'],
  ['round(-25, -1)', 'int', '-30'],
  ['floor(-m)', 'decimal(6,2)', '-20.00'],
  ['sqrt(n)', 'float', null],
  ['greatest(n, x, null)', 'float', '1.005'],
  ["least('10', '9', null)", 'str', '9'],
  ['nullif(n, -7)', 'int', null],
  ['not flag', 'bool', 'true'],
  ['flag or flag', 'bool', 'false'],
  ['n in (-7)', 'bool', 'true'],
  ['n.isin([1, 2]) | x.notna() & ~flag.isna()', 'bool', 'false'],
  ["'9' < '10' and not '9' < '10x' and '7' != '007' and '7' <= '007'", 'bool', 'true'],
  ['upper(trim(s))', 'str', 'STRASSE'],
  ["'it''s\\t\\d'", 'str', "it's\t\\d"],
  ['a.b.str.len()', 'int', '6'],
  ["split_part('a,b', ',', 3)", 'str', null],
  ["regex_extract(s, '([A-Z])(\\w)', 2)", 'str', 't'],
  ["regex_extract(s, '\\d')", 'str', null],
  ["regex_replace('a-b', '(a)-(b)', '\\2\\x\\1')", 'str', 'b\\xa'],
  ["md5('a')", 'str', '0cc175b9c0f1b6a831c399e269772661'],
  ["json_get(j, 'a.b[0]')", 'str', '0.12345678901234567890'],
  ["json_get(j, '$.a.b')", 'str', '[0.12345678901234567890,{"c":"é"}]'],
  ["concat(m, '|', at, '|', flag)", 'str', '19.99|2025-07-01 22:30:00+00:00|'],
  ["date_add(d, 1, 'month')", 'date', '2024-02-29'],
  ["date_trunc('week', d)", 'date', '2024-01-29'],
  ["date_diff('days', '2024-01-01', d)", 'int', '30'],
  ["local(at, 'Europe/Paris')", 'datetime', '2025-07-02 00:30:00'],
  ["at > '2025-07-02 00:00+02:00' and d < at and d < '31 Jan 2024 00:01'", 'bool', 'true'],
  ['today() <= date_add(date(now()), 1, "day")', 'bool', 'true'],
  ["decimal('1.50', 4, 1)", 'decimal(4,1)', '1.5'],
  ['coalesce(n, int(s))', 'int', '-7'],
  ['n > 0 and int(s) > 0', 'bool', 'false'],
  ["if(n < 0, 1, int('never'))", 'int', '1'],
  ["if(n < 0, 1, -int('never'))", 'int', '1'],
  ['n > 0 and int(s) in [1, 2, 3, 4, 5, 6, 7, 8]', 'bool', 'false'],
  ['n + 9007199254741000 == 9007199254740992.0', 'bool', 'false'],
  ['n + 9007199254741000 in [0.5, 9007199254740992]', 'bool', 'false'],
  ['substr(s, 3, n)', 'str', ''],
  ["'a' + null", 'str', null],
])('%s', async (expr, type, value) => {
  expect(await lastColumn(job(expr))).toEqual({ type, values: [value] })
})

test.each([
  ['n == "7"', 'without quotes'],
  ['d + 1', 'date_add'],
  ["'#' + n", 'concat'],
  ["d > 'soon'", 'the text "soon" is not a date'],
  ["if(n, 1, 'a')", 'cannot mix'],
  ["regex_match(s, '(')", 'not a valid regular expression'],
  ["regex_extract(s, 'a', 1)", 'no group 1'],
  ["strftime(d, '%Q')", 'not a valid date format'],
  ["local(at, 'Paris')", 'not a time zone'],
  ["local(d, 'America/Lima')", 'needs an instant'],
  ["date_diff('day', null, 0)", 'needs a date, not 0'],
  ["substr(s, length(''))", '(derive): substr() counts from 1'],
  ["date_add(d, 1, 'hour')", 'does not know'],
  ['round()', 'too few arguments'],
  ['Unit Price > 1', 'backticks'],
  ['s.str.title()', 'unknown method "str.title"'],
  ["s == 'open", 'never closed'],
  ["'a' in s", 'needs a list'],
  ['int(s)', 'a value cannot become int, where s = " Straße " (job/in.csv, line 2)'],
  ['n * 9223372036854775807', 'step 2 of 2 (derive): overflow, the result is too large for its type, where n = "-7"'],
  ['10 ** 400', 'overflow'],
  ['x * 1e-999', 'too small for a float'],
  ["-int('never')", 'step 2 of 2 (derive): a value cannot become int'],
  ['coalesce(decimal(n, 38, 0) - 9007199254740986, x)', 'cannot become float'],
  ["m < decimal('0.5', 38, 38)", 'step 2 of 2 (derive): overflow'],
  ['substr(s, 0, 3)', 'counts from 1'],
  ["split_part(s, 'a', n + 7)", 'no position 0, where s = " Straße ", n = "-7"'],
  ['substr(s, 1, -1)', 'fewer than 0'],
  ["d > '2025-02-30'", 'is not a date'],
  [`regex_extract(s, '[${'\\a'.repeat(99)}', 1)`, 'no group 1'],
  ["json_get(s, 'a')", 'where s = " Straße "'],
  [Array(200).fill('n').join(' + '), 'the limit is 100 levels'],
])('%s is refused', async (expr, message) => {
  expect(await job(expr).fails()).toContain(message)
})

test('an expression whose SQL would exhaust memory is refused', async () => {
  expect(await job(`concat(${Array(3000).fill('date(s)')})`).fails()).toContain('too large to plan')
})

test('a failure stands even if a later step drops the column', async () => {
  expect(
    await columnsJob({ s: ['x'] }, ['derive: {column: n, expr: int(s)}', 'select: {columns: s}']).fails(),
  ).toContain('step 1 of 2')
})

test('operands that are used twice do not make deep nesting explode', async () => {
  const expr = Array.from({ length: 30 }).reduce((inner) => `int(str(${inner} % 5))`, 'n')
  expect((await lastColumn(job(expr))).values).toEqual(['3'])
})

test.each([
  ['nan > 100', 'false'],
  ['0 <= nan', 'false'],
  ['nan < inf', 'false'],
  ['nan >= nan', 'false'],
  ['not nan > 100', 'true'],
  ['inf > 100', 'true'],
  ['inf * 2 + inf', 'inf'],
  ['nan * nan is null', 'false'],
])('a float that comes in as NaN or infinity is no overflow, and NaN has no order: %s', async (expr, result) => {
  const source = { sql: { query: `select 'nan'::double as nan, 'inf'::double as inf` } }
  expect((await lastColumn(columnsJob({ a: [1] }, [source, derive(expr)]))).values).toEqual([result])
})

test.each([
  'x * 1e10',
  'x * 1e8 + x * 1e8',
  '-x * 1e8 - x * 1e8',
  'x / 1e-10',
  'x // 1e-10',
  'x ** 2',
  '1 / (x * x)',
  'x * x - x * x > 0',
  'coalesce(none_, x) * x',
])('%s refuses to overflow, and names the row', async (expr) => {
  const steps = ['cast: {mapping: {x: float, none_: float}}', derive(expr)]
  expect(await columnsJob({ x: ['2', '1e300'], none_: [null, null] }, steps).fails()).toMatch(
    /step 2 of 2 \(derive\): overflow, the result is too large for a float, where .*x = "1e\+300" \(job.in.csv, line 3\)/,
  )
})

test('the reason given is that of the row shown, though the engine stopped at another', async () => {
  const steps = ['cast: {mapping: {n: int}}', derive('int(s) + n')]
  const rows = { s: ['1', 'x'], n: ['9223372036854775807', '1'] }
  expect(await columnsJob(rows, steps).fails()).toContain(
    'overflow, the result is too large for its type, where s = "1"',
  )
})

test('a failure beside a null names its step', async () => {
  const expr = "replace(if(s == 'x', null, s), s, str(int(s)))"
  expect(await columnsJob({ s: ['1', 'x'] }, [derive(expr)]).fails()).toContain('(derive): a value cannot become int')
})

test.each([8, 500])('a list of %i items keeps the rows in order, on several threads', async (count) => {
  const items = Array.from({ length: count }, (_, index) => (index * 7919) % 1009)
  const workspace = columnsJob({ a: [1] }, [
    { sql: { query: 'select range as n, range % 1009 as k from range(300000)' } },
    { filter: { expr: `k in [${items}] and str(k) in [${items.map((item) => `'${item}'`)}]` } },
    'select: {columns: n}',
  ])
  await workspace.succeeds('job', { threads: 4 })
  const kept = Array.from({ length: 300_000 }, (_, n) => n).filter((n) => items.includes(n % 1009))
  expect(workspace.read('job/out.csv') === `n\n${kept.join('\n')}\n`).toBe(true)
})

test.each(['coalesce(id, 0.5)', 'if(id > 0, id, 0.5)', 'greatest(id, 0.5)'])(
  '%s refuses an int that a float would round',
  async (expr) => {
    const steps = ['cast: {mapping: {id: int}}', derive(expr)]
    expect((await lastColumn(columnsJob({ id: ['7'] }, steps))).values).toEqual(['7.0'])
    expect(await columnsJob({ id: ['7', '9007199254740993'] }, steps).fails()).toContain(
      'cannot become float, where id = "9007199254740993" (job/in.csv, line 3)',
    )
  },
)
