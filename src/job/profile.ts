import type { ColumnProfile } from '../core/api/profile.ts'
import type { Kind, ValueType } from '../core/values/types.ts'

const TOP_VALUES = 5
const LONGEST_VALUE = 200
const BARS = 12

const moment = (text: string): number => Date.parse(`${text.replace(' ', 'T')}Z`)

/** Where a value lies on an axis, for the types that have one. */
const AXES: Partial<Record<Kind, (text: string) => number>> = {
  int: Number,
  float: Number,
  decimal: Number,
  date: Date.parse,
  time: (text) => moment(`1970-01-01 ${text}`),
  datetime: moment,
  instant: (text) => Date.parse(text.replace(' ', 'T')),
}

/** Values come as text, in which each value of a type has one spelling. */
export function profileOf(values: readonly (string | null)[], { kind }: ValueType): ColumnProfile {
  const counts = new Map<string, number>()
  let nulls = 0
  for (const value of values) {
    if (value === null) nulls++
    else counts.set(value, (counts.get(value) ?? 0) + 1)
  }
  const top = [...counts]
    .sort(([, one], [, other]) => other - one)
    .slice(0, TOP_VALUES)
    .map(([value, count]) => ({ value: value.slice(0, LONGEST_VALUE).replace(/\p{Cs}$/u, ''), count }))
  const axis = counts.size > TOP_VALUES ? AXES[kind] : undefined
  return { nulls, distinct: counts.size, top, histogram: axis && histogramOf(counts, axis) }
}

function histogramOf(values: ReadonlyMap<string, number>, axis: (text: string) => number): ColumnProfile['histogram'] {
  const points = Array.from(values, ([text, count]) => ({ text, count, at: axis(text) }))
    .filter(({ at }) => Number.isFinite(at))
    // Long numbers and fine times can fall on one point, and then their digits tell them apart.
    .sort((one, other) => one.at - other.at || (one.text < other.text === one.text.startsWith('-') ? 1 : -1))
  const [min, max] = [points[0], points.at(-1)]
  if (!min || !max) return undefined
  const counts = Array<number>(BARS).fill(0)
  for (const { at, count } of points) {
    // Halved, since the range of floats is wider than any float.
    const bar = Math.min(BARS - 1, Math.floor(((at / 2 - min.at / 2) / (max.at / 2 - min.at / 2) || 0) * BARS))
    counts[bar] = (counts[bar] ?? 0) + count
  }
  return { min: min.text, max: max.text, counts }
}
