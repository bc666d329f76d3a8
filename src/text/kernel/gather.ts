/** Lays one column's values end to end, with no nulls, in Parquet's plain encoding. A boolean takes two bytes here. */
import { byteAt, copyLoosely, copyUndoubled, flipBit, isValid } from './bytes'
import {
  BOOLEAN,
  BYTE_ARRAY,
  CELLS,
  DATE,
  FIXED,
  FLOAT32,
  INT32,
  IS_DOUBLED,
  LENGTH_MASK,
  LONGEST_INLINE,
  PAIR_BYTES,
  TEXT,
  TEXT_BYTES,
  WIDE_DECIMAL,
} from './codes'

export let gatheredNulls: u32 = 0
/** The mask that gets a clear bit for each null, and how many of its rows have been gathered. */
let mask: usize = 0
let gatheredRows: u32 = 0

/** @inline */
export function maskLength(rows: u32): u32 {
  return (rows + 7) >> 3
}

/** Starts a column of so many rows. It may overwrite 16 bytes past the mask. */
export function startGathering(validity: usize, rows: u32): void {
  for (let at: u32 = 0; at < maskLength(rows); at += 16) v128.store(validity + at, i8x16.splat(-1))
  mask = validity
  gatheredRows = gatheredNulls = 0
}

/** @inline */
function markNull(row: u32): void {
  flipBit(mask, row)
  gatheredNulls++
}

/** For a pair of the rows that have just been counted. @inline */
function markPair(pair: usize, endPair: usize): void {
  markNull(gatheredRows - u32(endPair - pair) / PAIR_BYTES)
}

/** Goes on by so many rows, whose values were gathered earlier with this mask. */
export function gatherNulls(validity: usize, rows: u32): void {
  for (let row: u32 = 0; row < rows; row++) {
    if (byteAt(validity + (row >> 3)) === 0xff) row |= 7
    else if (!isValid(validity, row)) markNull(gatheredRows + row)
  }
  gatheredRows += rows
}

/**
 * Goes on with these rows of a column, as this physical type. `COLUMN_BYTES` describes the column, whose cells start at
 * the block's row `firstRow`. Gives the end of the values, or 0 if that would be past `end`.
 */
export function gather(
  column: usize,
  type: i32,
  pair: usize,
  endPair: usize,
  firstRow: u32,
  to: usize,
  end: usize,
): usize {
  const form = load<i32>(column)
  const data = load<u32>(column, 4)
  const stride = load<u32>(column, 8)
  const validity = load<u32>(column, 12)
  const rows = u32(endPair - pair) / PAIR_BYTES
  gatheredRows += rows
  if (form === CELLS) return gatherCells(data, stride, firstRow, pair, endPair, to, end)
  if (form === TEXT) return gatherTexts(data, stride, validity, load<u32>(column, 16), pair, endPair, to, end)
  if (to + rows * widthOf(type) > end) return 0
  return gatherValues(data, stride, validity, form, type, pair, endPair, to)
}

function gatherCells(
  first: usize,
  stride: u32,
  firstRow: u32,
  pair: usize,
  endPair: usize,
  to: usize,
  end: usize,
): usize {
  for (; pair < endPair; pair += PAIR_BYTES) {
    const cell = first + (load<u32>(pair) - firstRow) * stride
    const both = load<u64>(cell)
    const flags = i32(both >> 32)
    let length = u32(flags & LENGTH_MASK)
    if (flags < 0) {
      markPair(pair, endPair)
      continue
    }
    if (to + 4 + length > end) return 0
    if ((flags & IS_DOUBLED) !== 0) length = copyUndoubled(to + 4, cell)
    else if (length <= 16) v128.store(to + 4, v128.load(usize(both)))
    else copyLoosely(to + 4, usize(both), length)
    store<u32>(to, length)
    to += 4 + length
  }
  return to
}

/** The texts of a vector. `by` says which number of a pair is the row in it. */
function gatherTexts(
  data: usize,
  by: usize,
  validity: usize,
  heap: usize,
  pair: usize,
  endPair: usize,
  to: usize,
  end: usize,
): usize {
  for (; pair < endPair; pair += PAIR_BYTES) {
    const row = load<u32>(pair + by)
    if (!isValid(validity, row)) {
      markPair(pair, endPair)
      continue
    }
    const entry = data + row * TEXT_BYTES
    const length = load<u32>(entry)
    if (to + 4 + length > end) return 0
    // A short text stands after its length already.
    v128.store(to, v128.load(entry))
    if (length > u32(LONGEST_INLINE)) copyLoosely(to + 4, heap + load<u32>(entry, 8), length)
    to += 4 + length
  }
  return to
}

/** The values of a vector in this form, as this physical type. */
function gatherValues(
  data: usize,
  by: usize,
  validity: usize,
  form: i32,
  type: i32,
  pair: usize,
  endPair: usize,
  to: usize,
): usize {
  const shift = form === DATE ? 2 : form === WIDE_DECIMAL ? 4 : 3
  const width = widthOf(type)
  for (; pair < endPair; pair += PAIR_BYTES) {
    const row = load<u32>(pair + by)
    if (!isValid(validity, row)) {
      markPair(pair, endPair)
      continue
    }
    const value = load<i64>(data + (row << shift))
    if (type === FLOAT32) store<f32>(to, f32(reinterpret<f64>(value)))
    // A narrower integer keeps the low bytes, which come first. The next value overwrites the others.
    else if (type !== FIXED) store<i64>(to, value)
    else {
      const high = form === WIDE_DECIMAL ? load<i64>(data + (row << shift), 8) : value >> 63
      v128.store(to, reversed(i64x2.replace_lane(i64x2.splat(value), 1, high)))
    }
    to += width
  }
  return to
}

/** @inline */
export function reversed(bytes: v128): v128 {
  return i8x16.shuffle(bytes, bytes, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
}

/** The bytes of one value. It is 0 for a text, which has its own length ahead of it. @inline */
export function widthOf(type: i32): u32 {
  return type === BYTE_ARRAY
    ? 0
    : type === BOOLEAN
      ? 2
      : type === INT32 || type === FLOAT32
        ? 4
        : type === FIXED
          ? 16
          : 8
}

/** The bytes of the value at this address. @inline */
export function sizeAt(value: usize, width: u32): u32 {
  return width === 0 ? 4 + load<u32>(value) : width
}
