import { isValid, type Vector } from '../engine/vectors.ts'
import { Arena, Kernel } from './kernel.ts'
import { readInto } from './piece.ts'
import { CHANGED, type RecordLayout } from './tasks.ts'
import type { TextPart } from './text-table.ts'

/** The kernel's allocator gives nothing much larger. */
export const MOST_HELD_BYTES = 1_000_000_000

/** One file's text in memory, from which records are picked by their extents. It is read when it is first used. */
export class HeldText {
  readonly layout: RecordLayout
  readonly #part: TextPart
  /** It has a kernel of its own, so that the memory goes back to the system with it. */
  #loaded: { readonly kernel: Kernel; readonly text: number } | undefined

  constructor(part: TextPart) {
    const { dialect, width, columns } = part
    this.layout = { dialect, width, columns }
    this.#part = part
  }

  /** Copies the records of the extents that are not null, and gives their length. */
  pick({ data, validity }: Vector, target: Uint8Array): number {
    this.#loaded ??= this.#load()
    const { kernel, text } = this.#loaded
    return Arena.within(kernel, (arena) => {
      const [from, to] = [arena.copy(data), arena.allocate(target.length)]
      const end = kernel.exports.pickRecords(text, from, arena.copy(validity), data.length / 8, to) >>> 0
      target.set(kernel.bytes.subarray(to, end))
      return end - to
    })
  }

  #load(): { kernel: Kernel; text: number } {
    const { source, end } = this.#part
    const kernel = new Kernel()
    const text = new Arena(kernel).allocate(end)
    if (readInto(kernel.bytes.subarray(text, text + end), source, 0) < end) throw new Error(CHANGED)
    return { kernel, text }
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
