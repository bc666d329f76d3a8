import type { Vector } from '../engine/vectors.ts'
import type { PrintTask } from '../text/tasks.ts'
import type { Settled, TextTable } from '../text/text-table.ts'
import { Batch, inParts, type MeasuredChunk, MOST_TASK_BYTES, measured, pickedIndexBytes, type Shape } from './batch.ts'
import { CannotStream, type OutputFile } from './output-file.ts'
import type { Printing } from './plan-printing.ts'

/** A join may give many rows for each of the source's, and they should not all wait for the block's end. */
const MOST_ROWS_WAITING = 1 << 16

const MOST_PICKED_INDEX_BYTES = 2 * MOST_TASK_BYTES

/** A block has too many rows to give each one the cells of a join's other side. The engine must give those. */
export class CannotPick extends Error {}

/** Sorts the engine's rows by the block of the source that they came from, and has each block's printed in turn. */
export class Splicer {
  readonly table: TextTable
  readonly #printing: Printing
  readonly #shape: Shape
  readonly #style: PrintTask['style']
  readonly #file: OutputFile
  readonly #batches = new Map<number, Batch>()
  readonly #ended = new Set<number>()
  /** The blocks before this one have been printed. */
  #next = 0

  constructor(table: TextTable, printing: Printing, shape: Shape, style: PrintTask['style'], file: OutputFile) {
    this.table = table
    this.#printing = printing
    this.#shape = shape
    this.#style = style
    this.#file = file
  }

  /** Takes rows that all come from one block. */
  readonly takeOfBlock = (rows: number, vectors: Vector[]): void => {
    const block = this.#blockOf(positionAt(vectors, 0))
    if (block < this.#next) throw new CannotStream()
    const blockRows = this.#endOf(block) - this.#firstRow(block)
    if (blockRows * pickedIndexBytes(this.#shape) > MOST_PICKED_INDEX_BYTES) throw new CannotPick()
    const batch = this.#addTo(block, measured({ vectors, rows, from: 0, to: rows }, this.#shape))
    if (batch.rows > blockRows || batch.bytes > MOST_TASK_BYTES) throw new CannotStream()
  }

  /** Takes rows in the source's order, from any number of blocks. */
  readonly takeInOrder = (rows: number, vectors: Vector[]): void => {
    for (let from = 0; from < rows; ) {
      const block = this.#blockOf(positionAt(vectors, from))
      if (block < this.#next) throw new TypeError('Rows came after their block had ended')
      while (this.#next < block) this.#end(this.#next)
      const to = firstAtOrAbove(vectors, from, rows, this.#endOf(block))
      const rowBytes = this.#rowBytes(block)
      for (const part of inParts({ vectors, rows, from, to }, this.#shape, rowBytes)) {
        const batch = this.#addTo(block, part)
        if (batch.rows >= MOST_ROWS_WAITING || batch.bytes + batch.rows * rowBytes >= MOST_TASK_BYTES)
          this.#printBatch(block)
      }
      from = to
    }
  }

  readonly endBlock = (source: object, block: number): void => {
    if (source === this.table) this.#end(block)
  }

  finish(): void {
    while (this.#next < this.table.blockCount) this.#end(this.#next)
  }

  /** Without a batch, every row of the block is printed. */
  print(index: number, batch: Batch | undefined): void {
    const { block, worker } = this.table.blockAt(index)
    const { columns, isShuffled } = this.#printing
    const rows = (this.table.settled[index] as Settled[]).map(({ rows }) => rows)
    const splice = { block, firstRow: this.#firstRow(index), rows }
    const [packed, buffer] = batch?.pack(this.#shape) ?? []
    const given = packed && { ...packed, isShuffled }
    this.#file.add(worker.post({ kind: 'print', splice, columns, given, style: this.#style }, buffer))
  }

  #addTo(block: number, part: MeasuredChunk): Batch {
    const batch = this.#batches.get(block) ?? new Batch()
    this.#batches.set(block, batch)
    batch.add(part)
    return batch
  }

  #end(block: number): void {
    this.#ended.add(block)
    while (this.#ended.delete(this.#next)) this.#printBatch(this.#next++)
  }

  #printBatch(block: number): void {
    const batch = this.#batches.get(block)
    if (this.#batches.delete(block)) this.print(block, batch)
  }

  /** For a row whose block has been printed already, it gives some block before `#next`. */
  #blockOf(position: number): number {
    let block = this.#next - 1
    while (position >= this.#firstRow(block + 1)) block++
    return block
  }

  #firstRow(block: number): number {
    return this.table.settled[block]?.[0]?.firstRow ?? Number.POSITIVE_INFINITY
  }

  /** The average length of a block's rows in the source. */
  #rowBytes(block: number): number {
    const bytes = (this.table.settled[block] ?? []).reduce((sum, { start, next }) => sum + next - start, 0)
    return bytes / (this.#endOf(block) - this.#firstRow(block))
  }

  #endOf(block: number): number {
    const { firstRow = 0, rows = 0 } = this.table.settled[block]?.at(-1) ?? {}
    return firstRow + rows
  }
}

function positionAt([positions]: readonly Vector[], row: number): number {
  const bytes = positions?.data as Buffer
  return bytes.readUInt32LE(8 * row) + bytes.readUInt32LE(8 * row + 4) * 2 ** 32
}

/** The first of these rows whose position is at least `bound`, or else `to`. */
function firstAtOrAbove(vectors: readonly Vector[], from: number, to: number, bound: number): number {
  let [low, high] = [from, to]
  while (low < high) {
    const middle = (low + high) >> 1
    if (positionAt(vectors, middle) < bound) low = middle + 1
    else high = middle
  }
  return low
}
