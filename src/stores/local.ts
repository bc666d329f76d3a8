/** The files of this machine. They are read in place, and written beside their target and then renamed. */
import { createHash, randomBytes } from 'node:crypto'
import { type BigIntStats, createReadStream, statSync } from 'node:fs'
import { cp, link, lstat, readdir, rm, rmdir, stat, unlink, writeFile } from 'node:fs/promises'
import { basename, dirname, join, relative, resolve, sep } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { problem } from '../core/diagnostics/diagnostic.ts'
import type { Engine } from '../engine/engine.ts'
import { displayPath } from '../project/manifests.ts'
import {
  beside,
  commitFile,
  createFile,
  inspectTarget,
  MISSING,
  makeFolder,
  move,
  stampOf,
  whileFlushing,
  writeTarget,
} from '../storage/atomic.ts'
import { errorCode, failedTo, undefinedIfMissing } from '../storage/file-errors.ts'
import { globFor } from '../storage/paths.ts'
import { changedBeforeMove, changedByOther, changedWhileRead } from './errors.ts'
import type { Claim, Store, StoreContext, StoredFile } from './store.ts'
import { waitForTurn } from './turn.ts'

type Context = Pick<StoreContext, 'places' | 'signal' | 'emit'>

const STAGED = 'hydra-new-'
/** How long a listing may keep the process from its other work. */
const BUSY_MILLISECONDS = 10

/** The version leaves the inode out, which some network file systems and every restore from a backup change. */
const storedFile = (path: string, { size, mtime, mtimeNs }: BigIntStats): StoredFile => ({
  path,
  size: Number(size),
  modifiedAt: mtime.toISOString(),
  version: `${size} ${mtimeNs}`,
})

const statsAt = (path: string): Promise<BigIntStats | undefined> =>
  stat(path, { bigint: true }).catch(undefinedIfMissing).catch(failedTo('read', path))

/** To hand each of thousands of files to Node's pool of threads takes three times as long as to look at it. */
async function statsOfMany(paths: readonly string[]): Promise<(BigIntStats | undefined)[]> {
  const all: (BigIntStats | undefined)[] = []
  let pausedAt = performance.now()
  for (const path of paths) {
    try {
      all.push(statSync(path, { bigint: true }))
    } catch {
      all.push(await statsAt(path))
    }
    if (performance.now() - pausedAt < BUSY_MILLISECONDS) continue
    await nextTurn()
    pausedAt = performance.now()
  }
  return all
}

async function fileAt(path: string): Promise<StoredFile | undefined> {
  const stats = await statsAt(path)
  return stats?.isFile() ? storedFile(path, stats) : undefined
}

const isCurrent = async ({ path, version }: StoredFile): Promise<boolean> => (await fileAt(path))?.version === version

export function localStore(context: Context): Store {
  const name = (path: string): string => displayPath(path, context.places.workingFolder)
  return {
    showsUnfinishedFiles: true,
    address: (path) => path,
    name,

    async stat(path) {
      const stats = await statsAt(path)
      if (stats?.isDirectory()) return 'folder'
      if (stats && !stats.isFile()) throw problem(`${path} is not a file`)
      return stats && storedFile(path, stats)
    },

    fetch: async (file) => ({
      path: file.path,
      // A file is read more than once, and one that is still being written would give a short table.
      async confirm() {
        if (!(await isCurrent(file).catch(() => false))) throw changedWhileRead(name(file.path))
      },
    }),

    async list(folder) {
      const names = (await readdir(folder).catch(undefinedIfMissing).catch(failedTo('read', folder))) ?? []
      const paths = names.map((one) => join(folder, one))
      const stats = await statsOfMany(paths)
      return {
        files: paths.flatMap((path, at) => (stats[at]?.isFile() ? storedFile(path, stats[at]) : [])),
        folders: paths.filter((_, at) => stats[at]?.isDirectory()).map((path) => `${path}/`),
      }
    },

    async match(folder, pattern) {
      const fixed = pattern.slice(0, Math.max(0, pattern.search(/[*?[]/))).replaceAll(sep, '/')
      const start = resolve(folder, fixed.slice(0, fixed.lastIndexOf('/') + 1))
      const labelOf = (path: string): string =>
        (path.startsWith(start + sep) ? path.slice(start.length + 1) : relative(start, path)).replaceAll(sep, '/')
      const paths = await matchFiles(pattern, folder)
      const stats = await statsOfMany(paths)
      return paths.flatMap((path, at) =>
        stats[at]?.isFile() ? { ...storedFile(path, stats[at]), label: labelOf(path) } : [],
      )
    },

    inspectTarget: (path) =>
      targetOf(path)
        .then(inspectTarget)
        .then((stats) => stats && fileAt(path))
        .catch(failedTo('write', path)),

    claim: (path, engine) => claim(path, engine, context).catch(failedTo('write', path)),

    fingerprint: ({ path }) => contentDigest(path),

    async move(file, to) {
      if (!(await isCurrent(file))) throw changedBeforeMove(name(file.path))
      return moveToFreeName(file.path, to).catch(failedTo('write', to))
    },

    async moveOver(file, to) {
      if (!(await isCurrent(file))) throw changedBeforeMove(name(file.path))
      await commitFile(file.path, to).catch(failedTo('write', to))
    },

    remove: (path) => rm(path, { force: true }).catch(failedTo('write', path)),

    removeIfEmpty: (folder) => rmdir(folder).catch(() => undefined),
  }
}

/** `size` spares a small file the buffer of a large one. */
export async function contentDigest(path: string, size = 2 ** 20): Promise<string> {
  const hash = createHash('sha256')
  for await (const bytes of createReadStream(path, { highWaterMark: Math.min(size + 1, 2 ** 20) })) hash.update(bytes)
  return hash.digest('hex')
}

/** Full paths in name order. Only `*`, `?` and `[…]` are special. */
export async function matchFiles(pattern: string, folder: string): Promise<string[]> {
  const { glob } = await import('tinyglobby')
  const { glob: escaped, cwd } = globFor(pattern, folder)
  // Excel keeps a `~$` file beside each open workbook.
  const paths = await glob(escaped, { cwd, absolute: true, expandDirectories: false })
  return paths
    .filter((path) => !basename(path).startsWith('~$'))
    .sort()
    .map((path) => resolve(path))
}

/** The engine takes a backslash for a separator on every system, and so could never lock such a path. */
async function targetOf(given: string): Promise<string> {
  const path = await writeTarget(given)
  if (sep === '\\' || !path.includes('\\')) return path
  throw problem(`cannot write ${path}: the path has a backslash`, {
    hint: 'Write "/" between folders, which works on every system.',
  })
}

async function claim(given: string, engine: Engine, context: Context): Promise<Claim> {
  const claimed = await targetOf(given)
  const unmakeFolder = await makeFolder(dirname(claimed))
  const lock = await waitForTurn(beside(claimed, 'hydra-lock'), given, engine, context).catch(
    async (error: unknown) => {
      await unmakeFolder()
      throw error
    },
  )
  async function release(): Promise<void> {
    await lock.release()
    // A run that wrote nothing leaves no folder behind.
    await unmakeFolder()
  }
  const begin = async () => [lock.wasAbandoned ? await removeStaged(claimed) : [], await stampOf(claimed)] as const
  const [neverPublished, stampAtStart] = await begin().catch((error) => release().then(() => Promise.reject(error)))

  return {
    async stage(write, inFolder) {
      const [address, path] = [inFolder ?? given, inFolder ?? claimed]
      // A network file system takes the lock from a machine that is frozen. When it wakes, it must not meet this file.
      const staged = beside(claimed, STAGED + randomBytes(6).toString('hex'))
      const abort = (): Promise<void> => rm(staged, { force: true })
      try {
        const before = inFolder === undefined ? stampAtStart : await stampOf(path)
        // Private until it is complete, if the old file may be. Publishing gives it that file's permissions.
        await writeFile(staged, '', { flag: 'wx', mode: before === MISSING ? 0o666 : 0o600 })
        await whileFlushing(staged, write(staged))
        // Other programs do not take our lock, and what they wrote to the old file would vanish at the rename.
        async function lastCheck(): Promise<void> {
          await lock.confirm()
          if ((await stampOf(path)) !== before) throw changedByOther(address)
        }
        const publish = (): Promise<void> =>
          makeFolder(dirname(path))
            .then(() => commitFile(staged, path, lastCheck))
            .catch(failedTo('write', address))
        return { receipt: { before, after: await stampOf(staged) }, publish, abort }
      } catch (error) {
        await abort()
        return failedTo('write', address)(error)
      }
    },

    create: (write, path) => createFile(path, write).catch(failedTo('write', path)),

    // A file that is missing, as it was before, proves nothing: it may have been written and then collected.
    async wasPublished({ before, after = '' }, inFolder) {
      const now = await stampOf(inFolder ?? claimed)
      if (now === after) return true
      return neverPublished.includes(after) || (now === before && now !== MISSING) ? false : undefined
    },

    release,
  }
}

/** Removes what killed runs had staged, and gives its stamps. A run that was only frozen then has nothing to publish. */
async function removeStaged(path: string): Promise<readonly string[]> {
  const neighbours = (await readdir(dirname(path))).map((name) => join(dirname(path), name))
  const stamps: string[] = []
  for (const left of neighbours.filter((one) => one.startsWith(beside(path, STAGED)))) {
    const stamp = await stampOf(left)
    await rm(left).then(() => stamps.push(stamp), undefinedIfMissing)
  }
  return stamps
}

/** A rename would replace whatever is at `to`, and a new link never does. */
async function moveToFreeName(from: string, to: string): Promise<boolean> {
  await makeFolder(dirname(to))
  try {
    await link(from, to)
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return false
    if (errorCode(error) === 'EXDEV') return copyToFreeName(from, to)
    // Some file systems have no links, and Linux refuses one to another user's file.
    if (await lstat(to).catch(undefinedIfMissing)) return false
    return move(from, to).then(() => true)
  }
  await unlink(from)
  return true
}

/** To another disk. The copy gets its name only once it is whole. */
async function copyToFreeName(from: string, to: string): Promise<boolean> {
  const [copy, whole] = [0, 1].map(() => beside(to, STAGED + randomBytes(4).toString('hex'))) as [string, string]
  try {
    await cp(from, copy, { preserveTimestamps: true, dereference: true })
    await commitFile(copy, whole)
    if (!(await moveToFreeName(whole, to))) return false
    await rm(from)
    return true
  } finally {
    await Promise.all([copy, whole].map((path) => rm(path, { force: true })))
  }
}
