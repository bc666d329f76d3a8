/** The dialect of the text at hand. A mark of several bytes is a cell; one that is not in use is empty, or `NO_BYTE`. */
import { byteAt, firstBytes, lengthOf, textOf } from './bytes'
import { CELL_BYTES } from './codes'

export const NO_BYTE: u32 = 256

export let delimiter: usize = 0
export let comment: usize = 0
export let quote: u32 = NO_BYTE
export let escapeMark: u32 = NO_BYTE
export let switches: u32 = 0
export let width: u32 = 0
/** Cells: the texts that mean null, and then `headerCount` rows of `width` names. */
export let nullWords: usize = 0
export let nullWordCount: u32 = 0
export let headerCount: u32 = 0

/** The first bytes of the delimiter and of the comment mark. */
export let separator: u32 = NO_BYTE
export let commentStart: u32 = NO_BYTE
/**
 * One column tells a row from the first header: the first that has a name. These are its cell's offset, and the name's
 * first four bytes with a mask for them. With no header, no text matches.
 */
export let telling: usize = 0
export let nameStart: u32 = 1
export let nameMask: u32 = 0

/** @inline */
function firstByteOf(mark: usize): u32 {
  return lengthOf(mark) > 0 ? byteAt(textOf(mark)) : NO_BYTE
}

/** `marks` is the cells of the delimiter, the comment mark, the null words and the header's names, in that order. */
export function setDialect(
  marks: usize,
  quoteByte: u32,
  escapeByte: u32,
  switchBits: u32,
  fields: u32,
  nulls: u32,
  headers: u32,
): void {
  delimiter = marks
  comment = marks + 8
  nullWords = marks + 16
  quote = quoteByte
  escapeMark = escapeByte
  switches = switchBits
  width = fields
  nullWordCount = nulls
  headerCount = headers
  separator = firstByteOf(delimiter)
  commentStart = firstByteOf(comment)
  const names = nullWords + nulls * CELL_BYTES
  telling = 0
  while (headers > 0 && telling < (fields - 1) * CELL_BYTES && lengthOf(names + telling) === 0) telling += CELL_BYTES
  nameMask = headers > 0 ? u32(i32x4.extract_lane(firstBytes(min(lengthOf(names + telling), 4)), 0)) : 0
  nameStart = headers > 0 ? load<u32>(textOf(names + telling)) & nameMask : 1
}
