import { newSlot, type Slot } from '../sql/slot.ts'
import { allOf, type Sql, sql } from '../sql/sql.ts'
import { ascendingBy, type KeyedRelation, keyed } from './order.ts'
import { type Column, project, type Relation, selectNode, slotsOf, valueIn } from './relation.ts'

export interface JoinedRows {
  /** With the columns of both sides. */
  readonly relation: KeyedRelation
  readonly hasLeft: Sql
  readonly hasRight: Sql
}

export interface Unmatched {
  left: boolean
  right: boolean
}

/** Pairs rows whose keys are equal: in left order, several matches in right order, unmatched right rows last. */
export function joinRows(
  leftInput: Relation,
  rightInput: Relation,
  keys: readonly (readonly [Column, Column])[],
  keeps: Unmatched,
): JoinedRows {
  const [left, right] = [marked(leftInput), marked(rightInput)]
  const on = allOf(keys.map(([ours, theirs]) => sql`${valueIn(ours)} = ${valueIn(theirs)}`))
  // The engine hashes the side that is written second, and cannot estimate a CSV's size by itself.
  const isSwapped = left.relation.size * 2 < right.relation.size
  const [probe, build] = isSwapped ? [right, left] : [left, right]
  const [keepsProbe, keepsBuild] = isSwapped ? [keeps.right, keeps.left] : [keeps.left, keeps.right]
  // An inner join with nothing to hash never reads its other side, whose checks must still run.
  const readsAll = keepsProbe || probe.relation.isGuarded
  const kind = readsAll ? (keepsBuild ? sql`FULL` : sql`LEFT`) : keepsBuild ? sql`RIGHT` : sql`INNER`
  const matchedOnly = readsAll && !keepsProbe ? sql` WHERE ${build.marker} IS NOT NULL` : sql``
  const clauses = sql`FROM ${probe.relation.node} ${kind} JOIN ${build.relation.node} ON ${on}${matchedOnly}`
  const slots = [left, right].flatMap(({ relation, marker }) => [...slotsOf(relation), marker])
  const relation: KeyedRelation = {
    node: selectNode(slots, new Map(), clauses),
    columns: [...leftInput.columns, ...rightInput.columns],
    order: [...(keeps.right ? [ascendingBy(left.marker)] : []), ...left.order, ...right.order],
    isGuarded: left.relation.isGuarded || right.relation.isGuarded,
    size: leftInput.size + rightInput.size,
  }
  return { relation, hasLeft: sql`${left.marker} IS NOT NULL`, hasRight: sql`${right.marker} IS NOT NULL` }
}

/** The marker is null exactly where an outer join found no row on this side. */
function marked(input: Relation): { relation: Relation; order: KeyedRelation['order']; marker: Slot } {
  const ordered = keyed({ ...input, origin: undefined })
  const marker = newSlot()
  return { relation: project(ordered, { computed: new Map([[marker, sql`true`]]) }), order: ordered.order, marker }
}
