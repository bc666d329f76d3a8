import { randomUUID } from 'node:crypto'
import { closeSync, constants, existsSync, fsync, openSync, type Stats } from 'node:fs'
import {
  access,
  chmod,
  chown,
  mkdir,
  open,
  readlink,
  realpath,
  rename,
  rm,
  rmdir,
  stat,
  writeFile,
} from 'node:fs/promises'
import { basename, dirname, join, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { problem } from '../core/diagnostics/diagnostic.ts'
import { errorCode, undefinedIfMissing } from './file-errors.ts'
import { upFrom } from './paths.ts'

/** The file that a write to `path` should change: the end of its symbolic links, whether or not it exists yet. */
export async function writeTarget(path: string): Promise<string> {
  const real = await realpath(path).catch(undefinedIfMissing)
  if (real !== undefined) return real
  if (dirname(path) === path) throw problem(`there is no drive or share ${path}`)
  const folder = await writeTarget(dirname(path))
  const link = await readlink(path).catch(() => undefined)
  return link === undefined ? join(folder, basename(path)) : writeTarget(resolve(folder, link))
}

/** A hidden neighbour, on the same file system. Cut short, the name still fits where the file's own barely does. */
export function beside(path: string, suffix: string): string {
  return join(dirname(path), `.${Array.from(basename(path)).slice(-55).join('')}.${suffix}`)
}

/** What is at `path`, provided that it is a file which we may replace, or nothing in a folder that we may write to. */
export async function inspectTarget(path: string): Promise<Stats | undefined> {
  const stats = await stat(path).catch(undefinedIfMissing)
  if (stats && !stats.isFile())
    throw problem(`cannot write ${path}: it is ${stats.isDirectory() ? 'a folder' : 'not a regular file'}`)
  if (stats) await access(path, constants.W_OK)
  for (const folder of upFrom(dirname(path)))
    if (await access(folder, constants.W_OK).then(() => true, undefinedIfMissing)) break
  return stats
}

/** Windows refuses to rename over, or to move, what a reader or a virus scanner has open, which is seldom for long. */
export async function move(from: string, to: string): Promise<void> {
  for (let wait = 10; ; wait *= 2) {
    try {
      return await rename(from, to)
    } catch (error) {
      if (process.platform !== 'win32' || wait > 2000 || !/^E(?:PERM|BUSY|ACCES)$/.test(errorCode(error) ?? ''))
        throw error
    }
    await sleep(wait)
  }
}

/** Makes a folder with those above it, and gives the means to remove those that it made, unless they hold anything. */
export async function makeFolder(folder: string): Promise<() => Promise<void>> {
  const missing: string[] = []
  for (const path of upFrom(folder)) {
    if (existsSync(path)) break
    missing.push(path)
  }
  const unmake = async (): Promise<void> => {
    for (const path of missing) await rmdir(path).catch(() => undefined)
  }
  // Of a recursive `mkdir` that fails, Node says only that the folder is missing.
  for (const path of missing.toReversed()) {
    await mkdir(path).catch(async (error: unknown) => {
      if (errorCode(error) === 'EEXIST') return
      // Another run has just removed the one above it.
      if (errorCode(error) === 'ENOENT') return mkdir(path, { recursive: true })
      await unmake()
      throw error
    })
  }
  return unmake
}

async function flush(path: string, flags: string): Promise<void> {
  const handle = await open(path, flags)
  try {
    await handle.sync()
  } finally {
    await handle.close()
  }
}

const flushOpen = promisify(fsync)

const FLUSH_MILLISECONDS = 50

/** Has the disk work while `write` is still filling the file, so that the commit has little left to wait for. */
export async function whileFlushing<Result>(path: string, write: Promise<Result>): Promise<Result> {
  let flushing: Promise<void> | undefined
  const timer = setInterval(() => {
    // A failed flush stays, to be thrown below: the system reports such a failure only once.
    flushing ??= flush(path, 'r+').then(() => {
      flushing = undefined
    })
    flushing.catch(() => undefined)
  }, FLUSH_MILLISECONDS)
  const result = await write.finally(() => clearInterval(timer))
  await flushing
  return result
}

/** Has `write` fill a new file, and brings its content to the disk. */
export async function createFile(path: string, write: (path: string) => Promise<void>): Promise<void> {
  const file = openSync(path, 'wx')
  try {
    await whileFlushing(path, write(path))
    await flushOpen(file)
  } finally {
    closeSync(file)
  }
}

export const MISSING = 'missing'

/** Text that changes whenever the file at `path` is written, made, replaced or removed. A rename keeps it. */
export async function stampOf(path: string): Promise<string> {
  const stats = await stat(path, { bigint: true }).catch(undefinedIfMissing)
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeNs}` : MISSING
}

/**
 * Puts `staged` in the place of `path`, with its permissions. After a crash, `path` is the old file or the new.
 * `lastCheck` runs after all that is slow, and can throw to leave the old file.
 */
export async function commitFile(staged: string, path: string, lastCheck?: () => Promise<void>): Promise<void> {
  await flush(staged, 'r+')
  const old = await stat(path).catch(undefinedIfMissing)
  if (old) {
    // Only root may give a file away, and some file systems have no owners.
    await chown(staged, old.uid, old.gid)
      .catch(() => chown(staged, -1, old.gid))
      .catch(() => undefined)
    await chmod(staged, old.mode & 0o7777)
  }
  await lastCheck?.()
  await move(staged, path)
  // The file is in place by now, and Windows cannot flush a folder.
  await flush(dirname(path), 'r').catch(() => undefined)
}

export interface WriteOptions {
  /** For a new file. An existing one keeps its own. */
  mode?: number
  /** With `false`, it is not flushed to the disk: for files whose loss in a power cut costs less than the wait. */
  isDurable?: boolean
}

/** Replaces a small file, or creates it with its folders. Readers see the old content or the new. */
export async function writeAtomically(
  path: string,
  content: string | Uint8Array,
  { mode, isDurable = true }: WriteOptions = {},
): Promise<void> {
  const target = await writeTarget(path)
  const unmake = await makeFolder(dirname(target))
  const staged = beside(target, `${randomUUID()}.tmp`)
  try {
    await writeFile(staged, content, { flag: 'wx', mode })
    await (isDurable ? commitFile(staged, target) : move(staged, target))
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') await rm(staged, { force: true }).catch(() => undefined)
    await unmake()
    throw error
  }
}
