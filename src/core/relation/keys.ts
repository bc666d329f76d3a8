/**
 * The keys of joins and groups are mostly ids, which a text source gives as text. The engine hashes, compares and
 * sorts whole numbers much faster, so the reader bets that such a column spells nothing but ints, each just as it would
 * be printed. Two of those are then equal exactly when their texts are, and they sort as their texts do.
 */
import { newSlot, type Slot } from '../sql/slot.ts'
import { deferred, type Sql, sql } from '../sql/sql.ts'
import { INT } from '../values/types.ts'
import { columnTerm, textKeys } from './order.ts'
import { type Parsed, routeTo, speedBet } from './parsed-by-reader.ts'
import { type Column, type OrderTerm, project, type Relation, rootOf, valueIn } from './relation.ts'

/** A key with more columns is a comparison of whole rows, and each column is one more bet to lose. */
const MOST_BET_ON = 4

function asInts({ node }: Relation, columns: readonly Column[]): (Parsed | undefined)[] {
  const route = columns.length <= MOST_BET_ON ? routeTo(node, true) : undefined
  return columns.map(({ slot, type, native }) => {
    const place = type.kind === 'str' && !native?.read ? route?.scan.places.get(slot) : undefined
    return route && place !== undefined ? speedBet(route, { place, type: INT, isVerbatim: true }) : undefined
  })
}

/** The column's ints while all of these bets hold, and else its own values. */
const valueWhile = (column: Column, own: Parsed | undefined, bets = [own]): Sql =>
  deferred(() => (own && bets.every((bet) => bet?.isTakenAsPlain()) ? sql`${own.plain}` : valueIn(column)))

/** For each column, a value that is equal in two rows exactly when the column's are. */
export function keyValues(input: Relation, columns: readonly Column[]): Sql[] {
  const ints = asInts(input, columns)
  return columns.map((column, index) => valueWhile(column, ints[index]))
}

/** As `keyValues`, for columns of two relations that are compared with each other. */
export function pairedValues(
  left: Relation,
  right: Relation,
  pairs: readonly (readonly [Column, Column])[],
): [Sql, Sql][] {
  const [ourColumns, theirColumns] = [pairs.map(([ours]) => ours), pairs.map(([, theirs]) => theirs)]
  const [ourInts, theirInts] = [asInts(left, ourColumns), asInts(right, theirColumns)]
  return pairs.map(([ours, theirs], index) => {
    const bets = [ourInts[index], theirInts[index]]
    return [valueWhile(ours, bets[0], bets), valueWhile(theirs, bets[1], bets)]
  })
}

/** A column to group by. */
export interface GroupKey {
  readonly column: Column
  /** What the rows are grouped by. */
  readonly value: Sql
  /** Where each group has that value. Unless this is `column`, it may hold ints, and is only for `withKeyColumns`. */
  readonly grouped: Column
  /** The order of the groups. */
  readonly term: OrderTerm
}

export function groupKeys(input: Relation, columns: readonly Column[]): GroupKey[] {
  const ints = asInts(input, columns)
  return columns.map((column, index) => {
    const parsed = ints[index]
    if (!parsed) return plainKey(column)
    const slot = newSlot()
    // Groups that were stored before the bet was lost still have ints.
    const keys = deferred(() => (parsed.isTakenAsPlain() ? sql`${slot}` : textKeys(keyAsText(slot))))
    return { column, value: valueWhile(column, parsed), grouped: { ...column, slot }, term: { slot, keys } }
  })
}

const plainKey = (column: Column): GroupKey => ({
  column,
  value: sql`${column.slot}`,
  grouped: column,
  term: columnTerm(column),
})

/** For groups that compute their key. With a new slot for it, the input's column can be pruned. */
export function inOwnSlot(key: GroupKey): GroupKey {
  return key.grouped === key.column ? plainKey({ ...key.column, slot: newSlot(), root: rootOf(key.column) }) : key
}

const keyAsText = (grouped: Slot): Sql => sql`CAST(${grouped} AS VARCHAR)`

/** Turns the keys of some groups back into columns like those that they were made from. */
export function withKeyColumns(groups: Relation, keys: readonly GroupKey[]): Relation {
  const changed = new Map(
    keys.flatMap(({ column, grouped }) => (grouped === column ? [] : [[grouped, column] as const])),
  )
  if (changed.size === 0) return groups
  const computed = new Map<Slot, Sql>()
  const columns = groups.columns.map((grouped) => {
    const column = changed.get(grouped)
    if (!column) return grouped
    const slot = newSlot()
    computed.set(slot, keyAsText(grouped.slot))
    return { ...column, slot, root: rootOf(column) }
  })
  return project(groups, { computed, columns })
}
