/** Takes records out of a text by their rows' numbers, and puts their cells where the rows that they join are. */
import { byteAt, copyLoosely, isValid, LF } from './bytes'
import { CELL_BYTES, IS_NULL } from './codes'

/** The records of so many bytes of spans are asked of the memory together, before any is copied. */
const SPANS_AT_ONCE: u32 = 1024
/** Never read. It keeps the compiler from dropping the loads that only ask. */
export let touched: u32 = 0

/**
 * Copies records, each with a line feed at its end, and gives the end of the copies. A span is two words: a record's
 * offset in `text`, and its length, which is 0 where there is no record.
 */
export function pickRecords(text: usize, spans: usize, spansEnd: usize, to: usize): usize {
  let sum: u32 = 0
  for (let first = spans; first < spansEnd; first += SPANS_AT_ONCE) {
    const last = min(spansEnd, first + SPANS_AT_ONCE)
    for (let at = first; at < last; at += 8) {
      const span = load<u64>(at)
      sum += byteAt(text + u32(span)) + byteAt(text + u32(span) + u32(span >> 32))
    }
    for (let at = first; at < last; at += 8) {
      const span = load<u64>(at)
      const length = u32(span >> 32)
      if (length === 0) continue
      copyLoosely(to, text + u32(span), length)
      to += length
      if (byteAt(text + u32(span) + length - 1) !== LF) store<u8>(to++, LF)
    }
  }
  touched = sum
  return to
}

/**
 * Makes an index of `rows` rows at `to`, all null but those that the picked records go to. They came of the engine's
 * rows that are valid, and each goes to that row's place in `positions`, less `first`, or else to its own number.
 */
export function spreadRows(
  from: usize,
  stride: u32,
  validity: usize,
  count: u32,
  positions: usize,
  first: u32,
  to: usize,
  rows: u32,
): void {
  const nullCell = (u64(IS_NULL) << 32) | u64(from)
  if (validity !== 0 || count < rows)
    for (let at = to; at < to + rows * stride; at += CELL_BYTES) store<u64>(at, nullCell)
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue
    const place = to + (positions === 0 ? row : load<u32>(positions + (row << 3)) - first) * stride
    for (let at: u32 = 0; at < stride; at += CELL_BYTES) store<u64>(place + at, load<u64>(from + at))
    from += stride
  }
}
