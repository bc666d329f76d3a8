/** Sorts a block's rows by partition, and packs each partition's for Parquet. `SLICE_HEAD_BYTES` describes a slice. */
import { COLUMN_BYTES, PAIR_BYTES, SLICE_HEAD_BYTES } from './codes'
import { gather, gatherNulls, maskLength, startGathering } from './gather'
import { printRows } from './print-rows'

/** As `printRows`, but each line has its length ahead of it, as a dictionary takes texts. */
export function printKeys(
  columns: usize,
  columnsEnd: usize,
  pair: usize,
  endPair: usize,
  firstRow: u32,
  to: usize,
  end: usize,
): usize {
  for (; pair < endPair; pair += PAIR_BYTES) {
    const next = printRows(columns, columnsEnd, pair, pair + PAIR_BYTES, firstRow, to + 4, end)
    if (next === 0) return 0
    store<u32>(to, next - to - 4)
    to = next
  }
  return to
}

/**
 * Copies the pairs to `to` in the order of their codes, and otherwise in their own. `ends` gets a word for each of the
 * `count` codes: the address at which its pairs end.
 */
export function sortPairs(pair: usize, endPair: usize, codes: usize, count: u32, ends: usize, to: usize): void {
  memory.fill(ends, 0, 4 * count)
  for (let at = codes; at < codes + (2 * (endPair - pair)) / PAIR_BYTES; at += 2) {
    const size = ends + 4 * u32(load<u16>(at))
    store<u32>(size, load<u32>(size) + PAIR_BYTES)
  }
  for (let at = ends; at < ends + 4 * count; at += 4) {
    const size = load<u32>(at)
    store<u32>(at, to)
    to += size
  }
  for (; pair < endPair; pair += PAIR_BYTES, codes += 2) {
    const end = ends + 4 * u32(load<u16>(codes))
    const place = load<u32>(end)
    store<u64>(place, load<u64>(pair))
    store<u32>(end, place + PAIR_BYTES)
  }
}

/** `types` has a byte for each column. Gives the slice's end, or 0 if it does not fit. */
export function packSlice(
  columns: usize,
  columnsEnd: usize,
  types: usize,
  pair: usize,
  endPair: usize,
  firstRow: u32,
  slice: usize,
  end: usize,
): usize {
  const rows = u32(endPair - pair) / PAIR_BYTES
  let to = slice + SLICE_HEAD_BYTES
  for (let column = columns; column < columnsEnd; column += COLUMN_BYTES) {
    const values = to + 4 + maskLength(rows)
    if (values > end) return 0
    startGathering(to + 4, rows)
    const next = gather(column, load<u8>(types++), pair, endPair, firstRow, values, end)
    if (next === 0) return 0
    store<u32>(to, next - values)
    to = next
  }
  store<u32>(slice, to - slice)
  store<u32>(slice, rows, 4)
  store<u32>(slice, SLICE_HEAD_BYTES, 8)
  return to
}

/** As `gather`, for the next column of each of these slices. There must be room for all their bytes. */
export function unpackColumn(slice: usize, end: usize, to: usize): usize {
  for (; slice < end; slice += load<u32>(slice)) {
    const rows = load<u32>(slice, 4)
    const column = slice + load<u32>(slice, 8)
    const length = load<u32>(column)
    const values = column + 4 + maskLength(rows)
    gatherNulls(column + 4, rows)
    memory.copy(to, values, length)
    store<u32>(slice, values + length - slice, 8)
    to += length
  }
  return to
}
