/**
 * Indexes a stretch of rows that have no quote and no escape, with no branch for each cell. It lists the stretch's marks,
 * and assumes that each row has `width` of them: its delimiters and its line end. Counting the delimiters then checks that.
 */
import { byteAt, CR, LF } from './bytes'
import { CELL_BYTES, EMPTY_IS_NULL, IS_AS_PRINTED, IS_NULL, ROW_HEAD_BYTES } from './codes'
import { commentStart, escapeMark, nameMask, nameStart, quote, separator, switches, width } from './dialect'
import { startsLikeData } from './judge-row'
import { BITS, marksFrom } from './marks'

/** Each byte of a vector counts up to four delimiters in 64 bytes, and must not overflow. */
export const STRETCH_BYTES: u32 = 63 * 64
/** The marks' offsets from the byte before the stretch, in two bytes each. The zero ahead of them stands for that byte. */
const LIST = memory.data(2 * STRETCH_BYTES + 64, 16) + 16
const EACH_OF_FOUR: u64 = 0x0001000100010001
const CRLF = CR | (LF << 8)

/** Where the last row that `indexBareRows` took ends. */
export let bareTextEnd: usize = 0
let delimitersListed: u32 = 0

/** @inline */
function withoutFirst(marks: u64): u64 {
  return marks & (marks - 1)
}

/** Lists the first four marks, whether there are so many or not, and gives the others. @inline */
function listFour(to: usize, first: u64, offsets: u64): u64 {
  const second = withoutFirst(first)
  const third = withoutFirst(second)
  const fourth = withoutFirst(third)
  store<u64>(to, offsets + (ctz(first) | (ctz(second) << 16) | (ctz(third) << 32) | (ctz(fourth) << 48)))
  return withoutFirst(fourth)
}

/** @inline */
function matchesIn(at: usize, bytes: v128): v128 {
  return i8x16.add(i8x16.eq(v128.load(at), bytes), i8x16.eq(v128.load(at + 16), bytes))
}

/** Gives the end of the list. */
function listMarks(start: usize): usize {
  const delimiters = i8x16.splat(i8(separator))
  const quotes = i8x16.splat(i8(quote))
  const escapes = i8x16.splat(i8(escapeMark))
  const bits = v128.load(BITS)
  let counts = i8x16.splat(0)
  let offsets = EACH_OF_FOUR
  let end = LIST
  for (let at = start; at < start + STRETCH_BYTES; at += 64, offsets += 64 * EACH_OF_FOUR) {
    let marks = marksFrom(at, delimiters, quotes, escapes, bits)
    counts = i8x16.sub(counts, i8x16.add(matchesIn(at, delimiters), matchesIn(at + 32, delimiters)))
    let to = end
    end += 2 * usize(popcnt(marks))
    do {
      marks = listFour(to + 16, listFour(to + 8, listFour(to, marks, offsets), offsets), offsets)
      to += 24
    } while (to < end)
  }
  const sums = i16x8.extadd_pairwise_i8x16_u(counts)
  delimitersListed = u32(((i64x2.extract_lane(sums, 0) + i64x2.extract_lane(sums, 1)) * EACH_OF_FOUR) >> 48)
  return end
}

/**
 * Takes the rows that end within a stretch from `start`, until the index is at `lastRow`, and gives their number. It is
 * 0 unless they are all bare, and start like data. Up to three cells are written after the last row.
 */
export function indexBareRows(start: usize, firstRow: usize, lastRow: usize, firstLine: u32): u32 {
  const listEnd = listMarks(start)
  const starts = i32x4.splat(start)
  const ones = i32x4.splat(1)
  const empty = i32x4.splat((switches & EMPTY_IS_NULL) !== 0 ? IS_NULL : 0)
  const count = width
  const delimiter = separator
  const remark = commentStart
  const mask = nameMask
  const name = nameStart
  let mark = LIST - 2
  let rowStart = start
  let head = u64(firstLine) | (u64(count | IS_AS_PRINTED) << 32)
  // One more mark must follow a row's own, since that may be the line feed after a carriage return.
  for (let row = firstRow; mark + 2 * count + 2 < listEnd && row < lastRow; head++) {
    const last = mark + 2 * count
    let cell = row + ROW_HEAD_BYTES
    do {
      const before = v128.load16x4_u(mark)
      const texts = i32x4.add(before, starts)
      const lengths = i32x4.sub(i32x4.sub(v128.load16x4_u(mark + 2), before), ones)
      // For an empty cell, `length - 1` wraps round, which sets `IS_NULL` with no branch.
      const flagged = v128.or(lengths, v128.and(i32x4.sub(lengths, ones), empty))
      v128.store(cell + 2 * CELL_BYTES, i32x4.shuffle(texts, flagged, 2, 6, 3, 7))
      v128.store(cell, i32x4.shuffle(texts, flagged, 0, 4, 1, 5))
      cell += 4 * CELL_BYTES
      mark += 8
    } while (mark < last)
    const ending = start - 1 + load<u16>(last)
    const hasReturn = u32(load<u16>(ending) === CRLF)
    const opening = load<u32>(rowStart)
    if (byteAt(ending + hasReturn) !== LF || (opening & 0xff) === delimiter) return 0
    if (!startsLikeData(opening, mask, name) || (opening & 0xff) === remark) return 0
    store<u32>(row + 8, rowStart)
    store<u64>(row, head)
    row += ROW_HEAD_BYTES + count * CELL_BYTES
    mark = last + 2 * hasReturn
    rowStart = ending + 1 + hasReturn
  }
  let delimiters = delimitersListed
  for (mark += 2; mark < listEnd; mark += 2) delimiters -= u32(byteAt(start - 1 + load<u16>(mark)) === delimiter)
  const rows = u32(head) - firstLine
  bareTextEnd = rowStart
  return delimiters === rows * (count - 1) ? rows : 0
}
