import { closeSync, openSync, statSync, writeFileSync } from 'node:fs'
import { setImmediate } from 'node:timers/promises'
import type { ConnectorContext, SourceRows } from '../../connectors/connector.ts'
import type { SpoolWriter } from '../../files/format.ts'
import type { Spool } from '../../files/spool.ts'
import { Semaphore } from '../../storage/semaphore.ts'
import type { PrintResult } from '../../text/tasks.ts'
import { idleThread, OWN_WORKER, spareBuffer, type Ticket } from '../../text/workers.ts'
import { type Footer, readFooter } from './footers.ts'
import { MAGIC } from './metadata.ts'
import type { PagePlan } from './page-plan.ts'
import { readParquet } from './read.ts'

const TASKS_AHEAD_PER_THREAD = 4

/** Has the text threads make pages of each spool's slices. */
export function spoolWriter({ cells, style, assembler }: PagePlan, context: ConnectorContext): SpoolWriter {
  const { engine, signal } = context
  // A row group takes much memory, so only one file is put together at a time.
  const turn = new Semaphore(1)

  function* encode(spool: Spool): Generator<Ticket<PrintResult>, undefined> {
    for (const { rows, length, buffer } of spool.read(spareBuffer))
      yield (idleThread(engine.threads - 1) ?? OWN_WORKER).post({ kind: 'encode', rows, length, style }, buffer)
  }

  async function assemble(
    waiting: Ticket<PrintResult>[],
    rest: ReturnType<typeof encode>,
    path: string,
  ): Promise<void> {
    const groups = assembler()
    const file = openSync(path, 'a')
    const write = (pieces: readonly Uint8Array[]): void => {
      if (pieces.length > 0) writeFileSync(file, Buffer.concat(pieces))
    }
    try {
      write([Buffer.from(MAGIC)])
      for (let ticket = waiting.shift(); ticket; ticket = waiting.shift()) {
        while (waiting.length < TASKS_AHEAD_PER_THREAD * engine.threads) {
          const next = rest.next().value
          if (!next) break
          waiting.push(next)
        }
        await setImmediate()
        signal.throwIfAborted()
        const { result, buffer } = ticket.wait()
        write(groups.add(result, buffer))
        ticket.recycle()
      }
      write(groups.finish())
    } finally {
      groups.release()
      closeSync(file)
    }
  }

  function write(spool: Spool, path: string): Promise<void> {
    const tickets = encode(spool)
    // The first part is encoded while the file waits for its turn. A small partition has no other.
    const first = tickets.next().value as Ticket<PrintResult>
    return turn.run(() => assemble([first], tickets, path))
  }

  let footer: Footer | undefined
  async function read(spool: Spool, path: string): Promise<SourceRows> {
    await write(spool, path)
    const { size, mtime } = statSync(path)
    const file = { path, name: path, size, modifiedAt: mtime.toISOString() }
    footer ??= await readFooter(file, context)
    return readParquet(file, context, { ...footer, rowCount: spool.rowCount })
  }

  return { cells, style, write, read }
}
