/** Indexes the rows that nearly every file is made of, in one loop that calls nothing and looks only at the marks. */
import { byteAt, CR, LF, lengthOf, SPACE, textOf } from './bytes'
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
  commentStart,
  escapeMark,
  headerCount,
  nameMask,
  nameStart,
  quote,
  separator,
  switches,
  telling,
  width,
} from './dialect'
import { startsLikeData } from './judge-row'
import { BITS, marksFrom } from './marks'

/** Where the text, the index and the lines had got to when `indexSimpleRows` returned. */
export let textReached: usize = 0
export let rowReached: usize = 0
export let lineReached: u32 = 0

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
  const delimiter = separator
  const quoteByte = quote
  const empty: u32 = (switches & EMPTY_IS_NULL) !== 0 ? IS_NULL : 0
  const quotedEmpty: u32 = (switches & QUOTED_NULLS) !== 0 ? empty : 0
  const lastCell = (width - 1) * CELL_BYTES

  const delimiters = i8x16.splat(i8(delimiter))
  const quotes = i8x16.splat(i8(quoteByte))
  const escapes = i8x16.splat(i8(escapeMark))
  const bits = v128.load(BITS)
  let window = start
  // The next window's marks are found early, so that no branch waits for them.
  let ahead = marksFrom(window + 64, delimiters, quotes, escapes, bits)
  let marks = marksFrom(window, delimiters, quotes, escapes, bits)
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
        marks = ahead
        ahead = marksFrom(window + 64, delimiters, quotes, escapes, bits)
      }
      ending = window + usize(ctz(marks))
      marks &= marks - 1
      byte = byteAt(ending)
      // For an empty cell, `length - 1` wraps round, which sets `IS_NULL` with no branch.
      const length = u32(ending - at)
      store<u64>(cell, u64(at) | (u64(length | ((length - 1) & empty)) << 32))
      if (byte !== delimiter) {
        if (((byte ^ quoteByte) | length) !== 0) break
        // A quoted cell. A quote that seems to close it must have a second quote, or the cell's end, right after it.
        let cellFlags: u32 = IS_QUOTED
        let needsQuotes = false
        let afterQuote: usize = 0
        while (true) {
          while (marks === 0) {
            window += 64
            marks = ahead
            ahead = marksFrom(window + 64, delimiters, quotes, escapes, bits)
          }
          ending = window + usize(ctz(marks))
          marks &= marks - 1
          byte = byteAt(ending)
          if (afterQuote !== 0) {
            if (byte !== quoteByte || ending !== afterQuote) break
            cellFlags |= IS_DOUBLED
            needsQuotes = true
            afterQuote = 0
          } else if (byte === delimiter) needsQuotes = true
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
        if (byte !== delimiter) break
      }
      if (cell === last) break
      at = ending + 1
      cell += CELL_BYTES
    }
    if (cell !== last || (byte !== LF && byte !== CR)) break

    const told = cells + telling
    if (headerCount > 0 && (load<u32>(told, 4) & IS_DOUBLED) !== 0) break
    if (lengthOf(told) === 0) {
      if (!startsVisibly(last)) break
    } else if (!startsLikeData(load<u32>(textOf(told)), nameMask, nameStart)) break

    store<u64>(row, u64(line) | (u64(width | flags) << 32))
    store<u32>(row, rowStart, 8)
    line += breaks + 1
    row = last + CELL_BYTES
    rowStart = ending + 1
    if (byte === CR && byteAt(rowStart) === LF) {
      if (marks !== 0) marks &= marks - 1
      else ahead &= ahead - 1
      rowStart++
    }
  }
  textReached = rowStart
  rowReached = row
  lineReached = line
}
