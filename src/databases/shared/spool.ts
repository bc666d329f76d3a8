import type { ConnectorContext } from '../../connectors/connector.ts'
import { ownPart } from '../../connectors/text-rows.ts'
import { writePieces } from '../../files/text-streams.ts'
import { errorCode, fileError } from '../../storage/file-errors.ts'
import { TABBED } from '../../text/dialect.ts'
import type { TextPart } from '../../text/text-table.ts'
import { startThreads, threadsFor } from '../../text/workers.ts'
import { CHUNK_BYTES, NEWLINE } from './tabbed-text.ts'

const LONGEST_SOUGHT = 64

/** Rows from a server, in a temporary file. */
export interface SpooledRows {
  readonly part: TextPart
  /** Those of the sought texts that are somewhere in it. */
  readonly seen: ReadonlySet<string>
  /** If the server has said. */
  readonly rowCount: number | undefined
}

/** Writes tabbed lines of `width` cells to a file. */
export async function spool(
  chunks: AsyncIterable<Buffer>,
  width: number,
  sought: ReadonlySet<string>,
  { engine, scratch, signal }: ConnectorContext,
): Promise<SpooledRows> {
  const path = scratch.file('tsv')
  const seen = new Set<string>()
  let [size, tail] = [0, Buffer.alloc(0) as Buffer]
  let rowCount: number | undefined
  async function* counted(): AsyncGenerator<Buffer> {
    rowCount = yield* chunks
  }
  async function* searched(): AsyncGenerator<Buffer> {
    for await (const chunk of counted()) {
      const seam = Buffer.concat([tail, chunk.subarray(0, LONGEST_SOUGHT)])
      for (const text of sought) if (seam.includes(text) || chunk.includes(text)) seen.add(text)
      tail = (chunk.length > LONGEST_SOUGHT ? chunk : seam).subarray(-LONGEST_SOUGHT)
      size += chunk.length
      // They are then ready when the last row has come.
      startThreads(threadsFor(size, engine.threads))
      yield chunk
    }
  }
  await writePieces(searched(), path, { signal }).catch((error: unknown) =>
    Promise.reject(errorCode(error) && !signal.aborted ? fileError(error, 'write', path) : error),
  )
  return { part: ownPart(path, size, width, TABBED), seen, rowCount }
}

/** The same bytes in large chunks that end where a line does. A server sends a few kilobytes at a time. */
export async function* wholeLines(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let [held, size] = [[] as Buffer[], 0]
  for await (const chunk of chunks) {
    size += chunk.length
    const end = size < CHUNK_BYTES ? 0 : chunk.lastIndexOf(NEWLINE) + 1
    if (end === 0) held.push(chunk)
    else {
      yield Buffer.concat([...held, chunk.subarray(0, end)])
      held = [chunk.subarray(end)]
      size = chunk.length - end
    }
  }
  if (size > 0) yield Buffer.concat(held)
}
