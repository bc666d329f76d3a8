import { isUtf8 } from 'node:buffer'
import { closeSync, openSync, readSync } from 'node:fs'
import { type Dialect, LONGEST_RECORD } from './dialect.ts'
import * as codes from './kernel/codes.ts'
import { Arena, type Kernel } from './kernel.ts'

/** The records that start in one range of a UTF-8 text. All places are offsets in bytes. */
export interface Piece {
  /** A file's path, or the text itself. */
  readonly source: string | Uint8Array
  readonly dialect: Dialect
  readonly width: number
  readonly from: number
  readonly to: number
  /** Where the text ends. The last record may run past `to`, as far as this. */
  readonly end: number
  /** Set when `from` may lie inside a record, so that the first record's start has to be guessed. */
  readonly isGuess?: boolean | undefined
  readonly mostRows?: number | undefined
  /** Makes a row of every record, with up to `width` of its fields. */
  readonly keepsAll?: boolean | undefined
}

export type FaultKind = 'text-after-quote' | 'unclosed-quote' | 'too-long' | 'not-utf-8'

/** A record with too many fields or too few. */
export interface Misfit {
  readonly line: number
  readonly fields: number
  readonly start: number
  readonly end: number
}

export interface Counts {
  readonly rows: number
  readonly lines: number
  readonly blankRows: number
  readonly comments: number
  readonly repeatedHeaders: number
}

/** What a piece holds. Lines count from 0 at `start`. */
export interface Summary extends Counts {
  readonly start: number
  /** Where the record after the last one starts. */
  readonly next: number
  /** Four numbers for each, in the order of `Misfit`. A file may have millions. */
  readonly misfits: Float64Array
  /** What ended the piece early. `lines` then counts only the lines above the fault. */
  readonly fault?: FaultKind | undefined
}

const [LF, CR] = [10, 13]
const NO_BYTE = 256
/** How far past its range a piece is read at first, in the hope that its last record ends there. */
const FIRST_OVERRUN = 1 << 14
const FAULTS: Readonly<Record<number, FaultKind>> = {
  [codes.UNCLOSED_QUOTE]: 'unclosed-quote',
  [codes.TEXT_AFTER_QUOTE]: 'text-after-quote',
}

/** What a row of so many cells takes in an index. */
export const strideOf = (width: number): number => codes.ROW_HEAD_BYTES + width * codes.CELL_BYTES

/** A piece in the kernel's memory, with the place of every cell. */
export class IndexedPiece {
  summary: Summary
  /** The address of the first row's head. */
  index = 0
  /** The distance between rows, unless every record is kept. */
  readonly stride: number
  /** Added to an address in the text, this gives the offset in the file. */
  shift = 0

  readonly #kernel: Kernel
  readonly #arena: Arena
  readonly #piece: Piece
  #indexBytes: number

  constructor(kernel: Kernel, piece: Piece) {
    this.#kernel = kernel
    this.#arena = new Arena(kernel)
    this.#piece = piece
    this.stride = strideOf(piece.width)
    this.#indexBytes = 3 * Math.max(0, piece.to - piece.from) + 4 * this.stride
    try {
      this.summary = piece.isGuess ? this.#guess() : this.#index((_, from) => from)
    } catch (error) {
      this.release()
      throw error
    }
  }

  release(): void {
    this.#arena.release()
  }

  /** The address of the first row's cell in a column. */
  cell(column: number): number {
    return this.index + codes.ROW_HEAD_BYTES + column * codes.CELL_BYTES
  }

  /** Stores each row's `EXTENT`. A record takes in the lines after it that are no rows. The file must be below 2 GB. */
  fillExtents(to: number): void {
    const words = new Int32Array(this.#kernel.words.buffer)
    const step = this.stride >> 2
    const shift = this.shift | 0
    let end = this.summary.next | 0
    let head = (this.index >>> 2) + this.summary.rows * step
    for (let at = (to >>> 2) + 2 * (this.summary.rows - 1); at >= to >>> 2; at -= 2) {
      head -= step
      const start = ((words[head + 2] as number) + shift) | 0
      words[at] = end - start
      words[at + 1] = start
      end = start
    }
  }

  /** Replaces the index by one of so many rows, which `fill` makes of the old. */
  rearrange(rows: number, fill: (from: number, stride: number, to: number) => void): void {
    const index = this.#arena.allocate(rows * this.stride)
    fill(this.index, this.stride, index)
    this.index = index
    this.summary = { ...this.summary, rows }
  }

  /** Starts after the next line end. If that gives faults or misfits, takes the line end to be inside a quoted cell. */
  #guess(): Summary {
    const plain = this.#index((text, from) => afterLineEnd(text, from - 1))
    const quote = this.#piece.dialect.quote.charCodeAt(0)
    if (!quote || !(plain.fault || plain.misfits.length > 0)) return plain
    const delimiter = Buffer.from(this.#piece.dialect.delimiter).at(-1)
    return this.#index((text, from) => afterQuotedCell(text, afterLineEnd(text, from - 1), quote, delimiter))
  }

  /** The kernel rewrites the text as it goes, so each new try reads it again. */
  #index(findStart: (text: Buffer, from: number) => number): Summary {
    const { from, to, end, isGuess, dialect, mostRows = -1 } = this.#piece
    const { exports } = this.#kernel
    const first = isGuess ? from - 1 : from
    const longest = dialect.longestRecord ?? LONGEST_RECORD
    for (let overrun = FIRST_OVERRUN; ; ) {
      this.#arena.release()
      this.#setDialect()
      const wanted = from < to ? Math.min(end, to + overrun) - first : 0
      const text = this.#arena.allocate(wanted)
      this.index = this.#arena.allocate(this.#indexBytes)
      const length = readInto(this.#kernel.bytes.subarray(text, text + wanted), this.#piece.source, first)
      const { bytes } = this.#kernel
      bytes.fill(LF, text + length, text + length + codes.MARGIN_BYTES)
      this.shift = first - text
      const start = text + findStart(bytes.subarray(text, text + length), from - first)
      const [stop, indexEnd] = [text + Math.max(0, Math.min(to - first, length)), this.index + (this.#indexBytes & ~15)]
      const status = exports.indexRows(start, stop, text + length, this.index, indexEnd, mostRows)
      const next = Math.min(exports.next.value >>> 0, text + length)
      const mayGoOn = wanted > 0 && length === wanted && first + length < end
      const isCutOff =
        mayGoOn &&
        (status === codes.UNCLOSED_QUOTE ||
          (status === codes.DONE && next === text + length) ||
          (status === codes.TEXT_AFTER_QUOTE && endsInside(bytes.subarray(text, text + length), dialect.delimiter)))
      // A wrong guess could take the rest of the file for one cell.
      const mayReadOn = overrun < (isGuess ? to - from : longest)
      if (status === codes.INDEX_FULL) this.#indexBytes *= 2
      else if (isCutOff && mayReadOn) overrun = Math.min(overrun * 8, longest)
      else {
        const fault = isCutOff ? 'too-long' : isUtf8(bytes.subarray(start, next)) ? FAULTS[status] : 'not-utf-8'
        return this.#summarize(start, next, indexEnd, fault, isCutOff && status === codes.DONE)
      }
    }
  }

  #summarize(start: number, next: number, indexEnd: number, fault: FaultKind | undefined, isCutOff: boolean): Summary {
    const { exports, words } = this.#kernel
    const misfits = new Float64Array(4 * exports.misfits.value)
    for (let at = 0; at < misfits.length; at++) {
      const head = (indexEnd - ((at >> 2) + 1) * codes.ROW_HEAD_BYTES) / 4
      misfits[at] = (words[head + (at % 4)] as number) + (at % 4 < 2 ? 0 : this.shift)
    }
    return {
      start: start + this.shift,
      next: next + this.shift,
      rows: exports.rows.value,
      lines: exports.lines.value - Number(isCutOff),
      blankRows: exports.blankRows.value,
      comments: exports.comments.value,
      repeatedHeaders: exports.repeatedHeaders.value,
      misfits,
      fault,
    }
  }

  #setDialect(): void {
    const { dialect, width, keepsAll } = this.#piece
    const { delimiter, comment = '', quote, escape: escapeMark = '', nullWords = [], headers = [] } = dialect
    const switches =
      (dialect.skipsSpace ? codes.SKIPS_SPACE : 0) |
      (dialect.hasEmptyTexts ? 0 : codes.EMPTY_IS_NULL) |
      (dialect.quotedNulls ? codes.QUOTED_NULLS : 0) |
      (dialect.padsRows ? codes.PADS_ROWS : 0) |
      (dialect.skipsBlankRows ? codes.SKIPS_BLANK_ROWS : 0) |
      (dialect.keepsNullRows ? codes.KEEPS_NULL_ROWS : 0) |
      (keepsAll ? codes.KEEPS_ALL : 0)
    this.#kernel.exports.setDialect(
      this.#arena.cells([delimiter, comment, ...nullWords, ...headers.flat()]),
      quote.charCodeAt(0) || NO_BYTE,
      escapeMark.charCodeAt(0) || NO_BYTE,
      switches,
      width,
      nullWords.length,
      headers.length,
    )
  }
}

/** Fills `target` with a text's bytes from `offset` on, and gives their number, which is smaller if it ends first. */
export function readInto(target: Uint8Array, source: Piece['source'], offset: number): number {
  if (typeof source !== 'string') {
    target.set(source.subarray(offset, offset + target.length))
    return target.length
  }
  const file = openSync(source, 'r')
  try {
    let done = 0
    for (let got = 1; got > 0 && done < target.length; done += got)
      got = readSync(file, target.subarray(done), 0, target.length - done, offset + done)
    return done
  } finally {
    closeSync(file)
  }
}

export function misfitAt({ misfits }: Summary, index: number): Misfit {
  const [line = 0, fields = 0, start = 0, end = 0] = misfits.subarray(4 * index, 4 * index + 4)
  return { line, fields, start, end }
}

/** Whether the text ends with only the first bytes of a delimiter, which would pass for stray text after a quote. */
function endsInside(text: Buffer, delimiter: string): boolean {
  const bytes = Buffer.from(delimiter)
  return bytes.some((_, count) => count > 0 && text.subarray(-count).equals(bytes.subarray(0, count)))
}

function afterLineEnd(text: Buffer, from: number): number {
  let at = from
  while (at < text.length && text[at] !== LF && text[at] !== CR) at++
  return Math.min(text.length, at + (text[at] === CR && text[at + 1] === LF ? 2 : 1))
}

/** Takes `from` to be inside quotes, and finds the end of that record. A quote opens a cell only at its start. */
function afterQuotedCell(text: Buffer, from: number, quote: number, delimiter: number | undefined): number {
  let isQuoted = true
  for (let at = from; at < text.length; at++) {
    if (text[at] === quote) isQuoted = !isQuoted && (text[at - 1] === delimiter || text[at - 1] === quote)
    else if (!isQuoted && (text[at] === LF || text[at] === CR)) return afterLineEnd(text, at)
  }
  return text.length
}
