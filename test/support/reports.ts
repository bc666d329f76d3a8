import fc from 'fast-check'
import { onTestFinished, vi } from 'vitest'
import { Engine } from '../../src/engine/engine.ts'

/** Counts the statements that parse a file from now on, in this process. */
export function parsesOf(file) {
  const rows = vi.spyOn(Engine.prototype, 'rows')
  onTestFinished(() => rows.mockRestore())
  return () => rows.mock.calls.filter(([text]) => new RegExp(`read_csv\\('[^']*${file}'`).test(text)).length
}

const cell = (plain, ...odd) =>
  fc.oneof({ arbitrary: fc.constantFrom(...plain), weight: 14 }, { arbitrary: fc.constantFrom('', ...odd), weight: 1 })

/** Orders that are mostly plain, with now and then a bad value, a rarer spelling, a title or a broken line. */
export const ordersText = fc
  .tuple(
    fc.constantFrom('', '', '', 'Orders\n\n'),
    fc.array(
      fc.tuple(
        cell(['Oslo', 'Rome', 'Lund'], '10', '"a\nb"'),
        cell(['1.50', '20', '007', '300.25'], 'n/a', '1e3', '"1,5"', ' ', '9223372036854775807'),
        cell(['2025-03-04', '2024-12-31'], '4 Mar 2025', '25/03/2025', '2025-02-30'),
        cell(['x', 'y'], 'one,too many'),
      ),
      { maxLength: 8 },
    ),
    fc.constantFrom('', '', '\n'),
  )
  .map(([top, rows, end]) => `${top}id,city,amount,day,note\n${rows.map((row, id) => `${id},${row}\n`).join('')}${end}`)

export const CITIES = 'city,country\nOslo,NO\nRome,IT\n'

const onText = fc.constantFrom(
  `filter: {expr: "city != 'Rome'"}`,
  `filter: {expr: "amount != '20'"}`,
  'derive: {column: copy, expr: amount}',
  `derive: {column: label, expr: "amount + '!'"}`,
  'trim: {}',
  'sort: {by: amount}',
  'check: {not_null: [note]}',
  'cast: {mapping: {day: date}, on_error: reject}',
  'select: {columns: [amount, id, city, day, note]}',
)
const cast = fc.constantFrom(
  'cast: {mapping: {amount: float}}',
  'cast: {mapping: {amount: float, day: date}}',
  'cast: {mapping: {amount: "decimal(10,2)", id: int}}',
  'cast: {mapping: {amount: int}, on_error: set_null}',
  'cast: {mapping: {amount: float}, on_error: reject}',
  'cast: {mapping: {amount: {type: float, strip: "0"}}}',
)
const onNumbers = fc.constantFrom(
  'filter: {expr: "amount > 5"}',
  'derive: {column: big, expr: "int(amount) * 4000000000000000000"}',
  'sort: {by: [city, amount], ascending: false}',
  'deduplicate: {columns: city, keep: last}',
  'join: {right: cities, key: city}',
  'check: {not_null: [amount]}',
  'check: {unique: [city]}',
  'limit: {rows: 3}',
)
const last = fc.constantFrom(
  'aggregate: {by: city, agg: {total: {func: sum, col: amount}, first: {func: first, col: amount}}}',
  'pivot: {index: city, column: note, values: amount, aggfunc: sum}',
  'select: {columns: [amount]}',
  'sort: {by: amount}',
  'union: {right: orders}',
)

/** The steps of a job whose sources are `orders` and `cities`. */
export const reportSteps = fc
  .tuple(fc.array(onText, { maxLength: 1 }), cast, fc.array(onNumbers, { maxLength: 2 }), last)
  .map((steps) => steps.flat())
