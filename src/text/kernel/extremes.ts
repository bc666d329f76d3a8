/** Finds the least and the greatest of some values in Parquet's plain encoding, by which readers skip row groups. */
import { firstBytes } from './bytes'
import { BYTE_ARRAY, DOUBLE, FIXED, FLOAT32 } from './codes'
import { reversed, widthOf } from './gather'

/** The addresses of the two values. */
export let least: usize = 0
export let greatest: usize = 0

/** There must be a value. Floats are in the order of their bits, so a NaN is always one of the two. */
export function findExtremes(type: i32, start: usize, end: usize): void {
  least = greatest = start
  if (type === BYTE_ARRAY) amongTexts(start, end)
  else if (type === FIXED) amongWide(start, end)
  else amongNumbers(type, start, end)
}

function amongNumbers(type: i32, start: usize, end: usize): void {
  const width = widthOf(type)
  const unused: i64 = 64 - 8 * width
  const flipped: i64 = type === DOUBLE || type === FLOAT32 ? i64.MAX_VALUE : 0
  let low = i64.MAX_VALUE
  let high = i64.MIN_VALUE
  for (let at = start; at < end; at += width) {
    const bits = load<i64>(at) << unused
    const key = bits ^ ((bits >> 63) & flipped)
    if (key < low) {
      low = key
      least = at
    }
    if (key > high) {
      high = key
      greatest = at
    }
  }
}

/** @inline */
function isBelow(one: v128, other: v128): bool {
  const high = i64x2.extract_lane(one, 1)
  const otherHigh = i64x2.extract_lane(other, 1)
  return high === otherHigh ? u64(i64x2.extract_lane(one, 0)) < u64(i64x2.extract_lane(other, 0)) : high < otherHigh
}

function amongWide(start: usize, end: usize): void {
  let low = reversed(v128.load(start))
  let high = low
  for (let at = start; at < end; at += 16) {
    const value = reversed(v128.load(at))
    if (isBelow(value, low)) {
      low = value
      least = at
    } else if (isBelow(high, value)) {
      high = value
      greatest = at
    }
  }
}

/** A text's first 16 bytes from `offset`, as a wide number in the same order. @inline */
function keyOf(text: usize, offset: u32): v128 {
  const left = load<u32>(text) - offset
  let bytes = v128.load(text + offset, 4)
  if (left < 16) bytes = v128.and(bytes, firstBytes(left))
  return reversed(v128.xor(bytes, i64x2(0x80, 0)))
}

/** For two texts whose first keys are the same. */
function comesBefore(one: usize, other: usize): bool {
  for (let offset: u32 = 16; offset < min(load<u32>(one), load<u32>(other)); offset += 16) {
    const key = keyOf(one, offset)
    const otherKey = keyOf(other, offset)
    if (v128.any_true(v128.xor(key, otherKey))) return isBelow(key, otherKey)
  }
  return load<u32>(one) < load<u32>(other)
}

function amongTexts(start: usize, end: usize): void {
  let low = keyOf(start, 0)
  let high = low
  for (let at = start; at < end; at += 4 + load<u32>(at)) {
    const key = keyOf(at, 0)
    if (isBelow(high, key)) {
      high = key
      greatest = at
    } else if (isBelow(key, low)) {
      low = key
      least = at
    } else {
      if (!isBelow(low, key)) if (comesBefore(at, least)) least = at
      if (!isBelow(key, high)) if (comesBefore(greatest, at)) greatest = at
    }
  }
}
