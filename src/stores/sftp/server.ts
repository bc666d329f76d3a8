/** The requests to one server: its simple ones, when they are stopped, and how their failures are worded. */
import { posix } from 'node:path'
import type { FileEntryWithStats, Stats } from 'ssh2'
import { HydraError, problem } from '../../core/diagnostics/diagnostic.ts'
import type { SshMachine } from '../../core/settings/ssh.ts'
import { explained } from '../../http/network-failure.ts'
import { baseFolder } from '../../project/places.ts'
import { isOutOfRoom, temporaryFolderError } from '../../storage/file-errors.ts'
import { fromHomeOr } from '../../storage/paths.ts'
import { Semaphore } from '../../storage/semaphore.ts'
import { followerOf } from '../remote.ts'
import type { StoreContext } from '../store.ts'
import { rootOf } from './address.ts'
import { SftpSession, STATUS, statusOf, undefinedIfAbsent } from './session.ts'

/** Servers limit the files that one session has open. */
const FILES_AT_ONCE = 8

/** The version of a file that does not exist. */
export const MISSING = 'missing'

/** The protocol has no finer time than a second. */
export const versionOf = (stats: Stats | undefined): string => (stats ? `${stats.size} ${stats.mtime}` : MISSING)

const REASONS: Readonly<Record<number, string>> = {
  [STATUS.missing]: 'there is no such file or folder',
  [STATUS.denied]: 'permission denied',
  [STATUS.failure]: 'the server refused and gave no reason; its disk may be full',
}

/** `address`, `trying` and `error` take a store's path. The requests take it as `onServer` gives it. */
export class SftpServer {
  readonly context: StoreContext
  readonly session: SftpSession
  /** Whatever opens a file or a folder takes one of these. */
  readonly handles = new Semaphore(FILES_AT_ONCE)
  readonly #root: string
  readonly #stopping: AbortController

  constructor(machine: SshMachine, timeoutSeconds: number, context: StoreContext) {
    const fullPath = (given: string): string => fromHomeOr(baseFolder(context.places, '.'), given)
    this.context = context
    this.session = new SftpSession(machine, fullPath, timeoutSeconds)
    this.#root = rootOf(machine)
    this.#stopping = followerOf(context.signal)
  }

  /** Ends with the run, or when the server is closed. */
  get signal(): AbortSignal {
    return this.#stopping.signal
  }

  address(path: string): string {
    return `${this.#root}/${path}`
  }

  /** Puts a failure of `work` in plain words, and ends as soon as the run is stopped. The connection stays, to tidy up with. */
  async trying<Result>(verb: string, path: string, work: () => Promise<Result>): Promise<Result> {
    const { signal } = this
    signal.throwIfAborted()
    try {
      return await new Promise<Result>((resolve, reject) => {
        const stop = (): void => reject(signal.reason)
        signal.addEventListener('abort', stop)
        work()
          .then(resolve, reject)
          .finally(() => signal.removeEventListener('abort', stop))
      })
    } catch (error) {
      if (error instanceof HydraError) throw error
      throw isOutOfRoom(error) ? temporaryFolderError(error) : this.error(verb, path, error)
    }
  }

  error(verb: string, path: string, cause: unknown, more: { hint?: string; code?: 'in-doubt' } = {}): HydraError {
    const isRefused = (cause as { level?: string }).level === 'client-authentication'
    const reason = isRefused
      ? 'the server does not accept this user with this key or password'
      : (REASONS[statusOf(cause) ?? 0] ?? explained(cause as Error).reason)
    return problem(`cannot ${verb} ${this.address(path)}: ${reason}`, more, { cause })
  }

  stats(path: string): Promise<Stats | undefined> {
    return this.session.send<Stats>((sftp, done) => sftp.stat(path, done)).catch(undefinedIfAbsent)
  }

  async entries(folder: string): Promise<FileEntryWithStats[]> {
    const listing = () => this.session.send<FileEntryWithStats[]>((sftp, done) => sftp.readdir(folder, done))
    return (await this.handles.run(listing).catch(undefinedIfAbsent)) ?? []
  }

  unlink(path: string): Promise<void> {
    return this.session.send((sftp, done) => sftp.unlink(path, done))
  }

  async makeFolder(folder: string): Promise<void> {
    if (folder === posix.dirname(folder) || (await this.stats(folder))) return
    await this.makeFolder(posix.dirname(folder))
    await this.session
      .send((sftp, done) => sftp.mkdir(folder, done))
      // Another run may have just made it.
      .catch(async (error: unknown) => ((await this.stats(folder)) ? undefined : Promise.reject(error)))
  }

  close(): Promise<void> {
    this.#stopping.abort()
    return this.session.close()
  }
}
