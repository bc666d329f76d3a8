/** What a record's cells show it to be. `cells` is the address of the first. */
import { byteAt, isNull, lengthOf, SPACE, standsAt, TAB, textOf } from './bytes'
import { CELL_BYTES, IS_NULL, IS_QUOTED, QUOTED_NULLS, ROW_HEAD_BYTES } from './codes'
import { headerCount, nullWordCount, nullWords, quote, switches, width } from './dialect'

const BYTE_ORDER_MARK: u32 = 0xbfbbef

/** @inline */
function isSpace(at: usize): bool {
  return byteAt(at) === SPACE || byteAt(at) === TAB
}

/** A quick test, on a cell's first four bytes, that its row is neither blank nor a repeated header. @inline */
export function startsLikeData(opening: u32, nameMask: u32, nameStart: u32): bool {
  const first = opening & 0xff
  return first > SPACE && first !== (BYTE_ORDER_MARK & 0xff) && (opening & nameMask) !== nameStart
}

/** A quoted cell is never blank, unless `""` means null. @inline */
export function isBlankCell(cell: usize): bool {
  if ((load<u32>(cell, 4) & IS_QUOTED) !== 0) return isNull(cell)
  const end = textOf(cell) + lengthOf(cell)
  for (let at = textOf(cell); at < end; at++) if (!isSpace(at)) return false
  return true
}

/** @inline */
function isName(cell: usize, name: usize, isFirst: bool): bool {
  let start = textOf(cell)
  let end = start + lengthOf(cell)
  // Where files were joined, the second may bring its byte-order mark, and a quote after that opens no field.
  if (isFirst && (load<u32>(start) & 0xffffff) === BYTE_ORDER_MARK) {
    start += 3
    if (end >= start + 2 && byteAt(start) === quote && byteAt(end - 1) === quote) {
      start++
      end--
    }
  }
  while (start < end && isSpace(start)) start++
  while (start < end && isSpace(end - 1)) end--
  return end - start === lengthOf(name) && standsAt(name, start)
}

/** For a row of the right width. @inline */
export function repeatsHeader(cells: usize): bool {
  let names = nullWords + nullWordCount * CELL_BYTES
  for (let header: u32 = 0; header < headerCount; header++, names += width * CELL_BYTES) {
    let left = width
    while (left > 0 && isName(cells + (left - 1) * CELL_BYTES, names + (left - 1) * CELL_BYTES, left === 1)) left--
    if (left === 0) return true
  }
  return false
}

export function markNullWords(row: usize): void {
  const cells = row + ROW_HEAD_BYTES
  const spared: u32 = (switches & QUOTED_NULLS) !== 0 ? 0 : IS_QUOTED
  for (let cell = cells; cell < cells + width * CELL_BYTES; cell += CELL_BYTES) {
    if ((load<u32>(cell, 4) & spared) !== 0) continue
    for (let word = nullWords; word < nullWords + nullWordCount * CELL_BYTES; word += CELL_BYTES)
      if (lengthOf(word) === lengthOf(cell) && standsAt(word, textOf(cell))) {
        store<u32>(cell, IS_NULL, 4)
        store<u32>(row, width, 4)
      }
  }
}

/** Whether any of these cells, `stride` bytes apart, holds more than white space. */
export function hasValues(first: usize, stride: u32, rows: u32): bool {
  for (let cell = first; cell < first + rows * stride; cell += stride)
    for (let index: u32 = 0; index < lengthOf(cell); index++) if (byteAt(textOf(cell) + index) > SPACE) return true
  return false
}

/** Whether a null word holds a quote, so that a cell cannot be compared with it until its own are undone. */
export function hasQuotedWords(): bool {
  for (let word = nullWords; word < nullWords + nullWordCount * CELL_BYTES; word += CELL_BYTES)
    for (let index: u32 = 0; index < lengthOf(word); index++) if (byteAt(textOf(word) + index) === quote) return true
  return false
}
