/** Finds the rows and cells of a block of text. */
import { bareTextEnd, indexBareRows, STRETCH_BYTES } from './bare-rows'
import { byteAt, CR, LF, lengthOf, SPACE, standsAt } from './bytes'
import {
  CELL_BYTES,
  DONE,
  EMPTY_IS_NULL,
  INDEX_FULL,
  IS_NULL,
  KEEPS_ALL,
  KEEPS_NULL_ROWS,
  PADS_ROWS,
  ROW_HEAD_BYTES,
  SKIPS_BLANK_ROWS,
  SKIPS_SPACE,
  UNCLOSED_QUOTE,
} from './codes'
import { comment, delimiter, headerCount, nullWordCount, switches, width } from './dialect'
import { hasQuotedWords, isBlankCell, markNullWords, repeatsHeader } from './judge-row'
import { breaksInCell, fault, readCell } from './read-cell'
import { indexSimpleRows, lineReached, rowReached, textReached } from './simple-rows'

/** After this many records in a row that were not simple, only some are tried as such. */
const MOST_MISSES: u32 = 4

/** What the last call found. After a fault, `lines` leads to the line at fault and `next` is its record's start. */
export let rows: u32 = 0
export let lines: u32 = 0
export let blankRows: u32 = 0
export let comments: u32 = 0
export let repeatedHeaders: u32 = 0
export let misfits: u32 = 0
export let next: usize = 0

/** Where to try `indexBareRows` again. A failed try is wasted work, so the pause doubles after each. */
let bareFrom: usize = 0
let barePause: u32 = 0
/** Whether every cell of the last record is blank. */
let isBlank = false

/**
 * Indexes the records that start from `start` up to `stop`, until there are `mostRows` rows. The text goes on to `end`,
 * and line feeds follow it. Rows fill the index from its start; the heads of misfits, which are rows of another width,
 * fill it backwards from its end.
 */
export function indexRows(start: usize, stop: usize, end: usize, index: usize, indexEnd: usize, mostRows: u32): i32 {
  const stride = ROW_HEAD_BYTES + width * CELL_BYTES
  const mayBeSimple =
    lengthOf(delimiter) === 1 && headerCount <= 1 && !hasQuotedWords() && (switches & (KEEPS_ALL | SKIPS_SPACE)) === 0
  let row = index
  let misses: u32 = 0
  next = start
  bareFrom = start
  barePause = 0
  rows = lines = blankRows = comments = repeatedHeaders = misfits = 0

  while (next < stop && rows < mostRows) {
    // There must be room for a row, a spare cell after it, and one more misfit.
    const needed = stride + CELL_BYTES + (misfits + 1) * ROW_HEAD_BYTES
    if (row + needed > indexEnd) return INDEX_FULL
    if (mayBeSimple && (misses < MOST_MISSES || misses % 16 === 0)) {
      const room = min(u32(indexEnd - needed - row) / stride + 1, mostRows - rows)
      const count = indexQuickly(stop, end, row, row + room * stride)
      if (nullWordCount > 0) for (let one: u32 = 0; one < count; one++) markNullWords(row + one * stride)
      row += count * stride
      rows += count
      if (count > 0) {
        misses = 0
        continue
      }
    }
    misses++
    if (!readRecord(row, end)) return fault
    row = placeRecord(row, indexEnd)
  }
  return DONE
}

/** Takes bare rows at `next`, or else simple ones, and moves past them. Gives their number. */
function indexQuickly(stop: usize, end: usize, row: usize, lastRow: usize): u32 {
  if (next >= bareFrom) {
    const count = next + STRETCH_BYTES < stop ? indexBareRows(next, row, lastRow, lines) : 0
    barePause = count > 0 ? 0 : 2 * barePause + STRETCH_BYTES
    bareFrom = next + barePause
    if (count > 0) {
      next = bareTextEnd
      lines += count
      return count
    }
  }
  indexSimpleRows(next, min(stop, bareFrom), end, row, lastRow, lines)
  next = textReached
  lines = lineReached
  return u32(rowReached - row) / (ROW_HEAD_BYTES + width * CELL_BYTES)
}

/** Reads any record at `next`, cell by cell, and moves past it. False at a fault. */
function readRecord(row: usize, end: usize): bool {
  const cells = row + ROW_HEAD_BYTES
  let at = next
  let count: u32 = 0
  store<u32>(row, lines)
  store<u32>(row, at, 8)
  isBlank = true
  if (lengthOf(comment) > 0 && standsAt(comment, at)) while (byteAt(at) !== LF && byteAt(at) !== CR) at++
  else {
    while (true) {
      // The cells of a row that is too wide all land in one spare place, so they are counted and take no room.
      const cell = cells + min(count++, width) * CELL_BYTES
      at = readCell(at, end, cell)
      if (at === 0) {
        lines = fault === UNCLOSED_QUOTE ? load<u32>(row) : lines + breaksInCell
        return false
      }
      lines += breaksInCell
      isBlank = isBlank && isBlankCell(cell)
      if (byteAt(at) === LF || byteAt(at) === CR) break
      at += lengthOf(delimiter)
      at += usize((switches & SKIPS_SPACE) !== 0 && byteAt(at) === SPACE)
    }
  }
  store<u32>(row, count, 4)
  store<u32>(row, at, 12)
  next = at + 1 + usize(byteAt(at) === CR && byteAt(at + 1) === LF)
  lines++
  return true
}

/** Keeps the record that was just read as a row, or counts it as what it is. Gives the place of the next row. */
function placeRecord(row: usize, indexEnd: usize): usize {
  const count = load<u32>(row, 4)
  const cells = row + ROW_HEAD_BYTES
  const stored = cells + min(count, width) * CELL_BYTES
  const rowEnd = cells + width * CELL_BYTES
  if ((switches & KEEPS_ALL) !== 0) {
    rows++
    return stored
  }
  if (count === width && (switches & KEEPS_NULL_ROWS) !== 0) isBlank = false
  if (count === 0) comments++
  else if (isBlank && (switches & SKIPS_BLANK_ROWS) !== 0) blankRows++
  else if (isBlank && width === 1 && (switches & EMPTY_IS_NULL) !== 0) {
    store<u32>(cells, IS_NULL, 4)
    rows++
    return rowEnd
  } else if (count > width || (count < width && (switches & PADS_ROWS) === 0))
    v128.store(indexEnd - ++misfits * ROW_HEAD_BYTES, v128.load(row))
  else {
    for (let cell = stored; cell < rowEnd; cell += CELL_BYTES) store<u64>(cell, (u64(IS_NULL) << 32) | u64(next))
    if (!repeatsHeader(cells)) {
      if (nullWordCount > 0) markNullWords(row)
      rows++
      return rowEnd
    }
    repeatedHeaders++
  }
  return row
}
