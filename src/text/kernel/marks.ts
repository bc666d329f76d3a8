/** Finds the bytes that could end or change a cell: control characters, delimiters, quotes and escapes. */
import { CR } from './bytes'

// biome-ignore format: each byte's bit in a mask, twice over
export const BITS = memory.data<u8>([1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128])

/** Joins each pair of neighbouring bytes, which halves two vectors into one. @inline */
function joinPairs(a: v128, b: v128): v128 {
  // biome-ignore format: the even bytes and the odd
  return v128.or(
    i8x16.shuffle(a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30),
    i8x16.shuffle(a, b, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31),
  )
}

/** @inline */
function marksIn(at: usize, delimiters: v128, quotes: v128, escapes: v128, bits: v128): v128 {
  const bytes = v128.load(at)
  const isMark = v128.or(
    v128.or(i8x16.le_u(bytes, i8x16.splat(i8(CR))), i8x16.eq(bytes, delimiters)),
    v128.or(i8x16.eq(bytes, quotes), i8x16.eq(bytes, escapes)),
  )
  return v128.and(isMark, bits)
}

/** A bit for each of 64 bytes. On Arm, this is twice as fast as four calls of `i8x16.bitmask`. @inline */
export function marksFrom(at: usize, delimiters: v128, quotes: v128, escapes: v128, bits: v128): u64 {
  const quarters = joinPairs(
    joinPairs(marksIn(at, delimiters, quotes, escapes, bits), marksIn(at + 16, delimiters, quotes, escapes, bits)),
    joinPairs(marksIn(at + 32, delimiters, quotes, escapes, bits), marksIn(at + 48, delimiters, quotes, escapes, bits)),
  )
  return i64x2.extract_lane(joinPairs(quarters, quarters), 0)
}
