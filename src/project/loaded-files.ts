import { existsSync } from 'node:fs'
import { readdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import * as z from 'zod'
import { problem } from '../core/diagnostics/diagnostic.ts'
import { writeAtomically } from '../storage/atomic.ts'
import { readIfThere } from '../storage/change-together.ts'
import { failedTo, undefinedIfMissing } from '../storage/file-errors.ts'
import { digestOf } from './run-records.ts'

const LEDGER_VERSION = 1

const loadedFile = z.object({
  /** A full path, or an address without its user. */
  path: z.string(),
  version: z.string(),
  /** A digest of its bytes. */
  digest: z.string(),
  loadedAt: z.string(),
  /** The job that loaded it, from the project's root, and a digest of the sheet or other part that it read. */
  job: z.string(),
  part: z.string().optional(),
  /** A short digest of that job's manifests. */
  edition: z.string().optional(),
  /** The destination's sheet that it went into, in lower case, if the job named one. */
  sheet: z.string().optional(),
  /** A digest of the pattern that last found it. Only a listing of that pattern shows it to be gone. */
  pattern: z.string(),
  /** `moved` by a run, or `gone` by other means. Unset while it is in its place. */
  fate: z.enum(['moved', 'gone']).optional(),
})

const ledger = z.object({
  destination: z.string(),
  /** The run that saved it last: its project's root, its job, and a digest of that job's manifests. */
  savedBy: z.object({ root: z.string(), job: z.string(), edition: z.string() }),
  /** In the order of their loading. */
  files: z.array(loadedFile),
  /** Saved just before a commit that appends, and removed once its outcome is known. */
  inDoubt: z
    .object({ files: z.array(loadedFile), rows: z.number(), receipt: z.record(z.string(), z.string()).optional() })
    .optional(),
})

const stored = ledger.extend({ version: z.literal(LEDGER_VERSION) })

export type LoadedFile = z.infer<typeof loadedFile>
/** The files that have been loaded into one destination. */
export type Ledger = z.infer<typeof ledger>

/** Each sheet of a workbook is a target of its own. One that a job does not name may be any of them. */
export const mayShareSheet = (one: Pick<LoadedFile, 'sheet'>, other: Pick<LoadedFile, 'sheet'>): boolean =>
  one.sheet === undefined || other.sheet === undefined || one.sheet === other.sheet

/** Moved files are remembered only to warn of one that is sent again. */
const MOST_MOVED_FILES = 10_000

/** The ledger once these files have been loaded. Each takes the place of an earlier version of itself. */
export function withLoaded({ inDoubt: _, ...before }: Ledger, loaded: readonly LoadedFile[]): Ledger {
  const byPath = new Map(loaded.map((file) => [file.path, file]))
  function isReplaced(file: LoadedFile): boolean {
    const later = byPath.get(file.path)
    return later !== undefined && mayShareSheet(file, later)
  }
  const forgotten = new Set(before.files.filter(({ fate }) => fate === 'moved').slice(0, -MOST_MOVED_FILES))
  const kept = before.files.filter((file) => (file.fate === 'moved' ? !forgotten.has(file) : !isReplaced(file)))
  return { ...before, files: [...kept, ...loaded] }
}

const folderIn = (stateFolder: string): string => join(stateFolder, 'state', 'files')

/** Unlike a mark, a ledger is never dropped to be safe: without it, every file would be appended again. */
export class LedgerFile {
  readonly path: string

  private constructor(path: string) {
    this.path = path
  }

  static of(stateFolder: string, destination: string): LedgerFile {
    return new LedgerFile(join(folderIn(stateFolder), `${digestOf(destination).slice(0, 32)}.json`))
  }

  static async all(stateFolder: string): Promise<LedgerFile[]> {
    const names = (await readdir(folderIn(stateFolder)).catch(undefinedIfMissing)) ?? []
    return names
      .filter((name) => /^[\da-f]{32}\.json$/.test(name))
      .map((name) => new LedgerFile(join(folderIn(stateFolder), name)))
  }

  get exists(): boolean {
    return existsSync(this.path)
  }

  /** Whoever reads the file in order to change it holds this lock. */
  get lockPath(): string {
    return this.path.replace(/json$/, 'lock')
  }

  async read(): Promise<Ledger | undefined> {
    const text = await readIfThere(this.path)
    if (text === null) return undefined
    try {
      return stored.parse(JSON.parse(text))
    } catch {
      throw problem(`the list of loaded files in ${this.path} is damaged, or was written by a later release`, {
        hint: 'Restore it from a backup. If you remove it, every file that the source finds counts as new.',
      })
    }
  }

  async write(ledger: Ledger): Promise<void> {
    const text = JSON.stringify({ version: LEDGER_VERSION, ...ledger })
    await writeAtomically(this.path, `${text}\n`).catch(failedTo('write', this.path))
  }

  async remove(): Promise<void> {
    await rm(this.path, { force: true }).catch(failedTo('write', this.path))
  }
}
