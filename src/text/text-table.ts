import { setImmediate } from 'node:timers/promises'
import { problem } from '../core/diagnostics/diagnostic.ts'
import { LostBet } from '../core/relation/node.ts'
import { cutBlocks, newBlock } from './cut-blocks.ts'
import type { Dialect } from './dialect.ts'
import { ownKernel } from './kernel.ts'
import { type Counts, IndexedPiece, type Summary } from './piece.ts'
import type { TextRange } from './records.ts'
import {
  type Block,
  type CellSource,
  CHANGED,
  type ColumnForm,
  formKey,
  type ScanResult,
  type Wanted,
} from './tasks.ts'
import { idleThread, OWN_WORKER, startThreads, type Ticket, threadsFor, type Worker } from './workers.ts'

/** The rows in one file of UTF-8 text. */
export interface TextPart extends TextRange {
  readonly source: string
  readonly dialect: Dialect
  readonly width: number
  /** One for each column of the table. */
  readonly columns: readonly CellSource[]
  /** Whether a row of another width is left out of a scan, rather than a reason to stop it. */
  readonly skipsMisfits?: boolean | undefined
}

/** A piece whose true start is known, with its place among the rows and lines. */
export interface Settled<Part = TextPart> extends Summary {
  readonly part: Part
  /** Its first row's number in the table, from 1. */
  readonly firstRow: number
  readonly firstLine: number
}

/** Stops a scan at text that is not sound. The source's own `validate` says what is wrong. */
export class UnsoundText extends Error {}

export interface TableOptions {
  /** How many threads the job may use. */
  readonly threads: number
  readonly blockBytes?: number | undefined
}

const NOTHING: Wanted = { vectors: [], bets: [] }

interface Entry<Part> {
  block: Block
  readonly parts: Part[]
  /** The worker that was asked to keep it in memory. */
  keeper?: Worker | undefined
}

/**
 * Files of delimited text, cut into blocks that threads can read side by side. A block that starts in the middle of a
 * file guesses where its first record starts. Blocks are then settled in order: one whose guess is not where the block
 * before it ended is read again from there. That also numbers the rows and the lines.
 */
export class TextTable<Part extends TextPart = TextPart> {
  readonly parts: readonly Part[]
  /** How many threads its size is worth, beside the calling one. */
  readonly threads: number
  /** The pieces of each block that has been settled. */
  readonly settled: Settled<Part>[][] = []
  /** Set while each block is printed soon after it is scanned. */
  keepsBlocks = false
  readonly #blocks: Entry<Part>[]
  /** By a column's key: whether its values in the first block are all plain. */
  readonly #startsPlain = new Map<string, boolean>()
  #hasLostBet = false

  constructor(parts: readonly Part[], { threads, blockBytes }: TableOptions) {
    this.parts = parts
    this.#blocks = cutBlocks(parts, blockBytes)
    const bytes = parts.reduce((sum, { start, end }) => sum + end - start, 0)
    this.threads = threadsFor(bytes, threads)
  }

  get blockCount(): number {
    return this.#blocks.length
  }

  /** How many blocks to have under way, so that no thread waits. */
  get blocksAhead(): number {
    return 4 * this.threads
  }

  /** Of the blocks settled so far. */
  get rowCount(): number {
    const last = this.settled.at(-1)?.at(-1)
    return last ? last.firstRow + last.rows - 1 : 0
  }

  /** Goes by the first block. A lost bet wastes a part of a reading, so after one, no other is made. */
  isTakenAsPlain(column: ColumnForm): boolean {
    if (this.#hasLostBet || this.blockCount === 0) return false
    const key = formKey(column)
    if (!this.#startsPlain.has(key)) {
      const ticket = OWN_WORKER.post({
        kind: 'scan',
        block: this.#entry(0).block,
        vectors: [],
        bets: [column],
        keeps: true,
      })
      this.#startsPlain.set(key, !ticket.wait().result.losesBet)
      ticket.recycle()
    }
    return this.#startsPlain.get(key) as boolean
  }

  /** Starts a reading of some columns. Its blocks can be asked for in any order, and more than once. */
  scan(what = NOTHING): (block: number) => Ticket<ScanResult> {
    startThreads(this.threads)
    const posted = new Map<number, { id: number; ticket: Ticket<ScanResult> }>()
    const taken = new Set<number>()
    const post = (index: number, worker = OWN_WORKER): Ticket<ScanResult> => {
      const entry = this.#entry(index)
      const { block } = entry
      if (posted.get(index)?.id !== block.id) {
        entry.keeper = this.keepsBlocks ? worker : undefined
        const ticket = worker.post({ kind: 'scan', block, ...what, keeps: this.keepsBlocks })
        posted.set(index, { id: block.id, ticket })
      }
      return posted.get(index)?.ticket as Ticket<ScanResult>
    }
    /** Gives the next block that nobody has, once the threads have enough. */
    const handOutAfter = (wanted: number): number | undefined => {
      for (let index = wanted + 1; index <= wanted + this.blocksAhead && index < this.blockCount; index++) {
        if (taken.has(index) || posted.has(index)) continue
        const thread = idleThread(this.threads)
        if (!thread) return index
        post(index, thread)
      }
      return undefined
    }
    return (wanted) => {
      if (taken.has(wanted)) taken.clear()
      taken.add(wanted)
      let next = handOutAfter(wanted)
      // Rather than wait for a thread, the calling one scans a later block itself.
      while (!post(wanted).isDone() && next !== undefined) {
        post(next)
        next = handOutAfter(wanted)
      }
      while (this.settled.length <= wanted) this.#settleNext(post)
      const ticket = post(wanted)
      posted.delete(wanted)
      handOutAfter(wanted)
      this.#requireAsExpected(wanted, ticket.wait().result)
      return ticket
    }
  }

  /** Settles the blocks that are left, up to the first fault or until `isEnough`. */
  async survey(signal: AbortSignal, isEnough: () => boolean = () => false): Promise<void> {
    const scan = this.scan()
    while (this.settled.length < this.blockCount && !this.settled.at(-1)?.some(({ fault }) => fault) && !isEnough()) {
      scan(this.settled.length).recycle()
      await setImmediate()
      signal.throwIfAborted()
    }
  }

  /** A settled block, with the worker that should print it. */
  blockAt(index: number): { block: Block; worker: Worker } {
    const { block, keeper } = this.#entry(index)
    return { block, worker: keeper?.isReady ? keeper : (idleThread(this.threads) ?? OWN_WORKER) }
  }

  /** Runs `look` on a settled piece, in the calling thread's kernel. */
  inspect<Result>({ part, start, next }: Settled, look: (piece: IndexedPiece) => Result, mostRows?: number): Result {
    const { source, dialect, width, end } = part
    const piece = new IndexedPiece(ownKernel(), { source, dialect, width, from: start, to: next, end, mostRows })
    try {
      return look(piece)
    } finally {
      piece.release()
    }
  }

  /** The part and the line of a row that has been settled. */
  lineOf(row: number): { part: Part; line: number } | undefined {
    const settled = this.settled.flat().find(({ firstRow, rows }) => row < firstRow + rows)
    if (!settled) return undefined
    const headOf = ({ index, stride }: IndexedPiece): number => index + (row - settled.firstRow) * stride
    const line = this.inspect(settled, (piece) => ownKernel().words[headOf(piece) / 4] as number)
    return { part: settled.part, line: settled.firstLine + line }
  }

  #requireAsExpected(block: number, { summaries, losesBet }: ScanResult): void {
    const known = this.settled[block] as Settled[]
    if (summaries.some(({ rows }, at) => rows !== known[at]?.rows)) throw problem(CHANGED)
    this.#hasLostBet ||= losesBet
    if (losesBet) throw new LostBet()
  }

  #settleNext(post: (block: number) => Ticket<ScanResult>): void {
    const index = this.settled.length
    const entry = this.#entry(index)
    const before = this.settled.at(-1)?.at(-1)
    if (this.settled.at(-1)?.some(({ fault }) => fault)) throw new UnsoundText()
    let { summaries } = post(index).wait().result
    const [first] = entry.block.pieces as [Block['pieces'][number]]
    if (first.isGuess && before) {
      const isRight = summaries[0]?.start === before.next && !summaries[0].fault
      const pieces = [{ ...first, from: before.next, isGuess: false }]
      entry.block = isRight ? { ...entry.block, pieces } : newBlock(pieces)
      summaries = post(index).wait().result.summaries
    }
    let firstRow = this.rowCount + 1
    this.settled.push(
      summaries.map((summary, at) => {
        const part = entry.parts[at] as Part
        const firstLine = first.isGuess && before ? before.firstLine + before.lines : part.firstLine
        firstRow += summary.rows
        return { ...summary, part, firstRow: firstRow - summary.rows, firstLine }
      }),
    )
  }

  #entry(index: number): Entry<Part> {
    const entry = this.#blocks[index]
    if (!entry) throw new RangeError(`There is no block ${index}`)
    return entry
  }
}

export const isSound = ({ fault, misfits, part }: Settled): boolean =>
  !fault && (misfits.length === 0 || Boolean(part.skipsMisfits))

export function totalOf(pieces: readonly Counts[], count: keyof Counts): number {
  return pieces.reduce((sum, piece) => sum + piece[count], 0)
}
