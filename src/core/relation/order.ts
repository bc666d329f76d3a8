import { OPAQUE_FALSE } from '../sql/failure.ts'
import { newSlot, type Slot } from '../sql/slot.ts'
import { deferred, EMPTY, joined, type Sql, sql } from '../sql/sql.ts'
import { numberKeys } from '../values/order.ts'
import type { StoreNode } from './node.ts'
import { passAlong, routeTo } from './parsed-by-reader.ts'
import { type Column, type OrderTerm, type Relation, selectNode, slotsOf, valueIn } from './relation.ts'
import { firstRow, type Planning } from './request.ts'

export type KeyedRelation = Relation & { readonly order: readonly OrderTerm[] }
export type NumberedRelation = KeyedRelation & { readonly rowNumber: Slot }

export function ascendingBy(slot: Slot): OrderTerm {
  return { slot, keys: sql`${slot}` }
}

/** Nulls come last in both directions. Text is in text order, unless `isPlainText` vouches that it spells no number. */
export function columnTerm(column: Column, descending = false, isPlainText?: () => boolean): OrderTerm {
  const value = valueIn(column)
  const plain = descending ? sql`${value} DESC` : value
  if (column.type.kind !== 'str') return { slot: column.slot, keys: plain }
  const careful = textKeys(value, descending)
  return { slot: column.slot, keys: deferred(() => (isPlainText?.() ? plain : careful)), isPlainText }
}

/** The `ORDER BY` keys for a text that may spell a number. */
export function textKeys(text: Sql, descending = false): Sql {
  const [rough, rest] = numberKeys(text)
  // Going down, other text comes before numbers, so its missing number goes first, and real nulls need a key.
  return descending
    ? sql`${text} IS NULL, ${rough} DESC NULLS FIRST, ${rest} DESC, ${text} DESC`
    : sql`${rough}, ${rest}, ${text}`
}

export function orderKeys(terms: readonly OrderTerm[]): Sql {
  return joined(terms.map(({ keys }) => keys))
}

/** The `ORDER BY` that a statement over the relation needs, if any. */
export function orderBy({ order }: Relation): Sql {
  return order === 'flow' || order.length === 0 ? EMPTY : sql` ORDER BY ${orderKeys(order)}`
}

/** `SELECT values` over the relation, in its order. */
export function selectInOrder(relation: Relation, values: readonly Sql[]): Sql {
  return sql`SELECT ${joined(values)} FROM ${relation.node}${orderBy(relation)}`
}

/** Puts the rows in a temporary table, in order, and orders them by their place in it. */
export function stored(input: Relation, when: StoreNode['when']): NumberedRelation {
  const rowNumber = newSlot()
  const slots = slotsOf({ ...input, order: 'flow' })
  const node: StoreNode = { kind: 'store', input: input.node, slots, orderBy: orderBy(input), rowNumber, when }
  const isGuarded = input.isGuarded && when === 'if-numbered'
  return { ...input, node, order: [ascendingBy(rowNumber)], rowNumber, isGuarded }
}

/** Storing each row's place in its source would make the scan serial. It is looked up only for an error's sake. */
export function storedWithOrigin(input: Relation): NumberedRelation {
  const { origin } = input
  const rows = stored({ ...input, origin: undefined }, 'once')
  if (!origin || origin.sides) return rows
  const rowInSource = function* (rowNumber: number): Planning<number> {
    const [position] = yield* firstRow(
      sql`${selectInOrder(input, [sql`${origin.position}`])} LIMIT 1 OFFSET ${rowNumber}`,
    )
    return origin.rowInSource ? yield* origin.rowInSource(Number(position)) : Number(position)
  }
  return { ...rows, origin: { source: origin.source, position: rows.rowNumber, rowInSource } }
}

/** With one number that gives each row's place. That costs nothing unless the number is used in the end. */
export function numbered(input: Relation): NumberedRelation {
  const [only, ...others] = input.order === 'flow' ? [] : input.order
  const term = input.node.kind === 'store' ? ascendingBy(input.node.rowNumber) : orderInSource(input)
  const isInOrder = only ? only.slot === term?.slot && others.length === 0 : input.node.kind !== 'store'
  return term && isInOrder ? { ...input, order: [term], rowNumber: term.slot } : stored(input, 'if-numbered')
}

/** Rows that come one by one from a source that numbers them need not be stored to get their numbers. */
function orderInSource({ node }: Relation): OrderTerm | undefined {
  const route = routeTo(node)
  if (!route || (route.scan !== node && !node.slots.includes(route.scan.position))) return undefined
  const { position, extent } = route.scan
  passAlong(route, [extent])
  return { ...ascendingBy(position), extent }
}

/** The first rows. The checks before it see every row if the rows are sorted, since a sort has to read them all. */
export function firstOf(input: Relation, count: number): Relation {
  const terms = input.order === 'flow' ? [] : input.order
  // Given a column as the first key, the engine would skip the parts of a table that cannot make the cut.
  const sorting =
    input.isGuarded && terms.length > 0 ? sql` ORDER BY ${OPAQUE_FALSE}, ${orderKeys(terms)}` : orderBy(input)
  return { ...input, node: selectNode(slotsOf(input), new Map(), sql`FROM ${input.node}${sorting} LIMIT ${count}`) }
}

export const isSorted = ({ order }: Relation): boolean => order !== 'flow' && order.length > 0

/** With an order that survives a join, a grouping or a sort. */
export function keyed(input: Relation): KeyedRelation {
  return input.order === 'flow' ? numbered(input) : { ...input, order: input.order }
}

/** Computed once for all later statements, in the same order. */
export function kept(input: Relation): Relation {
  return { ...stored(input, 'once'), order: 'flow' }
}
