import { isValid, type Vector, wordsOf } from '../engine/vectors.ts'
import { Arena, Kernel } from './kernel.ts'
import { readInto } from './piece.ts'
import { CHANGED, type RecordLayout } from './tasks.ts'
import type { TextPart } from './text-table.ts'

/** The kernel's allocator gives nothing much larger. */
export const MOST_HELD_BYTES = 1_000_000_000

/** Reading one record by itself takes about as long as reading this many bytes in one go. */
const BYTES_PER_READ = 1 << 15

/** One file's text in memory, from which records are picked by their extents. */
export class HeldText {
  readonly layout: RecordLayout
  readonly #part: TextPart
  /** Its own, so that the memory goes back to the system with it. Memory that is never written costs nothing. */
  readonly #kernel = new Kernel()
  readonly #text: number
  /** How many more records to read one by one, since a filter or a limit may have left only a few. */
  #readsLeft: number
  #isWhole = false

  constructor(part: TextPart) {
    const { dialect, width, columns, end } = part
    this.layout = { dialect, width, columns }
    this.#part = part
    this.#text = new Arena(this.#kernel).allocate(end)
    this.#readsLeft = end / BYTES_PER_READ
  }

  /** Copies the records of the extents that are not null, and gives their length. */
  pick(extents: Vector, target: Uint8Array): number {
    if (!this.#isWhole) this.#readFor(extents)
    const [kernel, { data, validity }] = [this.#kernel, extents]
    return Arena.within(kernel, (arena) => {
      const [from, to] = [arena.copy(data), arena.allocate(target.length)]
      const end = kernel.exports.pickRecords(this.#text, from, arena.copy(validity), data.length / 8, to) >>> 0
      target.set(kernel.bytes.subarray(to, end))
      return end - to
    })
  }

  #readFor({ data, validity }: Vector): void {
    const words = wordsOf(data)
    this.#readsLeft -= words.length / 2
    this.#isWhole = this.#readsLeft < 0
    if (this.#isWhole) this.#read(0, this.#part.end)
    else
      for (let at = 0; at < words.length; at += 2)
        if (isValid(validity, at / 2)) this.#read(words[at + 1] as number, words[at] as number)
  }

  #read(offset: number, length: number): void {
    const target = this.#kernel.bytes.subarray(this.#text + offset, this.#text + offset + length)
    if (readInto(target, this.#part.source, offset) < length) throw new Error(CHANGED)
  }
}

/** How many of these extents are not null, and how much room their records need, each with a line feed. */
export function measureExtents({ data, validity }: Vector, from: number, to: number): { count: number; bytes: number } {
  const words = new Int32Array(data.buffer, data.byteOffset, data.length / 4)
  let count = 0
  let bytes = 0
  for (let row = from; row < to; row++) {
    if (!isValid(validity, row)) continue
    bytes += (words[2 * row] as number) + 1
    count++
  }
  return { count, bytes }
}
