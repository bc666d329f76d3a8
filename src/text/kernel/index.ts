/** The kernel finds, moves and cuts bytes. What values mean is for SQL to say. */
export { setDialect } from './dialect'
export { expandCodes, lookUp, packCodes, startDictionary } from './dictionary'
export { findExtremes, greatest, least } from './extremes'
export { gather, gatheredNulls, sizeAt, startGathering, widthOf } from './gather'
export { addIdCodes, addTextCodes, splitCodes } from './group-codes'
export { blankRows, comments, indexRows, lines, misfits, next, repeatedHeaders, rows } from './index-rows'
export { hasValues } from './judge-row'
export { firstPairFrom, pairRows, pairShuffledRows } from './pairs'
export { pickRecords, spreadRows, touched } from './pick'
export { mayHoldFormula, printRows, setStyle } from './print-rows'
export { joinKeys, printKeys, printSlices, sortPairs, unpackColumn } from './slices'
export { compress, compressDecimals } from './snappy'
export { fillTexts, fillValues, heapBytes, nullCount, startVector } from './vectors'

export function allocate(bytes: usize): usize {
  return heap.alloc(bytes)
}

export function release(address: usize): void {
  heap.free(address)
}
