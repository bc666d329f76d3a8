import { createHash } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { problem } from '../core/diagnostics/diagnostic.ts'
import type { BoundValue } from '../core/placeholders/placeholder.ts'
import { parseType, typeName } from '../core/values/types.ts'
import { writeAtomically } from '../storage/atomic.ts'
import { undefinedIfMissing } from '../storage/file-errors.ts'

const MARK_VERSION = 1

export interface Mark extends BoundValue {
  /** Whether the source held the values in another type, such as text, from which they were converted. */
  readonly isSpelled: boolean
}

interface StoredMark {
  version: number
  /** For whoever reads the file. Its name is what identifies it. */
  column: string
  destination: string
  type: string
  value: string
  isSpelled: boolean
}

/** How far one incremental load has come. */
export class MarkFile {
  readonly #path: string

  /** `identity` is everything that makes it this load and no other. */
  constructor(stateFolder: string, identity: string) {
    this.#path = join(stateFolder, 'state', `${createHash('sha256').update(identity).digest('hex').slice(0, 32)}.json`)
  }

  async read(): Promise<Mark | undefined> {
    const text = await readFile(this.#path, 'utf8').catch(undefinedIfMissing)
    if (text === undefined) return undefined
    try {
      const { version, type: name, value, isSpelled } = JSON.parse(text) as StoredMark
      const type = parseType(name)
      if (version === MARK_VERSION && type && typeof value === 'string') return { type, text: value, isSpelled }
    } catch {
      // Reported below, as for any other content that is no mark.
    }
    throw problem(`the mark in ${this.#path} is damaged, or was written by a later release`, {
      hint: 'Run with --full-refresh to read everything and write it anew.',
    })
  }

  async write({ type, text, isSpelled }: Mark, about: Pick<StoredMark, 'column' | 'destination'>): Promise<void> {
    const stored: StoredMark = { version: MARK_VERSION, ...about, type: typeName(type), value: text, isSpelled }
    await writeAtomically(this.#path, `${JSON.stringify(stored, null, 2)}\n`)
  }
}
