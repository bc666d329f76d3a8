/** Parquet's dictionary encoding, over values in the plain one. A code is an entry's number, in two bytes. */
import { copyLoosely, firstBytes } from './bytes'
import { DICTIONARY_HEAD_BYTES } from './codes'
import { sizeAt, widthOf } from './gather'

const SLOTS_PER_ENTRY: u32 = 4
const MIXER: u64 = 0x9e3779b97f4a7c15

/** `most` must be a power of two, below 65,536. The entries are put end to end, from `entries` to `end` at most. */
export function startDictionary(dictionary: usize, most: u32, entries: usize, end: usize): void {
  store<u32>(dictionary, 0)
  store<u32>(dictionary, most, 4)
  store<u32>(dictionary, entries, 8)
  store<u32>(dictionary, end, 12)
  memory.fill(dictionary + DICTIONARY_HEAD_BYTES + 20 * most, 0, 2 * SLOTS_PER_ENTRY * most)
}

/** @inline */
function mixed(hash: u64, bytes: v128): u64 {
  const half = (hash ^ i64x2.extract_lane(bytes, 0)) * MIXER
  return (rotl<u64>(half, 29) ^ i64x2.extract_lane(bytes, 1)) * MIXER
}

/** Compares two values of one size past their first 16 bytes. @inline */
function endAlike(one: usize, other: usize, size: u32): bool {
  let differences = v128.xor(v128.load(one + size - 16), v128.load(other + size - 16))
  for (let at: u32 = 16; at + 16 < size; at += 16)
    differences = v128.or(differences, v128.xor(v128.load(one + at), v128.load(other + at)))
  return !v128.any_true(differences)
}

/** Stores each value's code, and enters those that are new. False once the dictionary is full. */
export function lookUp(dictionary: usize, type: i32, value: usize, end: usize, codes: usize): bool {
  const width = widthOf(type)
  const most = load<u32>(dictionary, 4)
  const heads = dictionary + DICTIONARY_HEAD_BYTES
  const addresses = heads + 16 * most
  const slots = addresses + 4 * most
  const lastSlot = SLOTS_PER_ENTRY * most - 1
  const shift = u64(32 + clz(lastSlot))
  while (value < end) {
    const size = sizeAt(value, width)
    let head = v128.load(value)
    let hash: u64 = 0
    if (size <= 16) head = v128.and(head, firstBytes(size))
    else {
      for (let at: u32 = 16; at + 16 < size; at += 16) hash = mixed(hash, v128.load(value + at))
      hash = mixed(hash, v128.load(value + size - 16))
    }
    let slot = u32(mixed(hash, head) >> shift)
    let code: u32
    while (true) {
      // A slot holds one more than its code, so that zero means empty.
      code = u32(load<u16>(slots + 2 * slot)) - 1
      if (i32(code) < 0) {
        code = load<u32>(dictionary)
        const entry = load<u32>(dictionary, 8)
        if (code === most || entry + size > load<u32>(dictionary, 12)) return false
        copyLoosely(entry, value, size)
        v128.store(heads + 16 * code, head)
        store<u32>(addresses + 4 * code, entry)
        store<u16>(slots + 2 * slot, code + 1)
        store<u32>(dictionary, code + 1)
        store<u32>(dictionary, entry + size, 8)
        break
      }
      if (!v128.any_true(v128.xor(head, v128.load(heads + 16 * code)))) {
        if (size <= 16) break
        if (endAlike(value, load<u32>(addresses + 4 * code), size)) break
      }
      slot = (slot + 1) & lastSlot
    }
    store<u16>(codes, code)
    codes += 2
    value += size
  }
  return true
}

/** Puts each code's entry in its place, and gives their end. `addresses` is room for a word for each entry. */
export function expandCodes(
  type: i32,
  entries: usize,
  entriesEnd: usize,
  addresses: usize,
  codes: usize,
  codesEnd: usize,
  to: usize,
): usize {
  const width = widthOf(type)
  for (let at = addresses; entries < entriesEnd; entries += sizeAt(entries, width), at += 4) store<u32>(at, entries)
  for (; codes < codesEnd; codes += 2) {
    const entry = load<u32>(addresses + 4 * u32(load<u16>(codes)))
    const size = sizeAt(entry, width)
    copyLoosely(to, entry, size)
    to += size
  }
  return to
}

/** Packs codes into so many bits each, the lowest first, with zeros after them. `renumbered` has a new code for each. */
export function packCodes(codes: usize, codesEnd: usize, renumbered: usize, bits: u32, to: usize): void {
  let word: u64 = 0
  let used: u32 = 0
  for (; codes < codesEnd; codes += 2) {
    word |= u64(load<u16>(renumbered + 2 * u32(load<u16>(codes)))) << used
    used += bits
    if (used < 32) continue
    store<u32>(to, u32(word))
    to += 4
    word >>= 32
    used -= 32
  }
  store<u64>(to, word)
  v128.store(to, i8x16.splat(0), 8)
}
