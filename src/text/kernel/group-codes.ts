/** Gives each row the code of its group, which `core/relation/group-codes.ts` describes. */
import { firstBytes, isDoubled, isNull, isValid, lengthOf, textOf } from './bytes'
import { CELL_BYTES, LONGEST_CODED, TEXT_TABLE_BYTES } from './codes'

const ENTRY_BYTES: u32 = 32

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

/** The same for texts, of which `known` has `count - 1` as cells. `table` is `TEXT_TABLE_BYTES` of zeros. */
export function addTextCodes(
  cell: usize,
  stride: u32,
  row: u32,
  endRow: u32,
  known: usize,
  table: usize,
  count: u32,
  unit: u32,
  codes: usize,
): u32 {
  for (let digit: u32 = 1; digit < count; digit++) {
    const text = packed(known + (digit - 1) * CELL_BYTES)
    const entry = entryFor(table, text)
    v128.store(entry, text)
    store<u32>(entry, digit * unit, 16)
  }
  let misses: u32 = 0
  for (; row < endRow; row++, cell += stride) {
    if (isNull(cell)) continue
    const amount = load<u32>(entryFor(table, packed(cell)), 16)
    misses += u32(amount === 0) | u32(isDoubled(cell))
    addTo(codes, row, amount)
  }
  return misses
}

/** Where a hash table has this text and what it adds to a code, or else the free entry that it would get. @inline */
function entryFor(table: usize, text: v128): usize {
  const low = i64x2.extract_lane(text, 0)
  const high = i64x2.extract_lane(text, 1)
  let offset = u32(((low + high * 31) * 0x1e3779b97f4a7c15) >>> 54) * ENTRY_BYTES
  while (
    ((load<i64>(table + offset) ^ low) | (load<i64>(table + offset, 8) ^ high)) !== 0 &&
    load<u32>(table + offset, 16) !== 0
  )
    offset = (offset + ENTRY_BYTES) & (TEXT_TABLE_BYTES - 1)
  return table + offset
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
