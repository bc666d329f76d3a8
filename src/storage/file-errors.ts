import { tmpdir } from 'node:os'
import { problem } from '../core/diagnostics/diagnostic.ts'

const CAUSES: Readonly<Record<string, string>> = {
  EACCES: 'permission denied',
  EPERM: 'permission denied, or another program has it open',
  EBUSY: 'another program has it open',
  EROFS: 'the file system is read-only',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'the file is too large for this system',
  EISDIR: 'it is a folder',
  ENOTDIR: 'a part of the path is a file, not a folder',
  EEXIST: 'a part of the path is a file, not a folder',
  ENOENT: 'there is no such file',
  ELOOP: 'its symbolic links form a loop',
  ENAMETOOLONG: 'the name is too long',
  Z_DATA_ERROR: 'it is not valid gzip',
  Z_BUF_ERROR: 'the gzip data is cut short',
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code
}

/** For `.catch()`: a file that is not there is undefined, and any other failure stays one. */
export function undefinedIfMissing(error: unknown): undefined {
  if (errorCode(error) !== 'ENOENT') throw error
}

/** A system error in plain words. Any other error is returned as it is. */
export function fileError(error: unknown, action: 'read' | 'write', path: string): unknown {
  const cause = CAUSES[errorCode(error) ?? '']
  const isFull = errorCode(error) === 'ENOSPC' || errorCode(error) === 'EDQUOT'
  const hint = isFull ? `A run also needs room for temporary files, in ${tmpdir()}. TMPDIR moves them.` : undefined
  return cause ? problem(`cannot ${action} ${path}: ${cause}`, { hint }, { cause: error }) : error
}
