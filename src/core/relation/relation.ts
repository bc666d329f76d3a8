import { newSlot, type Slot } from '../sql/slot.ts'
import { EMPTY, type Sql, sql } from '../sql/sql.ts'
import { sharedDecimalComma } from '../values/decimal-marks.ts'
import type { Field } from '../values/field.ts'
import { asText } from '../values/text.ts'
import { nullOf, type ValueType } from '../values/types.ts'
import type { Check, PlanNode, SelectNode, SourceTable } from './node.ts'
import type { Planning } from './request.ts'

export interface Column extends Field {
  readonly slot: Slot
  /** For a column that was made from just one other: the slot of the first in that line. */
  readonly root?: Slot | undefined
}

export interface OrderTerm {
  readonly slot: Slot
  /** The `ORDER BY` keys that put the slot in order. */
  readonly keys: Sql
  /** Set when the keys rest on a bet that the text spells no number. */
  readonly isPlainText?: (() => boolean) | undefined
  /** Set when the slot is a scan's position: that scan's extent, which is passed on beside it. */
  readonly extent?: Slot | undefined
}

export interface Origin {
  readonly source: SourceTable
  readonly position: Slot
  /** Set when the position is not itself the row's number in the source, and leads to it. */
  rowInSource?(position: number): Planning<number>
  /** Set after a join, when only a column has an origin: that of its side, by the column's root. Use `originOf`. */
  readonly sides?: ReadonlyMap<Slot, Origin> | undefined
}

/** The rows at one point of a job. */
export interface Relation {
  readonly node: PlanNode
  readonly columns: readonly Column[]
  /** `flow` when the rows arrive in their order; otherwise the terms that restore it, with no ties. */
  readonly order: 'flow' | readonly OrderTerm[]
  /** Set while each row still is a row of one source, or a join of such rows. */
  readonly origin?: Origin | undefined
  /** Whether a check upstream still has to see every row. */
  readonly isGuarded: boolean
  /** Roughly how many bytes it holds. */
  readonly size: number
}

/** `from` has the columns whose values it takes over, since what is known of their spelling still holds. */
export function newColumn(name: string, type: ValueType, from: readonly Column[] = []): Column {
  const decimalComma = type.kind === 'str' ? sharedDecimalComma(from) : undefined
  return { name, type, slot: newSlot(), ...(decimalComma && { decimalComma }) }
}

export const rootOf = ({ root, slot }: Column): Slot => root ?? slot

/** A column for values that are made from this one's alone. */
export function changedColumn(column: Column, type: ValueType): Column {
  return { ...newColumn(column.name, type, [column]), root: rootOf(column) }
}

/** Where the rows come from or, after a join, where a column's values do. */
export function originOf({ origin }: Relation, column: Column | undefined): Origin | undefined {
  return origin?.sides ? column && origin.sides.get(rootOf(column)) : origin
}

/** The column's values, in its type. Use this to compute; use the slot only to pass the column on. */
export function valueIn({ slot, native }: Column): Sql {
  return native?.read?.(sql`${slot}`) ?? sql`${slot}`
}

export function textIn(column: Column): Sql {
  return asText(valueIn(column), column.type)
}

export function scanned(source: SourceTable): Relation {
  const columns = source.fields.map((field) => ({ ...field, slot: newSlot() }))
  const position = newSlot()
  const places = new Map(columns.map(({ slot }, place) => [slot, place]))
  const node: PlanNode = {
    kind: 'scan',
    source,
    position,
    extent: newSlot(),
    places,
    parsed: new Map(),
    slots: [...places.keys()],
  }
  return { node, columns, order: 'flow', origin: { source, position }, isGuarded: false, size: source.size }
}

/** A table with these columns and no rows. */
export function withoutRows(fields: readonly Field[]): Relation {
  const columns = fields.map(({ name, type }) => newColumn(name, type))
  const node = selectNode([], new Map(columns.map(({ slot, type }) => [slot, nullOf(type)])), sql`WHERE false`)
  return { node, columns, order: 'flow', isGuarded: false, size: 0 }
}

export function selectNode(
  passed: readonly Slot[],
  computed: ReadonlyMap<Slot, Sql>,
  clauses: Sql,
  check?: Check,
): SelectNode {
  return { kind: 'select', slots: [...passed, ...computed.keys()], computed, clauses, check }
}

/** The slots that make up a relation: its columns, and the hidden ones that keep its order and origin. */
export function slotsOf({ columns, order, origin }: Relation): Slot[] {
  const hidden = order === 'flow' ? [] : order.flatMap(({ slot, extent }) => (extent ? [slot, extent] : slot))
  const origins = origin ? [origin, ...new Set(origin.sides?.values())] : []
  return [...new Set([...columns.map(({ slot }) => slot), ...hidden, ...origins.map(({ position }) => position)])]
}

export interface Projection {
  /** New slots, computed from the input's. */
  computed?: ReadonlyMap<Slot, Sql>
  /** The result's columns, if they are not the input's. */
  columns?: readonly Column[]
  /** A join that neither adds nor repeats rows. The input's order must not be `flow`. */
  join?: Sql
  /** Set when a computed slot is a window function or an `unnest`. */
  spansRows?: boolean
  where?: Sql
  /** Set when `where` is only there to fail. */
  keepsRows?: boolean
  check?: Check | undefined
}

/** The same rows in the same order, or fewer of them, with other columns. */
export function project(
  input: Relation,
  { computed = new Map(), columns = input.columns, join, spansRows, where, keepsRows, check }: Projection,
): Relation {
  const clauses = sql`FROM ${input.node}${join ? sql` ${join}` : EMPTY}${where ? sql` WHERE ${where}` : EMPTY}`
  const node: SelectNode = {
    ...selectNode(slotsOf(input), computed, clauses, check),
    rowByRowFrom: join || spansRows ? undefined : input.node,
    where,
    keepsRows,
  }
  return { ...input, node, columns, isGuarded: input.isGuarded || check !== undefined }
}

/** Gives some columns new values, where they stand. */
export function withValues(input: Relation, values: ReadonlyMap<Column, { value: Sql; type?: ValueType }>): Relation {
  if (values.size === 0) return input
  const computed = new Map<Slot, Sql>()
  const columns = input.columns.map((column) => {
    const change = values.get(column)
    if (!change) return column
    const changed = changedColumn(column, change.type ?? column.type)
    computed.set(changed.slot, change.value)
    return changed
  })
  return project(input, { computed, columns })
}
