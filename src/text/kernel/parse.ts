/**
 * Reads the plainest spelling of numbers and dates, which `core/values/plain.ts` defines. Each function stores a value
 * and gives true, or else gives false and leaves the text to the rules in SQL. With `isVerbatim`, it takes only a text
 * that its value is sure to be printed as.
 */
import { byteAt, firstBytes, MINUS, POINT, SPACE, ZERO } from './bytes'

/** As `MOST_PLAIN_DIGITS`, which this code cannot import. */
const MOST_DIGITS: u32 = 18
const EXACT_FLOATS: u64 = 0x20000000000000
const EACH_BYTE: u64 = 0x0101010101010101
const MICROSECONDS_PER_DAY: i64 = 86_400_000_000

// biome-ignore format: a table
const POWERS_OF_TEN = memory.data<u64>([
  1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000, 1_000_000_000, 10_000_000_000,
  100_000_000_000, 1_000_000_000_000, 10_000_000_000_000, 100_000_000_000_000, 1_000_000_000_000_000,
  10_000_000_000_000_000, 100_000_000_000_000_000, 1_000_000_000_000_000_000,
])
// `0000-00-00` and `00:00:00`.
const DATE_PATTERN = i64x2(0x2d30302d30303030, 0x3030)
const CLOCK_PATTERN = i64x2(0x30303a30303a3030, 0)
const DAYS_IN_MONTH = memory.data<u8>([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])

/** More than any plain number's digits, so the test of a type's range turns it away too. */
const NOT_PLAIN: u64 = u64.MAX_VALUE

/** One more than the decimals of the last number that was read, or 0 if it has no point. */
let fromPoint: u32 = 0

/** @inline */
function powerOfTen(exponent: u32): u64 {
  return load<u64>(POWERS_OF_TEN + (exponent << 3))
}

/** @inline */
function decimalsRead(): u32 {
  return fromPoint - u32(fromPoint > 0)
}

/** Reads up to eight characters as one word, with no branch that depends on their number. Any point is left out. @inline */
function readWord(characters: u64, length: u32): u64 {
  // The first character is in the lowest byte, so bytes of zero below it are leading zeros.
  let word = (characters ^ (EACH_BYTE * ZERO)) << (u64(8 - length) << 3)
  const others = ((word + EACH_BYTE * 0x76) | word) & (EACH_BYTE * 0x80)
  fromPoint = 0
  if (others !== 0) {
    const point = others >> 7
    word ^= point * (POINT ^ ZERO)
    if (((others & (others - 1)) | (word & (point * 0xff))) !== 0) return NOT_PLAIN
    fromPoint = u32(clz(others) >> 3) + 1
    // The digits ahead of the point move up by a byte.
    word += (word & (point - 1)) * 0xff
  }
  word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff
  word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff
  return (word * 10_000 + (word >> 32)) & 0xffffffff
}

/** As `readWord`, for more characters. @inline */
function readWords(start: usize, length: u32): u64 {
  const end = start + length
  const firstLength = ((length - 1) & 7) + 1
  let digits = readWord(load<u64>(start), firstLength)
  for (let at = start + firstLength; at < end; at += 8) {
    const before = fromPoint
    const next = readWord(load<u64>(at), 8)
    if (i64(digits | next) < 0 || before * fromPoint !== 0) return NOT_PLAIN
    digits = digits * select<u64>(10_000_000, 100_000_000, fromPoint !== 0) + next
    if (before !== 0) fromPoint = before + 8
  }
  return length - u32(fromPoint > 0) > MOST_DIGITS ? NOT_PLAIN : digits
}

/** Digits with no needless leading zero, and perhaps a point with more digits. Gives them all as one number. @inline */
function readDigits(start: usize, length: u32): u64 {
  const characters = load<u64>(start)
  let digits = NOT_PLAIN
  if (length - 1 < 8) digits = readWord(characters, length)
  else if (length - 1 <= MOST_DIGITS) digits = readWords(start, length)
  if (fromPoint === 1) return NOT_PLAIN
  if ((u32(characters) & 0xff) <= ZERO) if (length - fromPoint !== 1) return NOT_PLAIN
  return digits
}

/** An int, or a decimal as a whole number of its smallest unit. @inline */
export function parseExact(start: usize, length: u32, precision: u32, scale: u32, isVerbatim: bool, to: usize): bool {
  const sign = u32(byteAt(start) === MINUS)
  const digits = readDigits(start + sign, length - sign)
  const missing = scale - decimalsRead()
  if (missing > (isVerbatim ? 0 : scale)) return false
  if (digits >= powerOfTen(precision - missing)) return false
  const value = i64(digits * powerOfTen(missing))
  store<i64>(to, select<i64>(-value, value, sign !== 0))
  return !isVerbatim || digits >= u64(sign)
}

/** Both the digits and the power of ten are exact as floats, so one division gives the nearest float. @inline */
export function parseDouble(start: usize, length: u32, isVerbatim: bool, to: usize): bool {
  const sign = u32(byteAt(start) === MINUS)
  const digits = readDigits(start + sign, length - sign)
  if (digits > EXACT_FLOATS) return false
  const decimals = decimalsRead()
  const size = f64(i64(digits)) / f64(i64(powerOfTen(decimals)))
  store<u64>(to, reinterpret<u64>(size) | (u64(sign) << 63))
  if (!isVerbatim) return true
  // Any 15 digits survive a float. Small values may be printed with an exponent, so SQL decides on those.
  const isShortest = decimals === 1 || (decimals > 1 && byteAt(start + length - 1) !== ZERO)
  return isShortest && digits < powerOfTen(15) && size >= 1e-3
}

/** Whether the first bytes are digits where the pattern has a zero, and the pattern's own elsewhere. @inline */
function fits(start: usize, pattern: v128, count: u32): bool {
  const slack = v128.and(i8x16.eq(pattern, i8x16.splat(i8(ZERO))), i8x16.splat(9))
  return !v128.any_true(v128.and(i8x16.gt_u(i8x16.sub(v128.load(start), pattern), slack), firstBytes(count)))
}

/** For eight characters: in each digit's byte, the number that it makes with the next. @inline */
function pairsAt(start: usize): u64 {
  const ones = load<u64>(start) & 0x0f0f0f0f0f0f0f0f
  return ones * 10 + (ones >> 8)
}

/** `2025-03-04`, as days since 1970. @inline */
export function parseDate(start: usize, length: u32, to: usize): bool {
  if (length !== 10) return false
  if (!fits(start, DATE_PATTERN, 10)) return false
  const pairs = pairsAt(start + 2)
  const year = u32(pairsAt(start) & 0xff) * 100 + u32(pairs & 0xff)
  const month = u32(pairs >> 24) & 0xff
  const day = u32(pairs >> 48) & 0xff
  if (year - 1000 >= 9000 || month - 1 >= 12) return false
  if (day - 1 >= byteAt(DAYS_IN_MONTH + month - 1)) {
    const isLeapYear = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0)
    if (month !== 2 || day !== 29 || !isLeapYear) return false
  }
  // In years that start in March, the leap day comes last, and every five months have 153 days.
  const years = year - u32(month < 3)
  const months = (month + 9) % 12
  const days = years * 365 + years / 4 - years / 100 + years / 400 + (months * 153 + 2) / 5 + day
  store<i32>(to, i32(days) - 719_469)
  return true
}

/** The length of a last `Z`, `+00` or `+00:00`, or else 0. */
function utcMarkLength(end: usize): u32 {
  if (byteAt(end - 1) === 90) return 1
  if (load<u32>(end - 4) >>> 8 === 0x30302b) return 3
  return load<u64>(end - 8) >>> 16 === 0x30303a30302b ? 6 : 0
}

/** `2025-03-04 10:30:00.25`, with a space or a `T`, as microseconds since 1970. An instant must say that it is UTC. */
export function parseMoment(start: usize, fullLength: u32, isInstant: bool, isVerbatim: bool, to: usize): bool {
  const length = fullLength - (isInstant ? utcMarkLength(start + fullLength) : 0)
  if ((isInstant && length === fullLength) || length - 19 > 7 || length === 20 || !parseDate(start, 10, to))
    return false
  const pairs = pairsAt(start + 11)
  const hour = u32(pairs) & 0xff
  const minute = u32(pairs >> 24) & 0xff
  const second = u32(pairs >> 48) & 0xff
  if (byteAt(start + 10) !== SPACE && byteAt(start + 10) !== 84) return false
  if (!fits(start + 11, CLOCK_PATTERN, 8) || hour > 23 || minute > 59 || second > 59) return false
  let fraction: u64 = 0
  if (length > 19) {
    const digits = readWord(load<u64>(start + 20), length - 20)
    if (byteAt(start + 19) !== POINT || digits === NOT_PLAIN || fromPoint > 0) return false
    fraction = digits * powerOfTen(26 - length)
  }
  const seconds = i64(hour * 3600 + minute * 60 + second)
  store<i64>(to, i64(load<i32>(to)) * MICROSECONDS_PER_DAY + seconds * 1_000_000 + i64(fraction))
  if (!isVerbatim) return true
  const isShortest = length === 19 || byteAt(start + length - 1) !== ZERO
  return isShortest && byteAt(start + 10) === SPACE && fullLength - length === (isInstant ? 6 : 0)
}
