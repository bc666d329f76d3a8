import { type Style, TABBED_STYLE } from './dialect.ts'
import * as codes from './kernel/codes.ts'
import { Arena, type Kernel } from './kernel.ts'
import { Dictionary } from './pages.ts'
import { linePrinter, type RunPrinter, setStyle } from './print-block.ts'
import { Room, type Stretch } from './room.ts'
import { type Run, tableOf } from './runs.ts'
import type { Workbench } from './task-runner.ts'
import type { PageStyle, PrintResult, PrintStyle, Slices } from './tasks.ts'

/** A dictionary's size, which is more than the partitions that a load may have. */
const MOST_KEYS = 1 << 14
const KEY_STYLE: Style = { ...TABBED_STYLE, newline: '' }
const FIRST_ROOM = 1 << 20

/** Prints each partition's rows by themselves, in their order: as lines of text, or as a slice for `encodeSlices`. */
export function sliceBlock(runs: readonly Run[], style: PrintStyle, bench: Workbench): PrintResult {
  const print = 'types' in style ? slicePacker(style, bench) : linePrinter(style, bench)
  const slices: Slices = { keys: [], rows: [], lengths: [] }
  let [rows, length] = [0, 0]
  const take = ({ start, end }: Stretch): void => {
    length += bench.put(start, end - start, 1)[1]
  }
  for (const run of runs) {
    const partitions = Arena.within(bench.kernel, (own) => byPartition(run, style.keyCount ?? 0, bench.kernel, own))
    if (!partitions) return { length, rows }
    for (const [key, part] of partitions) {
      const [before, count] = [length, (part.end - part.start) / codes.PAIR_BYTES]
      if (!print(part, take)) return { length, rows, refusal: 'formula' }
      slices.keys.push(key)
      slices.rows.push(count)
      slices.lengths.push(length - before)
      rows += count
    }
  }
  return { length, rows, slices }
}

/** Sorts a run's rows by partition. Gives each one's key, with a run of its rows that leaves the key's columns out. */
function byPartition(run: Run, keyCount: number, kernel: Kernel, arena: Arena): [string, Run][] | undefined {
  const { exports } = kernel
  const table = tableOf(run.columns.slice(-keyCount), arena)
  setStyle(kernel, KEY_STYLE)
  const keys = new Room(arena, FIRST_ROOM).fill((to, end) =>
    exports.printKeys(table.start, table.end, run.start, run.end, run.firstRow, to, end),
  )
  const pairBytes = run.end - run.start
  const codeList = arena.allocate((2 * pairBytes) / codes.PAIR_BYTES)
  const dictionary = new Dictionary(kernel, arena, codes.BYTE_ARRAY, MOST_KEYS, keys.end - keys.start)
  if (!dictionary.lookUp(keys, codeList)) return undefined
  const ends = arena.allocate(4 * dictionary.count)
  const unsorted = arena.allocate(pairBytes)
  const { bytes, words } = kernel
  bytes.copyWithin(unsorted, run.start, run.end)
  exports.sortPairs(unsorted, unsorted + pairBytes, codeList, dictionary.count, ends, run.start)

  const { firstRow, homes } = run
  const columns = run.columns.slice(0, -keyCount)
  const partitions: [string, Run][] = []
  let [start, entry] = [run.start, dictionary.entries.start]
  for (const end of words.subarray(ends / 4, ends / 4 + dictionary.count)) {
    const next = entry + 4 + bytes.readUInt32LE(entry)
    partitions.push([bytes.toString('utf8', entry + 4, next), { firstRow, start, end, columns, homes }])
    start = end
    entry = next
  }
  return partitions
}

function slicePacker(style: PageStyle, { kernel, arena }: Workbench): RunPrinter {
  const types = arena.copy(Uint8Array.from(style.types))
  const room = new Room(arena, FIRST_ROOM)
  let table: Stretch
  let columns: Run['columns'] | undefined
  return (run, take) => {
    if (run.columns !== columns) table = tableOf(run.columns, arena)
    columns = run.columns
    const { start, end, firstRow } = run
    take(
      room.fill((to, last) => kernel.exports.packSlice(table.start, table.end, types, start, end, firstRow, to, last)),
    )
    return true
  }
}
