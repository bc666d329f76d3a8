/**
 * Many rows are often joined to a short table only to be totalled by one of its columns. They can be grouped by the
 * join's key first, so that the join looks up each key once, and the last grouping only combines those subtotals.
 */
import { newSlot, type Slot } from '../sql/slot.ts'
import { deferred, joined, type Sql, sql } from '../sql/sql.ts'
import { asDecimal } from '../values/types.ts'
import type { Measure } from './aggregates.ts'
import type { FloatSums } from './float-sums.ts'
import { type GroupBy, groupBy } from './group-codes.ts'
import type { GroupKey } from './keys.ts'
import type { PlanNode, SelectNode } from './node.ts'
import { parsingBehind, routeTo } from './parsed-by-reader.ts'
import { type Relation, selectNode } from './relation.ts'

/** With fewer rows for each key than this, grouping twice costs more than it saves. */
const FEWEST_ROWS_PER_KEY = 8
/** No sum of values with so many digits overflows, as one might in a subtotal that the join then drops. */
const MOST_SUMMED_DIGITS = 19

/** The functions whose results for parts of a group can be combined into the result for all of it. */
type Foldable = 'sum' | 'count' | 'min' | 'max'
export type Fold = (func: Foldable, value: Sql) => Sql

const NAMES: Record<Foldable, Sql> = { sum: sql`sum`, count: sql`count`, min: sql`min`, max: sql`max` }
export const foldAtOnce: Fold = (func, value) => sql`${NAMES[func]}(${value})`

/** How a grouping reads its rows. */
export interface Grouping extends GroupBy {
  readonly fold: Fold
  /** `FROM` and what follows it, up to `GROUP BY`. Call it after `fold`. */
  from(): Sql
}

/** `floats` has the rows of `input`, with whatever the measures need. */
export function groupingOf(
  input: Relation,
  keys: readonly GroupKey[],
  measures: readonly Measure[],
  floats: FloatSums,
): Grouping {
  const rows = floats.relation.node
  const values = keys.map(({ value }) => value)
  const isFoldable = measures.every(canFold)
  const areNumbers = isFoldable && measures.every(({ func, column }) => func === 'count' || column?.type.kind !== 'str')
  const results = (): number => (areNumbers && floats.areAmountsByReader() ? measures.length : Number.POSITIVE_INFINITY)
  const { probes: left, lookUp: join } = joinBehind(input.node) ?? {}
  const isJoinKey = ({ column }: GroupKey): boolean => Boolean(join?.leftKey.includes(column.slot))
  const pays =
    left &&
    join &&
    isFoldable &&
    keys.every((key) => isJoinKey(key) || join.rightSlots.includes(key.column.slot)) &&
    measures.every(({ column }) => !column || left.slots.includes(column.slot)) &&
    hasFewKeys(left, join.leftKey)
  if (!pays) return { ...groupBy(rows, values, results), fold: foldAtOnce, from: () => sql`FROM ${rows}` }

  const computed = new Map<Slot, Sql>()
  const early = (value: Sql): Slot => {
    const slot = newSlot()
    computed.set(slot, value)
    return slot
  }
  const either = (inTwoStages: Sql, atOnce: Sql): Sql =>
    deferred(() => (floats.areAmountsByReader() ? inTwoStages : atOnce))
  const shared = keys.filter(isJoinKey)
  const first = groupBy(left, [...shared.map(({ value }) => value), ...join.leftValues], results)
  const firstKeys = first.values.map(early)
  const lastKeys = keys.map((key) => {
    const slot = firstKeys[shared.indexOf(key)]
    return slot ? either(sql`${slot}`, key.value) : key.value
  })
  return {
    by: joined(lastKeys),
    values: lastKeys,
    fold(func, value) {
      const part = early(foldAtOnce(func, value))
      const whole = func === 'count' ? sql`CAST(coalesce(sum(${part}), 0) AS BIGINT)` : foldAtOnce(func, sql`${part}`)
      return either(whole, foldAtOnce(func, value))
    },
    from() {
      const count = early(sql`count(*)`)
      const groups = selectNode([], computed, sql`FROM ${left} GROUP BY ${first.by}`)
      return either(join.forGroups(groups, firstKeys.slice(shared.length), count), sql`FROM ${rows}`)
    },
  }
}

/** The join that gives these rows, if the steps since have neither dropped nor tested any. */
function joinBehind(last: PlanNode): SelectNode | undefined {
  let node = last
  while (node.kind === 'select' && node.rowByRowFrom && !node.where) node = node.rowByRowFrom
  return node.kind === 'select' ? node : undefined
}

function canFold({ func, column }: Measure): boolean {
  if (func === 'count' || func === 'min' || func === 'max') return true
  if (!column || !['sum', 'mean', 'avg'].includes(func)) return false
  return column.type.kind === 'float' || asDecimal(column.type).precision <= MOST_SUMMED_DIGITS
}

/** A guess, which can be made only of a key that comes straight from the reader. */
function hasFewKeys(node: PlanNode, key: readonly Slot[]): boolean {
  const route = routeTo(node)
  if (!route) return false
  const places = key.flatMap(
    (slot) => route.scan.places.get(slot) ?? parsingBehind(route, sql`${slot}`, 'int')?.place ?? [],
  )
  const sample = places.length === key.length ? route.scan.source.sampleKeys?.(places) : undefined
  return sample !== undefined && sample.rows >= sample.keys * FEWEST_ROWS_PER_KEY
}
