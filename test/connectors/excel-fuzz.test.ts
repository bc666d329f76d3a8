import fc from 'fast-check'
import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate'
import { expect, test } from 'vitest'
import { HydraError } from '../../src/core/diagnostics/diagnostic.ts'
import { SheetReader } from '../../src/formats/excel/cells.ts'
import { unlessDamaged, Workbook } from '../../src/formats/excel/workbook.ts'
import { elements, escaped, plainXml } from '../../src/formats/excel/xml.ts'
import { stretchesOf } from '../../src/formats/excel/xml-stream.ts'
import { holds } from '../support/property.ts'
import { DATE, raw, styled, workbook } from './excel-support.ts'
import { Files } from './files-support.ts'

const SHEET = 'xl/data.xml'

/** The text of each cell, or undefined if the workbook is refused as it should be. */
async function cellsIn(bytes) {
  try {
    const book = unlessDamaged('in', () => new Workbook('in', Buffer.from(bytes)))
    return [...(await new SheetReader(book).read(book.sheets[0])).rows].map(({ cells }) =>
      cells.map(({ text }) => text),
    )
  } catch (error) {
    if (!(error instanceof HydraError)) throw error
  }
}

function withSheet(bytes, change) {
  const parts = unzipSync(bytes)
  return zipSync({ ...parts, [SHEET]: strToU8(change(strFromU8(parts[SHEET]))) })
}

const ROWS = [
  ['name', 'day', 'n'],
  [raw(' t="s"><v>0</v>'), styled(DATE, 45720), 1.5],
]
const STRINGS = { strings: '<si><t>Zoé</t></si>' }

test('a damaged workbook is refused, or gives the same cells', async () => {
  const sound = [0, 6].map((level) => workbook({ data: ROWS }, { ...STRINGS, level }))
  const cells = [ROWS[0], ['Zoé', '2025-03-04', '1.5']]
  expect(await Promise.all(sound.map(cellsIn))).toEqual([cells, cells])
  return holds(
    fc.asyncProperty(fc.constantFrom(...sound), fc.noBias(fc.nat()), fc.nat(7), async (bytes, at, bit) => {
      const damaged = bytes.with(at % bytes.length, bytes[at % bytes.length] ^ (1 << bit))
      expect((await cellsIn(damaged)) ?? cells).toEqual(cells)
    }),
    1000,
  )
})

const SPELLINGS = [
  (text) => escaped(text),
  (text) =>
    `<![CDATA[${text.replaceAll('_', '_x005F_').replaceAll('\r', '_x000D_').replaceAll(']]>', ']]]]><![CDATA[>')}]]>`,
  (text) => Array.from(text.replaceAll('_', '_x005F_'), (one) => `&#x${one.codePointAt(0).toString(16)};`).join(''),
]
const LAYOUTS = [
  (xml) => xml,
  (xml) => xml.replaceAll('<row>', "<!-- <row><c><v>9</v></c></row> -->\n<row\nspans = '1:2' >\n"),
  (xml) => xml.replace('</row>', '</row >').replace('</is></c>', '</is></c\n>'),
]

test('text is the same however its XML is spelt', () => {
  const unit = fc.constantFrom(...'a é😀<>&"\'\n\r_', '_x0041_', ']]>', '-->', '<!--', '&amp;', '</t>', '</t >')
  const rows = fc.array(fc.array(fc.string({ unit }), { minLength: 1, maxLength: 3 }), { maxLength: 3 })
  return holds(
    fc.asyncProperty(rows, fc.constantFrom(...SPELLINGS), fc.constantFrom(...LAYOUTS), async (rows, spelt, laidOut) => {
      const bytes = workbook({ data: rows.map((cells) => cells.map(spelt)) })
      expect(await cellsIn(withSheet(bytes, laidOut))).toEqual(rows)
      // However the text of a long sheet happens to be cut, each row is whole in one stretch.
      const xml = laidOut(strFromU8(unzipSync(bytes)[SHEET]))
      const rowsIn = (text) => Array.from(elements(text, 'row'), ({ inner }) => inner)
      const found = []
      for await (const stretch of stretchesOf(xml.match(/.{1,3}/gs), 'row')) found.push(...rowsIn(stretch))
      expect(found).toEqual(rowsIn(plainXml(xml)))
    }),
    300,
  )
})

test('a sheet that is cut anywhere is refused, or gives all its cells', async () => {
  const bytes = workbook({ data: ROWS }, STRINGS)
  const cells = await cellsIn(bytes)
  for (let length = 0; length < unzipSync(bytes)[SHEET].length; length++)
    expect((await cellsIn(withSheet(bytes, (xml) => xml.slice(0, length)))) ?? cells).toEqual(cells)
})

test('a tag that is not well formed is refused, not passed over', async () => {
  const bytes = workbook({
    data: [
      [1, 2],
      [3, 4],
    ],
  })
  for (const tag of ['row', 'c'])
    expect(await cellsIn(withSheet(bytes, (xml) => xml.replace(`<${tag}>`, `<${tag} s=0>`)))).toBeUndefined()
})

const claiming = (size) => {
  const bytes = Buffer.from(withSheet(workbook({ data: ROWS }, STRINGS), () => ' '.repeat(5_000_000)))
  // In the list at the end of the file, a part's size stands 22 bytes before its name.
  bytes.writeUInt32LE(size, bytes.lastIndexOf(SHEET) - 22)
  return bytes
}

test.each([
  ['a part that is larger than it claims', () => claiming(100), /is damaged/],
  ['a long part that is larger than it claims', () => claiming(1_000_000), /is damaged/],
  ['a part that claims too much', () => claiming(400_000_001), /400 MB, more than 200 times its size/],
  [
    'entities that would grow without bound',
    () =>
      withSheet(workbook({ data: ROWS }, STRINGS), (xml) => `<!DOCTYPE w [<!ENTITY a "a"><!ENTITY b "&a;&a;">]>${xml}`),
    /has a DOCTYPE/,
  ],
  ['cells far apart', () => workbook({ data: Array(7000).fill([raw(' r="XFD1"><v>1</v>')]) }), /100,000,000 cells/],
  [
    'one long text in many cells',
    () =>
      workbook({ data: Array(2001).fill([raw(' t="s"><v>0</v>')]) }, { strings: `<si><t>${'x'.repeat(1e6)}</t></si>` }),
    /2,000,000,000 characters/,
  ],
])('refuses %s', async (_, content, message) => {
  expect(await new Files({ 'in.xlsx': content() }).refusal('in.xlsx', 'out.csv')).toMatch(message)
})
