/**
 * The rows of a `COPY … TO STDOUT`. The server sends each as a message of its own, and the driver would make an object of
 * every one. So they are taken out of the bytes ahead of its parser, which gets all the other messages.
 */
import type { Duplex } from 'node:stream'
import { CHUNK_BYTES } from '../shared/tabbed-text.ts'

const COPY_DATA = 'd'.charCodeAt(0)
/** A message starts with a letter and its length, which counts itself but not the letter. */
const HEADER_BYTES = 5
const NOTHING = Buffer.alloc(0)
/** The server sends 8 kB at a time, and Node reads up to 64 kB. */
const SMALL_READ_BYTES = 1 << 15

const LONGEST_SHORT_ROW = 256

/**
 * Moves whole rows from `at` back to `kept`, as long as they are short. For those, a call to copy costs more than the
 * copying. The last step of a row may run past its end, into bytes that are no longer needed.
 */
function moveShortRows(view: DataView, end: number, place: { at: number; kept: number }): void {
  let { at, kept } = place
  while (at + HEADER_BYTES + LONGEST_SHORT_ROW <= end && view.getUint8(at) === COPY_DATA) {
    const length = view.getInt32(at + 1) - 4
    if (length < 0 || length > LONGEST_SHORT_ROW) break
    at += HEADER_BYTES
    for (let done = 0; done < length; done += 4) view.setInt32(kept + done, view.getInt32(at + done, true), true)
    at += length
    kept += length
  }
  place.at = at
  place.kept = kept
}

/** Splits the bytes from a server, wherever they are cut, into those of rows and those of other messages. */
export class RowSieve {
  /** The start of a header whose end has not come yet. */
  unfinished: Buffer = NOTHING
  readonly #onOther: (bytes: Buffer) => void
  #isInRow = false
  /** How many bytes of the current message are still to come. */
  #due = 0

  constructor(onOther: (bytes: Buffer) => void) {
    this.#onOther = onOther
  }

  /** Gives the bytes of rows, which it has moved together within `read` itself. */
  sift(read: Buffer): Buffer {
    const bytes = this.unfinished.length > 0 ? Buffer.concat([this.unfinished, read]) : read
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
    const place = { at: 0, kept: 0 }
    while (place.at < bytes.length) {
      if (this.#due === 0) {
        moveShortRows(view, bytes.length, place)
        if (place.at + HEADER_BYTES > bytes.length) break
        this.#isInRow = bytes[place.at] === COPY_DATA
        const header = this.#isInRow ? HEADER_BYTES : 0
        this.#due = 1 + view.getUint32(place.at + 1) - header
        place.at += header
      }
      const end = Math.min(place.at + this.#due, bytes.length)
      if (this.#isInRow) place.kept += bytes.copy(bytes, place.kept, place.at, end)
      else this.#onOther(Buffer.from(bytes.subarray(place.at, end)))
      this.#due -= end - place.at
      place.at = end
    }
    this.unfinished = bytes.subarray(place.at)
    return bytes.subarray(0, place.kept)
  }
}

/**
 * Gives the rows of the statement that `start` sends on an idle connection, and then its result. A reader that stops
 * early leaves the connection in the middle of a statement, so `stream` is then closed.
 */
export async function* siftRows<Result>(stream: Duplex, start: () => Promise<Result>): AsyncGenerator<Buffer, Result> {
  const [parse] = stream.listeners('data') as [(bytes: Buffer) => void]
  const sieve = new RowSieve(parse)
  const held: Buffer[] = []
  let [heldBytes, totalBytes, hasEnded] = [0, 0, false]
  let wake = (): void => undefined
  const flow = (): void => void (heldBytes < 2 * CHUNK_BYTES && stream.resume())

  function take(read: Buffer): void {
    const rows = sieve.sift(read)
    held.push(rows)
    heldBytes += rows.length
    totalBytes += rows.length
    if (heldBytes >= CHUNK_BYTES) wake()
    if (heldBytes >= 2 * CHUNK_BYTES) stream.pause()
    else if (read.length < SMALL_READ_BYTES && totalBytes > CHUNK_BYTES && stream.readableLength === 0) {
      // Waking for every few kilobytes costs more than reading them. In a millisecond, several reads' worth gathers.
      stream.pause()
      setTimeout(flow, 1)
    }
  }

  function end(): void {
    hasEnded = true
    stream.off('data', take).on('data', parse).resume()
    if (sieve.unfinished.length > 0) parse(sieve.unfinished)
    wake()
  }

  stream.off('data', parse).on('data', take)
  const result = start()
  result.then(end, end)
  try {
    while (!hasEnded || heldBytes > 0) {
      if (!hasEnded && heldBytes < CHUNK_BYTES)
        await new Promise<void>((resolve) => {
          wake = resolve
        })
      if (hasEnded) await result
      const chunk = Buffer.concat(held.splice(0))
      heldBytes = 0
      flow()
      if (chunk.length > 0) yield chunk
    }
    return await result
  } finally {
    if (!hasEnded) stream.destroy()
  }
}
