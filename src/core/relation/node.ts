import type { Slot } from '../sql/slot.ts'
import type { Sql } from '../sql/sql.ts'
import type { Field } from '../values/field.ts'
import type { ValueType } from '../values/types.ts'
import type { Planning } from './request.ts'

/** A field of text, for Hydra's own reader to parse. With `isVerbatim`, only a text that its value prints as is plain. */
export interface Parsing {
  readonly place: number
  readonly type: ValueType
  readonly isVerbatim: boolean
  /** Whether to bet that all its values are plain. */
  readonly mayBet: boolean
  /** Set when the bet is made for speed alone. It is checked only where the values are used, and is lost by itself. */
  readonly isSpeedBet?: boolean | undefined
  /** Has a decimal given as a whole number of its smallest unit. */
  readonly isInUnits?: boolean | undefined
  readonly half?: Half | undefined
}

/** Asks for one half of each row's group code, and bets that every row has one. */
export interface Half {
  readonly isHigh: boolean
  readonly coding: Coding
}

/** A code is a mixed-radix number, with a digit for each key, the lowest first. Its halves are the quotient by `lows` and the remainder. */
export interface Coding {
  readonly keys: readonly CodedKey[]
  readonly highs: number
  readonly lows: number
}

/** Its digit is below `count`: zero for null, and then one for each id from `least` on, or for each of `texts`. */
export type CodedKey = { readonly place: number; readonly count: number } & (
  | { readonly least: number }
  | { readonly texts: readonly string[] }
)

/** Guesses about some fields of a source, from a few of its rows. */
export interface KeySample {
  readonly rows: number
  /** How many distinct values they have together. */
  readonly keys: number
  /** Of a single field, if it spells numbers. */
  readonly least: number
  readonly greatest: number
  /** Of a single field, if it seems to have no values but these few short texts. */
  readonly texts?: readonly string[] | undefined
}

/** A column to ask of that reader. `plain` and `other` split a field of text, as `Parsed` describes. */
export type ScanColumn =
  | { readonly kind: 'position' }
  | { readonly kind: 'extent' }
  | { readonly kind: 'field'; readonly place: number }
  | ({ readonly kind: 'plain' | 'other' } & Parsing)

/** What the planner knows of a source. */
export interface SourceTable {
  readonly fields: readonly Field[]
  /** The names of the fields that identify a row, if the source says so. */
  readonly primaryKey?: readonly string[] | undefined
  /** Set when the fields come from a first batch only, so that others may exist. */
  readonly isSample?: boolean | undefined
  /** Roughly how many bytes it holds, so that a join can hash its smaller side. */
  readonly size: number
  /**
   * Something to select from, with the fields as its columns, in order. `used` has the places of those that the
   * statement reads, if that is known. Absent until the source has been read.
   */
  readonly scan?: ((used?: ReadonlySet<number>) => Sql) | undefined
  /**
   * Set when Hydra's own reader scans it, which numbers rows at no cost and can parse plain values: something to select
   * from, with these columns. It is used in place of `scan`, and throws `LostBet` at a value of `bets` that is not plain.
   */
  readonly select?: ((columns: readonly ScanColumn[], bets: readonly Parsing[]) => Sql) | undefined
  /** Comes with `select`. True until that has lost a bet on this field. */
  readonly isTakenAsPlain?: ((parsing: Parsing) => boolean) | undefined
  /** Comes with `select`. */
  readonly sampleKeys?: ((places: readonly number[]) => KeySample | undefined) | undefined
  /** Comes with `select`: the threads that read it, and the memory that they may take beyond the engine's own. */
  readonly limits?: { readonly threads: number; readonly spareBytes: number } | undefined
  /** Set on a description if the source will have `select` once it has been read. */
  readonly isText?: boolean | undefined
  /** Set when the engine can leave out parts of it unread, given a filter. */
  readonly isSkippable?: boolean | undefined
  /** Set when the user's own query or code may have put its rows in order. */
  readonly isSorted?: boolean | undefined
  /** Advice on a value that no step can read, such as a setting that would make it null. */
  readonly adviseOn?: ((value: string) => string | undefined) | undefined
}

/**
 * Something that a statement assumes of its rows. Clean data never pays for more than the test itself; when the
 * test fails the statement stops, and the check looks at the data to find out why.
 */
export interface Check {
  readonly kind: 'check'
  /** Set when a failure does not name this check, so that any unexplained failure must be put to it. */
  readonly isAnonymous?: boolean | undefined
  /** Set when it is about results alone, so that the rows which a later filter drops need never reach it. */
  readonly mayMissRows?: boolean | undefined
  /** What its message may show of a row, though nothing else may use it. */
  readonly shows?: readonly Slot[] | undefined
  /** Throws the user's error, or adapts the plan and returns true, or returns false if nothing here is wrong. */
  investigate(engineMessage: string): Planning<boolean>
}

/** Stops a statement whose plan has already adapted, so that it only has to be compiled and run again. */
export class LostBet extends Error {}

interface NodeBase {
  /** The columns that it can give. Only those that something uses are computed. */
  readonly slots: readonly Slot[]
}

export interface ScanNode extends NodeBase {
  readonly kind: 'scan'
  readonly source: SourceTable
  /** The row's number in the source, from 1. Without `select`, using it makes the scan serial. */
  readonly position: Slot
  /** With `select`: where the row's record is in the source's text, as a number that rises with its position. */
  readonly extent: Slot
  /** For each field's slot, its place among the fields. */
  readonly places: ReadonlyMap<Slot, number>
  /** The slots that the reader has been asked to parse. */
  readonly parsed: Map<Slot, ScanColumn & Parsing>
}

/** A join whose left rows pass through it, and which could as well take groups of them that have one key. */
export interface LookUp {
  readonly leftKey: readonly Slot[]
  /** What the join compares, for each of those. */
  readonly leftValues: readonly Sql[]
  readonly rightSlots: readonly Slot[]
  /** Its clauses for such groups, which have those values in `key`, and their number of rows in `count`. */
  forGroups(groups: PlanNode, key: readonly Slot[], count: Slot): Sql
}

export interface SelectNode extends NodeBase {
  readonly kind: 'select'
  /** The slots that are computed here. The others are passed through. */
  readonly computed: ReadonlyMap<Slot, Sql>
  /** `FROM` and what follows it. */
  readonly clauses: Sql
  readonly check?: Check | undefined
  /** Its input, if it takes one row of that at a time, and holds none back. */
  readonly rowByRowFrom?: PlanNode | undefined
  /** For a join: the input whose rows pass through it one at a time, each giving any number of rows. */
  readonly probes?: PlanNode | undefined
  /** Forgets what a statement that was stopped by a lost bet has counted. */
  readonly reset?: (() => Planning<void>) | undefined
  readonly lookUp?: LookUp | undefined
  /** Cheaper clauses, for a statement that uses no slot of it but this one. */
  readonly shortcut?: { readonly slot: Slot; readonly clauses: Sql } | undefined
  /** The condition in `clauses`. */
  readonly where?: Sql | undefined
  /** Set when that condition is only there to fail, and drops no row. */
  readonly keepsRows?: boolean | undefined
}

export interface UnionNode extends NodeBase {
  readonly kind: 'union'
  /** Each branch has one value for each slot. */
  readonly branches: readonly { readonly node: PlanNode; readonly values: readonly Sql[] }[]
}

/** Rows put in a temporary table. */
export interface StoreNode extends NodeBase {
  readonly kind: 'store'
  readonly input: PlanNode
  readonly orderBy: Sql
  /** The row's place in the table. */
  readonly rowNumber: Slot
  /**
   * - `if-numbered`: only when something uses the row number.
   * - `always`: for each statement that reads it.
   * - `once`: with all its columns, for every later statement.
   */
  readonly when: 'if-numbered' | 'always' | 'once'
}

export type PlanNode = ScanNode | SelectNode | UnionNode | StoreNode
