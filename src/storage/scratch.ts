import { existsSync, mkdtempSync, statfsSync } from 'node:fs'
import { readdir, readFile, readlink, rm } from 'node:fs/promises'
import { hostname, tmpdir } from 'node:os'
import { join } from 'node:path'
import { HydraError } from '../core/diagnostics/diagnostic.ts'
import { isOutOfRoom, temporaryFolderError } from './file-errors.ts'

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM'
  }
}

let host: Promise<string> | undefined
let space: Promise<string> | undefined

/** Containers may share a host name and a folder, but not their processes' ids. */
function hostSpace(): Promise<string> {
  host ??= readlink('/proc/self/ns/pid')
    .catch(() => '')
    .then((namespace) => `${hostname()}${namespace}`.replace(/\W/g, ''))
  return host
}

/** Names the set of processes whose ids this one can see. Two machines may have one name, but not one boot. */
export function processSpace(): Promise<string> {
  space ??= readFile('/proc/sys/kernel/random/boot_id', 'utf8')
    .catch(() => '')
    .then(async (boot) => `${await hostSpace()} ${boot.trim()}`)
  return space
}

const folderPrefix = async (): Promise<string> => `hydra-${await hostSpace()}-`

/** A run's private temporary folder. Its name holds the process's id, so that a later run can clear it after a kill. */
export class Scratch {
  readonly folder: string
  #count = 0

  private constructor(folder: string) {
    this.folder = folder
  }

  static async create(): Promise<Scratch> {
    await Scratch.clearAbandoned()
    try {
      return new Scratch(mkdtempSync(join(tmpdir(), `${await folderPrefix()}${process.pid}-`)))
    } catch (error) {
      throw temporaryFolderError(error)
    }
  }

  /** Removes the folders of processes that were killed. */
  static async clearAbandoned(): Promise<void> {
    const prefix = await folderPrefix()
    const names = await readdir(tmpdir()).catch(() => [])
    const abandoned = names.filter(
      (name) => name.startsWith(prefix) && !isRunning(Number.parseInt(name.slice(prefix.length), 10)),
    )
    await Promise.allSettled(abandoned.map((name) => rm(join(tmpdir(), name), { recursive: true, force: true })))
  }

  /** A path that nothing uses yet. */
  file(extension: string): string {
    return join(this.folder, `${++this.#count}.${extension}`)
  }

  /** A failure as it is, or else put down to the lack of room here. Python, for one, can then not even say why it ended. */
  explain(error: unknown): unknown {
    if (!(error instanceof HydraError)) return isOutOfRoom(error) ? temporaryFolderError(error) : error
    if (/^Out of Memory Error: failed to offload/.test((error.cause as Error | undefined)?.message ?? ''))
      return temporaryFolderError(error.cause, 'ENOSPC')
    // A file system with no size of its own says that it has no blocks.
    const { blocks = 0, bavail = 0 } = existsSync(this.folder) ? statfsSync(this.folder) : {}
    if (blocks === 0 || bavail > 0) return error
    const [full] = temporaryFolderError(error, 'ENOSPC').diagnostics
    if (!full || error.diagnostics.some(({ message }) => message === full.message)) return error
    return new HydraError([...error.diagnostics, full], { cause: error.cause })
  }

  /** Never fails, since the run may have committed by now. What stays is cleared by a later run. */
  async remove(): Promise<void> {
    await rm(this.folder, { recursive: true, force: true, maxRetries: 3 }).catch(() => undefined)
  }
}
