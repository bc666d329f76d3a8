import { readFile } from 'node:fs/promises'
import { failedTo } from '../../storage/file-errors.ts'

/** A file that an action's settings name, or a `HydraError` in plain words. */
export function readNamedFile(path: string): Promise<Buffer<ArrayBuffer>> {
  return readFile(path).catch(failedTo('read', path)) as Promise<Buffer<ArrayBuffer>>
}
