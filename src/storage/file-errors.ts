import { tmpdir } from 'node:os'
import { type HydraError, problem } from '../core/diagnostics/diagnostic.ts'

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

/** The engine gives no code, only the system's words. */
const ENGINE_WORDS: Readonly<Record<string, RegExp>> = {
  ENOSPC: /: (?:No space left on device|There is not enough space on the disk)/,
  EDQUOT: /: Dis[ck] quota exceeded/,
  EFBIG: /: File too large/,
  EROFS: /: Read-only file system/,
  EACCES: /: (?:Permission denied|Access is denied)/,
}
const ENGINE_FAILURE = /^(?:IO Error|Async write failed)/
/** How `Scratch` names its folders. */
const IN_SCRATCH = /[\\/]hydra-\w*-\d+-\w{6}[\\/]/

export function errorCode(error: unknown): string | undefined {
  const { code, message = '' } = (error ?? {}) as Partial<NodeJS.ErrnoException>
  if (code || !ENGINE_FAILURE.test(message)) return code
  return Object.keys(ENGINE_WORDS).find((known) => ENGINE_WORDS[known]?.test(message))
}

/** For `.catch()`: a file that is not there is undefined, and any other failure stays one. */
export function undefinedIfMissing(error: unknown): undefined {
  if (errorCode(error) !== 'ENOENT') throw error
}

export const isOutOfRoom = (error: unknown): boolean => /^(?:ENOSPC|EDQUOT|EFBIG)$/.test(errorCode(error) ?? '')

export function temporaryFolderError(cause: unknown, code = errorCode(cause)): HydraError {
  const reason = code === 'ENOENT' ? 'it is not there' : (CAUSES[code ?? ''] ?? (cause as Error).message)
  const hint = `Set ${process.platform === 'win32' ? 'TEMP' : 'TMPDIR'} to another folder, with room for the job's rows.`
  return problem(`cannot write to the temporary folder, ${tmpdir()}: ${reason}`, { hint }, { cause })
}

/** A system error in plain words, whether Node or the engine met it. Any other error is returned as it is. */
export function fileError(error: unknown, action: 'read' | 'write', path: string): unknown {
  // To read a file is to write temporary ones at most.
  if (isOutOfRoom(error) && (action === 'read' || IN_SCRATCH.test((error as Error).message)))
    return temporaryFolderError(error)
  const cause = CAUSES[errorCode(error) ?? '']
  return cause ? problem(`cannot ${action} ${path}: ${cause}`, {}, { cause: error }) : error
}

/** For `.catch()`. */
export const failedTo =
  (action: 'read' | 'write', path: string) =>
  (error: unknown): never => {
    throw fileError(error, action, path)
  }
