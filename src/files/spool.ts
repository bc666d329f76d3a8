import { appendFileSync, closeSync, openSync, readSync, rmSync } from 'node:fs'
import { temporaryFolderError } from '../storage/file-errors.ts'
import type { Scratch } from '../storage/scratch.ts'
import type { Slices } from '../text/tasks.ts'

/** Whole rows, at the start of `buffer`: enough for a page of each column. */
export interface SpoolPart {
  readonly rows: number
  readonly length: number
  readonly buffer: ArrayBuffer
}

const PART_BYTES = 1 << 21
const MOST_HELD_BYTES = 1 << 27
const MOST_HELD_SLICES = 1 << 21
/** Each few megabytes of new buffers set off a full collection, so there is a small one and then one large one. */
const FIRST_HELD_BYTES = 1 << 22

/** The printed rows of each partition, until its file is written. They share one buffer, and spill when that is full. */
export class Spools {
  readonly byKey = new Map<string, Spool>()
  readonly #scratch: Pick<Scratch, 'file'>
  readonly #mostBytes: number
  #held = Buffer.allocUnsafeSlow(FIRST_HELD_BYTES)
  #bytes = 0
  #slices = 0

  constructor(scratch: Pick<Scratch, 'file'>, spareBytes: number) {
    this.#scratch = scratch
    this.#mostBytes = Math.min(spareBytes, MOST_HELD_BYTES)
  }

  add(slices: readonly Slices[], bytes: Uint8Array): void {
    if (this.#bytes + bytes.length > this.#mostBytes || this.#slices > MOST_HELD_SLICES) {
      for (const spool of this.byKey.values()) spool.spill()
      this.#bytes = this.#slices = 0
    }
    if (this.#bytes + bytes.length > this.#held.length) {
      const before = this.#held.subarray(0, this.#bytes)
      this.#held = Buffer.allocUnsafeSlow(Math.max(this.#mostBytes, bytes.length))
      this.#held.set(before)
    }
    this.#held.set(bytes, this.#bytes)
    for (const some of slices) this.#shareOut(some)
  }

  /** Frees the disk of what has been spilled. */
  discard(): void {
    for (const spool of this.byKey.values()) spool.discard()
  }

  #shareOut({ keys, rows, lengths }: Slices): void {
    const lines = keys.split('\n')
    for (let at = 0; at < rows.length; at++) {
      const length = lengths[at] as number
      this.#spoolOf(lines[at] as string).add(this.#bytes, length, rows[at] as number)
      this.#bytes += length
    }
    this.#slices += rows.length
  }

  #spoolOf(key: string): Spool {
    const known = this.byKey.get(key)
    if (known) return known
    const spool = new Spool(this.#scratch.file('spool'), () => this.#held)
    this.byKey.set(key, spool)
    return spool
  }
}

/** One partition's slices: the first in a temporary file, and the rest in the shared buffer. */
export class Spool {
  readonly #path: string
  readonly #held: () => Buffer
  readonly #parts: { rows: number; length: number }[] = []
  #spilled = 0
  #starts: number[] = []
  #lengths: number[] = []

  constructor(path: string, held: () => Buffer) {
    this.#path = path
    this.#held = held
  }

  get rowCount(): number {
    return this.#parts.reduce((sum, { rows }) => sum + rows, 0)
  }

  add(start: number, length: number, rows: number): void {
    this.#starts.push(start)
    this.#lengths.push(length)
    const part = this.#parts.at(-1)
    if (part && part.length < PART_BYTES) {
      part.rows += rows
      part.length += length
    } else this.#parts.push({ rows, length })
  }

  spill(): void {
    if (this.#starts.length === 0) return
    const bytes = Buffer.concat(this.#starts.map((_, at) => this.#slice(at)))
    try {
      appendFileSync(this.#path, bytes)
    } catch (error) {
      throw temporaryFolderError(error)
    }
    this.#spilled += bytes.length
    this.#starts = []
    this.#lengths = []
  }

  discard(): void {
    if (this.#spilled > 0) rmSync(this.#path)
  }

  /** Each part in turn, in a buffer that `bufferOf` has given for its length. */
  *read(bufferOf: (length: number) => ArrayBuffer): Generator<SpoolPart> {
    let [offset, next] = [0, 0]
    for (const { rows, length } of this.#parts) {
      const buffer = bufferOf(length)
      const to = new Uint8Array(buffer, 0, length)
      let filled = Math.min(length, this.#spilled - offset)
      if (filled > 0) this.#readSpilled(offset, to.subarray(0, filled))
      offset += filled
      for (; filled < length; filled += this.#lengths[next++] as number) to.set(this.#slice(next), filled)
      yield { rows, length, buffer }
    }
  }

  #slice(at: number): Uint8Array {
    return new Uint8Array(this.#held().buffer, this.#starts[at], this.#lengths[at])
  }

  #readSpilled(offset: number, to: Uint8Array): void {
    const file = openSync(this.#path, 'r')
    try {
      if (readSync(file, to, 0, to.length, offset) < to.length)
        throw new Error('a temporary file is shorter than it was')
    } finally {
      closeSync(file)
    }
  }
}
