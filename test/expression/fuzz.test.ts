import { tmpdir } from 'node:os'
import fc from 'fast-check'
import { afterAll, expect, test } from 'vitest'
import { compile, compileVeiled } from '../../src/core/expression/compile.ts'
import { arity } from '../../src/core/expression/functions/function.ts'
import { FUNCTION_GROUPS } from '../../src/core/expression/functions/index.ts'
import { parseExpression } from '../../src/core/expression/parse.ts'
import { ExpressionError } from '../../src/core/expression/tree.ts'
import { compileQuery } from '../../src/core/plan/compile.ts'
import { identifier, sql } from '../../src/core/sql/sql.ts'
import { parseType, sqlType } from '../../src/core/values/types.ts'
import { Engine } from '../../src/engine/engine.ts'
import { holds } from '../support/property.ts'
import { COLUMNS, FAILS, wellTyped, withWideInts } from './reference.ts'

const engine = await Engine.open({ threads: 1, spillFolder: tmpdir() })
afterAll(() => engine.close())

const textOf = (query) => compileQuery(query, { kept: new Map() }).text
const rowsOf = (query) => engine.rows(textOf(query))
const bindings = {
  date: '2025-03-04',
  startedAt: '2025-03-04T10:00:00Z',
  resolve: () => ({ type: { kind: 'int' }, text: '2' }),
}

/** Makes a table from each column's type and values, and gives its rows and a way to compile over it. */
async function tableOf(table, columns, asText = (_, value) => value) {
  const names = Object.keys(columns)
  const pick = fc.record(Object.fromEntries(names.map((name) => [name, fc.constantFrom(...columns[name][1])])))
  const rows = fc.sample(pick, { seed: 1, numRuns: 100, unbiased: true })
  const typeOf = (name) => parseType(columns[name][0].replace(/^decimal$/, 'decimal(8,2)'))
  const cell = (name, value) => (value === null ? 'NULL' : `'${asText(columns[name][0], value)}'`)
  await engine.run(`CREATE TABLE ${table} (${names.map((name) => `"${name}" ${sqlType(typeOf(name)).render()}`)})`)
  await engine.run(
    `INSERT INTO ${table} VALUES ${rows.map((row) => `(${names.map((name) => cell(name, row[name]))})`)}`,
  )

  async function compiled(source, by = compile) {
    const confirmations = []
    let mayFail = false
    const typed = by(parseExpression(source), {
      bindings,
      mayFail: () => (mayFail = true),
      confirm: (...pair) => confirmations.push(pair),
      column(name, range) {
        if (!names.includes(name)) throw new ExpressionError('no such column', range)
        return { name, type: typeOf(name), value: identifier(name) }
      },
    })
    for (const [condition, error] of confirmations)
      if ((await rowsOf(sql`SELECT ${condition}`).catch(() => []))[0]?.[0] !== 'true') throw error
    return { ...typed, source, mayFail }
  }

  /** Each row's value as text. Only an expression that says it may fail gets a net under it. */
  async function evaluate({ source, sql: value, mayFail }, isVeiled = false) {
    const text = sql`coalesce(CAST(${value} AS VARCHAR), '∅')`
    try {
      const found = await rowsOf(sql`SELECT ${mayFail ? sql`TRY(${text})` : text} FROM ${identifier(table)}`)
      return found.map(([text]) => (text === null ? FAILS : text === '∅' ? null : text))
    } catch (error) {
      if (isVeiled || !mayFail) throw new Error(source, { cause: error })
      return evaluate(await compiled(source, compileVeiled), true)
    }
  }
  return { rows, compiled, evaluate }
}

test('a well-typed expression agrees with the reference on every row, and fails where it does', async () => {
  const written = (type, value) =>
    type === 'date' ? new Date(value).toJSON().slice(0, 10) : type === 'decimal' ? Number(value) / 100 : value
  const READERS = {
    int: BigInt,
    float: (text) => Number(text) + 0,
    decimal: (text) => BigInt(text.replace('.', '')),
    str: String,
    date: Date.parse,
    bool: JSON.parse,
  }
  const { rows, compiled, evaluate } = await tableOf('plain', COLUMNS, written)
  const outcome = ({ value }, row) => {
    try {
      const result = value(row)
      return typeof result === 'number' ? result + 0 : result
    } catch (error) {
      if (error !== FAILS) throw error
      return FAILS
    }
  }
  await holds(
    fc.asyncProperty(wellTyped, async (expression) => {
      const { text, type, parts } = expression
      const typed = await compiled(text)
      expect(typed.type.kind).toBe(type)
      const voids = /[/%] /.test(text) ? [null, 0, 0n] : [null]
      for (const [index, found] of (await evaluate(typed)).entries()) {
        const [row, actual] = [rows[index], typeof found === 'string' ? READERS[type](found) : found]
        const expected = outcome(expression, row)
        // Beside a null or a zero divisor the other operand does not matter, and the engine need not work it out.
        const isMoot = expected === FAILS && parts.some((part) => voids.includes(outcome(part, row)))
        const isRight = actual === expected || isMoot || actual === withWideInts(() => outcome(expression, row))
        if (!isRight) expect({ text, row, value: actual }).toEqual({ text, row, value: expected })
      }
    }),
    150,
  )
})

test('an expression with a few slips of the hand compiles, or is refused at a place inside it', async () => {
  const { compiled } = await tableOf('slips', { i: ['int', ['1']], x: ['float', ['1']], s: ['str', ['a']] })
  const slip = fc.tuple(
    fc.noBias(fc.nat()),
    fc.nat(3),
    fc.constantFrom('', ...'()[],.\'"`\\-*<=~e0 é\0', '{{', ' in ', '.str.'),
  )
  await holds(
    fc.asyncProperty(wellTyped, fc.array(slip, { minLength: 1, maxLength: 3 }), async ({ text }, slips) => {
      const source = slips.reduce((text, [place, dropped, typed]) => {
        const at = place % (text.length + 1)
        return text.slice(0, at) + typed + text.slice(at + dropped)
      }, text)
      await compiled(source).catch((error) => {
        expect(error, source).toBeInstanceOf(ExpressionError)
        expect(error.range.offset, source).toBeLessThanOrEqual(source.length)
      })
    }),
    500,
  )
})

const EXTREMES = {
  i: ['int', [null, '0', '-1', '3', '9223372036854775807', '-9223372036854775808', '3000000000']],
  x: ['float', [null, '0', '-0.0', '-2.5', '1.7e308', '5e-324', 'inf', 'nan']],
  m: ['decimal(4,2)', [null, '0', '99.99', '-99.99', '0.05']],
  big: ['decimal(38,0)', [null, '1', '9'.repeat(38), `-${'9'.repeat(38)}`]],
  fine: ['decimal(38,38)', [null, '0', `0.${'9'.repeat(38)}`, '-0.5']],
  s: ['str', [null, '', ' ', '1', '1e999', 'é😀\\', '2025-03-04', '[1]', '%']],
  b: ['bool', [null, 'true', 'false']],
  d: ['date', [null, '0001-01-01', '9999-12-31', '2024-02-29', 'infinity']],
  t: ['time', [null, '00:00', '23:59:59.999999']],
  dt: ['datetime', [null, '0001-01-01', '9999-12-31 23:59:59.999999', '-infinity']],
  at: ['instant', [null, '2025-03-30 01:30', '9999-12-31 23:59:59']],
  raw: ['bytes', [null, '', '\\xFF']],
  j: ['json', [null, 'null', '"1"', '{"a":[1e400]}']],
}
const WORDS = [
  '',
  'a',
  'day',
  'month',
  'second',
  '%Y %H',
  '(a)|\\d',
  '\\1',
  'a[0]',
  'Asia/Tokyo',
  '2025-03-04',
  '9:30',
  '4 Mar 2025 10:00',
]
const NUMBERS = [
  '0',
  '1',
  '-1',
  '2',
  '-22',
  '38',
  '0.5',
  '1e308',
  '9223372036854775807',
  '9'.repeat(30),
  '{{ param:n }}',
]
const OPERATORS = ['+', '-', '*', '/', '//', '%', '**', '==', '!=', '<', '>=', 'and', 'or']
const FUNCTIONS = Object.values(FUNCTION_GROUPS).flatMap(Object.entries)

test('any expression is refused at a place, or has the type it claims and fails only if it said that it may', async () => {
  const { compiled, evaluate } = await tableOf('extreme', EXTREMES)
  const seeds = [
    ...Object.keys(EXTREMES),
    ...Object.keys(EXTREMES),
    ...NUMBERS,
    ...WORDS.map((word) => `'${word}'`),
    'null',
    'true',
  ]
  const forms = [
    ...OPERATORS.map((operator) => (next) => `(${next()} ${operator} ${next()})`),
    (next) => `(-${next()})`,
    (next) => `(${next()} in [${next()}, ${next()}])`,
    ...FUNCTIONS.flatMap(([name, definition]) => {
      const { least, most } = arity(definition)
      return [least, Math.min(most, 3)].map((count) => (next) => `${name}(${Array.from({ length: count }, next)})`)
    }),
  ]
  // Few random calls are well typed, so each one that is becomes an operand for later ones.
  await holds(
    fc.asyncProperty(fc.noShrink(fc.infiniteStream(fc.noBias(fc.nat()))), async (numbers) => {
      const pick = (options) => options[numbers.next().value % options.length]
      const made = []
      for (let tries = 0; tries < 200; tries++) {
        const text = pick(forms)(() => pick(made.length > 0 ? pick([seeds, seeds, made]) : seeds))
        const typed = await compiled(text).catch((error) => {
          if (!(error instanceof ExpressionError)) throw new Error(text, { cause: error })
          expect(error.range.offset + error.range.length, text).toBeLessThanOrEqual(text.length)
        })
        if (!typed) continue
        await evaluate(typed)
        const { sql: value } = typed.mayFail ? await compiled(text, compileVeiled) : typed
        const [{ type }] = await engine.describe(textOf(sql`SELECT ${value} FROM extreme`))
        expect(type, text).toBe(sqlType(typed.type).render().replace(' ', ''))
        if (text.length < 200) made.push(text)
      }
    }),
    5,
  )
})
