import type { BigIntStats } from 'node:fs'
import { mkdir, open, rm, stat, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { problem } from '../core/diagnostics/diagnostic.ts'
import { identifier, literal, sql } from '../core/sql/sql.ts'
import { type Engine, EngineError } from '../engine/engine.ts'
import { errorCode, isOutOfRoom, undefinedIfMissing } from './file-errors.ts'

export interface Lock {
  /** Set if its last holder never let go of it, and so may have left other things behind. */
  readonly wasAbandoned: boolean
  /** Throws if someone has removed the lock's file, and so may hold the lock too. */
  confirm(): Promise<void>
  release(): Promise<void>
}

const RETRY_MILLISECONDS = 25
/** A lock file that is still unfinished after this long was left by a run that was killed, or by a power cut. */
const ABANDONED_MILLISECONDS = 2000

/**
 * The three pages of an empty database, each with its checksum first, in DuckDB's storage format 64.
 * If the engine made the file, it would wait for the disk, and so for whatever else is being written there.
 */
const FIRST_PAGE = '21677eff084169054455434b40'
const EMPTY_PAGE = '05150000000000000000000000000000ffffffffffffffffffffffffffffffff'
const EMPTY_DATABASE = [FIRST_PAGE, EMPTY_PAGE, EMPTY_PAGE].map((hex) => hex.padEnd(2 * 4096, '0')).join('')

/** The kernel's locks belong to a process, so they do not keep two runs in one process apart. */
const heldHere = new Set<string>()
let attachments = 0

/**
 * Waits for its turn at `path`. The lock is an empty database, which the engine opens with a kernel lock: that is
 * freed even after `kill -9`, and needs no native add-on of its own.
 */
export async function acquireLock(
  path: string,
  engine: Engine,
  signal: AbortSignal,
  onWait?: () => void,
): Promise<Lock> {
  let hasCleared = false
  for (let attempt = 0; ; attempt++) {
    if (!heldHere.has(path)) {
      heldHere.add(path)
      let lock: Lock | Miss = 'again'
      try {
        while (lock === 'again') lock = await tryLock(path, engine)
      } finally {
        if (typeof lock === 'string') heldHere.delete(path)
      }
      if (typeof lock !== 'string') return hasCleared ? { ...lock, wasAbandoned: true } : lock
      hasCleared ||= lock === 'cleared'
    }
    if (attempt * RETRY_MILLISECONDS === 1000) onWait?.()
    await sleep(RETRY_MILLISECONDS, undefined, { signal })
  }
}

/** Why a try gave no lock: another has it, its file was replaced meanwhile, or an unfinished one has been removed. */
type Miss = 'busy' | 'again' | 'cleared'

/** False if the file is there already. */
async function create(path: string): Promise<boolean> {
  try {
    await writeFile(path, EMPTY_DATABASE, { encoding: 'hex', flag: 'wx' })
    return true
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return false
    // A holder that wrote nothing also removes the folder, if it made it.
    if (errorCode(error) === 'ENOENT') return mkdir(dirname(path), { recursive: true }).then(() => create(path))
    // The file that was begun is no lock, and nobody can hold it.
    if (isOutOfRoom(error)) await rm(path, { force: true }).catch(() => undefined)
    throw error
  }
}

async function tryLock(path: string, engine: Engine): Promise<Lock | Miss> {
  const isNew = await create(path)
  // A holder removes the file as it leaves. Only a file that was at the path before and after locking counts.
  const file = await pin(path).catch(undefinedIfMissing)
  const name = identifier(`lock_${++attachments}`)
  const detach = async (): Promise<void> => {
    await engine.run(sql`DETACH ${name}`.render())
    await file?.close()
  }
  try {
    await engine.run(sql`ATTACH ${literal(path)} AS ${name} (TYPE duckdb)`.render())
  } catch (error) {
    const age = Date.now() - Number(file?.stats.mtimeMs ?? Date.now())
    await file?.close()
    if (!(error instanceof EngineError)) throw error
    if (
      /Could not set lock.*Conflicting lock|Resource temporarily unavailable|used by another process|already open/is.test(
        error.message,
      )
    )
      return 'busy'
    if (!/not a valid DuckDB|Could not read enough bytes|Corrupt|No such file|File exists/i.test(error.message))
      throw error
    if (age <= ABANDONED_MILLISECONDS) return 'busy'
    return rm(path, { force: true }).then(() => 'cleared')
  }
  if (!file || !(await isAt(file, path))) return detach().then(() => 'again')
  return {
    wasAbandoned: !isNew,
    async confirm() {
      if (!(await isAt(file, path))) throw problem(`the lock ${path} was removed while this run held it`)
    },
    async release() {
      try {
        // One that cannot be removed stays for the next run to use.
        if (await isAt(file, path)) await rm(path).catch(() => undefined)
        await detach()
      } finally {
        heldHere.delete(path)
      }
    },
  }
}

interface Pinned {
  readonly stats: BigIntStats
  close(): Promise<void>
}

/** Keeps a file open, so that no other gets its number. Windows reuses none, and would not lock a file that is open. */
async function pin(path: string): Promise<Pinned> {
  if (process.platform === 'win32') return { stats: await stat(path, { bigint: true }), close: async () => undefined }
  const handle = await open(path, 'r')
  return { stats: await handle.stat({ bigint: true }), close: () => handle.close() }
}

async function isAt({ stats }: Pinned, path: string): Promise<boolean> {
  return stats.ino === (await stat(path, { bigint: true }).catch(undefinedIfMissing))?.ino
}
