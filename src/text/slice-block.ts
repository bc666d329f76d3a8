import { TABBED_STYLE } from './dialect.ts'
import * as codes from './kernel/codes.ts'
import { Arena, type Kernel } from './kernel.ts'
import { Dictionary } from './pages.ts'
import { linePrinter, type RunPrinter, setStyle } from './print-block.ts'
import { Room } from './room.ts'
import { type Run, tableOf } from './runs.ts'
import type { Workbench } from './task-runner.ts'
import type { PrintResult, PrintStyle, Slices } from './tasks.ts'

/** A dictionary's size, which is more than the partitions that a load may have. */
const MOST_KEYS = 1 << 14
/** Enough for the rows of most blocks, which would otherwise be printed twice. */
const FIRST_ROOM = 1 << 23

/** Prints each partition's rows by themselves, in their order: as lines of text, or as a slice for `encodeSlices`. */
export function sliceBlock(runs: readonly Run[], style: PrintStyle, bench: Workbench): PrintResult {
  const { kernel, arena } = bench
  const { keyCount = 0 } = style
  const types = 'types' in style ? arena.copy(Uint8Array.from(style.types)) : 0
  const printer = 'types' in style ? slicePrinter(arena) : linePrinter(style, bench, FIRST_ROOM)
  const [counts, lengths] = [arena.allocate(4 * MOST_KEYS), arena.allocate(4 * MOST_KEYS)]
  const slices: Slices[] = []
  let [rows, length] = [0, 0]
  for (const run of runs) {
    const found = Arena.within(kernel, (own) => sortByKey(run, keyCount, counts, kernel, own))
    if (!found) return { length, rows }
    const { keys, count } = found
    const printed = printer({ ...run, columns: run.columns.slice(0, -keyCount) }, (table, to, end) =>
      kernel.exports.printSlices(
        table.start,
        table.end,
        types,
        run.start,
        run.firstRow,
        counts,
        counts + 4 * count,
        lengths,
        to,
        end,
      ),
    )
    if (!printed) return { length, rows, refusal: 'formula' }
    const wordsAt = (address: number): Uint32Array => kernel.words.slice(address / 4, address / 4 + count)
    slices.push({ keys, rows: wordsAt(counts), lengths: wordsAt(lengths) })
    length += bench.put(printed.start, printed.end - printed.start, 1)[1]
    rows += (run.end - run.start) / codes.PAIR_BYTES
  }
  return { length, rows, slices }
}

/** Sorts a run's rows by their last columns, and gives the distinct keys. `counts` gets each one's number of rows. */
function sortByKey(
  { columns, start, end, firstRow }: Run,
  keyCount: number,
  counts: number,
  kernel: Kernel,
  arena: Arena,
): { keys: string; count: number } | undefined {
  const { exports } = kernel
  const table = tableOf(columns.slice(-keyCount), arena)
  setStyle(kernel, TABBED_STYLE)
  const keys = new Room(arena, FIRST_ROOM).fill((to, last) =>
    exports.printKeys(table.start, table.end, start, end, firstRow, to, last),
  )
  const codeList = arena.allocate((2 * (end - start)) / codes.PAIR_BYTES)
  const dictionary = new Dictionary(kernel, arena, codes.BYTE_ARRAY, MOST_KEYS, keys.end - keys.start)
  if (!dictionary.lookUp(keys, codeList)) return undefined
  const { count, entries } = dictionary
  const unsorted = arena.allocate(end - start)
  kernel.bytes.copyWithin(unsorted, start, end)
  exports.sortPairs(unsorted, unsorted + end - start, codeList, counts, counts + 4 * count, start)
  const keysEnd = exports.joinKeys(entries.start, entries.end, keys.start) >>> 0
  return { keys: kernel.bytes.toString('utf8', keys.start, keysEnd), count }
}

function slicePrinter(arena: Arena): RunPrinter {
  const room = new Room(arena, FIRST_ROOM)
  return ({ columns }, print) => {
    const table = tableOf(columns, arena)
    return room.fill((to, end) => print(table, to, end))
  }
}
