import { existsSync } from 'node:fs'
import { mkdir, readFile, rm, stat } from 'node:fs/promises'
import { dirname, join, relative, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import { problem } from '../core/diagnostics/diagnostic.ts'
import { inspectTarget, move, writeAtomically } from './atomic.ts'
import { failedTo, fileError, undefinedIfMissing } from './file-errors.ts'
import { partsBelow } from './paths.ts'
import { isRunning } from './scratch.ts'

const JOURNAL = '.saving.json'
const JOURNAL_VERSION = 1
/** A journal older than this was abandoned, even if some process has its writer's id. */
const PATIENCE_MILLISECONDS = 10_000

/** Null stands for no file. */
export type Change =
  | { readonly path: string; readonly before: string | null; readonly after: string | null }
  | { readonly path: string; readonly moveTo: string }

interface Journal {
  readonly version: number
  readonly pid: number
  readonly changes: readonly Change[]
}

export const readIfThere = async (path: string): Promise<string | null> =>
  (await readFile(path, 'utf8').catch(undefinedIfMissing)) ?? null

const mapPaths = (change: Change, to: (path: string) => string): Change => ({
  ...change,
  path: to(change.path),
  ...('moveTo' in change && { moveTo: to(change.moveTo) }),
})

const reversed = (change: Change): Change =>
  'moveTo' in change
    ? { path: change.moveTo, moveTo: change.path }
    : { path: change.path, before: change.after, after: change.before }

/** Safe to repeat. A file that someone has edited since is left as they made it. */
async function apply(change: Change): Promise<void> {
  const { path } = change
  try {
    if ('moveTo' in change) {
      if (!existsSync(path) || existsSync(change.moveTo)) return
      await mkdir(dirname(change.moveTo), { recursive: true })
      await move(path, change.moveTo)
    } else if ((await readIfThere(path)) === change.before)
      await (change.after === null ? rm(path, { force: true }) : writeAtomically(path, change.after))
  } catch (error) {
    throw fileError(error, 'write', path)
  }
}

/**
 * Makes all of the changes or none. They are first written to a journal in `folder`, from which `settle` completes
 * them after a crash. The caller makes one such change in a folder at a time.
 */
export async function changeTogether(folder: string, all: readonly Change[]): Promise<void> {
  const changes = all.filter((change) => 'moveTo' in change || change.before !== change.after)
  for (const change of changes)
    if ('after' in change) await inspectTarget(change.path).catch(failedTo('write', change.path))
  if (changes.length <= 1) return changes[0] && apply(changes[0])
  const record = (list: readonly Change[]): Promise<void> => {
    const stored = list.map((change) => mapPaths(change, (path) => relative(folder, path)))
    const journal: Journal = { version: JOURNAL_VERSION, pid: process.pid, changes: stored }
    return writeAtomically(join(folder, JOURNAL), JSON.stringify(journal))
  }
  await record(changes).catch(failedTo('write', folder))
  try {
    for (const change of changes) await apply(change)
  } catch (error) {
    // If undoing fails too, the journal stays, and the change is completed later.
    for (const change of changes.map(reversed).reverse()) await apply(change)
    await rm(join(folder, JOURNAL))
    throw error
  }
  await rm(join(folder, JOURNAL), { force: true })
}

/** Waits for a change that is under way in `folder`, or completes one whose process died. */
export async function settle(folder: string): Promise<void> {
  const path = join(folder, JOURNAL)
  while (existsSync(path)) {
    const [text, stats] = await Promise.all([readIfThere(path), stat(path).catch(undefinedIfMissing)])
    if (text === null || !stats) continue
    const { version, pid, changes } = JSON.parse(text) as Journal
    if (version !== JOURNAL_VERSION) throw problem(`${path} was written by a later release`)
    if (isRunning(pid) && Math.abs(Date.now() - stats.mtimeMs) < PATIENCE_MILLISECONDS) await sleep(10)
    else {
      for (const change of changes) await apply(mapPaths(change, (short) => within(folder, short, path)))
      await rm(path, { force: true })
    }
  }
}

/** A journal may come with a folder from elsewhere, so it can change nothing outside its own. */
function within(folder: string, short: string, journal: string): string {
  const path = resolve(folder, short)
  if (!partsBelow(folder, path)) throw problem(`${journal} is damaged`)
  return path
}

/** What `read` gives at a moment when no change in `folder` is half made. */
export async function readTogether<Result>(folder: string, read: () => Promise<Result>): Promise<Result> {
  await settle(folder)
  for (let earlier = await read(); ; ) {
    await settle(folder)
    const later = await read()
    if (isDeepStrictEqual(earlier, later)) return later
    earlier = later
  }
}
