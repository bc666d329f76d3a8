import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { columnsJob, lastColumn } from '../support/columns.ts'
import { holds } from '../support/property.ts'
import { Workspace } from '../support/workspace.ts'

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
const job = (expr) =>
  columnsJob(Object.fromEntries(Object.entries(ROW).map(([name, value]) => [name, [value]])), [
    TYPES,
    { derive: { column: 'result', expr } },
  ])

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
  ["date_add(d, 1, 'hour')", 'does not know'],
  ['round()', 'too few arguments'],
  ['Unit Price > 1', 'backticks'],
  ['s.str.title()', 'unknown method "str.title"'],
  ["s == 'open", 'never closed'],
  ["'a' in s", 'needs a list'],
  ['int(s)', 'a value cannot become int, where s = " Straße " (job/in.csv, line 2)'],
  ['n * 9223372036854775807', 'step 2 of 2 (derive): overflow, the result is too large for its type, where n = "-7"'],
  ['10 ** 400', 'overflow'],
  ["json_get(s, 'a')", 'where s = " Straße "'],
  [Array(200).fill('n').join(' + '), 'the limit is 100 levels'],
])('%s is refused', async (expr, message) => {
  expect(await job(expr).fails()).toContain(message)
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

describe('against a model', () => {
  const floorDivide = (a, b) => a / b - (a % b !== 0n && a < 0n !== b < 0n ? 1n : 0n)
  const ARITHMETIC = {
    '+': (a, b) => a + b,
    '-': (a, b) => a - b,
    '*': (a, b) => a * b,
    '//': (a, b) => (b ? floorDivide(a, b) : null),
    '%': (a, b) => (b ? a - floorDivide(a, b) * b : null),
  }
  const COMPARISONS = { '==': (a, b) => a === b, '!=': (a, b) => a !== b, '<': (a, b) => a < b, '>=': (a, b) => a >= b }
  // Each node has its text with as few brackets as precedence allows, so that the parser is tested too.
  const node = (level, text, value) => ({ level, text, value })
  const atLeast = (level, part) => (part.level >= level ? part.text : `(${part.text})`)
  const { truth } = fc.letrec((tie) => ({
    number: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(
        fc.constantFrom('a', 'b').map((name) => node(9, name, (row) => row[name])),
        fc.nat(4).map((value) => node(9, `${value}`, () => BigInt(value))),
      ),
      tie('number').map((inner) =>
        node(7, `-${atLeast(7, inner)}`, (row) => (inner.value(row) === null ? null : -inner.value(row))),
      ),
      fc
        .tuple(fc.constantFrom(...Object.keys(ARITHMETIC)), tie('number'), tie('number'))
        .map(([operator, left, right]) => {
          const level = '+-'.includes(operator) ? 5 : 6
          const value = (row) =>
            left.value(row) === null || right.value(row) === null
              ? null
              : ARITHMETIC[operator](left.value(row), right.value(row))
          return node(level, `${atLeast(level, left)} ${operator} ${atLeast(level + 1, right)}`, value)
        }),
      fc
        .tuple(tie('truth'), tie('number'), tie('number'))
        .map(([test, yes, no]) =>
          node(9, `if(${test.text}, ${yes.text}, ${no.text})`, (row) => (test.value(row) ? yes : no).value(row)),
        ),
    ),
    truth: fc.oneof(
      { maxDepth: 3 },
      fc
        .tuple(fc.constantFrom(...Object.keys(COMPARISONS)), tie('number'), tie('number'))
        .map(([operator, left, right]) => {
          const value = (row) =>
            left.value(row) === null || right.value(row) === null
              ? operator === '!='
              : COMPARISONS[operator](left.value(row), right.value(row))
          return node(4, `${left.text} ${operator} ${right.text}`, value)
        }),
      tie('truth').map((inner) => node(3, `not ${atLeast(3, inner)}`, (row) => !inner.value(row))),
      fc
        .tuple(tie('truth'), tie('truth'))
        .map(([left, right]) =>
          node(2, `${atLeast(2, left)} & ${atLeast(2, right)}`, (row) => left.value(row) && right.value(row)),
        ),
      fc
        .tuple(tie('truth'), tie('truth'))
        .map(([left, right]) => node(1, `${left.text} or ${right.text}`, (row) => left.value(row) || right.value(row))),
    ),
  }))

  test('whole-number arithmetic and logic follow Python, and a test is never null', async () => {
    const values = [null, -3n, 0n, 2n]
    const rows = values.flatMap((a) => values.map((b) => ({ a, b })))
    const columns = { a: rows.map(({ a }) => a), b: rows.map(({ b }) => b) }
    const workspace = new Workspace()
    await holds(
      fc.asyncProperty(truth, async ({ text, value }) => {
        const result = await lastColumn(
          columnsJob(
            columns,
            ['cast: {mapping: {a: int, b: int}}', { derive: { column: 'result', expr: text } }],
            workspace,
          ),
        )
        expect({ text, values: result.values }).toEqual({ text, values: rows.map((row) => String(value(row))) })
      }),
      80,
    )
  })
})

test.each([
  ['nan > 100', 'false'],
  ['0 <= nan', 'false'],
  ['nan < x', 'false'],
  ['nan >= nan', 'false'],
  ['not nan > 100', 'true'],
  ['x * 1e308 * 10 > 100', 'true'],
])('NaN is neither above nor below a number: %s', async (expr, result) => {
  const nan = '(x * 1e308 * 10 - x * 1e308 * 10)'
  expect((await lastColumn(job(expr.replaceAll('nan', nan)))).values).toEqual([result])
})

test.each(['coalesce(id, 0.5)', 'if(id > 0, id, 0.5)', 'greatest(id, 0.5)'])(
  '%s refuses an int that a float would round',
  async (expr) => {
    const steps = ['cast: {mapping: {id: int}}', { derive: { column: 'result', expr } }]
    expect((await lastColumn(columnsJob({ id: ['7'] }, steps))).values).toEqual(['7.0'])
    expect(await columnsJob({ id: ['7', '9007199254740993'] }, steps).fails()).toContain(
      'cannot become float, where id = "9007199254740993" (job/in.csv, line 3)',
    )
  },
)
