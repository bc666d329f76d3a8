/**
 * Compresses in Snappy's format: the length, and then literal bytes and copies of earlier ones, each after a tag. A
 * table remembers where each hash of four bytes last stood.
 */
import { copyLoosely } from './bytes'
import { widthOf } from './gather'

/** No copy reaches out of its fragment, so that a distance fits in two bytes. */
const FRAGMENT_BYTES: u32 = 1 << 16
const MOST_TABLE_BITS: u32 = 14
const TABLE = memory.data(2 << MOST_TABLE_BITS)
const SHORTEST_COPY: u32 = 4
const LONGEST_COPY: u32 = 64
const LONGEST_SHORT_LITERAL: u32 = 60
/** The search takes longer steps the longer it finds nothing, one byte more after each so many. */
const MISSES_PER_STEP: u32 = 32

/**
 * Gives the end of the result, which takes a sixth and 32 bytes more than the input at most. Among numbers of eight bytes,
 * a copy of four saves next to nothing and takes the longest to find, so there a copy needs five.
 */
export function compress(type: i32, start: usize, end: usize, to: usize): usize {
  const needed: u64 = widthOf(type) === 8 ? 0xffffffffff : 0xffffffff
  to = putLength(to, u32(end - start))
  for (let at = start; at < end; at += FRAGMENT_BYTES)
    to = compressFragment(at, min(end, at + FRAGMENT_BYTES), to, needed)
  return to
}

/**
 * As `compress`, for a page that has decimals of 16 bytes from `values` on. Most of those bytes only repeat the sign, so
 * no search is needed: each value copies what it shares with the last that had the same upper half.
 */
export function compressDecimals(start: usize, values: usize, end: usize, to: usize): usize {
  to = putLength(to, u32(end - start))
  let literal = start
  let alike = values - FRAGMENT_BYTES
  let alikeUpper: u64 = 0
  let unlike = alike
  let unlikeUpper: u64 = 0
  for (let at = values; at < end; at += 16) {
    const upper = load<u64>(at)
    if (upper !== alikeUpper) {
      const other = upper === unlikeUpper ? unlike : at - FRAGMENT_BYTES
      unlike = alike
      unlikeUpper = alikeUpper
      alike = other
      alikeUpper = upper
    }
    if (at - alike < FRAGMENT_BYTES) {
      const length = 8 + u32(ctz(load<u64>(at + 8) ^ load<u64>(alike + 8)) >> 3)
      if (at > literal) to = putLiteral(to, literal, u32(at - literal))
      to = putCopy(to, u32(at - alike), length)
      literal = at + length
    }
    alike = at
  }
  return literal < end ? putLiteral(to, literal, u32(end - literal)) : to
}

function putLength(to: usize, length: u32): usize {
  for (; length >= 0x80; length >>= 7) store<u8>(to++, length | 0x80)
  store<u8>(to, length)
  return to + 1
}

/** `needed` masks the bytes that must be alike for a copy. */
function compressFragment(start: usize, end: usize, to: usize, needed: u64): usize {
  const bits = min(MOST_TABLE_BITS, 32 - clz(u32(end - start) | 0xff))
  const shift = 32 - bits
  memory.fill(TABLE, 0, 2 << bits)
  const lastStart = end - SHORTEST_COPY
  let literal = start
  let at = start + 1
  while (at < lastStart) {
    const word = load<u64>(at)
    const slot = ((u32(word) * 0x9e3779b1) >> shift) << 1
    const earlier = start + load<u16>(slot, TABLE)
    store<u16>(slot, at - start, TABLE)
    let difference = word ^ load<u64>(earlier)
    if ((difference & needed) !== 0) {
      at += 1 + u32(at - literal) / MISSES_PER_STEP
      continue
    }
    let length: u32 = 0
    while (difference === 0) {
      length += 8
      if (at + length >= end) break
      difference = load<u64>(at + length) ^ load<u64>(earlier + length)
    }
    length += u32(ctz(difference) >> 3)
    if (at + length > end) length = u32(end - at)
    if (at > literal) to = putLiteral(to, literal, u32(at - literal))
    to = putCopy(to, u32(at - earlier), length)
    at += length
    literal = at
  }
  return literal < end ? putLiteral(to, literal, u32(end - literal)) : to
}

/** @inline */
function putLiteral(to: usize, from: usize, length: u32): usize {
  if (length <= LONGEST_SHORT_LITERAL) store<u8>(to++, (length - 1) << 2)
  else {
    // This tag says that the length is in the next four bytes.
    store<u64>(to, (63 << 2) | (u64(length - 1) << 8))
    to += 5
  }
  copyLoosely(to, from, length)
  return to + length
}

/** @inline */
function putCopy(to: usize, distance: u32, length: u32): usize {
  for (; length > LONGEST_COPY; length -= LONGEST_COPY - SHORTEST_COPY) {
    store<u32>(to, 2 | ((LONGEST_COPY - SHORTEST_COPY - 1) << 2) | (distance << 8))
    to += 3
  }
  // A short copy from nearby has a tag of two bytes. A mask chooses it, since a branch would often be guessed wrong.
  const isNear = u32(i32((length - 12) & (distance - 2048)) >> 31)
  const near = 1 | ((length - SHORTEST_COPY) << 2) | ((distance >> 8) << 5)
  const far = 2 | ((length - 1) << 2)
  store<u32>(to, (near & isNear) | (far & ~isNear) | (distance << 8))
  return to + 3 + isNear
}
