import { readFile } from 'node:fs/promises'
import { fileError } from '../../storage/file-errors.ts'

/** A file that an action's settings name, or a `HydraError` in plain words. */
export function readNamedFile(path: string): Promise<Buffer<ArrayBuffer>> {
  return readFile(path).catch((error: unknown) => Promise.reject(fileError(error, 'read', path))) as Promise<
    Buffer<ArrayBuffer>
  >
}
