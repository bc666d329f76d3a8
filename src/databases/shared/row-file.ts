import { open, stat } from 'node:fs/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import type { ConnectorContext, PrintedCell } from '../../connectors/connector.ts'
import type { Relation } from '../../core/relation/relation.ts'
import { TABBED_STYLE } from '../../text/dialect.ts'
import { wholeLines } from './spool.ts'
import { CHUNK_BYTES } from './tabbed-text.ts'

/** A load that is smaller than this is not worth starting early. */
const HEAD_START_BYTES = 1 << 20
const POLL_MILLISECONDS = 10

/** The rows of a load, in a file that can be read while the engine is still writing it. */
export class RowFile {
  /** Resolves to the number of rows, once all have passed the plan's checks. */
  readonly written: Promise<number>
  readonly #path: string
  #state: 'writing' | 'complete' | 'failed' = 'writing'
  #attempts = 0

  constructor(rows: Relation, cells: readonly PrintedCell[], context: ConnectorContext) {
    this.#path = context.scratch.file('tsv')
    this.written = context.print({ rows, cells, style: TABBED_STYLE, onAttempt: () => this.#attempts++ }, this.#path)
    this.written.then(
      () => this.#settle('complete'),
      () => this.#settle('failed'),
    )
  }

  /** Whether the engine has had to start the file again, which voids whatever was read before it was complete. */
  get wasRestarted(): boolean {
    return this.#attempts > 1
  }

  /** Waits until there is a good part to read. False if the engine gets to the end, or into trouble, first. */
  async hasHeadStart(): Promise<boolean> {
    while (this.#state === 'writing' && !this.wasRestarted) {
      if (((await stat(this.#path).catch(() => undefined))?.size ?? 0) > HEAD_START_BYTES) return true
      await sleep(POLL_MILLISECONDS)
    }
    return false
  }

  /** Lines of tabbed text. Ends only when the file is complete. Throws if what it has given is void. */
  chunks(): AsyncGenerator<Buffer> {
    return wholeLines(this.#follow(this.#state === 'complete' ? this.#attempts : 1))
  }

  async *#follow(attempt: number): AsyncGenerator<Buffer> {
    const file = await open(this.#path)
    try {
      for (;;) {
        const wasComplete = this.#state === 'complete'
        const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(CHUNK_BYTES))
        if (this.#state === 'failed' || this.#attempts !== attempt) throw new Error('the rows were withdrawn')
        if (bytesRead === 0 && wasComplete) return
        if (bytesRead > 0) yield buffer.subarray(0, bytesRead)
        else await sleep(POLL_MILLISECONDS)
      }
    } finally {
      await file.close()
    }
  }

  #settle(state: 'complete' | 'failed'): void {
    this.#state = state
  }
}
