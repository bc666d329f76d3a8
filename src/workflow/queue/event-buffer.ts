import type { RunEvent } from '../../core/api/events.ts'

const MOST_CHARACTERS_AT_ONCE = 2 ** 20
const MOST_CHARACTERS_KEPT = 64 * 2 ** 20

const sizeOf = (event: RunEvent): number => 100 + (event.kind === 'log' ? event.text.length : 0)

/** The events that a worker has yet to pass on. It stays bounded however long Redis is away. */
export class EventBuffer {
  readonly #events: RunEvent[] = []
  #characters = 0
  #isFull = false

  get isEmpty(): boolean {
    return this.#events.length === 0
  }

  add(event: RunEvent): void {
    if (event.kind === 'progress' && this.#events.at(-1)?.kind === 'progress') this.#events.splice(-1, 1, event)
    else if (event.kind !== 'log' || this.#characters < MOST_CHARACTERS_KEPT) this.#push(event)
    else if (!this.#isFull) {
      const message = 'some output is left out, since the queue could not carry it in time'
      this.#push({ kind: 'notice', level: 'warning', message, step: event.step, item: event.item })
      this.#isFull = true
    }
  }

  /** The oldest, as many as fit in one message. */
  take(): RunEvent[] {
    let [count, characters] = [0, 0]
    for (const event of this.#events) {
      if (characters >= MOST_CHARACTERS_AT_ONCE) break
      characters += sizeOf(event)
      count++
    }
    this.#characters -= characters
    this.#isFull &&= this.#characters > 0
    return this.#events.splice(0, count)
  }

  #push(event: RunEvent): void {
    this.#events.push(event)
    this.#characters += sizeOf(event)
  }
}
