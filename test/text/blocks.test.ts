import fc from 'fast-check'
import { expect, test } from 'vitest'
import { textAt } from '../../src/engine/vectors.ts'
import { TEXT } from '../../src/text/kernel/codes.ts'
import { ownKernel } from '../../src/text/kernel.ts'
import { recordsIn } from '../../src/text/records.ts'
import { TextTable } from '../../src/text/text-table.ts'
import { holds } from '../support/property.ts'
import { recordsOf, tableOf } from './model.ts'

/** The same as `tableOf`, by way of blocks of this size. */
function inBlocks(text, dialect, width, blockBytes) {
  const source = Buffer.from(text)
  const columns = Array.from({ length: width }, (_, place) => place)
  const part = { source, dialect, width, columns, start: 0, end: source.length, firstLine: 1 }
  const table = new TextTable([part], { threads: 1, blockBytes })
  const scan = table.scan({ vectors: columns.map((place) => ({ column: { place, form: TEXT } })), bets: [] })
  const found = { rows: [], misfits: [], skipped: 0, fault: undefined }
  for (let block = 0; block < table.blockCount; block++) {
    const { result, buffer } = scan(block).wait()
    const [{ rows, misfits, blankRows, comments, fault, firstRow, firstLine, lines }] = table.settled[block]
    if (fault) return { fault: { fault, line: firstLine + lines } }
    const vectors = result.vectors.map((packed) =>
      Object.fromEntries(Object.entries(packed).map(([name, range]) => [name, range && Buffer.from(buffer, ...range)])),
    )
    const rowLines = table.inspect(table.settled[block][0], ({ index, stride }) =>
      Array.from({ length: rows }, (_, row) => firstLine + ownKernel().words[(index + row * stride) / 4]),
    )
    for (const [row, line] of rowLines.entries()) found.rows.push([line, ...vectors.map((one) => textAt(one, row))])
    if (rows > 0) expect(table.lineOf(firstRow + rows - 1).line).toBe(rowLines.at(-1))
    found.misfits.push(...misfits.filter((_, at) => at % 4 === 0).map((line) => firstLine + line))
    found.skipped += blankRows + comments
  }
  return found
}

const dialects = fc.record({
  delimiter: fc.constantFrom(',', ',', '\t', '§', '||', ' ', ''),
  quote: fc.constantFrom('"', '"', '"', ''),
  escape: fc.constantFrom(undefined, undefined, '\\'),
  comment: fc.constantFrom(undefined, '#'),
  skipsSpace: fc.constantFrom(false, false, true),
  hasEmptyTexts: fc.constantFrom(false, false, true),
  nullWords: fc.constantFrom([], ['a'], ['"']),
  quotedNulls: fc.boolean(),
  skipsBlankRows: fc.boolean(),
  padsRows: fc.boolean(),
})
const pieces = (delimiter) =>
  fc.constantFrom(...'aaN€|# \t\0"\\\n\r', '\r\n', '""', '\\N', delimiter, delimiter, 'longer than twelve bytes')
const newline = fc.constantFrom('\n', '\r\n', '\r')

/** Mostly rows of the right width, with cells of any content, quoted or not. */
function tables({ delimiter, quote }, width) {
  const content = fc.string({ unit: pieces(delimiter), maxLength: 6 })
  const inQuotes = content.map((text) => quote + text.replaceAll('"', '""').replaceAll('\\', '\\\\') + quote)
  const cell = fc.oneof(
    { weight: 6, arbitrary: inQuotes },
    { weight: 6, arbitrary: fc.constantFrom('', 'a', '5" pipe', 'é') },
    content,
  )
  const row = fc.tuple(fc.array(cell, { minLength: width, maxLength: width }), newline)
  return fc.array(row, { maxLength: 8 }).map((rows) => rows.map(([cells, end]) => cells.join(delimiter) + end).join(''))
}

const cases = fc.tuple(dialects, fc.integer({ min: 1, max: 3 })).chain(([dialect, width]) => {
  const noise = fc.string({ unit: pieces(dialect.delimiter), maxLength: 30, size: 'max' })
  const text = fc
    .tuple(fc.oneof(tables(dialect, width), noise), fc.nat(1))
    .map(([text, cut]) => text.slice(0, text.length - cut))
  return fc.tuple(text, fc.constant(dialect), fc.constant(width))
})

function expected(text, dialect, width) {
  const table = tableOf(text, dialect, width)
  return table.fault ? { fault: table.fault } : table
}

test('any text gives the rows, lines and faults that the plain model does', () => {
  let rows = 0
  holds(
    fc.property(cases, ([text, dialect, width]) => {
      const table = expected(text, dialect, width)
      expect(inBlocks(text, dialect, width, 1 << 20)).toEqual(table)
      rows += table.rows?.length ?? 0
    }),
    3000,
  )
  expect(rows).toBeGreaterThan(3000)
})

test('it does so wherever the blocks are cut', () =>
  holds(
    fc.property(cases, ([text, dialect, width]) => {
      const table = expected(text, dialect, width)
      for (let size = 1; size <= Buffer.byteLength(text); size++)
        expect(inBlocks(text, dialect, width, size)).toEqual(table)
    }),
    100,
  ))

test('it does so in long stretches of rows without quotes, whatever stands between them', () => {
  const bare = ({ delimiter }, width) =>
    fc
      .tuple(
        fc.constantFrom('a', 'é', 'longer than twelve bytes'),
        fc.array(fc.constantFrom('', 'a', ' ', '1.5'), { minLength: width - 1, maxLength: width - 1 }),
        fc.constantFrom('\n', '\r\n'),
      )
      .map(([first, cells, end]) => [first, ...cells].join(delimiter) + end)
  const long = fc.tuple(dialects, fc.integer({ min: 1, max: 9 })).chain(([dialect, width]) => {
    const lines = fc.array(bare(dialect, width), { minLength: 1, maxLength: 5 }).map((lines) => lines.join(''))
    const stretch = fc.tuple(lines, fc.integer({ min: 3000, max: 6000 }))
    const { delimiter } = dialect
    // Two short lines have as many marks as one whole line.
    const halves = `a${delimiter.repeat(width >> 1)}\nb${delimiter.repeat(Math.max(0, ((width + 1) >> 1) - 2))}\n`
    const between = fc.oneof(
      tables(dialect, width),
      fc.constantFrom(halves, '\n', '#a\n', `${delimiter.repeat(width - 1)}\n`),
    )
    const text = fc
      .array(fc.tuple(stretch, between), { minLength: 2, maxLength: 3 })
      .map((parts) => parts.map(([[lines, length], odd]) => lines.repeat(length / lines.length) + odd).join(''))
    return fc.tuple(text, fc.constant(dialect), fc.constant(width))
  })
  holds(
    fc.property(long, ([text, dialect, width]) => {
      expect(JSON.stringify(inBlocks(text, dialect, width, 9000))).toBe(JSON.stringify(expected(text, dialect, width)))
    }),
    60,
  )
})

test('records of any width are those of the model', () =>
  holds(
    fc.property(cases, ([text, dialect]) => {
      const source = Buffer.from(text)
      const found = { records: [] }
      try {
        for (const { line, fields } of recordsIn({ source, dialect, start: 0, end: source.length, firstLine: 1 }))
          found.records.push([line, ...fields])
      } catch ({ kind, line }) {
        found.fault = { fault: kind, line }
      }
      const { records, fault } = recordsOf(text, dialect)
      expect(found).toEqual({
        records: records.map(({ line, cells }) => [line, ...cells.map(({ value }) => value)]),
        fault,
      })
    }),
    1000,
  ))

const CSV = { delimiter: ',', quote: '"' }

test('a header that comes again among rows without quotes is skipped', () => {
  const rows = '1,2\n'.repeat(3000)
  const table = inBlocks(`${rows}id,n\n${rows}\ufeffid, n\n${rows}`, { ...CSV, headers: [['id', 'n']] }, 2, 1 << 20)
  expect([table.rows.length, table.rows.at(-1)]).toEqual([9000, [9002, '1', '2']])
})

test('a cell may span many blocks, and look like rows inside', () => {
  const inner = '1,2\n'.repeat(30_000)
  expect(inBlocks(`a,b\n"${inner}",c\nd,e\n`, CSV, 2, 10_000).rows).toEqual([
    [1, 'a', 'b'],
    [2, inner, 'c'],
    [30_003, 'd', 'e'],
  ])
})

test('a record past the limit is a fault on its own line, quoted or not', () => {
  for (const long of ['x'.repeat(100_000), `"${'x\n'.repeat(50_000)}"`]) {
    const { fault } = inBlocks(`a,b\n${long},c\nd,e\n`, { ...CSV, longestRecord: 50_000 }, 2, 1000)
    expect(fault).toEqual({ fault: 'too-long', line: 2 })
  }
})

test('a delimiter of several bytes is whole wherever the reading of a long record pauses', () => {
  // The first read takes the block's 10 bytes and 16,384 more.
  for (const delimiter of ['§', '|~|'])
    for (const length of [16_390, 16_391]) {
      const long = 'x'.repeat(length)
      const { rows } = inBlocks(`"${long}"${delimiter}a\nb${delimiter}c\n`, { ...CSV, delimiter }, 2, 10)
      expect(rows).toEqual([
        [1, long, 'a'],
        [2, 'b', 'c'],
      ])
    }
})
