import { setImmediate } from 'node:timers/promises'
import type { PrintedRows } from '../connectors/connector.ts'
import type { Program } from '../core/plan/compile.ts'
import { LostBet } from '../core/relation/node.ts'
import type { Sql } from '../core/sql/sql.ts'
import type { CallOptions, Engine } from '../engine/engine.ts'
import { entryBytes, type Vector } from '../engine/vectors.ts'
import { HeldText } from '../text/held-text.ts'
import type { PrintTask } from '../text/tasks.ts'
import { isSound, UnsoundText } from '../text/text-table.ts'
import { idleThread, OWN_WORKER, startThreads } from '../text/workers.ts'
import { Batch, inParts, MOST_TASK_BYTES, pickedIndexBytes, type Shape } from './batch.ts'
import { CannotStream, OutputFile } from './output-file.ts'
import { type Printing, planPrinting } from './plan-printing.ts'
import { CannotPick, Splicer } from './splicer.ts'

/** Runs a plan's checks around `finish`. Both functions are called again whenever the plan adapts. */
type Execute = (
  query: () => Sql,
  finish: (text: string, call: CallOptions, program: Program) => Promise<number>,
) => Promise<number>

/** Enough rows to be worth a message to a thread. */
const ROWS_PER_TASK = 1 << 15
/** Wide rows make a task sooner. */
const VECTOR_BYTES_PER_TASK = 1 << 23
const MOST_WAITING = 8

/** Writes rows to a file as lines of text or pages of Parquet, and gives their number. */
export async function printRows(
  { rows, cells, style, onAttempt, ...framing }: PrintedRows,
  path: string,
  engine: Engine,
  execute: Execute,
): Promise<number> {
  let printing: Printing
  let [mayStream, mayPick] = [true, true]
  const query = (): Sql => {
    const spareBytes = mayPick ? engine.spareBytes : 0
    printing = planPrinting(rows, cells, { mayStream, isParquet: 'types' in style, spareBytes })
    return printing.query
  }
  return execute(query, async (text, call, { preparations }) => {
    const { way, types, bets, flow, heldTables } = printing
    const table = printing.text?.table
    const shape = {
      types,
      held: heldTables.flatMap(({ parts }) => parts.map((part) => new HeldText(part))),
      firstHeld: table ? 1 : 0,
    }
    // Rows that come from a temporary table do not come block by block.
    const isDirect = preparations.every(({ node }) => !flow.has(node))
    try {
      if (way === 'stream' && !isDirect) throw new CannotStream()
      onAttempt?.()
      return await OutputFile.write(path, framing, table?.blocksAhead ?? MOST_WAITING, async (file) => {
        if (!table) return fetchAll(printing, shape, text, style, file, call, engine)
        const splicer = new Splicer(table, printing, shape, style, file)
        table.keepsBlocks = isDirect && way !== 'splice'
        if (isDirect && way === 'copy') return copyAll(splicer, bets, call)
        if (way === 'stream')
          await engine.streamInto({ types, write: splicer.takeOfBlock, endBlock: splicer.endBlock }, text, call)
        else await engine.fetchInto({ types, write: splicer.takeInOrder }, text, call)
        splicer.finish()
      })
    } catch (error) {
      if (error instanceof CannotPick) mayPick = false
      else if (way === 'stream' && error instanceof CannotStream) mayStream = false
      else throw error
      throw new LostBet()
    } finally {
      if (table) table.keepsBlocks = false
    }
  })
}

async function copyAll(splicer: Splicer, bets: Printing['bets'], { signal, onProgress }: CallOptions): Promise<void> {
  const { table } = splicer
  const scan = table.scan({ vectors: [], bets })
  for (let block = 0; block < table.blockCount; block++) {
    scan(block).recycle()
    if (!table.settled[block]?.every(isSound)) throw new UnsoundText()
    splicer.print(block, undefined)
    if (block % 16 === 15) onProgress?.(block / table.blockCount)
    await setImmediate()
    signal?.throwIfAborted()
  }
}

async function fetchAll(
  { types, columns, heldTables }: Printing,
  shape: Shape,
  query: string,
  style: PrintTask['style'],
  file: OutputFile,
  call: CallOptions,
  engine: Engine,
): Promise<void> {
  // Where the engine gives every value, it keeps one core busy, and printing needs no more than one other.
  const threads = Math.max(Number(engine.threads > 1), ...heldTables.map(({ threads }) => threads))
  const rowBytes = types.reduce((sum, type) => sum + entryBytes(type), pickedIndexBytes(shape))
  const rowsPerTask = Math.min(ROWS_PER_TASK, VECTOR_BYTES_PER_TASK / rowBytes)
  let batch = new Batch()
  const print = (): void => {
    const [given, buffer] = batch.pack(shape)
    file.add((idleThread(threads) ?? OWN_WORKER).post({ kind: 'print', columns, given, style }, buffer))
    batch = new Batch()
  }
  const write = (rows: number, vectors: Vector[]): void => {
    for (const part of inParts({ vectors, rows, from: 0, to: rows }, shape)) {
      batch.add(part)
      if (batch.rows < rowsPerTask && batch.bytes < MOST_TASK_BYTES) continue
      startThreads(threads)
      print()
    }
  }
  await engine.fetchInto({ types, write }, query, call)
  print()
}
