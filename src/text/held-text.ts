import { isValid, type Vector, wordsOf } from '../engine/vectors.ts'
import { Arena, Kernel } from './kernel.ts'
import { readInto } from './piece.ts'
import { CHANGED, type RecordLayout } from './tasks.ts'
import type { TextPart, TextTable } from './text-table.ts'

/** The kernel's allocator gives nothing much larger. */
export const MOST_HELD_BYTES = 1_000_000_000

/** Its escapes could take in the line feed that is put after its last record. */
export const canBeHeld = ({ parts }: TextTable): boolean => parts.length === 1 && !parts[0]?.dialect.escape

interface Loaded {
  /** Its own, so that the memory goes back to the system with it. */
  readonly kernel: Kernel
  readonly text: number
  /** The offset of each row's record in the text, and then of the end of the last. */
  readonly starts: Uint32Array
}

/** One file's text in memory, from which records are picked by their rows' numbers. It is read when it is first used. */
export class HeldText {
  readonly layout: RecordLayout
  readonly #table: TextTable
  #loaded: Loaded | undefined

  /** Make it before the table is scanned, and that scan finds where the rows start. */
  constructor(table: TextTable) {
    const { dialect, width, columns } = table.parts[0] as TextPart
    this.layout = { dialect, width, columns }
    this.#table = table
    table.rowStarts ??= []
  }

  /** Turns positions into spans, where they stand. The kernel's `pickRecords` describes those. */
  locate({ data, validity }: Vector): void {
    const { starts } = this.#load()
    const words = wordsOf(data)
    for (let at = 0; at < words.length; at += 2) {
      // Rows are numbered from 1, and `starts` has the first one's twice, so that 0 leads to an empty span.
      const row = isValid(validity, at >> 1) ? (words[at] as number) : 0
      const start = starts[row] as number
      words[at] = start
      words[at + 1] = (starts[row + 1] as number) - start
    }
  }

  /** Copies the records of some spans, and gives their length. */
  pick(spans: Uint8Array, target: Uint8Array): number {
    const { kernel, text } = this.#load()
    return Arena.within(kernel, (arena) => {
      const [from, to] = [arena.copy(spans), arena.allocate(target.length)]
      const end = kernel.exports.pickRecords(text, from, from + spans.length, to) >>> 0
      target.set(kernel.bytes.subarray(to, end))
      return end - to
    })
  }

  #load(): Loaded {
    if (this.#loaded) return this.#loaded
    const table = this.#table
    const blocks = table.findRowStarts()
    const end = table.settled.at(-1)?.at(-1)?.next ?? 0
    const kernel = new Kernel()
    const text = new Arena(kernel).allocate(end)
    if (readInto(kernel.bytes.subarray(text, text + end), (table.parts[0] as TextPart).source, 0) < end)
      throw new Error(CHANGED)
    const starts = new Uint32Array(table.rowCount + 2)
    let row = 1
    for (const offsets of [...blocks, Uint32Array.of(end)]) {
      starts.set(offsets, row)
      row += offsets.length
    }
    starts[0] = starts[1] as number
    this.#loaded = { kernel, text, starts }
    return this.#loaded
  }
}

/** How many of these spans have a record, and how much room those need. */
export function measureSpans({ data }: Vector, from: number, to: number): { count: number; bytes: number } {
  const words = wordsOf(data)
  let count = 0
  let bytes = 0
  for (let at = 2 * from + 1; at < 2 * to; at += 2) {
    bytes += words[at] as number
    if (words[at] !== 0) count++
  }
  return { count, bytes: bytes + count }
}
