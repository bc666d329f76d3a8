import type { Half } from '../core/relation/node.ts'
import { maskBytes } from '../engine/validity.ts'
import type { PackedVector } from '../engine/vectors.ts'
import { codeBlock } from './code-block.ts'
import { type IndexedBlock, valueBytes } from './indexed-block.ts'
import * as codes from './kernel/codes.ts'
import type { Workbench } from './task-runner.ts'
import { type ColumnForm, formKey, type Range, type ScanResult, type ScanTask, type WantedVector } from './tasks.ts'

const MOST_BYTES_PER_CHARACTER = 3

/** Makes the engine's vectors of some columns of a block. */
export function scanBlock({ vectors, bets }: ScanTask, indexed: IndexedBlock, bench: Workbench): ScanResult {
  const { summaries, rows } = indexed
  const isFaulty = summaries.some(({ fault }) => fault)
  const isPlain = (column: ColumnForm): boolean => indexed.values(column).others === 0
  // A text that is a plain amount is a plain float too, and need not be parsed twice to show it.
  const isPlainAsAmount = ({ place, form, isVerbatim }: ColumnForm): boolean =>
    form === codes.FLOAT &&
    !isVerbatim &&
    vectors.some(
      ({ column, isSpeedBet }) => isSpeedBet && column.place === place && column.scale > 0 && isPlain(column),
    )
  const losesBet = !isFaulty && !bets.every((column) => isPlainAsAmount(column) || isPlain(column))
  if (isFaulty || losesBet || vectors.length === 0) return { summaries, vectors: [], losesBet }
  const { kernel, arena } = bench
  const { exports } = kernel
  const [data, mask] = [arena.allocate(rows * codes.TEXT_BYTES), arena.allocate(maskBytes(rows))]
  const sharedHeap = arena.allocate(indexed.bytes)

  function texts(place: number, unlessParsed: number): PackedVector {
    // A text that is the same in every row is not in the block, and so needs room of its own.
    const characters = indexed.block.pieces.reduce((sum, { columns }, index) => {
      const source = columns[place]
      return sum + (typeof source === 'string' ? source.length * (summaries[index]?.rows ?? 0) : 0)
    }, 0)
    const heap = characters > 0 ? arena.allocate(indexed.bytes + MOST_BYTES_PER_CHARACTER * characters) : sharedHeap
    indexed.fillVector(place, mask, (first, stride, row, end) =>
      exports.fillTexts(first, stride, row, end, data, mask, heap, unlessParsed),
    )
    return {
      data: bench.put(data, rows * codes.TEXT_BYTES),
      validity: exports.nullCount.value > 0 ? bench.put(mask, maskBytes(rows)) : undefined,
      heap: exports.heapBytes.value > 0 ? bench.put(heap, exports.heapBytes.value) : undefined,
    }
  }

  const lost = new Set<string>()
  const coded = new Map<string, Range[]>()
  function halfOfCodes({ coding, isHigh }: Half): PackedVector {
    const key = JSON.stringify(coding)
    if (!coded.has(key)) coded.set(key, codeBlock(coding, indexed, bench, lost))
    return { data: coded.get(key)?.[isHigh ? 0 : 1] }
  }

  function vectorOf({ column, isOthers, half, isSpeedBet }: WantedVector): PackedVector {
    if (half) return halfOfCodes(half)
    if (column.form === codes.EXTENT) {
      indexed.pieces[0]?.fillExtents(data)
      return { data: bench.put(data, rows * valueBytes(column.form)) }
    }
    if (column.form === codes.TEXT) return texts(column.place, 0)
    const values = indexed.values(column)
    if (isSpeedBet && values.others > 0) lost.add(formKey(column))
    if (isOthers) return values.others > 0 ? texts(column.place, values.mask) : {}
    return {
      data: bench.put(values.data, rows * valueBytes(column.form)),
      validity: values.nulls > 0 ? bench.put(values.mask, maskBytes(rows)) : undefined,
    }
  }

  const made = vectors.map(vectorOf)
  return { summaries, vectors: made, losesBet, lostSpeedBets: [...lost] }
}
