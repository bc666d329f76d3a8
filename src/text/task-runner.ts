import { encodeBlock, encodeSlices } from './encode-block.ts'
import { IndexedBlock } from './indexed-block.ts'
import { Arena, type Kernel } from './kernel.ts'
import { printBlock } from './print-block.ts'
import { runsOf } from './runs.ts'
import { scanBlock } from './scan-block.ts'
import { sliceBlock } from './slice-block.ts'
import type { Block, Results, Task } from './tasks.ts'

/** What a task works with. */
export interface Workbench {
  readonly kernel: Kernel
  /** Released when the task ends. */
  readonly arena: Arena
  /** The buffer that came with the task. It must be read before anything is put, since the result overwrites it. */
  readonly input: ArrayBuffer
  /** Indexes a block, until the task ends. */
  index(block: Block): IndexedBlock
  /** Adds some of the kernel's bytes to the result's buffer, and gives their offset and length there. */
  put(address: number, length: number, alignment?: number): [offset: number, length: number]
}

/** A block may be kept for printing and then not be printed, so the oldest are dropped. */
const MOST_KEPT_BYTES = 24 << 20
const MOST_KEPT_BLOCKS = 16
const VECTOR_ALIGNMENT = 16

/** Runs tasks on one thread. `buffer` holds a task's bytes and then its result's, and the caller may take it away. */
export class TaskRunner {
  buffer = new ArrayBuffer(0)
  readonly #kernel: Kernel
  readonly #kept = new Map<number, IndexedBlock>()
  #length = 0

  constructor(kernel: Kernel) {
    this.#kernel = kernel
  }

  run(task: Task): Results[Task['kind']] {
    const arena = new Arena(this.#kernel)
    const indexes: IndexedBlock[] = []
    const index = (block: Block): IndexedBlock => {
      const indexed = new IndexedBlock(this.#kernel, block)
      indexes.push(indexed)
      return indexed
    }
    const bench: Workbench = { kernel: this.#kernel, arena, input: this.buffer, index, put: this.#put }
    const block = task.kind === 'scan' ? task.block : task.kind === 'print' ? task.splice?.block : undefined
    this.#length = 0
    try {
      if (task.kind === 'scan') return scanBlock(task, this.#indexed(task.block), bench)
      if (task.kind === 'encode') return encodeSlices(task, bench)
      const runs = runsOf(task, block && this.#indexed(block), bench)
      if (!runs) return { length: 0, rows: 0, refusal: 'order' }
      if (task.style.keyCount) return sliceBlock(runs, task.style, bench)
      return 'types' in task.style ? encodeBlock(runs, task.style, bench) : printBlock(runs, task.style, bench)
    } finally {
      arena.release()
      for (const indexed of indexes) indexed.release()
      if (block && !(task.kind === 'scan' && task.keeps)) this.#forget(block.id)
      for (const id of this.#kept.keys()) if (this.#isCrowded) this.#forget(id)
    }
  }

  get #isCrowded(): boolean {
    const bytes = [...this.#kept.values()].reduce((sum, { bytes }) => sum + bytes, 0)
    return bytes > MOST_KEPT_BYTES || this.#kept.size > MOST_KEPT_BLOCKS
  }

  #indexed(block: Block): IndexedBlock {
    const indexed = this.#kept.get(block.id) ?? new IndexedBlock(this.#kernel, block)
    this.#kept.set(block.id, indexed)
    return indexed
  }

  #forget(id: number): void {
    this.#kept.get(id)?.release()
    this.#kept.delete(id)
  }

  readonly #put: Workbench['put'] = (address, length, alignment = VECTOR_ALIGNMENT) => {
    const offset = Math.ceil(this.#length / alignment) * alignment
    if (offset + length > this.buffer.byteLength) {
      const written = new Uint8Array(this.buffer, 0, this.#length)
      this.buffer = Buffer.allocUnsafeSlow(Math.ceil(1.5 * (offset + length))).buffer
      new Uint8Array(this.buffer).set(written)
    }
    new Uint8Array(this.buffer).set(this.#kernel.bytes.subarray(address, address + length), offset)
    this.#length = offset + length
    return [offset, length]
  }
}
