import { setTimeout as sleep } from 'node:timers/promises'
import duckdb from '@duckdb/node-bindings'

const MOST_WAITING = 64
/** A chunk that the engine has ready comes far sooner than this. */
const READY_MILLISECONDS = 1

const isReady = (coming: Promise<unknown>): Promise<boolean> =>
  Promise.race([coming.then(() => true), sleep(READY_MILLISECONDS, false)])

/**
 * Runs a query, and hands `take` its chunks in order. The engine refills its buffer only once that is empty. So the
 * chunks that are ready are fetched first, and are handed over while the engine computes the next ones.
 */
export async function fetchChunks(
  connection: duckdb.Connection,
  query: string,
  take: (chunk: duckdb.DataChunk) => void,
): Promise<void> {
  const statement = await duckdb.prepare(connection, query)
  const waiting: duckdb.DataChunk[] = []
  let result: duckdb.Result | undefined
  let coming: Promise<duckdb.DataChunk | undefined> | undefined
  try {
    result = await duckdb.execute_prepared_streaming(statement)
    for (;;) {
      coming = nextChunk(result)
      if (waiting.length >= MOST_WAITING || !(await isReady(coming))) waiting.splice(0).forEach(take)
      const chunk = await coming
      if (!chunk) return waiting.forEach(take)
      waiting.push(chunk)
    }
  } catch (error) {
    // The statement must have ended before its result is destroyed.
    duckdb.interrupt(connection)
    await coming?.catch(() => undefined)
    while (result && (await nextChunk(result).catch(() => undefined)));
    throw error
  } finally {
    if (result) duckdb.destroy_result_sync(result)
    duckdb.destroy_prepare_sync(statement)
  }
}

async function nextChunk(result: duckdb.Result): Promise<duckdb.DataChunk | undefined> {
  const chunk = await duckdb.fetch_chunk(result)
  return chunk && duckdb.data_chunk_get_size(chunk) > 0 ? chunk : undefined
}
