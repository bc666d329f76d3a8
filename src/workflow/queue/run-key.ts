import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto'
import { readFile, rm } from 'node:fs/promises'
import type { RunRecords } from '../../project/run-records.ts'
import { writeAtomically } from '../../storage/atomic.ts'
import { failedTo } from '../../storage/file-errors.ts'
import { MESSAGE_VERSION } from './messages.ts'

const CIPHER = 'aes-256-gcm'

/**
 * Seals all that a run and its workers tell each other: a parameter, a result or a log may hold a secret that only one
 * of them knows for one. It lies beside the run's record while the run lasts, and never enters Redis.
 */
export class RunKey {
  readonly #bytes: Buffer
  readonly #path: string

  private constructor(bytes: Buffer, path: string) {
    this.#bytes = bytes
    this.#path = path
  }

  static async create(records: RunRecords, runId: string): Promise<RunKey> {
    const [bytes, path] = [randomBytes(32), records.path(runId, 'key')]
    const text = JSON.stringify({ version: MESSAGE_VERSION, key: bytes.toString('base64') })
    await writeAtomically(path, text, { mode: 0o600, isDurable: false }).catch(failedTo('write', path))
    return new RunKey(bytes, path)
  }

  static async read(records: RunRecords, runId: string): Promise<RunKey> {
    const path = records.path(runId, 'key')
    return new RunKey(Buffer.from(JSON.parse(await readFile(path, 'utf8')).key, 'base64'), path)
  }

  /** It opens only for the same `delivery`, so a yes to one worker cannot be passed off as a yes to another. */
  seal(data: unknown, delivery: string): string {
    const nonce = randomBytes(12)
    const cipher = createCipheriv(CIPHER, this.#bytes, nonce).setAAD(Buffer.from(delivery))
    const body = Buffer.concat([cipher.update(JSON.stringify(data)), cipher.final()])
    return Buffer.concat([nonce, cipher.getAuthTag(), body]).toString('base64')
  }

  /** Throws unless this key sealed it. */
  open<Data>(sealed: string, delivery: string): Data {
    const bytes = Buffer.from(sealed, 'base64')
    const decipher = createDecipheriv(CIPHER, this.#bytes, bytes.subarray(0, 12), { authTagLength: 16 })
    decipher.setAAD(Buffer.from(delivery)).setAuthTag(bytes.subarray(12, 28))
    return JSON.parse(Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]).toString())
  }

  remove(): Promise<void> {
    return rm(this.#path, { force: true })
  }
}
