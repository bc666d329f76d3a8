import * as codes from '../../text/kernel/codes.ts'
import { Arena, ownKernel } from '../../text/kernel.ts'
import { compressed, Dictionary, extremesOf, levelsRoom, packedHead, prependLevels } from '../../text/pages.ts'
import type { Stretch } from '../../text/room.ts'
import type { CodedValues, EncodedColumn, PageBody, Range } from '../../text/tasks.ts'
import { CHUNK, CHUNK_METADATA, DATA_PAGE, PAGE, STATISTICS } from './metadata.ts'
import { StructWriter } from './thrift.ts'

const ENCODINGS = { plain: 0, runs: 3, dictionary: 8 }
const UNCODED = [ENCODINGS.plain, ENCODINGS.runs]
const CODED = [...UNCODED, ENCODINGS.dictionary]
const PAGE_TYPES = { data: 0, dictionary: 2 }
const CODECS = { none: 0, snappy: 1 }
const MOST_ENTRIES = 1 << 14
const ENTRY_ROOM = 1 << 20
/** Longer extremes would swell the footer, and are left out. */
const LONGEST_EXTREME = 256

type Body = PageBody<Uint8Array | Stretch>

export interface ChunkColumn {
  readonly name: Buffer
  readonly type: number
  readonly isUnsigned: boolean
  readonly compresses: boolean
}

/**
 * One column of a row group, made of a page from each block. Its pages use one dictionary, into which the blocks' own
 * are merged, until a block has none or it is full. All later pages are plain, as readers expect.
 */
export class ColumnChunk {
  readonly #column: ChunkColumn
  readonly #kernel = ownKernel()
  readonly #arena = new Arena(this.#kernel)
  /** They stay in the kernel's memory, which the next row group uses again. */
  readonly #pages: Stretch[] = []
  readonly #extremes: Buffer[] = []
  #dictionary: Dictionary | undefined
  #isPlain = false
  #hasCodes = false
  #rows = 0
  #nulls = 0
  /** The bytes of its pages with their headers, before compression. */
  plainSize = 0

  constructor(column: ChunkColumn) {
    this.#column = column
  }

  add({ nulls, extremes, values }: EncodedColumn, rows: number, buffer: ArrayBuffer): void {
    const bytesOf = (range: Range): Uint8Array => new Uint8Array(buffer, ...range)
    this.#isPlain ||= 'bytes' in values
    Arena.within(this.#kernel, (arena) => {
      const body =
        'bytes' in values
          ? { bytes: bytesOf(values.bytes), plainLength: values.plainLength }
          : this.#bodyOfCodes(values, rows, bytesOf, arena)
      const details = new StructWriter()
        .int32(DATA_PAGE.valueCount, rows)
        .int32(DATA_PAGE.encoding, this.#isPlain ? ENCODINGS.plain : ENCODINGS.dictionary)
        .int32(DATA_PAGE.definitionEncoding, ENCODINGS.runs)
        .int32(DATA_PAGE.repetitionEncoding, ENCODINGS.runs)
      this.#pages.push(this.#page('data', details, body))
    })
    this.#extremes.push(...extremes.map((range) => Buffer.from(bytesOf(range))))
    this.#hasCodes ||= !this.#isPlain
    this.#rows += rows
    this.#nulls += nulls
  }

  /** Its bytes, and what the footer says of them if they are written at `offset`. */
  finish(offset: number): { bytes: Stretch[]; description: Buffer } {
    const { name, type, compresses } = this.#column
    const first = this.#hasCodes && this.#dictionary ? [this.#dictionaryPage(this.#dictionary)] : []
    const bytes = [...first, ...this.#pages]
    const metadata = new StructWriter()
      .int32(CHUNK_METADATA.type, type)
      .int32s(CHUNK_METADATA.encodings, this.#hasCodes ? CODED : UNCODED)
      .binaries(CHUNK_METADATA.path, [name])
      .int32(CHUNK_METADATA.codec, compresses ? CODECS.snappy : CODECS.none)
      .int64(CHUNK_METADATA.valueCount, this.#rows)
      .int64(CHUNK_METADATA.plainSize, this.plainSize)
      .int64(CHUNK_METADATA.size, lengthOf(bytes))
      .int64(CHUNK_METADATA.dataOffset, offset + lengthOf(first))
    if (this.#hasCodes) metadata.int64(CHUNK_METADATA.dictionaryOffset, offset)
    metadata.struct(CHUNK_METADATA.statistics, this.#statistics())
    return {
      bytes,
      description: new StructWriter().int64(CHUNK.offset, 0).struct(CHUNK.metadata, metadata.end()).end(),
    }
  }

  release(): void {
    this.#arena.release()
  }

  /** A page of a block's codes: as codes in the chunk's dictionary if that takes them, or else as plain values. */
  #bodyOfCodes(values: CodedValues, rows: number, bytesOf: (range: Range) => Uint8Array, arena: Arena): Body {
    const { type } = this.#column
    const { exports } = this.#kernel
    const copied = (range: Range): Stretch => {
      const start = arena.copy(bytesOf(range))
      return { start, end: start + range[1] }
    }
    const [entries, given] = [copied(values.entries), copied(values.codes)]
    // An entry takes at least four bytes, which is room for its new code or its address.
    const perEntry = arena.allocate(values.entries[1])
    const start = arena.allocate(levelsRoom(rows) + values.plainLength) + levelsRoom(rows)
    const dictionary = this.#isPlain ? undefined : this.#openDictionary()
    let end: number
    if (dictionary?.lookUp(entries, perEntry)) {
      const [count, bits] = [values.codes[1] / 2, 32 - Math.clz32(Math.max(1, dictionary.count - 1))]
      const head = count > 0 ? [bits, ...packedHead(count)] : [bits]
      this.#kernel.bytes.set(head, start)
      exports.packCodes(given.start, given.end, perEntry, bits, start + head.length)
      end = start + head.length + Math.ceil(count / 8) * bits
    } else {
      this.#isPlain = true
      end = exports.expandCodes(type, entries.start, entries.end, perEntry, given.start, given.end, start) >>> 0
    }
    const levels = prependLevels(this.#kernel, start, rows, values.validity && bytesOf(values.validity))
    return this.#body({ start: levels, end }, arena)
  }

  #openDictionary(): Dictionary {
    this.#dictionary ??= new Dictionary(this.#kernel, this.#arena, this.#column.type, MOST_ENTRIES, ENTRY_ROOM)
    return this.#dictionary
  }

  #dictionaryPage({ count, entries }: Dictionary): Stretch {
    const details = new StructWriter().int32(DATA_PAGE.valueCount, count).int32(DATA_PAGE.encoding, ENCODINGS.plain)
    return this.#page('dictionary', details, this.#body(entries, this.#arena))
  }

  #body(plain: Stretch, arena: Arena): Body {
    const { type, compresses } = this.#column
    const bytes = compresses ? compressed(this.#kernel, arena, type, plain) : plain
    return { bytes, plainLength: lengthOf([plain]) }
  }

  #page(kind: keyof typeof PAGE_TYPES, details: StructWriter, { bytes, plainLength }: Body): Stretch {
    const length = 'start' in bytes ? lengthOf([bytes]) : bytes.length
    const header = new StructWriter()
      .int32(PAGE.type, PAGE_TYPES[kind])
      .int32(PAGE.plainSize, plainLength)
      .int32(PAGE.size, length)
      .struct(PAGE[kind], details.end())
      .end()
    this.plainSize += header.length + plainLength
    const start = this.#arena.allocate(header.length + length)
    const memory = this.#kernel.bytes
    memory.set(header, start)
    memory.set('start' in bytes ? memory.subarray(bytes.start, bytes.end) : bytes, start + header.length)
    return { start, end: start + header.length + length }
  }

  #statistics(): Buffer {
    const statistics = new StructWriter().int64(STATISTICS.nullCount, this.#nulls)
    const [least, greatest] = boundsOf(this.#column, this.#extremesOfAll())
    if (least && greatest && Math.max(least.length, greatest.length) <= LONGEST_EXTREME)
      statistics.binary(STATISTICS.greatest, greatest).binary(STATISTICS.least, least)
    return statistics.end()
  }

  #extremesOfAll(): Buffer[] {
    if (this.#pages.length === 1) return this.#extremes
    const all = Buffer.concat(this.#extremes)
    const start = this.#arena.copy(all)
    const both = extremesOf(this.#kernel, this.#column.type, { start, end: start + all.length })
    return both.map(({ start, end }) => Buffer.from(this.#kernel.bytes.subarray(start, end)))
  }
}

export const lengthOf = (spans: readonly Stretch[]): number =>
  spans.reduce((sum, { start, end }) => sum + end - start, 0)

/** The extremes as the format wants them, or none if they are not true bounds. */
function boundsOf({ type, isUnsigned }: ChunkColumn, both: Buffer[]): Buffer[] {
  if (type === codes.BYTE_ARRAY) return both.map((bound) => bound.subarray(4))
  // The kernel takes every integer to have a sign.
  if (isUnsigned) return both.some((bound) => bound.readInt8(bound.length - 1) < 0) ? [] : both
  if (type !== codes.DOUBLE && type !== codes.FLOAT32) return both
  const values = both.map((bound) => (type === codes.DOUBLE ? bound.readDoubleLE() : bound.readFloatLE()))
  // Both zeros must lie within the bounds, and the sign is in the last byte.
  for (const [index, bound] of both.entries()) if (values[index] === 0) bound[bound.length - 1] = index === 0 ? 0x80 : 0
  return values.some(Number.isNaN) ? [] : both
}
