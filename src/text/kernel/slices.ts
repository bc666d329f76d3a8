/** Sorts a block's rows by partition, and packs each partition's for Parquet. `SLICE_HEAD_BYTES` describes a slice. */
import { copyLoosely } from './bytes'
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

/** Copies a dictionary's texts without their lengths, and gives their end. */
export function joinKeys(entry: usize, end: usize, to: usize): usize {
  for (; entry < end; entry += 4 + load<u32>(entry)) {
    copyLoosely(to, entry + 4, load<u32>(entry))
    to += load<u32>(entry)
  }
  return to
}

/** Copies the pairs to `to` in the order of their codes, and otherwise in their own. `counts` gets each code's number. */
export function sortPairs(pair: usize, endPair: usize, codes: usize, counts: usize, countsEnd: usize, to: usize): void {
  memory.fill(counts, 0, countsEnd - counts)
  for (let at = codes; at < codes + 2 * ((endPair - pair) / PAIR_BYTES); at += 2) {
    const count = counts + 4 * u32(load<u16>(at))
    store<u32>(count, load<u32>(count) + 1)
  }
  // Meanwhile, each count stands for the address of its code's next pair.
  for (let at = counts, start = to; at < countsEnd; at += 4) {
    const count = load<u32>(at)
    store<u32>(at, start)
    start += count * PAIR_BYTES
  }
  for (; pair < endPair; pair += PAIR_BYTES, codes += 2) {
    const next = counts + 4 * u32(load<u16>(codes))
    const place = load<u32>(next)
    store<u64>(place, load<u64>(pair))
    store<u32>(next, place + PAIR_BYTES)
  }
  for (let at = counts; at < countsEnd; at += 4) {
    const end = load<u32>(at)
    store<u32>(at, (end - to) / PAIR_BYTES)
    to = end
  }
}

/**
 * For each of the counts, prints so many of the pairs: as a slice if there are `types`, or else as lines. `lengths` gets
 * a word for each. Gives the end of them all, or 0 if they do not fit.
 */
export function printSlices(
  columns: usize,
  columnsEnd: usize,
  types: usize,
  pair: usize,
  firstRow: u32,
  counts: usize,
  countsEnd: usize,
  lengths: usize,
  to: usize,
  end: usize,
): usize {
  for (; counts < countsEnd && to !== 0; counts += 4, lengths += 4) {
    const endPair = pair + load<u32>(counts) * PAIR_BYTES
    const next =
      types === 0
        ? printRows(columns, columnsEnd, pair, endPair, firstRow, to, end)
        : packSlice(columns, columnsEnd, types, pair, endPair, firstRow, to, end)
    store<u32>(lengths, next - to)
    pair = endPair
    to = next
  }
  return to
}

/** `types` has a byte for each column. Gives the slice's end, or 0 if it does not fit. */
function packSlice(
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
