import { newSlot, type Slot } from '../sql/slot.ts'
import { allOf, type Fragment, type Sql, sql } from '../sql/sql.ts'
import { pairedValues } from './keys.ts'
import type { LookUp, SelectNode } from './node.ts'
import { ascendingBy, type KeyedRelation, keyed } from './order.ts'
import { type Column, type Origin, originOf, project, type Relation, rootOf, selectNode, slotsOf } from './relation.ts'
import type { Planning } from './request.ts'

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

export interface JoinOptions {
  /** Whether each column can still name its row in its source. */
  readonly keepsOrigins?: boolean
  /** Conditions that are always true, and count how often they are evaluated. */
  readonly counters?: JoinCounters | undefined
}

export interface JoinCounters {
  /** Evaluated once each time that the join is. */
  readonly runs: Sql
  /** Evaluated for each row of that side that finds no match. */
  readonly left: Sql
  readonly right: Sql | undefined
  /** In place of `left`, for a group of so many rows. */
  leftGroup(count: Slot): Sql
  /** Starts the counts again. */
  readonly reset: () => Planning<void>
}

/** Pairs rows whose keys are equal: in left order, several matches in right order, unmatched right rows last. */
export function joinRows(
  leftInput: Relation,
  rightInput: Relation,
  keys: readonly (readonly [Column, Column])[],
  keeps: Unmatched,
  { keepsOrigins = false, counters }: JoinOptions = {},
): JoinedRows {
  const [left, right] = [marked(leftInput, keepsOrigins), marked(rightInput, keepsOrigins, counters?.reset)]
  const values = pairedValues(left.relation, right.relation, keys)
  const on = (ours: readonly Fragment[]): Sql =>
    allOf(values.map(([, theirs], index) => sql`${ours[index] as Fragment} = ${theirs}`))
  const leftValues = values.map(([ours]) => ours)
  // The engine hashes the side that is written second, and cannot estimate a CSV's size by itself.
  const isSwapped = left.relation.size * 2 < right.relation.size
  const [probe, build] = isSwapped ? [right, left] : [left, right]
  const keepsProbe = isSwapped ? keeps.right : keeps.left
  // An inner join with nothing to hash never reads its other side, whose checks must still run.
  const needs = (side: typeof left): boolean =>
    side === left ? keeps.left || counters !== undefined : keeps.right || counters?.right !== undefined
  const [allProbed, allBuilt] = [needs(probe) || probe.relation.isGuarded, needs(build)]
  const kind = allProbed ? (allBuilt ? sql`FULL` : sql`LEFT`) : allBuilt ? sql`RIGHT` : sql`INNER`
  const ifUnmatched = (isKept: boolean, counter: Sql | undefined): Sql =>
    counter ? (isKept ? counter : sql`NOT ${counter}`) : isKept ? sql`true` : sql`false`
  const isWanted = sql`CASE WHEN ${right.marker} IS NULL THEN ${ifUnmatched(keeps.left, counters?.left)} WHEN ${left.marker} IS NULL THEN ${ifUnmatched(keeps.right, counters?.right)} ELSE true END`
  const where = counters || (allProbed && !keepsProbe) ? sql` WHERE ${isWanted}` : sql``
  const built = counters ? sql`(FROM ${build.relation.node} WHERE ${counters.runs})` : build.relation.node
  const clauses = sql`FROM ${probe.relation.node} ${kind} JOIN ${built} ON ${on(leftValues)}${where}`
  const lookUp: LookUp = {
    leftKey: keys.map(([ours]) => ours.slot),
    leftValues,
    rightSlots: rightInput.columns.map(({ slot }) => slot),
    forGroups: (groups, key, count) =>
      sql`FROM ${groups} LEFT JOIN ${built} ON ${on(key)} WHERE CASE WHEN ${right.marker} IS NULL THEN ${ifUnmatched(keeps.left, counters?.leftGroup(count))} ELSE true END`,
  }
  const slots = [left, right].flatMap(({ relation, marker }) => [...slotsOf(relation), marker])
  const relation: KeyedRelation = {
    node: {
      ...selectNode(slots, new Map(), clauses),
      probes: allBuilt ? undefined : probe.relation.node,
      lookUp: isSwapped || keeps.right || keys.length === 0 ? undefined : lookUp,
    },
    columns: [...leftInput.columns, ...rightInput.columns],
    order: [...(keeps.right ? [ascendingBy(left.marker)] : []), ...left.order, ...right.order],
    origin: originOfBoth([left.relation, right.relation]),
    isGuarded: left.relation.isGuarded || right.relation.isGuarded,
    size: leftInput.size + rightInput.size,
  }
  return { relation, hasLeft: sql`${left.marker} IS NOT NULL`, hasRight: sql`${right.marker} IS NOT NULL` }
}

function originOfBoth(relations: readonly Relation[]): Origin | undefined {
  const sides = new Map<Slot, Origin>()
  for (const relation of relations) {
    for (const column of relation.columns) {
      const origin = originOf(relation, column)
      if (origin) sides.set(rootOf(column), origin)
    }
  }
  const [any] = sides.values()
  return any && { ...any, sides }
}

/** The marker is null exactly where an outer join found no row on this side. */
function marked(
  input: Relation,
  keepsOrigin: boolean,
  reset?: SelectNode['reset'],
): { relation: Relation; order: KeyedRelation['order']; marker: Slot } {
  const ordered = keyed(keepsOrigin ? input : { ...input, origin: undefined })
  const marker = newSlot()
  const relation = project(ordered, { computed: new Map([[marker, sql`true`]]) })
  return { relation: { ...relation, node: { ...(relation.node as SelectNode), reset } }, order: ordered.order, marker }
}
