/** The bodies of Parquet's pages, put together in a kernel's memory. */
import * as codes from './kernel/codes.ts'
import type { Arena, Kernel } from './kernel.ts'
import type { Stretch } from './room.ts'

function varint(number: number): number[] {
  return number < 0x80 ? [number] : [(number & 0x7f) | 0x80, ...varint(number >>> 7)]
}

/** What stands ahead of bit-packed values, which come in groups of eight. */
export const packedHead = (count: number): number[] => varint(2 * Math.ceil(count / 8) + 1)

/** The room to leave ahead of a page's values for its levels, which say which rows are null. */
export const levelsRoom = (rows: number): number => Math.ceil(rows / 8) + 16

/**
 * Puts the levels right before `start`, and gives their address. A validity mask is already what bit-packing makes of
 * them, and with no mask they are one run of ones.
 */
export function prependLevels(
  { bytes }: Kernel,
  start: number,
  rows: number,
  validity: Uint8Array | undefined,
): number {
  const levels = validity ? validity.subarray(0, Math.ceil(rows / 8)) : [1]
  const head = validity ? packedHead(rows) : varint(2 * rows)
  const length = head.length + levels.length
  bytes.set(levels, start - levels.length)
  bytes.set(head, start - length)
  bytes.writeUInt32LE(length, start - length - 4)
  return start - length - 4
}

/** For a page of this physical type. `values` is where they start, if the page is a block's and is plain. */
export function compressed(
  { exports }: Kernel,
  arena: Arena,
  type: number,
  { start, end }: Stretch,
  values?: number,
): Stretch {
  const to = arena.allocate(Math.ceil(((end - start) * 7) / 6) + 32)
  const last =
    values && type === codes.FIXED
      ? exports.compressDecimals(start, values, end, to)
      : exports.compress(type, start, end, to)
  return { start: to, end: last >>> 0 }
}

/** The distinct values of a column, in the order in which they came. */
export class Dictionary {
  readonly #kernel: Kernel
  readonly #address: number
  readonly #entries: number
  readonly #type: number

  /** `most` must be a power of two, and `room` is in bytes. */
  constructor(kernel: Kernel, arena: Arena, type: number, most: number, room: number) {
    this.#kernel = kernel
    this.#type = type
    this.#address = arena.allocate(codes.DICTIONARY_HEAD_BYTES + most * codes.DICTIONARY_ENTRY_BYTES)
    this.#entries = arena.allocate(room)
    kernel.exports.startDictionary(this.#address, most, this.#entries, this.#entries + room)
  }

  get count(): number {
    return this.#kernel.words[this.#address / 4] as number
  }

  get entries(): Stretch {
    return { start: this.#entries, end: this.#kernel.words[this.#address / 4 + 2] as number }
  }

  /** Stores two bytes at `to` for each value: its entry's number. False if they do not all fit. */
  lookUp({ start, end }: Stretch, to: number): boolean {
    return this.#kernel.exports.lookUp(this.#address, this.#type, start, end, to) !== 0
  }
}

/** The least of some values and the greatest. */
export function extremesOf({ exports }: Kernel, type: number, { start, end }: Stretch): Stretch[] {
  if (start === end || type === codes.BOOLEAN) return []
  exports.findExtremes(type, start, end)
  return [exports.least.value >>> 0, exports.greatest.value >>> 0].map((start) => ({
    start,
    end: start + exports.sizeAt(start, exports.widthOf(type)),
  }))
}
