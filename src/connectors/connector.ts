import type { RunEvent } from '../core/api/events.ts'
import type { InputFile } from '../core/api/run-record.ts'
import type { Abilities, DestinationSettings, SourceSettings, WriteMode } from '../core/endpoints/endpoint.ts'
import type { Bindings, BoundValue } from '../core/placeholders/placeholder.ts'
import type { Demand } from '../core/plan/pushdown.ts'
import type { SourceTable } from '../core/relation/node.ts'
import type { Column, Relation } from '../core/relation/relation.ts'
import type { Planning } from '../core/relation/request.ts'
import type { StepContext } from '../core/relation/step.ts'
import type { Sql } from '../core/sql/sql.ts'
import type { Field } from '../core/values/field.ts'
import type { ValueType } from '../core/values/types.ts'
import type { Engine } from '../engine/engine.ts'
import type { Places } from '../project/places.ts'
import type { Scratch } from '../storage/scratch.ts'
import type { PrintResult, PrintStyle } from '../text/tasks.ts'
import type { TableSet, TargetSet } from './table-set.ts'
import type { SourceText } from './text-rows.ts'

/** What a run lends to its connectors. */
export interface ConnectorContext {
  readonly engine: Engine
  readonly scratch: Scratch
  readonly places: Places
  readonly bindings: Bindings
  readonly signal: AbortSignal
  emit(event: RunEvent): void
  /** Answers a planning's requests until it is done. */
  drive<Result>(planning: Planning<Result>): Promise<Result>
  /**
   * Writes a query's rows to a file with the engine's `COPY`, running the plan's checks. Gives the number of rows. A
   * query that reads only rows which are stored already may run beside others, on a `connection` of its own.
   */
  copy(query: Sql, path: string, options: Sql, connection?: Engine): Promise<number>
  /** Writes rows to a file as lines of text or pages of Parquet, running the plan's checks. Gives the number of rows. */
  print(rows: PrintedRows, path: string): Promise<number>
  /** Whether `print` would take these rows' cells from their source, which is quicker than any `COPY`. */
  canSplice(rows: Relation): boolean
}

/** A column in its usual spelling, any value as the engine spells it, or nothing. */
export type PrintedCell = Column | Sql | undefined

/** Makes a file of printed blocks. Each method gives the bytes to write next, which last only until they are written. */
export interface Assembler {
  add(result: PrintResult, buffer: ArrayBuffer): Uint8Array[]
  finish?(): Uint8Array[]
  release?(): void
}

export interface PrintedRows {
  readonly rows: Relation
  readonly cells: readonly PrintedCell[]
  readonly style: PrintStyle
  /** What comes before the first row. */
  readonly opening?: string
  /** Called for each start of the file. Without it, the blocks simply follow each other. */
  assembler?(): Assembler
  /** A plan that adapts starts the file again. This is called before each start. */
  onAttempt?(): void
}

/** Thrown by `print` for a style that refuses formulas, at a text that may be one. */
export class FormulaFound extends Error {}

/** A source's rows, ready for the engine to scan any number of times. */
export interface SourceRows extends SourceTable {
  readonly scan: (used?: ReadonlySet<number>) => Sql
  /** Set when the source held no table at all, such as a `null` or zero bytes. `[]` and a header alone are tables. */
  readonly isBlank?: boolean | undefined
  /** Fields that the source itself keeps from being null, or the same in two rows. */
  readonly uniqueKey?: readonly string[] | undefined
  /** The files that were read, for the run's record. */
  readonly files?: readonly InputFile[] | undefined
  /** Set when it is delimited text, whose cells can be passed on without the engine. */
  readonly text?: SourceText | undefined
  /**
   * Throws if anything in the source is malformed, also where no statement has read. Asked after each statement that
   * uses the source, and before its result or its failure is believed.
   */
  readonly validate?: (() => Promise<void>) | undefined
  /** Asked after a statement has failed for no known reason. Throws if the source itself cannot be read. */
  readonly findDamage?: (() => Promise<void>) | undefined
  /** The number of rows. Asked last of all, so it also throws if the source changed while it was read. */
  count(): Promise<number>
  /** Where a row stands, given its number from 1: `orders.csv, line 12`. */
  locate(row: number): Promise<string>
}

/** Less than everything. Apart from `limit`, a connector may ignore any of it: the job's own steps still apply. */
export interface ReadRequest extends Demand {
  /** For an incremental load: the lowest value that is wanted. Where it safely can, `filter` says the same. */
  readonly since?: BoundValue | undefined
  /** For a table of a set whose log has been read: only the rows that have changed. */
  readonly isChangedOnly?: boolean | undefined
  /** Never set together with `filter`. */
  readonly limit?: number | undefined
}

export interface Source {
  /** The columns, from the header, the catalog or a first batch. Undefined if even that would have an effect. */
  describe(): Promise<SourceTable | undefined>
  read(request: ReadRequest): Promise<SourceRows>
  /** For a table of a set: all its rows, left on their server. Only a destination that `takesUnfetched` can use them. */
  unfetched?(): SourceRows | undefined
  /**
   * The ids of the transactions that have written to the source and not yet ended. Their rows may turn up below a
   * mark. Asked before `read`, which must then see all that the others wrote.
   */
  openTransactions?(): Promise<readonly string[]>
  /** What `read` would ask of the server, for `explain`. Holds no secret. */
  explain?(request: ReadRequest): Promise<string>
  close?(): Promise<void>
}

/** A destination that exists. */
export interface Target {
  readonly fields: readonly Field[]
  /** Its rows, before `stage`. As for a source, it may give more than is asked for. */
  read(request?: Demand): Promise<SourceRows>
  /**
   * For a target that may store a value in a spelling of its own, as PostgreSQL does a `uuid`: rows that are lined up
   * with it, as it would give them back. Undefined if the `compared` columns would come back as they are.
   */
  asStored?(rows: Relation, compared: readonly string[], step: StepContext): Promise<Relation | undefined>
  /** Itself as it will be once its columns are wide enough for these. `stage` then widens them. */
  widenedFor?(fields: readonly Field[]): Promise<Target>
  /** For a target whose fields can be told only from its rows: itself, with enough of them to judge these names. */
  lookFor?(names: readonly string[]): Promise<Target>
}

export interface Load {
  /**
   * Named and typed as the target's columns, where it has them. For `upsert`, no key is null and none repeats.
   * For a rewrite, these are the old rows and the new together, and the mode is `replace`.
   */
  readonly rows: Relation
  /** For `upsert`: the rows before those whose key comes again were left out. If none does, these are the same. */
  readonly withRepeats?: Relation | undefined
  /** Set when `rows` are the whole of this source, in order, and at most converted to the target's types. */
  readonly untouched?: SourceTable | undefined
  readonly mode: WriteMode
  /** Set for a `replace` that keeps nothing of the target, not even its columns. `target` is then undefined. */
  readonly isRecreated?: boolean | undefined
  /** For `upsert`, and the primary key of a new table. */
  readonly key: readonly string[]
  /**
   * For `upsert`: the keys of rows to delete. They were read from the target, so they match its rows exactly. None is
   * null or among those of `rows`, but one may repeat. For `append`: the partitions whose rows go before the new ones
   * come, with their columns as `key`.
   */
  readonly deletions?: Relation | undefined
  /** The columns of such partitions in which a null stands, and is to match a null. */
  readonly keyWithNulls?: readonly string[] | undefined
  /** Like `deletions`, and never together with them, for rows that stay: the key, and then the columns to set. */
  readonly stamps?: Relation | undefined
  /** How many of the target's rows it deletes, marks or closes because their key is gone. */
  readonly missingCount?: number | undefined
  /** What `describe` gave. It is not asked for a `replace` that does not keep the columns. */
  readonly target: Target | undefined
  /** The columns that are to be added to the target. */
  readonly added: readonly Field[]
  /** Of the columns in `partition_by`, as the job gave them, before they took the target's. */
  readonly partitionTypes?: readonly ValueType[] | undefined
  /** For errors that point at the destination's manifest. */
  readonly step: StepContext
}

/** Names one commit to its destination. It is small and holds no secret, so it can be stored before the commit. */
export type Receipt = Readonly<Record<string, string>>

/** A load that is complete, and that nobody else can see yet. */
export interface Staged {
  readonly rowCount: number
  /** Whether a `replace` takes the place of something that had rows. */
  readonly replacesRows: boolean
  /** For an upsert into a target that was there, if it can tell: how many rows were new, and how many differed. */
  readonly changes?: { readonly added: number; readonly changed: number } | undefined
  /** Set where `wasCommitted` can tell later how the commit ended. */
  readonly receipt?: Receipt | undefined
  /** If the load may have arrived although this throws, the error has the code `in-doubt`. */
  commit(): Promise<void>
  abort(): Promise<void>
}

/** Enough of a target to tell later whether it may have lost rows. */
export interface Fingerprint {
  /** Differs once the target has been made anew. */
  readonly id: string
  /** Up to `MOST_ROWS_COUNTED`. Not needed if any change gives another `id`. */
  readonly rows?: number | undefined
}

/** So that a small load into a huge table stays quick. */
export const MOST_ROWS_COUNTED = 1_000_000

export interface Destination {
  /** A full path, or a server and a table. Holds no secret. */
  readonly location: string
  /** Where its settings make them differ from its endpoint's. */
  readonly abilities?: Abilities
  /** Throws if a load could not even start. Changes nothing. */
  probe(): Promise<void>
  /** Waits for other runs on the same target to end. Called before any source is read, since one may be this target. */
  claim?(): Promise<void>
  /** Undefined if there is no target yet. */
  describe(): Promise<Target | undefined>
  /** Of a target that exists, before `stage` and after the commit. Without it, an incremental load reads everything. */
  fingerprint?(): Promise<Fingerprint>
  /** For a target of a set: whether it could fetch these rows by itself, for a load that leaves them untouched. */
  takesUnfetched?(rows: SourceRows): Promise<boolean>
  /** If it throws, it has left nothing behind. */
  stage(load: Load): Promise<Staged>
  /**
   * Whether that commit took place, or undefined if the destination cannot tell. `false` means that it never will. It
   * is asked after `abort`, or by a later run after `claim`, and must work in a run that has been stopped.
   */
  wasCommitted?(receipt: Receipt): Promise<boolean | undefined>
  close(): Promise<void>
}

/** Opening does no I/O that could fail on the user's account: that waits for the first call. */
export interface Connector<
  From extends SourceSettings = SourceSettings,
  To extends DestinationSettings = DestinationSettings,
> {
  openSource(settings: From, context: ConnectorContext): Source
  openDestination?(settings: To, context: ConnectorContext): Destination
  /** In place of `openSource`, for a source with `extract.tables` or `incremental.by: log`. */
  openTables?(settings: From, context: ConnectorContext): TableSet
  /** For many targets that commit together. `load.table` still has its placeholders. Without it, each is opened alone. */
  openTargets?(settings: To, context: ConnectorContext): TargetSet
  /** Runs a source's `query` for its effect, and gives the number of rows that it changed. */
  runStatements?(settings: From, context: ConnectorContext): Promise<number>
  /** Signs in with a source's or a destination's `connection`, and names its tables as `table` would. */
  listTables?(connection: From['connection'], context: ConnectorContext): Promise<string[]>
  /** Names the sheets of a source's workbook, as `sheet` would. */
  listSheets?(settings: From, context: ConnectorContext): Promise<string[]>
}
