/**
 * A store is where the bytes of files live: a disk, a bucket, a server. Formats read and write local files only, which
 * a store fetches and publishes. What a store can do is what it has: one with no `list` takes no patterns, and one with
 * no `claim` is read only. Its errors are `HydraError`s that name the address and hold no secret.
 */
import type { ConnectorContext, Receipt } from '../connectors/connector.ts'
import type { Engine } from '../engine/engine.ts'

/** What a run lends to a store. There is no engine in it, so that a listing is cheap to ask for. */
export type StoreContext = Pick<ConnectorContext, 'scratch' | 'places' | 'bindings' | 'signal' | 'emit'> & {
  /** Looks for a store that is not built in. */
  readonly findStore?: (scheme: string) => Promise<OpenStore | undefined>
}

export interface StoredFile {
  /** Within its store: a full path on a disk or a server, a key in a bucket. */
  readonly path: string
  readonly size: number
  readonly modifiedAt: string
  /** Differs once the file has been written again. `stat` and `list` give the same. */
  readonly version: string
}

export interface MatchedFile extends StoredFile {
  /** Its path below the fixed part of the pattern, with `/` between folders. */
  readonly label: string
}

export interface Listing {
  readonly files: readonly StoredFile[]
  /** Their paths, each with a `/` at its end. */
  readonly folders: readonly string[]
}

/** What the caller wants of a listing. A store may give more than `prefix` allows, and ignore `isDeep` and `limit`. */
export interface ListRequest {
  /** How the names start. */
  readonly prefix?: string | undefined
  /** Asks for the files at every depth, in place of the folders. */
  readonly isDeep?: boolean | undefined
  readonly limit?: number | undefined
}

/** One version of a stored file, on this machine. */
export interface LocalCopy {
  readonly path: string
  /** For a file that is read in place: throws if it is no longer that version. Asked after the reading. */
  confirm?(): Promise<void>
}

/** A new version of a file that is complete, and that no reader can see yet. */
export interface StagedFile {
  /** For `Claim.wasPublished`. */
  readonly receipt?: Receipt | undefined
  /**
   * Puts all of it in place at once, and throws instead if another program has changed the file. If it may have taken
   * place although this throws, the error has the code `in-doubt`.
   */
  publish(): Promise<void>
  abort(): Promise<void>
}

/** One run's turn at a file, or at a folder and all that is in it. */
export interface Claim {
  /**
   * Has `write` fill a local file, and brings that to the store. It is to replace the claimed file as it was when the
   * turn began, or else whatever is at `inFolder` now: another path in the claimed folder, or near the claimed file. A failure leaves nothing behind.
   */
  stage(write: (localPath: string) => Promise<void>, inFolder?: string): Promise<StagedFile>
  /**
   * As `stage` and `publish`, in fewer steps, for a new file near the claimed one that nobody reads until it is told to.
   * A failure may leave a part of it. Its name is durable once a file beside it has been published.
   */
  create?(write: (localPath: string) => Promise<void>, path: string): Promise<void>
  /** As `Destination.wasCommitted`, for a receipt of this turn or of an earlier one. */
  wasPublished?(receipt: Receipt, inFolder?: string): Promise<boolean | undefined>
  release(): Promise<void>
}

export interface Store {
  /** Whether a file can be seen while another program is still writing it, as on a disk and unlike in a bucket. */
  readonly showsUnfinishedFiles: boolean
  /** How records name a path: in full, and with no secret. */
  address(path: string): string
  /** How messages name it, if not by its address. */
  name?(path: string): string
  /** Undefined if there is nothing at `path`. */
  stat(path: string): Promise<StoredFile | 'folder' | undefined>
  /** Throws if the file is no longer this version. A copy has the file's own name, by which formats go. */
  fetch(file: StoredFile, onBytes: (count: number) => void): Promise<LocalCopy>
  /** What is in a folder, in any order. `folder` is empty or ends with `/`. One that is missing holds nothing. */
  list?(folder: string, request?: ListRequest): Promise<Listing>
  /** For a store that has a way of its own to follow a pattern. Callers use `filesMatching`. */
  match?(folder: string, pattern: string): Promise<MatchedFile[]>
  /** The file that a write to `path` would replace. Throws if nothing could be written there, and changes nothing. */
  inspectTarget?(path: string): Promise<StoredFile | undefined>
  /** Waits until no other run has claimed `path`. A store has both this and `inspectTarget`, or neither. */
  claim?(path: string, engine: Engine): Promise<Claim>
  /** Tells one content from another, where `version` would change with a mere copy or checkout. */
  fingerprint?(file: StoredFile): Promise<string>
  /**
   * Moves this version of a file to `to`, whose folders it makes. It never moves over another file, and gives false if
   * there is one. A kill may leave the file in both places, and never in neither.
   */
  move?(file: StoredFile, to: string): Promise<boolean>
  /** As `move`, but it replaces the file at `to` in one step, and keeps what `Claim.stage` would keep of that file. */
  moveOver?(file: StoredFile, to: string): Promise<void>
  /** A file that is missing already is no failure. A store whose locks do not reach every writer removes only `version`. */
  remove?(path: string, version?: string): Promise<void>
  /** For a store whose folders outlast their files. One that holds anything stays, and that is no failure. */
  removeIfEmpty?(folder: string): Promise<void>
  close?(): Promise<void>
}

/**
 * Does no I/O. `root` is an address up to its path, such as `s3://bucket`, and `settings` is the `connection.store` of
 * a source or a destination.
 */
export type OpenStore = (root: string, settings: unknown, context: StoreContext) => Store
