import fc from 'fast-check'
import { expect, test } from 'vitest'
import { holds } from '../support/property.ts'
import { lines } from '../support/workspace.ts'
import { casting, Files, quotedCell } from './files-support.ts'

const PIECES = [...'a1 ,;|\t"\'\r\n\\=<&_#/~.*\0\x1f\ufeff\uffffé😀', '_x0041', 'NA', 'sep=', '\r\n']
const text = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 6 })
const moment = fc
  .date({ min: new Date('1900-03-01'), max: new Date('9999-12-31'), noInvalidDate: true })
  .map((date) => date.toISOString().slice(0, -1))
const VALUES = {
  str: text,
  int: fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }).map(String),
  float: fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
  bool: fc.boolean().map(String),
  date: moment.map((iso) => iso.slice(0, 10)),
  time: moment.map((iso) => iso.slice(11)),
  datetime: moment,
}

const column = fc.constantFrom(...Object.keys(VALUES)).chain((type) =>
  fc.record({
    name: text.map((name) => name.trim()).filter(Boolean),
    type: fc.constant(type),
    values: fc.array(fc.option(VALUES[type]), { minLength: 6, maxLength: 6 }),
  }),
)
const table = fc.uniqueArray(column, { minLength: 1, maxLength: 5, selector: ({ name }) => name })

/** A sheet has one kind of number, and a date is a datetime at midnight. */
const inSheet = (value, type) =>
  value && (type === 'float' ? Number(value) + 0 : type === 'datetime' ? value.replace(' 00:00:00', '') : value)

test.each(['csv', 'tsv.gz', 'json', 'jsonl', 'parquet', 'xlsx'])(
  'a table survives a write and a read as %s',
  (format) =>
    holds(
      fc.asyncProperty(table, async (columns) => {
        const header = ['row', ...columns.map(({ name }) => quotedCell(name))].join()
        const body = columns[0].values.map((_, row) =>
          [row, ...columns.map(({ values }) => quotedCell(values[row]))].join(),
        )
        const files = new Files({ 'in.csv': lines(header, ...body) })
        const steps = casting(Object.fromEntries(columns.map(({ name, type }) => [name, type])))
        await files.copy('in.csv', `out.${format}`, { steps })
        const [[wanted, ...before], [found, ...after]] = [
          await files.table('in.csv', { steps }),
          await files.table(`out.${format}`),
        ]
        const named = (heads) => (format === 'parquet' ? heads : heads.map((head) => head.replace(/:\w+$/, '')))
        const plain = (rows) =>
          format === 'xlsx' ? rows.map((row) => row.map((value, at) => inSheet(value, columns[at - 1]?.type))) : rows
        expect([named(found), plain(after)]).toEqual([named(wanted), plain(before)])
      }),
      15,
    ),
)
