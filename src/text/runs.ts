import type { Dialect } from './dialect.ts'
import type { IndexedBlock } from './indexed-block.ts'
import * as codes from './kernel/codes.ts'
import type { Arena } from './kernel.ts'
import type { IndexedPiece, Piece } from './piece.ts'
import type { Stretch } from './room.ts'
import type { Workbench } from './task-runner.ts'
import { CHANGED, type PickedRecords, type PrintTask } from './tasks.ts'

/** The five words by which the kernel finds a column's values. `COLUMN_BYTES` describes them. */
export type ColumnWords = [form: number, data: number, stride: number, validity: number, heap: number]

interface Home {
  readonly heads: number
  readonly dialect: Dialect
}

/** The rows to print from one piece of a block. */
export interface Run {
  /** The number, in the block, of the piece's first row. */
  readonly firstRow: number
  /** The addresses of its first pair of row numbers, and of the end of its last. */
  readonly start: number
  readonly end: number
  readonly columns: readonly ColumnWords[]
  /** For each column of cells: the address of its first row's head, and how its text is written. */
  readonly homes: readonly (Home | undefined)[]
}

/** Puts the descriptions of some columns in the kernel's memory. */
export function tableOf(columns: readonly ColumnWords[], arena: Arena): Stretch {
  const start = arena.copy(new Uint8Array(Uint32Array.from(columns.flat()).buffer))
  return { start, end: start + columns.length * codes.COLUMN_BYTES }
}

/** Puts a task's rows in the kernel's memory, in order. Undefined if they have no one order, or lie outside the block. */
export function runsOf(task: PrintTask, indexed: IndexedBlock | undefined, bench: Workbench): Run[] | undefined {
  const { splice, given } = task
  if (indexed?.summaries.some(({ fault, rows }, index) => fault || rows !== splice?.rows[index]))
    throw new Error(CHANGED)
  const { kernel, arena } = bench
  const input = given ? arena.copy(new Uint8Array(bench.input, 0, given.length)) : 0
  const addressOf = (range: readonly [number, number] | undefined): number => (range ? input + range[0] : 0)
  const count = given?.count ?? indexed?.rows ?? 0
  const pairs = arena.allocate(Math.max(count, indexed?.rows ?? 0) * codes.PAIR_BYTES)
  const positions = splice ? addressOf(given?.vectors[0]?.data) : 0
  if (!given?.isShuffled) kernel.exports.pairRows(positions, splice?.firstRow ?? 0, count, pairs)
  else if (!kernel.exports.pairShuffledRows(positions, splice?.firstRow ?? 0, count, indexed?.rows ?? 0, pairs))
    return undefined

  const firstPicked = splice ? 1 : 0
  const picked = (given?.picked ?? []).map((records, at) => {
    const block = indexPicked(records, bench)
    const [validity, rows] = [addressOf(given?.vectors[firstPicked + at]?.validity), indexed?.rows ?? count]
    // Each record goes to the row that it is printed with, so that its cells are found as the block's are.
    if (splice || validity)
      block.pieces[0]?.rearrange(rows, (from, stride, to) =>
        kernel.exports.spreadRows(from, stride, validity, count, positions, splice?.firstRow ?? 0, to, rows),
      )
    return block
  })

  function columnsIn(piece: number, firstRow: number): Pick<Run, 'columns' | 'homes'> {
    const homes: Home[] = []
    let taken = firstPicked + picked.length
    const columns = task.columns.map((column, at): ColumnWords => {
      if (typeof column === 'number') {
        const { data, validity, heap } = given?.vectors[taken++] ?? {}
        return [column, addressOf(data), codes.BY_RESULT_ROW, addressOf(validity), addressOf(heap)]
      }
      const block = column?.picked === undefined ? indexed : picked[column.picked]
      if (!column || !block) return [codes.CELLS, arena.cells([null]), 0, 0, 0]
      if (column.form === codes.TEXT) {
        const [own, rowsBefore] = block === indexed ? [piece, 0] : [0, firstRow]
        const [first, stride] = block.cells(own, column.place)
        const heads = (block.pieces[own] as IndexedPiece).index + rowsBefore * stride
        homes[at] = { heads, dialect: (block.block.pieces[own] as Piece).dialect }
        return [codes.CELLS, first + rowsBefore * stride, stride, 0, 0]
      }
      const { data, mask, nulls, others } = block.values(column)
      if (others > 0) throw new Error(CHANGED)
      return [column.form, data, codes.BY_SOURCE_ROW, nulls > 0 ? mask : 0, 0]
    })
    return { columns, homes }
  }

  const runs: Run[] = []
  let [start, firstRow] = [pairs, 0]
  for (const [piece, rows] of (splice?.rows ?? [count]).entries()) {
    const end = kernel.exports.firstPairFrom(start, pairs + count * codes.PAIR_BYTES, firstRow + rows) >>> 0
    if (end > start) runs.push({ firstRow, start, end, ...columnsIn(piece, firstRow) })
    start = end
    firstRow += rows
  }
  return start === pairs + count * codes.PAIR_BYTES ? runs : undefined
}

function indexPicked({ range, count, ...layout }: PickedRecords, { input, index }: Workbench): IndexedBlock {
  const [source, end] = [new Uint8Array(input, ...range), range[1]]
  const block = index({ id: 0, pieces: [{ ...layout, source, from: 0, to: end, end }] })
  if (block.summaries[0]?.fault || block.rows !== count) throw new Error(CHANGED)
  return block
}
