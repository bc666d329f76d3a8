import { appendFile } from 'node:fs/promises'
import type { TextFile } from '../../files/text-streams.ts'
import { fileError } from '../../storage/file-errors.ts'
import { bytesOf } from './byte-text.ts'

const BUFFER_BYTES = 1 << 18

/** A temporary file that byte text is added to. A part is written while the next is gathered. */
export class JsonSpool implements TextFile {
  readonly path: string
  readonly name: string
  #held = ''
  /** Gives its failure rather than throwing it, since nothing may be waiting by then. */
  #writing: Promise<unknown> = Promise.resolve()

  constructor(path: string) {
    this.path = this.name = path
  }

  async add(lines: string): Promise<void> {
    this.#held += lines
    if (this.#held.length >= BUFFER_BYTES) await this.#write()
  }

  async finish(): Promise<void> {
    await this.#write()
    await this.#written()
  }

  async #write(): Promise<void> {
    await this.#written()
    this.#writing = appendFile(this.path, bytesOf(this.#held)).catch((error: unknown) => error)
    this.#held = ''
  }

  async #written(): Promise<void> {
    const failure = await this.#writing
    if (failure) throw fileError(failure, 'write', this.path)
  }
}
