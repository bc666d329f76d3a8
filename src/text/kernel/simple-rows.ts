/**
 * Indexes the rows that nearly every file is made of, in one loop that calls nothing. Vector instructions give a bit for
 * each of 64 bytes that could end or change a cell, and only those bytes are looked at.
 */
import { byteAt, CR, firstBytes, LF, lengthOf, SPACE, textOf } from './bytes'
import {
  CELL_BYTES,
  EMPTY_IS_NULL,
  IS_AS_PRINTED,
  IS_DOUBLED,
  IS_NULL,
  IS_QUOTED,
  QUOTED_NULLS,
  ROW_HEAD_BYTES,
} from './codes'
import {
  comment,
  delimiter,
  escapeMark,
  headerCount,
  NO_BYTE,
  nullWordCount,
  nullWords,
  quote,
  switches,
  width,
} from './dialect'

const BYTE_ORDER_MARK_START: u32 = 0xef
// biome-ignore format: each byte's bit in a mask, twice over
const BITS = memory.data<u8>([1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128])

/** Where the text, the index and the lines had got to when `indexSimpleRows` returned. */
export let textReached: usize = 0
export let rowReached: usize = 0
export let lineReached: u32 = 0

/** Joins each pair of neighbouring bytes, which halves two vectors into one. @inline */
function joinPairs(a: v128, b: v128): v128 {
  // biome-ignore format: the even bytes and the odd
  return v128.or(
    i8x16.shuffle(a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30),
    i8x16.shuffle(a, b, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31),
  )
}

/** @inline */
function marksIn(at: usize, lastControl: v128, one: v128, two: v128, three: v128, bits: v128): v128 {
  const bytes = v128.load(at)
  const isMark = v128.or(
    v128.or(i8x16.le_u(bytes, lastControl), i8x16.eq(bytes, one)),
    v128.or(i8x16.eq(bytes, two), i8x16.eq(bytes, three)),
  )
  return v128.and(isMark, bits)
}

/** On Arm, this takes half as long as four of the instruction that is meant for it. @inline */
function marksFrom(at: usize, lastControl: v128, one: v128, two: v128, three: v128, bits: v128): u64 {
  const quarters = joinPairs(
    joinPairs(marksIn(at, lastControl, one, two, three, bits), marksIn(at + 16, lastControl, one, two, three, bits)),
    joinPairs(
      marksIn(at + 32, lastControl, one, two, three, bits),
      marksIn(at + 48, lastControl, one, two, three, bits),
    ),
  )
  return i64x2.extract_lane(joinPairs(quarters, quarters), 0)
}

/** @inline */
function startsVisibly(cell: usize): bool {
  return lengthOf(cell) > 0 && byteAt(textOf(cell)) > SPACE
}

/**
 * Takes rows from `start` until one is not simple, `stop` is reached or the index is at `lastRow`. A simple row is of
 * the right width, plainly neither blank nor a header, and has no escape and no stray quote. The text stays as it is.
 * The delimiter must be one byte, and there may be one row of names at most.
 */
export function indexSimpleRows(
  start: usize,
  stop: usize,
  end: usize,
  firstRow: usize,
  lastRow: usize,
  firstLine: u32,
): void {
  const separator = byteAt(textOf(delimiter))
  const quoteByte = quote
  const commentStart = lengthOf(comment) > 0 ? byteAt(textOf(comment)) : NO_BYTE
  const empty: u32 = (switches & EMPTY_IS_NULL) !== 0 ? IS_NULL : 0
  const quotedEmpty: u32 = (switches & QUOTED_NULLS) !== 0 ? empty : 0
  const lastCell = (width - 1) * CELL_BYTES
  // One column tells a row from the header: the first that has a name. Its first four bytes are compared.
  const names = nullWords + nullWordCount * CELL_BYTES
  let telling: usize = 0
  while (headerCount > 0 && lengthOf(names + telling) === 0) telling += CELL_BYTES
  const nameMask = headerCount > 0 ? u32(i32x4.extract_lane(firstBytes(min(lengthOf(names + telling), 4)), 0)) : 0
  const nameStart: u32 = headerCount > 0 ? load<u32>(textOf(names + telling)) & nameMask : 1

  const lastControl = i8x16.splat(i8(CR))
  const delimiters = i8x16.splat(i8(separator))
  const quotes = i8x16.splat(i8(quoteByte))
  const escapes = i8x16.splat(i8(escapeMark))
  const bits = v128.load(BITS)
  let window = start
  let marks = marksFrom(window, lastControl, delimiters, quotes, escapes, bits)
  let rowStart = start
  let row = firstRow
  let line = firstLine

  while (rowStart < stop && row < lastRow && byteAt(rowStart) !== commentStart) {
    const cells = row + ROW_HEAD_BYTES
    const last = cells + lastCell
    let cell = cells
    let at = rowStart
    let flags: u32 = IS_AS_PRINTED
    let breaks: u32 = 0
    let ending: usize
    let byte: u32
    while (true) {
      while (marks === 0) {
        window += 64
        marks = marksFrom(window, lastControl, delimiters, quotes, escapes, bits)
      }
      ending = window + usize(ctz(marks))
      marks &= marks - 1
      byte = byteAt(ending)
      // One less than a length of zero has the bit of a null.
      const length = u32(ending - at)
      store<u64>(cell, u64(at) | (u64(length | ((length - 1) & empty)) << 32))
      if (byte !== separator) {
        if (((byte ^ quoteByte) | length) !== 0) break
        // A quoted cell. A quote that seems to close it must have a second quote, or the cell's end, right after it.
        let cellFlags: u32 = IS_QUOTED
        let needsQuotes = false
        let afterQuote: usize = 0
        while (true) {
          while (marks === 0) {
            window += 64
            marks = marksFrom(window, lastControl, delimiters, quotes, escapes, bits)
          }
          ending = window + usize(ctz(marks))
          marks &= marks - 1
          byte = byteAt(ending)
          if (afterQuote !== 0) {
            if (byte !== quoteByte || ending !== afterQuote) break
            cellFlags |= IS_DOUBLED
            needsQuotes = true
            afterQuote = 0
          } else if (byte === separator) needsQuotes = true
          else if (byte === quoteByte) afterQuote = ending + 1
          else if (byte === escapeMark || ending >= end) break
          else if (byte === LF || byte === CR) {
            needsQuotes = true
            breaks += u32(byte === LF || byteAt(ending + 1) !== LF)
          }
        }
        if (ending !== afterQuote) {
          byte = 0
          break
        }
        const inside = u32(ending - at) - 2
        store<u64>(cell, u64(at + 1) | (u64(inside | cellFlags | ((inside - 1) & quotedEmpty)) << 32))
        if (!needsQuotes) flags = 0
        if (byte !== separator) break
      }
      if (cell === last) break
      at = ending + 1
      cell += CELL_BYTES
    }
    if (cell !== last || (byte !== LF && byte !== CR)) break

    const told = cells + telling
    const toldStart = load<u32>(textOf(told))
    if (headerCount > 0 && (load<u32>(told, 4) & IS_DOUBLED) !== 0) break
    if (lengthOf(told) === 0) {
      if (!startsVisibly(last)) break
    } else if (
      (toldStart & 0xff) <= SPACE ||
      (toldStart & 0xff) === BYTE_ORDER_MARK_START ||
      (toldStart & nameMask) === nameStart
    )
      break

    store<u64>(row, u64(line) | (u64(width | flags) << 32))
    store<u32>(row, rowStart, 8)
    line += breaks + 1
    row = last + CELL_BYTES
    rowStart = ending + 1
    if (byte === CR && byteAt(rowStart) === LF) {
      if (marks !== 0) marks &= marks - 1
      else window = rowStart - 63
      rowStart++
    }
  }
  textReached = rowStart
  rowReached = row
  lineReached = line
}
