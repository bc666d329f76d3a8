import { maskBytes } from '../engine/validity.ts'
import * as codes from './kernel/codes.ts'
import { Arena } from './kernel.ts'
import { compressed, Dictionary, extremesOf, levelsRoom, prependLevels } from './pages.ts'
import { Room, type Stretch } from './room.ts'
import { type Run, tableOf } from './runs.ts'
import type { Workbench } from './task-runner.ts'
import type { EncodedColumn, EncodeTask, PageStyle, PrintResult, Range } from './tasks.ts'

/** A dictionary pays only if each entry stands for a few values. A short block cannot show that, so it gets the least. */
const FEWEST_ENTRIES = 256
const MOST_ENTRIES = 4096
const VALUES_PER_ENTRY = 2
const ENTRY_ROOM = 1 << 19
const FIRST_ROOM_PER_ROW = 64
/** A boolean is a code that stands for itself. */
const SAME_CODES = Uint8Array.of(0, 0, 1, 0)

/** Encodes each column of some rows for Parquet, from the engine's values and the cells of a block. */
export function encodeBlock(runs: readonly Run[], style: PageStyle, bench: Workbench): PrintResult {
  const { kernel, arena } = bench
  const rows = runs.reduce((sum, { start, end }) => sum + (end - start) / codes.PAIR_BYTES, 0)
  const tables = runs.map(({ columns }) => tableOf(columns, arena).start)
  const room = new Room(arena, FIRST_ROOM_PER_ROW * rows, levelsRoom(rows))
  return encodeColumns(rows, style, room, bench, (index, type, start, end) =>
    runs.reduce((to, run, at) => {
      const column = (tables[at] as number) + index * codes.COLUMN_BYTES
      return to && kernel.exports.gather(column, type, run.start, run.end, run.firstRow, to, end)
    }, start),
  )
}

/** As `encodeBlock`, for some slices of one partition. */
export function encodeSlices({ rows, length, style }: EncodeTask, bench: Workbench): PrintResult {
  const { kernel, arena, input } = bench
  const slices = arena.copy(new Uint8Array(input, 0, length))
  const room = new Room(arena, length, levelsRoom(rows))
  return encodeColumns(rows, style, room, bench, (_index, _type, start) =>
    kernel.exports.unpackColumn(slices, slices + length, start),
  )
}

/** `gather` lays out one column's values, as `Room.fill` asks. */
function encodeColumns(
  rows: number,
  { types, compresses }: PageStyle,
  room: Room,
  bench: Workbench,
  gather: (index: number, type: number, start: number, end: number) => number,
): PrintResult {
  if (rows === 0) return { length: 0, rows }
  const { kernel, arena } = bench
  const { exports } = kernel
  const [mask, codeList] = [arena.allocate(maskBytes(rows)), arena.allocate(2 * rows)]
  let length = 0

  function put({ start, end }: Stretch): Range {
    const range = bench.put(start, end - start, 1)
    length = range[0] + range[1]
    return range
  }

  function encode(type: number, index: number, own: Arena): EncodedColumn {
    let values = room.fill((start, end) => {
      exports.startGathering(mask, rows)
      return gather(index, type, start, end)
    })
    const nulls = exports.gatheredNulls.value
    const validity = nulls > 0 ? { start: mask, end: mask + maskBytes(rows) } : undefined
    const most = Math.min(MOST_ENTRIES, Math.max(FEWEST_ENTRIES, 2 ** Math.floor(Math.log2(rows / VALUES_PER_ENTRY))))
    const dictionary = new Dictionary(kernel, own, type, most, ENTRY_ROOM)
    if (type !== codes.BOOLEAN && dictionary.lookUp(values, codeList)) {
      const { entries } = dictionary
      const coded = {
        validity: validity && put(validity),
        entries: put(entries),
        codes: put({ start: codeList, end: codeList + 2 * (rows - nulls) }),
        plainLength: values.end - values.start,
      }
      return { nulls, extremes: extremesOf(kernel, type, entries).map(put), values: coded }
    }
    const extremes = extremesOf(kernel, type, values).map(put)
    if (type === codes.BOOLEAN) {
      exports.packCodes(values.start, values.end, own.copy(SAME_CODES), 1, values.start)
      values = { start: values.start, end: values.start + Math.ceil((rows - nulls) / 8) }
    }
    const start = prependLevels(kernel, values.start, rows, validity && kernel.bytes.subarray(mask, validity.end))
    const body = { start, end: values.end }
    const bytes = put(compresses ? compressed(kernel, own, type, body, values.start) : body)
    return { nulls, extremes, values: { bytes, plainLength: body.end - body.start } }
  }

  const columns = types.map((type, index) => Arena.within(kernel, (own) => encode(type, index, own)))
  return { length, rows, columns }
}
