/** Gives each row the code of its group, which `core/relation/group-codes.ts` describes. */
import { firstBytes, isDoubled, isNull, isValid, lengthOf, textOf } from './bytes'
import { CELL_BYTES, LONGEST_CODED } from './codes'

/** Adds each id's digit, times `unit`, to its row's code. Gives the number of ids that are out of range. */
export function addIdCodes(
  ids: usize,
  validity: usize,
  rows: u32,
  least: f64,
  count: u32,
  unit: u32,
  codes: usize,
): u32 {
  const start = i64(least)
  let misses: u32 = 0
  for (let row: u32 = 0; row < rows; row++) {
    if (!isValid(validity, row)) continue
    const distance = u64(load<i64>(ids + (row << 3)) - start)
    misses += u32(distance >= u64(count - 1))
    addTo(codes, row, (u32(distance) + 1) * unit)
  }
  return misses
}

/** The same for texts, of which `known` has `count - 1` as cells. `scratch` has a vector's room for each of those. */
export function addTextCodes(
  cell: usize,
  stride: u32,
  row: u32,
  endRow: u32,
  known: usize,
  scratch: usize,
  count: u32,
  unit: u32,
  codes: usize,
): u32 {
  for (let digit: u32 = 1; digit < count; digit++)
    v128.store(scratch + (digit << 4), packed(known + (digit - 1) * CELL_BYTES))
  let misses: u32 = 0
  for (; row < endRow; row++, cell += stride) {
    if (isNull(cell)) continue
    const text = packed(cell)
    let found: u32 = 0
    // Comparing with them all is quicker than a branch that cannot be predicted.
    for (let digit: u32 = 1; digit < count; digit++)
      found = select<u32>(found, digit, v128.any_true(v128.xor(text, v128.load(scratch + (digit << 4)))))
    misses += u32(found === 0) | u32(isDoubled(cell))
    addTo(codes, row, found * unit)
  }
  return misses
}

export function splitCodes(codes: usize, rows: u32, lows: u32, highData: usize, lowData: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    const code = load<u32>(codes + (row << 2))
    const high = code / lows
    store<u16>(highData + (row << 1), u16(high))
    store<u16>(lowData + (row << 1), u16(code - high * lows))
  }
}

/** @inline */
function addTo(codes: usize, row: u32, amount: u32): void {
  store<u32>(codes + (row << 2), load<u32>(codes + (row << 2)) + amount)
}

/** A short text with its length, in one vector. A longer one equals no short one. @inline */
function packed(cell: usize): v128 {
  const length = min(lengthOf(cell), u32(LONGEST_CODED) + 1)
  return i8x16.replace_lane(v128.and(v128.load(textOf(cell)), firstBytes(length)), 15, i8(length))
}
