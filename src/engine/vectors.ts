/** Columns of values on their way into or out of the engine, as the bytes in which it holds them. */
import duckdb from '@duckdb/node-bindings'
import { maskBytes } from './validity.ts'

export type VectorType = 'text' | 'int' | 'float' | 'date' | 'timestamp' | DecimalVector | CodeVector

/** Whole numbers below `codes`, as an enum. With over 255 of them, a value takes 2 bytes. Only a feed gives these. */
interface CodeVector {
  readonly codes: number
}

/** With 18 digits, a value takes 8 bytes, and with 38 it takes 16. */
interface DecimalVector {
  readonly precision: number
  readonly scale: number
}

/**
 * `validity` has a bit for each row, which is clear for a null. A text is 16 bytes: its length and up to 12 bytes of it,
 * or else its length, four bytes of it and its offset in `heap`.
 */
export interface Vector {
  readonly data: Uint8Array
  readonly validity?: Uint8Array | undefined
  readonly heap?: Uint8Array | undefined
}

/** A vector as offsets and lengths in one buffer. With no data, all its values are null. */
export type PackedVector = { readonly [Part in keyof Vector]?: readonly [offset: number, length: number] | undefined }

const LONGEST_INLINE = 12
/** Less than a page of memory, so the bytes between two texts this close can be read as safely as the texts. */
const WIDEST_GAP = 64
const MOST_REMEMBERED = 64
const { VARCHAR, BIGINT, DOUBLE, DATE, TIMESTAMP } = duckdb.Type
const TYPES = { text: VARCHAR, int: BIGINT, float: DOUBLE, date: DATE, timestamp: TIMESTAMP }

export function logicalType(type: VectorType): duckdb.LogicalType {
  if (typeof type === 'string') return duckdb.create_logical_type(TYPES[type])
  if ('codes' in type) return duckdb.create_enum_type(Array.from({ length: type.codes }, (_, code) => String(code)))
  return duckdb.create_decimal_type(type.precision, type.scale)
}

export const entryBytes = (type: VectorType): number =>
  type === 'text' || (typeof type === 'object' && 'precision' in type && type.precision > 18)
    ? 16
    : type === 'date'
      ? 4
      : 8

/** Changes the texts in `buffer` as it goes, so it can be done only once. */
export function fillVector(vector: duckdb.Vector, rows: number, packed: PackedVector, buffer: ArrayBuffer): void {
  const { data, validity, heap } = packed
  if (data && heap) {
    // One call copies all the long texts, as if they were the first. The others then point into that one.
    duckdb.vector_assign_string_element_len(vector, 0, new Uint8Array(buffer, ...heap))
    const [, , low = 0, high = 0] = new Int32Array(wordsOf(duckdb.vector_get_data(vector, 16)))
    addToOffsets(new Int32Array(buffer, data[0], 4 * rows), low, high)
  }
  if (data) duckdb.copy_data_to_vector(vector, 0, buffer, ...data)
  if (data && !validity) return
  duckdb.vector_ensure_validity_writable(vector)
  if (validity) duckdb.copy_data_to_vector_validity(vector, 0, buffer, ...validity)
  else duckdb.copy_data_to_vector_validity(vector, 0, new ArrayBuffer(maskBytes(rows)), 0, maskBytes(rows))
}

/** Adds a 64-bit number to the offset of each long text. All in signed words, which V8 never turns into floats. */
function addToOffsets(entries: Int32Array, low: number, high: number): void {
  for (let at = 0; at < entries.length; at += 4) {
    if ((entries[at] as number) <= LONGEST_INLINE) continue
    const sum = (low + (entries[at + 2] as number)) | 0
    entries[at + 2] = sum
    // An offset is below 2 ** 31, so a carry shows as a change of sign.
    entries[at + 3] = high + ((low & ~sum) >>> 31)
  }
}

export function readVector(vector: duckdb.Vector, type: VectorType, rows: number): Vector {
  const validity = duckdb.vector_get_validity(vector, maskBytes(rows)) ?? undefined
  if (type !== 'text') return { data: duckdb.vector_get_data(vector, rows * entryBytes(type)), validity }
  if (validity && isAllNull(validity, rows)) return { data: new Uint8Array(0), validity }
  const data = duckdb.vector_get_data(vector, 16 * rows)
  return { data, validity, heap: gatherLongTexts(data, validity) }
}

/** A row's text, from a vector that `readVector` gave. */
export function textAt({ data, validity, heap }: Vector, row: number): string | null {
  if (!isValid(validity, row)) return null
  const entries = data as Buffer
  const length = entries.readUInt32LE(16 * row)
  const [bytes, start] = length > LONGEST_INLINE ? [heap, entries.readUInt32LE(16 * row + 8)] : [data, 16 * row + 4]
  return (bytes as Buffer).toString('utf8', start, start + length)
}

export const wordsOf = ({ buffer, byteOffset, length }: Uint8Array): Uint32Array =>
  new Uint32Array(buffer, byteOffset, length / 4)

export const isValid = (validity: Uint8Array | undefined, row: number): boolean =>
  !validity || ((validity[row >> 3] as number) & (1 << (row & 7))) !== 0

function isAllNull(validity: Uint8Array, rows: number): boolean {
  for (let at = 0; at < rows >> 3; at++) if (validity[at] !== 0) return false
  return ((validity[rows >> 3] ?? 0) & ((1 << (rows & 7)) - 1)) === 0
}

/** Copies the texts that the entries point to, and leaves offsets in their place. Neighbours are copied together. */
function gatherLongTexts(data: Uint8Array, validity: Uint8Array | undefined): Uint8Array | undefined {
  const entries = wordsOf(data)
  const runs: Uint8Array[] = []
  const pointer = new Uint32Array(2)
  // Constants, such as the labels that an `if` chooses from, come again and again.
  const copies = new Map<number, { high: number; length: number; offset: number }>()
  let [runStart, runEnd, heapBytes] = [0, 0, 0]
  const endRun = (): void => {
    if (runEnd > runStart) runs.push(duckdb.get_data_from_pointer(pointer.buffer, 0, runEnd - runStart))
    heapBytes += runEnd - runStart
  }
  for (let at = 0; at < entries.length; at += 4) {
    const length = entries[at] as number
    if (length <= LONGEST_INLINE || !isValid(validity, at >> 2)) continue
    const [low, high] = [entries[at + 2] as number, entries[at + 3] as number]
    if (runEnd === 0 || high !== pointer[1] || low < runStart || low > runEnd + WIDEST_GAP) {
      const copy = copies.get(low)
      if (copy?.high === high && copy.length === length) {
        entries[at + 2] = copy.offset
        continue
      }
      endRun()
      if (copies.size < MOST_REMEMBERED) copies.set(low, { high, length, offset: heapBytes })
      pointer[0] = runStart = runEnd = low
      pointer[1] = high
    }
    runEnd = Math.max(runEnd, low + length)
    entries[at + 2] = heapBytes + low - runStart
  }
  endRun()
  return runs.length > 1 ? Buffer.concat(runs) : runs[0]
}
