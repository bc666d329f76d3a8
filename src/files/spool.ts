import { appendFileSync, closeSync, openSync, readSync } from 'node:fs'
import { temporaryFolderError } from '../storage/file-errors.ts'

/** Whole rows, enough for a page of each column. */
export interface SpoolPart {
  readonly rows: number
  readonly length: number
}

const PART_BYTES = 1 << 21
const LARGEST_BUFFER = 1 << 20

/** One partition's printed rows, kept until its file is written: the first in a temporary file, the rest in memory. */
export class Spool {
  readonly #path: string
  readonly #parts: { rows: number; length: number }[] = []
  /** All but the last are full. */
  #buffers: Buffer[] = []
  #free = 0
  #held = 0
  #spilled = 0

  constructor(path: string) {
    this.#path = path
  }

  get rowCount(): number {
    return this.#parts.reduce((sum, { rows }) => sum + rows, 0)
  }

  add(bytes: Uint8Array, rows: number): void {
    const part = this.#parts.at(-1)
    if (part && part.length < PART_BYTES) {
      part.rows += rows
      part.length += bytes.length
    } else this.#parts.push({ rows, length: bytes.length })
    const last = this.#buffers.at(-1)
    const rest = bytes.length - this.#free
    last?.set(rest > 0 ? bytes.subarray(0, this.#free) : bytes, last.length - this.#free)
    if (rest > 0) {
      const next = Buffer.allocUnsafe(rest + Math.min(this.#held, LARGEST_BUFFER))
      next.set(bytes.subarray(this.#free))
      this.#buffers.push(next)
      this.#free += next.length
    }
    this.#free -= bytes.length
    this.#held += bytes.length
  }

  /** Moves what it holds in memory to its file. */
  spill(): void {
    if (this.#held === 0) return
    try {
      appendFileSync(this.#path, Buffer.concat(this.#buffers, this.#held))
    } catch (error) {
      throw temporaryFolderError(error)
    }
    this.#spilled += this.#held
    this.#buffers = []
    this.#held = this.#free = 0
  }

  /** Each part in turn, at the start of a buffer that `bufferOf` has given for its length. */
  *read(bufferOf: (length: number) => ArrayBuffer): Generator<SpoolPart & { readonly buffer: ArrayBuffer }> {
    let start = 0
    for (const part of this.#parts) {
      const buffer = bufferOf(part.length)
      this.#copy(start, new Uint8Array(buffer, 0, part.length))
      start += part.length
      yield { ...part, buffer }
    }
  }

  #copy(start: number, to: Uint8Array): void {
    let filled = Math.min(to.length, Math.max(0, this.#spilled - start))
    if (filled > 0) {
      const file = openSync(this.#path, 'r')
      try {
        if (readSync(file, to, 0, filled, start) < filled) throw new Error('a temporary file is shorter than it was')
      } finally {
        closeSync(file)
      }
    }
    let offset = start + filled - this.#spilled
    for (const buffer of this.#buffers) {
      if (filled === to.length) return
      if (offset < buffer.length) filled += buffer.copy(to, filled, offset)
      offset = Math.max(0, offset - buffer.length)
    }
  }
}
