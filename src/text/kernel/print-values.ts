/** Prints numbers and dates as the engine's own casts to text do. Each function gives the address after its text. */
import { MINUS, POINT, ZERO } from './bytes'

/** `../rare-values.ts` has these two, for values outside the ranges below. The float has no sign. */
declare function printRareFloat(to: usize, size: f64): usize
declare function printRareDate(to: usize, daysSince1970: i32): usize

const HUNDRED_MILLION: u64 = 100_000_000
const FIRST_DAY_OF_1000 = -354_285
const LAST_DAY_OF_9999 = 2_932_896
const ZEROS: u64 = 0x3030303030303030

// biome-ignore format: a table
const POWERS_OF_FIVE = memory.data<i64>([
  1, 5, 25, 125, 625, 3125, 15_625, 78_125, 390_625, 1_953_125, 9_765_625, 48_828_125, 244_140_625, 1_220_703_125,
  6_103_515_625, 30_517_578_125, 152_587_890_625, 762_939_453_125, 3_814_697_265_625, 19_073_486_328_125,
  95_367_431_640_625,
])

/** @inline */
function powerOfFive(exponent: u32): i64 {
  return load<i64>(POWERS_OF_FIVE + (exponent << 3))
}

/** The eight digits of a number, one in each byte with the first lowest, by dividing all parts of a word at once. @inline */
function eightDigits(value: u64): u64 {
  const upper = u64(u32(value) / 10_000)
  const fours = upper | ((value - upper * 10_000) << 32)
  const hundreds = ((fours * 5243) >> 19) & 0x0000007f0000007f
  const pairs = hundreds | ((fours - hundreds * 100) << 16)
  const tens = ((pairs * 205) >> 11) & 0x000f000f000f000f
  return tens | ((pairs - tens * 10) << 8)
}

/** @inline */
function printShort(to: usize, value: u64): usize {
  const digits = eightDigits(value)
  const leadingZeros = ctz(digits | (u64(1) << 56)) >> 3
  store<u64>(to, (digits | ZEROS) >> (leadingZeros << 3))
  return to + 8 - usize(leadingZeros)
}

function printLong(to: usize, value: u64): usize {
  const upper = value / HUNDRED_MILLION
  const at = upper < HUNDRED_MILLION ? printShort(to, upper) : printLong(to, upper)
  store<u64>(at, eightDigits(value - upper * HUNDRED_MILLION) | ZEROS)
  return at + 8
}

/** @inline */
function printSigned(to: usize, isNegative: bool, size: u64): usize {
  store<u8>(to, MINUS)
  const at = to + usize(isNegative)
  return size < HUNDRED_MILLION ? printShort(at, size) : printLong(at, size)
}

/** @inline */
function printCents(to: usize, isNegative: bool, cents: u64): usize {
  store<u8>(to, MINUS)
  const digits = eightDigits(cents)
  const leadingZeros = ctz(digits | (u64(1) << 40)) >> 3
  const point = to + usize(isNegative) + 6 - usize(leadingZeros)
  store<u64>(to + usize(isNegative), (digits | ZEROS) >> (leadingZeros << 3))
  store<u32>(point, POINT | (u32((digits | ZEROS) >> 48) << 8))
  return point + 2 + usize(digits >> 56 !== 0)
}

/** @inline */
export function printInt(to: usize, value: i64): usize {
  return printSigned(to, value < 0, u64(abs(value)))
}

/**
 * The shortest digits that read back as this float.
 * @inline
 */
export function printFloat(to: usize, value: f64): usize {
  const isNegative = reinterpret<i64>(value) < 0
  const size = abs(value)
  // Most floats were once written with two decimals, and no two texts of up to 15 digits read as the same float.
  const cents = nearest(size * 100)
  if (cents / 100 === size && size < 1e6) return printCents(to, isNegative, u64(i32(cents)))
  store<u8>(to, MINUS)
  if (!(size >= 1e-4 && size <= 1e15)) return printRareFloat(to + usize(isNegative), size)
  const point = printSigned(to, isNegative, u64(i64(size)))
  store<u8>(point, POINT)
  return printFraction(point + 1, size)
}

/**
 * Scales the fraction by a power of ten, so that neighbouring floats differ by 1 to 10. If a multiple of ten then reads
 * back as this float, it is the only one, and has the fewest digits. Otherwise the nearest whole number is taken.
 * @inline
 */
function printFraction(to: usize, size: f64): usize {
  const bits = reinterpret<u64>(size)
  const fractionBits = 1075 - u32(bits >> 52)
  // A bit is worth 1233/4096 of a digit.
  const decimals = ((fractionBits * 1233) >> 12) + 1
  // `one`, `halfUlp` (half the gap to the next float) and `error` are in fixed point, with `shift` bits of fraction.
  // A power of two has a smaller gap below it, which does no harm: in this range its exact digits are the shortest.
  const shift = u64(fractionBits - decimals + 1)
  const one = i64(1) << shift
  const halfUlp = powerOfFive(decimals)
  const fraction = size - trunc(size)
  const guess = i64(fraction * f64(halfUlp) * f64(1 << decimals))
  // Both products overflow, but their difference is small and so comes out exact.
  const error = i64(fraction * reinterpret<f64>(u64(1024 + fractionBits) << 52)) * halfUlp - (guess << shift)
  const tens = (guess + ((error + halfUlp) >> shift)) / 10
  const isShorter = error - ((tens * 10 - guess) << shift) < halfUlp
  const halfUp = error + (one >> 1)
  const isTie = (halfUp & (one - 1)) === 0
  const digits = select<i64>(tens * 10, (guess + (halfUp >> shift)) & ~i64(isTie), isShorter)
  if (decimals <= 16) return max(to + 1, printDecimals(to, (digits * powerOfFive(16 - decimals)) << (16 - decimals)))
  // No float has over 17 digits, so zeros come first.
  const first = digits / (HUNDRED_MILLION * HUNDRED_MILLION)
  store<u64>(to, ZEROS)
  store<u8>(to + decimals - 17, ZERO + u32(first))
  return printDecimals(to + decimals - 16, digits - first * HUNDRED_MILLION * HUNDRED_MILLION)
}

/** Sixteen digits, less the zeros at their end. @inline */
function printDecimals(to: usize, digits: u64): usize {
  const upper = digits / HUNDRED_MILLION
  const first = eightDigits(upper)
  const last = eightDigits(digits - upper * HUNDRED_MILLION)
  store<u64>(to, first | ZEROS)
  store<u64>(to, last | ZEROS, 8)
  return to + usize(select<u64>(16 - (clz(last) >> 3), 8 - (clz(first) >> 3), last !== 0))
}

/** The reverse of `parseDate`. @inline */
export function printDate(to: usize, daysSince1970: i32): usize {
  if (daysSince1970 < FIRST_DAY_OF_1000 || daysSince1970 > LAST_DAY_OF_9999) return printRareDate(to, daysSince1970)
  const quarterDays = u32(daysSince1970 + 719_468) * 4 + 3
  const centuries = quarterDays / 146_097
  const inCentury = (quarterDays % 146_097) | 3
  const inYear = (inCentury % 1461) / 4
  const months = (inYear * 5 + 2) / 153
  const year = centuries * 100 + inCentury / 1461 + u32(months >= 10)
  const day = inYear - (months * 153 + 2) / 5 + 1
  const digits = eightDigits(year * 10_000 + (((months + 2) % 12) + 1) * 100 + day) | ZEROS
  store<u32>(to, u32(digits))
  store<u32>(to, MINUS | ((u32(digits >> 32) & 0xffff) << 8) | (MINUS << 24), 4)
  store<u16>(to, u16(digits >> 48), 8)
  return to + 10
}
