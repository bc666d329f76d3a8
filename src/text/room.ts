import type { Arena } from './kernel.ts'

/** Some of a kernel's bytes. */
export interface Stretch {
  readonly start: number
  readonly end: number
}

/** Memory for results whose size is not known beforehand. */
export class Room {
  readonly #arena: Arena
  readonly #ahead: number
  #bytes: number
  #start: number

  /** So many bytes `ahead` of each result stay free. */
  constructor(arena: Arena, bytes: number, ahead = 0) {
    this.#arena = arena
    this.#ahead = ahead
    this.#bytes = bytes
    this.#start = arena.allocate(ahead + bytes) + ahead
  }

  /** `write` gives the end of its result, or 0 to be called again with more room. The result lasts until the next. */
  fill(write: (start: number, end: number) => number): Stretch {
    for (;;) {
      const end = write(this.#start, this.#start + this.#bytes) >>> 0
      if (end !== 0) return { start: this.#start, end }
      this.#bytes *= 2
      this.#start = this.#arena.allocate(this.#ahead + this.#bytes) + this.#ahead
    }
  }
}
