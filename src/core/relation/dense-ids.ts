/**
 * Groups by ids that lie close together need no hash table: an id is its group's place in an array, which is several
 * times faster once the groups outgrow the processor's cache. The engine does that by itself where the keys' types are
 * small enough. So the reader bets that every id is in one range, and gives it as two halves of such types.
 */
import { bareSlot } from '../sql/slot.ts'
import { deferred, joined, type Sql, sql } from '../sql/sql.ts'
import { HIGH_HALF, ID_RANGE, LOW_HALF } from '../values/plain.ts'
import { INT } from '../values/types.ts'
import type { KeySample, PlanNode } from './node.ts'
import { parsingBehind, quickerForm, routeTo } from './parsed-by-reader.ts'

/** Fewer groups stay in the cache anyhow, and such a column, as of quantities, may well have a few outliers. */
const FEWEST_IDS = 2000
/** How much of the range the sample may span, since it has not seen every id. */
const MOST_SPANNED = 0.8
/** Each thread has an array of its own to set up and to merge, with room for each result of each possible id. */
const FEWEST_ROWS_PER_THREAD = 250_000
const BYTES_PER_RESULT = 32 * 2 ** 19
const MOST_RESULTS = 4

export interface GroupBy {
  /** What follows `GROUP BY`. */
  readonly by: Sql
  /** The keys, as the groups have them. */
  readonly values: readonly Sql[]
}

/**
 * Groups the rows of `node` by these values. `results` tells how many numbers each group adds up, or is infinite if it
 * holds anything else.
 */
export function groupBy(node: PlanNode, values: readonly Sql[], results: () => number): GroupBy {
  const hashed = { by: joined(values), values }
  const route = routeTo(node, true)
  const places = new Set(values.map((value) => route && parsingBehind(route, value, 'int')?.place))
  const [place] = places
  if (!route || place === undefined || places.size > 1 || results() > MOST_RESULTS) return hashed
  const sample = route.scan.source.sampleKeys?.([place])
  const { threads = 1, spareBytes = 0 } = route.scan.source.limits ?? {}
  const isLarge = sample && sample.rows >= threads * FEWEST_ROWS_PER_THREAD
  const least = isLarge && threads * results() * BYTES_PER_RESULT <= spareBytes ? startOfRange(sample) : undefined
  if (least === undefined) return hashed
  const [high, low] = [true, false].map((isHigh) =>
    quickerForm(route, { place, type: INT, isVerbatim: true, half: { isHigh, least } }),
  )
  if (!high || !low) return hashed

  const slots = values.map(bareSlot)
  const holds = (): boolean =>
    high.isTakenAsPlain() && results() <= MOST_RESULTS && values.every((value, at) => bareSlot(value) === slots[at])
  const id = sql`(CAST(${high.plain} AS BIGINT) + ${HIGH_HALF.most}) * ${LOW_HALF.count} + CAST(${low.plain} AS BIGINT) + ${LOW_HALF.most + least}`
  return {
    by: deferred(() => (holds() ? sql`${high.plain}, ${low.plain}` : hashed.by)),
    values: values.map((value) => deferred(() => (holds() ? id : value))),
  }
}

function startOfRange({ keys, least, greatest }: KeySample): number | undefined {
  const span = greatest - least
  if (keys < FEWEST_IDS || !(span <= ID_RANGE * MOST_SPANNED) || !Number.isSafeInteger(2 * greatest)) return undefined
  return Math.floor(Math.max(Math.min(least, 0), least - (ID_RANGE - span) / 2))
}
