import { LostBet } from '../core/relation/node.ts'
import { MOST_PLAIN_DIGITS } from '../core/values/plain.ts'
import type { Feed } from '../engine/callbacks.ts'
import type { PackedVector, VectorType } from '../engine/vectors.ts'
import * as codes from './kernel/codes.ts'
import type { Wanted, WantedVector } from './tasks.ts'
import { isSound, type Settled, type TextTable, UnsoundText } from './text-table.ts'

const TYPES: Readonly<Record<number, VectorType>> = {
  [codes.INT]: 'int',
  [codes.EXTENT]: 'int',
  [codes.FLOAT]: 'float',
  [codes.DATE]: 'date',
  [codes.DATETIME]: 'timestamp',
  [codes.INSTANT]: 'timestamp',
}
const WORD = 2 ** 32

function typeOf({ column: { form, scale }, isOthers, half }: WantedVector): VectorType {
  if (half) return { codes: half.isHigh ? half.coding.highs : half.coding.lows }
  return form === codes.TEXT || isOthers ? 'text' : (TYPES[form] ?? { precision: MOST_PLAIN_DIGITS, scale })
}

/** Hands the engine the vectors of some columns and then, if `isNumbered`, each row's number. `lost` collects the lost speed bets. */
export function feedOf(table: TextTable, wanted: Wanted, isNumbered: boolean, lost: Set<string>): Feed {
  const types = wanted.vectors.map(typeOf)
  let scan: ReturnType<TextTable['scan']> | undefined
  let numbers = new Int32Array(0)
  return {
    types: isNumbered ? [...types, 'int'] : types,
    source: table,
    blockCount: table.blockCount,
    read(block, fill) {
      scan ??= table.scan(wanted)
      const ticket = scan(block)
      const pieces = table.settled[block] as [Settled, ...Settled[]]
      if (!pieces.every(isSound)) throw new UnsoundText()
      const rows = pieces.reduce((sum, { rows }) => sum + rows, 0)
      const { result, buffer } = ticket.wait()
      if (result.lostSpeedBets?.length) {
        for (const name of result.lostSpeedBets) lost.add(name)
        throw new LostBet()
      }
      const vectors = result.vectors.map((vector): [PackedVector, ArrayBuffer] => [vector, buffer])
      if (isNumbered) {
        if (numbers.length < 2 * rows) numbers = new Int32Array(4 * rows)
        countUp(numbers, pieces[0].firstRow, rows)
        vectors.push([{ data: [0, 8 * rows] }, numbers.buffer])
      }
      fill(rows, vectors)
      ticket.recycle()
    },
  }
}

/** Writes 64-bit numbers as pairs of words, which is many times faster than by way of `BigInt`. */
function countUp(words: Int32Array, first: number, count: number): void {
  let low = first | 0
  let high = Math.floor(first / WORD) | 0
  for (let at = 0; at < 2 * count; at += 2) {
    words[at] = low
    words[at + 1] = high
    low = (low + 1) | 0
    if (low === 0) high++
  }
}
