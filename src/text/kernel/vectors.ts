/** Turns one cell of each row into a vector, laid out as the engine holds it. */
import { copyLoosely, copyUndoubled, firstBytes, flipBit, isDoubled, isNull, isValid, lengthOf, textOf } from './bytes'
import { DATE, DATETIME, FLOAT, INSTANT, INT, LENGTH_MASK, LONGEST_INLINE, TEXT_BYTES } from './codes'
import { parseDate, parseDouble, parseExact, parseMoment } from './parse'

/** Both count up from what the caller set, so that several files can fill one vector. */
export let nullCount: u32 = 0
export let heapBytes: u32 = 0

let otherCount: u32 = 0

export function startVector(): void {
  nullCount = heapBytes = 0
}

/**
 * Fills the rows from `row` to `endRow`, and clears their bits in `validity` for nulls. A long text goes to the heap,
 * and its pointer is left as an offset in that. With `parsed`, the rows that are valid in that mask become null.
 */
export function fillTexts(
  first: usize,
  stride: u32,
  row: u32,
  endRow: u32,
  data: usize,
  validity: usize,
  heap: usize,
  parsed: usize,
): void {
  for (let cell = first; row < endRow; row++, cell += stride) {
    const to = data + row * TEXT_BYTES
    let text = textOf(cell)
    let length = lengthOf(cell)
    if (isNull(cell) || (parsed !== 0 && isValid(parsed, row))) {
      flipBit(validity, row)
      nullCount++
      length = 0
    } else if (isDoubled(cell)) {
      text = heap + heapBytes
      length = copyUndoubled(text, cell)
    }
    // The engine compares all 16 bytes, so those after a short text must be zero.
    if (length <= u32(LONGEST_INLINE)) v128.store(to, v128.and(v128.load(text - 4), firstBytes(length + 4)))
    else {
      store<u32>(to, load<u32>(text), 4)
      store<u64>(to, heapBytes, 8)
      copyLoosely(heap + heapBytes, text, length)
      heapBytes += length
    }
    store<u32>(to, length)
  }
}

/**
 * As `fillTexts`, for plain values. A cell that is not plain becomes null too, and with `isVerbatim` so does one that
 * may be printed in another way. Gives the number of those.
 */
export function fillValues(
  first: usize,
  stride: u32,
  row: u32,
  endRow: u32,
  data: usize,
  validity: usize,
  form: i32,
  precision: u32,
  scale: u32,
  isVerbatim: bool,
): u32 {
  const before = otherCount
  // With its form as a constant, each loop is compiled with no code for the others.
  if (form === FLOAT) parseAll(first, stride, row, endRow, data, validity, FLOAT, precision, scale, isVerbatim)
  else if (form === DATE) parseAll(first, stride, row, endRow, data, validity, DATE, precision, scale, isVerbatim)
  else if (form === INT) parseAll(first, stride, row, endRow, data, validity, INT, precision, scale, isVerbatim)
  else parseAll(first, stride, row, endRow, data, validity, form, precision, scale, isVerbatim)
  return otherCount - before
}

/** @inline */
function parseAll(
  cell: usize,
  stride: u32,
  row: u32,
  endRow: u32,
  data: usize,
  validity: usize,
  form: i32,
  precision: u32,
  scale: u32,
  isVerbatim: bool,
): void {
  for (; row < endRow; row++, cell += stride) {
    const both = load<u64>(cell)
    const text = usize(both)
    const length = u32(both >> 32) & LENGTH_MASK
    const to = data + (row << (form === DATE ? 2 : 3))
    let isPlain: bool
    if (form === FLOAT) isPlain = parseDouble(text, length, isVerbatim, to)
    else if (form === DATE) isPlain = parseDate(text, length, to)
    else if (form === DATETIME || form === INSTANT)
      isPlain = parseMoment(text, length, form === INSTANT, isVerbatim, to)
    else isPlain = parseExact(text, length, precision, scale, isVerbatim, to)
    if (isPlain) continue
    store<u64>(to, 0)
    flipBit(validity, row)
    nullCount++
    otherCount += u32(i64(both) >= 0)
  }
}
