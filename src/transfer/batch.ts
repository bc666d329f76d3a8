import { MessageChannel, type MessagePort } from 'node:worker_threads'
import { maskBytes } from '../engine/validity.ts'
import { entryBytes, isValid, type PackedVector, type Vector, type VectorType, wordsOf } from '../engine/vectors.ts'
import { type HeldText, measureExtents } from '../text/held-text.ts'
import { LONGEST_INLINE, TEXT_BYTES } from '../text/kernel/codes.ts'
import { strideOf } from '../text/piece.ts'
import type { EngineRows, PickedRecords, Range } from '../text/tasks.ts'
import { spareBuffer } from '../text/workers.ts'

/** The rows from `from` to `to`, of `rows` that the engine gave at once. */
export interface Chunk {
  readonly vectors: readonly Vector[]
  readonly rows: number
  readonly from: number
  readonly to: number
}

export interface MeasuredChunk extends Chunk {
  /** For each vector, the stretch of its heap that the rows use. */
  readonly heaps: readonly { readonly start: number; readonly end: number }[]
  /** For each held text, the records that the rows take from it. */
  readonly records: readonly { readonly count: number; readonly bytes: number }[]
  /** Of those records and of the long texts. */
  readonly bytes: number
}

/** What the engine's vectors hold. The extents in the held texts start at vector `firstHeld`. */
export interface Shape {
  readonly types: readonly VectorType[]
  readonly held: readonly HeldText[]
  readonly firstHeld: number
}

/** A task's rows must fit in the kernel's memory several times over. */
export const MOST_TASK_BYTES = 1 << 25

/** What the long texts of some rows take, and the part of the heap that they are in. Equal texts may share a place. */
function longTextsIn(
  { data, validity, heap }: Vector,
  { from, to }: Chunk,
): { bytes: number; start: number; end: number } {
  if (!heap) return { bytes: 0, start: 0, end: 0 }
  const entries = wordsOf(data)
  let bytes = 0
  let start = heap.length
  let end = 0
  for (let row = from; row < to; row++) {
    const length = entries[4 * row] as number
    if (length <= LONGEST_INLINE || !isValid(validity, row)) continue
    const offset = entries[4 * row + 2] as number
    bytes += length
    start = Math.min(start, offset)
    end = Math.max(end, offset + length)
  }
  return { bytes, start: Math.min(start, end), end }
}

/** What each row takes in the indexes of picked records, whether it has such a record or not. */
export const pickedIndexBytes = ({ held }: Shape): number => sumOf(held, ({ layout }) => strideOf(layout.width))

export function measured(chunk: Chunk, { held, firstHeld }: Shape): MeasuredChunk {
  const heaps = chunk.vectors.map((vector) => longTextsIn(vector, chunk))
  const records = held.map((_, at) => measureExtents(chunk.vectors[firstHeld + at] as Vector, chunk.from, chunk.to))
  return { ...chunk, heaps, records, bytes: sumOf([...heaps, ...records], ({ bytes }) => bytes) }
}

/** Cuts a chunk that is too much for one task. Each row takes `rowBytes` more in a block that it is spliced into. */
export function* inParts(chunk: Chunk, shape: Shape, rowBytes = 0): Generator<MeasuredChunk> {
  const [part, { from, to }] = [measured(chunk, shape), chunk]
  if (part.bytes + (to - from) * rowBytes <= MOST_TASK_BYTES || to - from === 1) yield part
  else
    for (const half of [{ to: (from + to) >> 1 }, { from: (from + to) >> 1 }])
      yield* inParts({ ...chunk, ...half }, shape, rowBytes)
}

const sumOf = <Item>(items: readonly Item[], numberOf: (item: Item) => number | undefined): number =>
  items.reduce((sum, item) => sum + (numberOf(item) ?? 0), 0)

/** Rows on their way into one task. */
export class Batch {
  rows = 0
  bytes = 0
  readonly #parts: MeasuredChunk[] = []

  add(part: MeasuredChunk): void {
    this.#parts.push(part)
    this.rows += part.to - part.from
    this.bytes += part.bytes
  }

  /** Joins its chunks into one vector for each column, all in one buffer that a thread can take. That uses them up. */
  pack({ types, held, firstHeld }: Shape): [EngineRows, ArrayBuffer] {
    const [chunks, count] = [this.#parts, this.rows]
    let length = 0
    const reserve = (bytes: number): [number, number] => {
      const offset = length
      length += Math.ceil(bytes / TEXT_BYTES) * TEXT_BYTES
      return [offset, bytes]
    }
    const vectors = types.map((type, index): PackedVector => {
      const heapBytes = sumOf(chunks, ({ heaps }) => (heaps[index]?.end ?? 0) - (heaps[index]?.start ?? 0))
      return {
        data: reserve(count * entryBytes(type)),
        validity: chunks.some(({ vectors }) => vectors[index]?.validity) ? reserve(maskBytes(count)) : undefined,
        heap: heapBytes > 0 ? reserve(heapBytes) : undefined,
      }
    })
    const vectorBytes = length
    const rooms = held.map((_, at) => reserve(sumOf(chunks, ({ records }) => records[at]?.bytes)))
    const buffer = spareBuffer(length)
    for (const [index, type] of types.entries()) fill(buffer, vectors[index] as PackedVector, chunks, index, type)
    discard(chunks.flatMap(({ vectors, to, rows }) => (to === rows ? vectors : [])))
    const picked = held.map((text, at): PickedRecords => {
      const room = rooms[at] as [number, number]
      const extents = viewOf(buffer, vectors[firstHeld + at] as PackedVector)
      const range = [room[0], text.pick(extents, new Uint8Array(buffer, ...room))] as const
      return { ...text.layout, range, count: sumOf(chunks, ({ records }) => records[at]?.count) }
    })
    return [{ count, vectors, length: vectorBytes, picked }, buffer]
  }
}

function viewOf(buffer: ArrayBuffer, { data = [0, 0], validity, heap }: PackedVector): Vector {
  const view = (range: Range): Uint8Array => new Uint8Array(buffer, ...range)
  return { data: view(data), validity: validity && view(validity), heap: heap && view(heap) }
}

function fill(
  buffer: ArrayBuffer,
  packed: PackedVector,
  chunks: readonly MeasuredChunk[],
  index: number,
  type: VectorType,
): void {
  const { data, validity: mask, heap } = viewOf(buffer, packed)
  const size = entryBytes(type)
  let [row, heapBytes] = [0, 0]
  mask?.fill(0xff)
  for (const { vectors, heaps, from, to } of chunks) {
    const vector = vectors[index] as Vector
    data.set(vector.data.subarray(from * size, to * size), row * size)
    if (mask && vector.validity) copyNulls(vector.validity, from, to, mask, row)
    if (heap && vector.heap) {
      const { start, end } = heaps[index] as MeasuredChunk['heaps'][number]
      heap.set(vector.heap.subarray(start, end), heapBytes)
      shiftOffsets(wordsOf(data.subarray(row * size, (row + to - from) * size)), heapBytes - start)
      heapBytes += end - start
    }
    row += to - from
  }
}

let closedPort: MessagePort | undefined

/** Frees the vectors at once, by sending them nowhere. Left to pile up, they would set off one full collection after another. */
function discard(vectors: readonly Vector[]): void {
  closedPort ??= new MessageChannel().port1
  closedPort.close()
  const all = vectors.flatMap(({ data, heap }) => (heap ? [data, heap] : [data]))
  const unshared = all.filter(({ length, buffer }) => length > 0 && length === buffer.byteLength)
  closedPort.postMessage(
    null,
    unshared.map(({ buffer }) => buffer as ArrayBuffer),
  )
}

function copyNulls(validity: Uint8Array, from: number, to: number, mask: Uint8Array, firstRow: number): void {
  for (let row = from; row < to; row++) {
    if (validity[row >> 3] === 0xff) row |= 7
    else if (!isValid(validity, row)) {
      const bit = firstRow + row - from
      mask[bit >> 3] = (mask[bit >> 3] as number) & ~(1 << (bit & 7))
    }
  }
}

function shiftOffsets(entries: Uint32Array, distance: number): void {
  for (let at = 0; at < entries.length; at += 4)
    if ((entries[at] as number) > LONGEST_INLINE) entries[at + 2] = (entries[at + 2] as number) + distance
}
