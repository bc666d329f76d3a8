import type { Connector, ConnectorContext, Load, PrintedRows, SourceRows, Target } from '../connectors/connector.ts'
import type { InputFile } from '../core/api/run-record.ts'
import type { FileDestinationSettings, FileSourceSettings } from '../core/endpoints/files.ts'
import type { SourceTable } from '../core/relation/node.ts'
import type { Column, Relation } from '../core/relation/relation.ts'
import type { Field } from '../core/values/field.ts'
import type { ReaderCall } from './file-scan.ts'
import type { Spool } from './spool.ts'

/** A file on this machine: the source's own, or a copy that a store has fetched. */
export interface DataFile extends InputFile {
  /** How messages name it. */
  readonly name: string
  /** For a file that a pattern found: its path below the pattern's fixed part. */
  readonly label?: string
}

/** A column of a file whose values decide its type. */
export interface FileField extends Field {
  /** Its type is then only a stand-in, and gives way to that of the same column in another file. */
  readonly isAllNull?: boolean | undefined
}

export interface FileRows extends SourceRows {
  /** Set when `scan` is just this call. The engine reads many files far faster in one call than in one for each. */
  readonly call?: ReaderCall | undefined
}

/** A file that is being added to, or rewritten. It knows its own layout, which the new version keeps. */
export interface ExistingFile extends Target {
  read(): Promise<SourceRows>
  /** Writes the file's new version to `staged`, and gives the number of `load`'s rows. */
  write(load: Load, staged: string): Promise<number>
}

export interface FormatReader {
  /** Whether zero bytes are how this file would hold no rows. */
  mayBeEmpty?(file: DataFile): boolean
  /** Called once, before any file is described or read, for work that is faster for all at once. */
  prepare?(files: readonly DataFile[]): Promise<void>
  describe(file: DataFile): Promise<SourceTable>
  read(file: DataFile, limit: number | undefined): Promise<FileRows>
  /**
   * For a format that reads many files faster as one table, with a last column of file names if `nameColumn` is set.
   * Undefined if these must be read one by one after all.
   */
  readTogether?(
    files: readonly DataFile[],
    limit: number | undefined,
    nameColumn: string | undefined,
  ): Promise<SourceRows | undefined>
  describeTogether?(files: readonly DataFile[]): Promise<SourceTable | undefined>
}

/** Says how rows are to be printed into spools, and makes a new file of each spool. */
export interface SpoolWriter extends Pick<PrintedRows, 'cells' | 'style'> {
  write(spool: Spool, staged: string): Promise<void>
  /** Hands the engine a spool's rows, exactly, by way of a temporary file at `path`. */
  read(spool: Spool, path: string): Promise<SourceRows>
}

export interface FormatWriter {
  /** Throws if the format forbids writing here, or over `old`. */
  probe?(old: DataFile | undefined): Promise<void>
  /** Undefined for a file that has nothing in it to keep. */
  inspect(file: DataFile): Promise<ExistingFile | undefined>
  /** Writes a file afresh, and gives the number of rows. `old` is the file that it will replace, and is fetched
   * only for a format that has `probe`. */
  create(load: Load, staged: string, old: DataFile | undefined): Promise<number>
  /** For writing many files in one pass over the rows. Undefined if only `create` can write these columns. */
  spoolWriter?(columns: readonly Column[]): Promise<SpoolWriter | undefined>
}

/** What is particular to a format. Paths, patterns, locks and the atomic replace are the same for all. */
export interface FileFormat<
  From extends FileSourceSettings = FileSourceSettings,
  To extends FileDestinationSettings = FileDestinationSettings,
> {
  /** That of the files in a partitioned folder, such as `.csv`. A format without one cannot be partitioned. */
  readonly extension?: string
  /** Set if a partition's file is read exactly only under Hydra's own name for it, so that no other name is reused. */
  readonly needsOwnName?: boolean
  reader(settings: From, context: ConnectorContext): FormatReader
  writer(settings: To, context: ConnectorContext): FormatWriter
}

export const isFileConnector = (connector: Connector): connector is Connector & { readonly format: FileFormat } =>
  'format' in connector

/** Lets `describe` and `read` share the work of opening a file. */
export function oncePerFile<Opened>(open: (file: DataFile) => Promise<Opened>): (file: DataFile) => Promise<Opened> {
  const opened = new Map<DataFile, Promise<Opened>>()
  return (file) => {
    const opening = opened.get(file) ?? open(file)
    opened.set(file, opening)
    return opening
  }
}

export const isGzip = (path: string): boolean => /\.gz$/i.test(path)

const TYPICAL_GZIP_RATIO = 5

/** Roughly how many bytes a file of this size holds once it is unpacked. */
export const textBytes = (path: string, size: number): number => size * (isGzip(path) ? TYPICAL_GZIP_RATIO : 1)

/** For each name, the column of `rows` that has it, if any. */
export function columnsNamed(rows: Relation, names: readonly (string | undefined)[]): (Column | undefined)[] {
  const byName = new Map(rows.columns.map((column) => [column.name, column]))
  return names.map((name) => (name === undefined ? undefined : byName.get(name)))
}
