import type { Coding } from '../core/relation/node.ts'
import { MOST_PLAIN_DIGITS } from '../core/values/plain.ts'
import { maskBytes } from '../engine/validity.ts'
import type { IndexedBlock } from './indexed-block.ts'
import { INT, TEXT_TABLE_BYTES } from './kernel/codes.ts'
import type { Workbench } from './task-runner.ts'
import { formKey, GROUP_CODES, type Range } from './tasks.ts'

const [CODE_BYTES, HALF_BYTES] = [4, 2]

/** The two halves of each row's group code, the high one first. The names of any bets that fail go in `lost`. */
export function codeBlock({ keys, lows }: Coding, indexed: IndexedBlock, bench: Workbench, lost: Set<string>): Range[] {
  const [{ kernel, arena }, { rows }] = [bench, indexed]
  const { exports } = kernel
  const codes = arena.allocate(rows * CODE_BYTES)
  kernel.bytes.fill(0, codes, codes + rows * CODE_BYTES)
  let [misses, unit] = [0, 1]
  for (const key of keys) {
    const { place, count } = key
    if ('texts' in key) {
      const [known, table] = [arena.cells(key.texts), arena.allocate(TEXT_TABLE_BYTES)]
      kernel.bytes.fill(0, table, table + TEXT_TABLE_BYTES)
      indexed.fillVector(place, arena.allocate(maskBytes(rows)), (first, stride, row, end) => {
        misses += exports.addTextCodes(first, stride, row, end, known, table, count, unit, codes)
      })
    } else {
      const column = { place, form: INT, precision: MOST_PLAIN_DIGITS, scale: 0, isVerbatim: true }
      const ids = indexed.values(column)
      if (ids.others > 0) lost.add(formKey(column))
      misses += ids.others + exports.addIdCodes(ids.data, ids.nulls && ids.mask, rows, key.least, count, unit, codes)
    }
    unit *= count
  }
  if (misses > 0) lost.add(GROUP_CODES)
  const halves = [arena.allocate(rows * HALF_BYTES), arena.allocate(rows * HALF_BYTES)] as const
  exports.splitCodes(codes, rows, lows, ...halves)
  return halves.map((half) => bench.put(half, rows * HALF_BYTES))
}
