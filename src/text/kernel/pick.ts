/** Takes records out of a text by their extents, and puts their cells where the rows that they join are. */
import { byteAt, copyLoosely, isValid, LF } from './bytes'
import { CELL_BYTES, IS_NULL } from './codes'

/** This many records are prefetched before any is copied, so that their cache misses overlap. */
const RECORDS_AT_ONCE: u32 = 128
/** Never read. It keeps the compiler from dropping the loads that prefetch. */
export let touched: u32 = 0

/** Copies the record of each extent that is not null, with a line feed at its end. Gives the end of the copies. */
export function pickRecords(text: usize, extents: usize, validity: usize, count: u32, to: usize): usize {
  let sum: u32 = 0
  for (let first: u32 = 0; first < count; first += RECORDS_AT_ONCE) {
    const last = min(count, first + RECORDS_AT_ONCE)
    for (let row = first; row < last; row++) {
      if (!isValid(validity, row)) continue
      const extent = load<u64>(extents + (row << 3))
      const start = text + u32(extent >> 32)
      sum += byteAt(start) + byteAt(start + u32(extent))
    }
    for (let row = first; row < last; row++) {
      if (!isValid(validity, row)) continue
      const extent = load<u64>(extents + (row << 3))
      const start = text + u32(extent >> 32)
      copyLoosely(to, start, u32(extent))
      to += u32(extent)
      if (byteAt(start + u32(extent) - 1) !== LF) store<u8>(to++, LF)
    }
  }
  touched = sum
  return to
}

/**
 * Spreads the index of the picked records over a new one of `rows` rows at `to`, whose other rows are null. The nth
 * record belongs to the engine's nth row that is not null. It goes to `positions[row] - first`, or to `row` without those.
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
