/**
 * Groups need no hash table if their keys can be turned into a small number, which is then the group's place in an
 * array. That is several times faster once the groups outgrow the processor's cache. So the reader bets that the ids in
 * a key lie in a known range and that its texts are among a few known ones, and gives each row that number, its code.
 * The engine uses an array only for keys of up to 16 bits each, so the code comes in two halves.
 */
import { bareSlot } from '../sql/slot.ts'
import { deferred, joined, literal, type Sql, sql } from '../sql/sql.ts'
import { INT } from '../values/types.ts'
import type { CodedKey, Coding, PlanNode } from './node.ts'
import { parsingBehind, type Route, routeTo, speedBet } from './parsed-by-reader.ts'

/** A half of n bits holds 2 ** n - 2 values, since the engine reserves two. */
const [LOW_BITS, HIGH_BITS] = [9, [9, 10, 11]]
const valuesIn = (bits: number): number => 2 ** bits - 2
/** Fewer groups fit in the cache as they are. Such a column often holds quantities, whose outliers would lose the bet. */
const FEWEST_IDS = 2000
/** A range is this much wider than the sample's, which has not seen every id. */
const HEADROOM = 1.25
/** Each thread has an array of its own to set up and to merge, with room for every result of every possible code. */
const BYTES_PER_RESULT = 32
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
  if (!route || results() > MOST_RESULTS) return hashed
  const fields = values.map((value) => fieldBehind(route, value))
  if (!fields.every((field) => field !== undefined)) return hashed
  // A field may be wanted both as a join's ints and as a group's text. It is then coded once, as ints.
  const byPlace = new Map([...fields, ...fields.filter(({ isId }) => isId)].map((field) => [field.place, field]))
  const coding = codingOf(route, [...byPlace.values()], results())
  const place = coding?.keys[0]?.place
  if (!coding || place === undefined) return hashed
  const [high, low] = [true, false].map((isHigh) =>
    speedBet(route, { place, type: INT, isVerbatim: true, half: { isHigh, coding } }),
  )
  if (!high || !low) return hashed

  // A join's key goes back to being text when the other side loses its bet.
  const slots = values.map(bareSlot)
  const holds = (): boolean =>
    high.isTakenAsPlain() && results() <= MOST_RESULTS && values.every((value, at) => bareSlot(value) === slots[at])
  const keys = decoded(
    coding,
    sql`(CAST(enum_code(${high.plain}) AS BIGINT) * ${coding.lows} + enum_code(${low.plain}))`,
  )
  return {
    by: deferred(() => (holds() ? sql`${high.plain}, ${low.plain}` : hashed.by)),
    values: fields.map(({ place, value, isId }) => {
      const key = keys.get(place) as Sql
      return deferred(() => (!holds() ? value : isId ? key : sql`CAST(${key} AS VARCHAR)`))
    }),
  }
}

interface KeyField {
  readonly value: Sql
  readonly place: number
  readonly isId: boolean
}

function fieldBehind(route: Route, value: Sql): KeyField | undefined {
  const [id, slot] = [parsingBehind(route, value, 'int'), bareSlot(value)]
  const place = id?.place ?? (slot && route.scan.places.get(slot))
  return place === undefined ? undefined : { value, place, isId: id !== undefined }
}

/** The field with the most ids comes first, and gets all the codes that the others leave. */
function codingOf({ scan: { source } }: Route, fields: readonly KeyField[], results: number): Coding | undefined {
  const { threads = 1, spareBytes = 0 } = source.limits ?? {}
  if (!fields.some(({ isId }) => isId) || source.size < threads * 2 ** (2 * LOW_BITS)) return undefined
  const sampled = fields.flatMap((field) => {
    const sample = source.sampleKeys?.([field.place])
    if (!sample) return []
    const span = field.isId ? Math.ceil((sample.greatest - sample.least + 1) * HEADROOM) : sample.texts?.length
    return span && Number.isSafeInteger(2 * (field.isId ? sample.greatest : 0)) ? { ...field, sample, span } : []
  })
  const [first, ...others] = sampled.sort((a, b) => b.span - a.span)
  if (!first?.isId || sampled.length < fields.length || first.sample.keys < FEWEST_IDS) return undefined
  const forOthers = others.reduce((codes, { span }) => codes * (span + 1), 1)
  const bits = HIGH_BITS.find((bits) => valuesIn(bits) * valuesIn(LOW_BITS) >= (first.span + 1) * forOthers)
  if (bits === undefined) return undefined
  const [highs, lows] = [valuesIn(bits), valuesIn(LOW_BITS)]
  const allPlaces = threads * highs * lows
  if (first.sample.rows < allPlaces || allPlaces * results * BYTES_PER_RESULT > spareBytes) return undefined
  const keys = [{ ...first, span: Math.floor((highs * lows) / forOthers) - 1 }, ...others].map(
    ({ place, isId, span, sample: { least, greatest, texts = [] } }): CodedKey => {
      // Few ids are negative, so the room below zero is better spent above.
      const start = Math.floor(Math.max(Math.min(least, 0), (least + greatest + 1 - span) / 2))
      return isId ? { place, count: span + 1, least: start } : { place, count: span + 1, texts }
    },
  )
  return { keys, highs, lows }
}

/** The keys that a code stands for, by their places. */
function decoded({ keys }: Coding, code: Sql): Map<number, Sql> {
  let unit = 1
  return new Map(
    keys.map((key) => {
      const digit = sql`${code} // ${unit} % ${key.count}`
      unit *= key.count
      const value =
        'texts' in key
          ? sql`[${joined(key.texts.map(literal))}][${digit}]`
          : sql`(nullif(${digit}, 0) + ${key.least - 1})`
      return [key.place, value]
    }),
  )
}
