import { Semaphore } from '../storage/semaphore.ts'
import { nameIn } from '../stores/index.ts'
import type { LocalCopy, Store, StoreContext } from '../stores/store.ts'
import { transferProgress } from '../stores/transfer.ts'
import type { FoundFile } from './find-files.ts'
import type { DataFile } from './format.ts'

/** A file as a format reads it, and the means to make sure afterwards that it did not change meanwhile. */
export type FetchedFile = DataFile & Pick<LocalCopy, 'confirm'>

const FILES_AT_ONCE = 32

/**
 * Starts to fetch the files, side by side and in order, so that the first can be read while the others are on their
 * way. After a failure no more are started.
 */
export function fetchFiles(
  store: Store,
  files: readonly FoundFile[],
  { emit, signal, scratch }: Pick<StoreContext, 'emit' | 'signal' | 'scratch'>,
): Promise<FetchedFile>[] {
  const total = files.reduce((sum, { size }) => sum + size, 0)
  const onBytes = transferProgress(total, emit)
  const semaphore = new Semaphore(FILES_AT_ONCE)
  let failure: { error: unknown } | undefined
  async function fetchOne(file: FoundFile): Promise<LocalCopy> {
    if (file.stagedAt === undefined) return store.fetch(file, onBytes)
    return (await import('./committed-files.ts')).fetchStaged(store, file, file.stagedAt, scratch, onBytes)
  }
  return files.map((file) => {
    const fetching = semaphore.run(async () => {
      signal.throwIfAborted()
      if (failure) throw failure.error
      const { path, version, stagedAt, ...facts } = file
      const copy = await fetchOne(file).catch((error: unknown) => {
        failure ??= { error }
        throw error
      })
      return { ...facts, name: nameIn(store, path), ...copy }
    })
    // Whoever waits for them stops at the first failure.
    fetching.catch(() => undefined)
    return fetching
  })
}
