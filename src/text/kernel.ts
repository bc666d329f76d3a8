import { readFileSync } from 'node:fs'
import { CELL_BYTES, IS_NULL, MARGIN_BYTES } from './kernel/codes.ts'
import { dateText, floatText } from './rare-values.ts'

type Counter =
  | 'rows'
  | 'lines'
  | 'blankRows'
  | 'comments'
  | 'repeatedHeaders'
  | 'misfits'
  | 'next'
  | 'nullCount'
  | 'heapBytes'
  | 'mayHoldFormula'
  | 'gatheredNulls'
  | 'least'
  | 'greatest'
type ForReading = 'setDialect' | 'indexRows' | 'hasValues' | 'startVector' | 'fillTexts' | 'fillValues'
type ForGroups = 'addIdCodes' | 'addTextCodes' | 'splitCodes'
type ForLines = 'pairRows' | 'pairShuffledRows' | 'firstPairFrom' | 'setStyle' | 'printRows'
type ForPicking = 'pickRecords' | 'spreadRows'
type ForPages = 'startGathering' | 'gather' | 'widthOf' | 'sizeAt' | 'findExtremes' | 'compress' | 'compressDecimals'
type ForSlices = 'printKeys' | 'joinKeys' | 'sortPairs' | 'printSlices' | 'unpackColumn'
type ForDictionaries = 'startDictionary' | 'lookUp' | 'expandCodes' | 'packCodes'

/** What `kernel/index.ts` exports. Addresses, counts and switches are all numbers here. */
interface Exports
  extends Record<Counter, { readonly value: number }>,
    Record<
      ForReading | ForGroups | ForLines | ForPicking | ForPages | ForSlices | ForDictionaries,
      (...numbers: number[]) => number
    > {
  readonly memory: { readonly buffer: ArrayBuffer }
  allocate(bytes: number): number
  release(address: number): void
}

/** Node's own types leave it out. */
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object
  Instance: new (module: object, imports: object) => { exports: Exports }
}

let compiled: object | undefined

/** Compiled once for a process, and handed to its threads. The build puts the file beside this code. */
export function kernelModule(): object {
  compiled ??= new WebAssembly.Module(readFileSync(new URL('kernel.wasm', import.meta.url)))
  return compiled
}

/** One thread's instance of the kernel, with its memory. */
export class Kernel {
  readonly exports: Exports
  #bytes = Buffer.alloc(0)
  #words = new Uint32Array(0)

  constructor(module = kernelModule()) {
    const printing =
      (textOf: (value: number) => string) =>
      (to: number, value: number): number =>
        to + this.bytes.write(textOf(value), to >>> 0, 'latin1')
    const imports = { 'print-values': { printRareFloat: printing(floatText), printRareDate: printing(dateText) } }
    this.exports = new WebAssembly.Instance(module, imports).exports
  }

  /** Growing the memory empties every view of it, so ask again after each allocation. */
  get bytes(): Buffer {
    if (this.#bytes.length === 0) this.#bytes = Buffer.from(this.exports.memory.buffer)
    return this.#bytes
  }

  get words(): Uint32Array {
    if (this.#words.length === 0) this.#words = new Uint32Array(this.exports.memory.buffer)
    return this.#words
  }
}

let own: Kernel | undefined

/** The instance for the thread that runs jobs. */
export function ownKernel(): Kernel {
  own ??= new Kernel()
  return own
}

/** Pieces of the kernel's memory that are given back together. */
export class Arena {
  readonly #kernel: Kernel
  #addresses: number[] = []

  constructor(kernel: Kernel) {
    this.#kernel = kernel
  }

  static within<Result>(kernel: Kernel, work: (arena: Arena) => Result): Result {
    const arena = new Arena(kernel)
    try {
      return work(arena)
    } finally {
      arena.release()
    }
  }

  allocate(bytes: number): number {
    const address = this.#kernel.exports.allocate(bytes + 2 * MARGIN_BYTES) >>> 0
    this.#addresses.push(address)
    return address + MARGIN_BYTES
  }

  /** Gives 0 for no bytes. */
  copy(bytes: Uint8Array | undefined): number {
    if (!bytes) return 0
    const address = this.allocate(bytes.length)
    this.#kernel.bytes.set(bytes, address)
    return address
  }

  /** Gives the address of one cell for each text. */
  cells(texts: readonly (string | null)[]): number {
    const cells = this.allocate(texts.reduce((sum, text) => sum + CELL_BYTES + 3 * (text?.length ?? 0), 0))
    const { bytes, words } = this.#kernel
    let at = cells + texts.length * CELL_BYTES
    for (const [index, text] of texts.entries()) {
      const length = bytes.write(text ?? '', at, 3 * (text?.length ?? 0))
      words.set([at, text === null ? IS_NULL : length], (cells + index * CELL_BYTES) / 4)
      at += length
    }
    return cells
  }

  release(): void {
    for (const address of this.#addresses) this.#kernel.exports.release(address)
    this.#addresses = []
  }
}
