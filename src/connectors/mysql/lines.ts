import { CHUNK_BYTES, ESCAPES } from '../database/tabbed-text.ts'
import type { RawRow } from './connection.ts'

const [TAB, NEWLINE, BACKSLASH, CAPITAL_N] = Buffer.from('\t\n\\N') as unknown as [number, number, number, number]
/** For each byte that must be escaped, its letter. */
const LETTERS = new Uint8Array(256)
for (const [character, letter] of ESCAPES) LETTERS[character.charCodeAt(0)] = letter.charCodeAt(0)

/** Turns rows into tabbed text byte by byte, so that no value is ever parsed or decoded on the way. */
export class LineWriter {
  readonly #isHex: readonly boolean[]
  readonly #onChunk: (chunk: Buffer) => void
  #buffer = Buffer.allocUnsafe(CHUNK_BYTES)
  #length = 0

  constructor(isHex: readonly boolean[], onChunk: (chunk: Buffer) => void) {
    this.#isHex = isHex
    this.#onChunk = onChunk
  }

  add(row: RawRow): void {
    for (let index = 0; index < row.length; index++) {
      const cell = row[index]
      const size = cell ? cell.length : 1
      if (this.#length + 2 * size + 1 > this.#buffer.length) this.flush(2 * size + 1)
      const buffer = this.#buffer
      let at = this.#length
      if (!cell) {
        buffer[at++] = BACKSLASH
        buffer[at++] = CAPITAL_N
      } else if (this.#isHex[index]) at += buffer.write(cell.toString('hex'), at, 'latin1')
      else {
        for (let offset = 0; offset < size; offset++) {
          const byte = cell[offset] as number
          const letter = LETTERS[byte]
          if (letter) buffer[at++] = BACKSLASH
          buffer[at++] = letter || byte
        }
      }
      buffer[at++] = index === row.length - 1 ? NEWLINE : TAB
      this.#length = at
    }
  }

  /** Hands over what it holds, and makes room for at least `room` bytes. */
  flush(room = 0): void {
    if (this.#length > 0) this.#onChunk(this.#buffer.subarray(0, this.#length))
    this.#buffer = Buffer.allocUnsafe(Math.max(CHUNK_BYTES, room))
    this.#length = 0
  }
}
