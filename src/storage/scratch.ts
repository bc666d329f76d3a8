import { mkdtempSync } from 'node:fs'
import { readdir, readlink, rm } from 'node:fs/promises'
import { hostname, tmpdir } from 'node:os'
import { join } from 'node:path'

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM'
  }
}

let space: Promise<string> | undefined

/** Names the set of processes whose ids this one can see: containers may share a host name and a folder, but not ids. */
export function processSpace(): Promise<string> {
  space ??= readlink('/proc/self/ns/pid')
    .catch(() => '')
    .then((namespace) => `${hostname()}${namespace}`.replace(/\W/g, ''))
  return space
}

/** A run's private temporary folder. Its name holds the process's id, so that a later run can clear it after a kill. */
export class Scratch {
  readonly folder: string
  #count = 0

  private constructor(folder: string) {
    this.folder = folder
  }

  static async create(): Promise<Scratch> {
    const prefix = `hydra-${await processSpace()}-`
    const names = await readdir(tmpdir()).catch(() => [])
    const abandoned = names.filter(
      (name) => name.startsWith(prefix) && !isRunning(Number.parseInt(name.slice(prefix.length), 10)),
    )
    await Promise.allSettled(abandoned.map((name) => rm(join(tmpdir(), name), { recursive: true, force: true })))
    return new Scratch(mkdtempSync(join(tmpdir(), `${prefix}${process.pid}-`)))
  }

  /** A path that nothing uses yet. */
  file(extension: string): string {
    return join(this.folder, `${++this.#count}.${extension}`)
  }

  async remove(): Promise<void> {
    await rm(this.folder, { recursive: true, force: true })
  }
}
