import { maskBytes } from '../engine/validity.ts'
import * as codes from './kernel/codes.ts'
import { Arena, type Kernel } from './kernel.ts'
import { IndexedPiece, type Summary } from './piece.ts'
import { type Block, type ColumnForm, formKey } from './tasks.ts'

/** A column's plain values, as a vector in the kernel's memory. */
export interface Values {
  readonly data: number
  readonly mask: number
  readonly nulls: number
  /** How many of those nulls stand for a text that is not plain. */
  readonly others: number
}

export const valueBytes = (form: number): number => (form === codes.DATE ? 4 : 8)

/** A block in the kernel's memory, with the columns that have been parsed so far. */
export class IndexedBlock {
  readonly block: Block
  readonly pieces: IndexedPiece[] = []
  readonly bytes: number
  readonly #kernel: Kernel
  readonly #arena: Arena
  readonly #values = new Map<string, Values>()

  constructor(kernel: Kernel, block: Block) {
    this.block = block
    this.#kernel = kernel
    this.#arena = new Arena(kernel)
    try {
      for (const piece of block.pieces) this.pieces.push(new IndexedPiece(kernel, piece))
    } catch (error) {
      this.release()
      throw error
    }
    this.bytes = this.summaries.reduce((sum, { start, next }) => sum + next - start, 0)
  }

  get summaries(): Summary[] {
    return this.pieces.map(({ summary }) => summary)
  }

  get rows(): number {
    return this.pieces.reduce((sum, { summary }) => sum + summary.rows, 0)
  }

  release(): void {
    for (const piece of this.pieces) piece.release()
    this.#arena.release()
  }

  /** The address of a column's first cell in one piece, and the distance to its next. */
  cells(index: number, place: number): [first: number, stride: number] {
    const [piece, source = null] = [this.pieces[index] as IndexedPiece, this.block.pieces[index]?.columns[place]]
    return typeof source === 'number' ? [piece.cell(source), piece.stride] : [this.#arena.cells([source]), 0]
  }

  /** Starts a vector, and has `fill` put each piece's rows in it, after those of the piece before. */
  fillVector(
    place: number,
    mask: number,
    fill: (first: number, stride: number, row: number, end: number) => void,
  ): void {
    this.#kernel.bytes.fill(0xff, mask, mask + maskBytes(this.rows))
    this.#kernel.exports.startVector()
    let row = 0
    for (const [index, { rows }] of this.summaries.entries()) {
      fill(...this.cells(index, place), row, row + rows)
      row += rows
    }
  }

  values(column: ColumnForm): Values {
    const known = this.#values.get(formKey(column))
    if (known) return known
    const { place, form, precision, scale, isVerbatim } = column
    const { exports } = this.#kernel
    const [data, mask] = [
      this.#arena.allocate(this.rows * valueBytes(form)),
      this.#arena.allocate(maskBytes(this.rows)),
    ]
    let others = 0
    this.fillVector(place, mask, (first, stride, row, end) => {
      others += exports.fillValues(first, stride, row, end, data, mask, form, precision, scale, Number(isVerbatim))
    })
    const values = { data, mask, nulls: exports.nullCount.value, others }
    this.#values.set(formKey(column), values)
    return values
  }
}
