/** The work on one block of text. It runs on whichever thread is given it, so tasks and results are plain data. */
import type { Half } from '../core/relation/node.ts'
import type { PackedVector } from '../engine/vectors.ts'
import type { Style } from './dialect.ts'
import type { Piece, Summary } from './piece.ts'

/** Where a column's values are in one piece: in the cell at this place, or else they all are this text, or null. */
export type CellSource = number | string | null

export interface Block {
  /** Tells it from every other block in the process. */
  readonly id: number
  /** One part of a large file, or several small files. */
  readonly pieces: readonly (Piece & { readonly columns: readonly CellSource[] })[]
}

/** A column of the table, read as text or parsed. */
export interface ColumnForm {
  readonly place: number
  readonly form: number
  readonly precision: number
  readonly scale: number
  /** Set to parse only the cells that would be printed as they are. */
  readonly isVerbatim: boolean
}

export const formKey = ({ place, form, precision, scale, isVerbatim }: ColumnForm): string =>
  `${place} ${form} ${precision} ${scale} ${isVerbatim}`

/** A column's texts or its plain values; with `isOthers`, its texts that are not plain. */
export interface WantedVector {
  readonly column: ColumnForm
  readonly isOthers?: boolean | undefined
  readonly half?: Half | undefined
  /** Set to bet, for speed alone, that every value is plain. */
  readonly isSpeedBet?: boolean | undefined
}

/** Names the bet that every row has a group code, as `formKey` names the bet on a column. */
export const GROUP_CODES = 'codes'

export interface Wanted {
  readonly vectors: readonly WantedVector[]
  /** The columns in which every value is taken to be plain. */
  readonly bets: readonly ColumnForm[]
}

export interface ScanTask extends Wanted {
  readonly kind: 'scan'
  readonly block: Block
  /** Set when the block will soon be printed, and so should stay in memory. */
  readonly keeps: boolean
}

export interface ScanResult {
  readonly summaries: readonly Summary[]
  /** Their offsets are in the result's buffer. */
  readonly vectors: readonly PackedVector[]
  /** Set when a value of `bets` is not plain. No vectors are made then. */
  readonly losesBet: boolean
  /** The names of those that the block has proved wrong. The vectors are of no use then. */
  readonly lostSpeedBets?: readonly string[] | undefined
}

export type RecordLayout = Pick<Block['pieces'][number], 'dialect' | 'width' | 'columns'>

/** Records of a held text: one for each of the engine's rows that has an extent in that text. */
export interface PickedRecords extends RecordLayout {
  readonly range: Range
  /** How many they are. */
  readonly count: number
}

/**
 * Rows from the engine, whose vectors are in the task's buffer. With a block, the first has their positions in it.
 * The next have their extents in each text that records were picked from.
 */
export interface EngineRows {
  readonly count: number
  readonly vectors: readonly PackedVector[]
  /** How much of the buffer the vectors take. */
  readonly length: number
  readonly picked: readonly PickedRecords[]
  /** Set when they may be out of order. No two may then have the same position. */
  readonly isShuffled?: boolean | undefined
}

/** One of the block's columns or, with `picked`, one of the records that stand there in `EngineRows.picked`. */
export type OwnColumn = ColumnForm & { readonly picked?: number | undefined }

/** A column to print: a source's own, the next of the engine's vectors in this form, or nothing. */
export type PrintedColumn = OwnColumn | number | null

export interface PrintTask {
  readonly kind: 'print'
  /** The block whose cells are spliced in, with its first row's position and each piece's number of rows. */
  readonly splice?: { readonly block: Block; readonly firstRow: number; readonly rows: readonly number[] } | undefined
  readonly columns: readonly PrintedColumn[]
  /** Without these, every row of the block is printed. */
  readonly given: EngineRows | undefined
  readonly style: PrintStyle
}

/** With `keyCount`, so many columns at the end are not printed. They tell each row's partition. */
export type PrintStyle = (Style | PageStyle) & { readonly keyCount?: number }

/** Makes pages of the slices in the task's buffer. */
export interface EncodeTask {
  readonly kind: 'encode'
  readonly rows: number
  readonly length: number
  readonly style: PageStyle
}

/** Some rows of each partition, which follow each other in a result's buffer. */
export interface Slices {
  /** Each one's values, as a line of tabbed text. */
  readonly keys: string
  readonly rows: Uint32Array
  readonly lengths: Uint32Array
}

/** Has the rows printed as Parquet, with a page for each column. */
export interface PageStyle {
  /** Each column's physical type. */
  readonly types: readonly number[]
  /** With Snappy. */
  readonly compresses: boolean
}

/** An offset and a length in a result's buffer. */
export type Range = readonly [offset: number, length: number]

/** A page's bytes as the file has them, and their number before compression. */
export interface PageBody<Bytes = Range> {
  readonly bytes: Bytes
  readonly plainLength: number
}

/** Values as codes in a dictionary of the block's own. They make a page once the row group's dictionary is known. */
export interface CodedValues {
  readonly validity: Range | undefined
  readonly entries: Range
  readonly codes: Range
  /** What the values themselves would take. */
  readonly plainLength: number
}

/** One column of a block, on its way into a Parquet file. */
export interface EncodedColumn {
  readonly nulls: number
  /** The least value and the greatest, in the plain encoding, if it has values that have an order. */
  readonly extremes: readonly Range[]
  readonly values: PageBody | CodedValues
}

export interface PrintResult {
  /** How much of the result's buffer it takes. */
  readonly length: number
  readonly rows: number
  /** For a `PageStyle`. */
  readonly columns?: readonly EncodedColumn[] | undefined
  /** For a style with `keyCount`, unless there are far too many partitions. */
  readonly slices?: readonly Slices[] | undefined
  /** Why nothing may be made of it. */
  readonly refusal?: 'formula' | 'order' | undefined
}

export interface Results {
  scan: ScanResult
  print: PrintResult
  encode: PrintResult
}
export type Task = ScanTask | PrintTask | EncodeTask

export const CHANGED = 'a source changed while it was being read'
