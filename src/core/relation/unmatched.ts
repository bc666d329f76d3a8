/**
 * Tells the user of the rows for which a join found no match. They are counted by the engine's sequences while the join
 * runs, so a join in which every row matches reads nothing twice, and a large source is not read again for the count.
 */
import { counted, grouped } from '../diagnostics/wording.ts'
import { allOf, deferred, identifier, joined, literal, type Sql, sql } from '../sql/sql.ts'
import { asText, tidied } from '../values/text.ts'
import { describeValue } from './checks.ts'
import type { JoinCounters, Unmatched } from './join-rows.ts'
import type { LinedUp } from './line-up.ts'
import { type Column, type Relation, valueIn } from './relation.ts'
import { firstRow, type Planning, query } from './request.ts'
import type { StepContext } from './step.ts'

/** Reading this much again takes a moment. Of a larger side, only the first rows are searched for keys to show. */
const SMALL_BYTES = 32_000_000
const ROWS_SEARCHED = 50_000
const KEYS_SHOWN = 3
/** A sequence takes one step at a time, so a large group of rows is counted in bundles of this many. */
const BUNDLE = 128

/** Jobs may share an engine. */
let joinCount = 0

interface Side {
  readonly rows: Relation
  readonly key: readonly Column[]
}

/** The counters for the join to evaluate. Undefined outside a run, where nothing is reported. */
export function* reportingUnmatched(
  { left, right, pairs }: LinedUp,
  keeps: Unmatched,
  step: StepContext,
): Planning<JoinCounters | undefined> {
  if (!step.afterwards) return undefined
  const prefix = `join_${++joinCount}`
  // A lookup table has rows that nothing asks for. They are worth a word only where the join keeps them.
  const names = keeps.right ? (['left', 'right'] as const) : (['left'] as const)
  const sequences = ['runs', 'bundles', ...names].map((name) => `${prefix}_${name}`)
  // The report of a later join may run this one again.
  let isCounting = true
  function* reset(): Planning<void> {
    if (isCounting) for (const name of sequences) yield* query(sql`CREATE OR REPLACE SEQUENCE ${identifier(name)}`)
  }
  yield* reset()
  const next = (name: string): Sql => sql`nextval(${literal(`${prefix}_${name}`)})`
  const nextTimes = (name: string, times: Sql): Sql =>
    sql`coalesce(list_max(list_transform(range(${times}), lambda turn: ${next(name)})), 1)`
  const sides = {
    left: { rows: left, key: pairs.map(([ours]) => ours) },
    right: { rows: right, key: pairs.map(([, theirs]) => theirs) },
  }
  const counting = (count: Sql): Sql => deferred(() => (isCounting ? sql`(${count} > 0)` : sql`true`))
  step.afterwards(function* () {
    isCounting = false
    const lasts = sequences.map((name) => sql`nextval(${literal(name)}) - 1`)
    const [runs, bundles = 0, inLeft = 0, inRight = 0] = (yield* firstRow(sql`SELECT ${joined(lasts)}`)).map(Number)
    for (const name of sequences) yield* query(sql`DROP SEQUENCE ${identifier(name)}`)
    const counts = { left: bundles * BUNDLE + inLeft, right: inRight }
    for (const name of names) {
      if (!counts[name]) continue
      // A join that ran more than once, as for a check's sake, has counted some rows twice.
      const known = runs === 1 ? counts[name] : undefined
      const found = yield* lookInto(sides[name], sides[name === 'left' ? 'right' : 'left'], known)
      if (found.count > 0) tell(found, name, keeps[name], step)
    }
  })
  return {
    reset,
    runs: counting(sql`(SELECT ${next('runs')})`),
    left: counting(next('left')),
    right: keeps.right ? counting(next('right')) : undefined,
    leftGroup: (count) =>
      counting(
        sql`${nextTimes('bundles', sql`${count} // ${BUNDLE}`)} + ${nextTimes('left', sql`${count} % ${BUNDLE}`)}`,
      ),
  }
}

interface Found {
  readonly count: number
  readonly keys: readonly string[]
  /** How many would match after `clean`, and after `clean` with a case. */
  readonly onceClean: number
  readonly onceLower: number
  /** Set when those two are counts among the first rows only. */
  readonly isSample: boolean
}

function* lookInto(ours: Side, theirs: Side, known: number | undefined): Planning<Found> {
  const isLarge = ({ rows }: Side): boolean => known !== undefined && rows.size > SMALL_BYTES
  const isSample = isLarge(ours)
  if (isLarge(theirs)) return { count: known ?? 0, keys: [], onceClean: 0, onceLower: 0, isSample }
  const names = ours.key.map((_, index) => identifier(`k${index}`))
  const keysOf = ({ rows, key }: Side, limit: Sql = sql``): Sql =>
    sql`(SELECT ${joined(key.map(valueIn))} FROM ${rows.node}${limit}) AS keys(${joined(names)})`
  // Not a correlated query, which the engine would try on every pair of keys.
  const isAmongTheirs = (change: (text: Sql) => Sql): Sql => {
    const key = names.map((name, index) => (ours.key[index]?.type.kind === 'str' ? change(name) : name))
    const isWhole = allOf(key.map((part) => sql`${part} IS NOT NULL`))
    const packed = sql`[${joined(key.map((part) => sql`CAST(${part} AS VARCHAR)`))}]`
    return sql`(${isWhole} AND ${packed} IN (SELECT ${packed} FROM theirs))`
  }
  const texts = ours.key.map((column, index) => asText(sql`${names[index] as Sql}`, column.type))
  const rows = yield* query(sql`FROM (WITH
    theirs AS MATERIALIZED (SELECT DISTINCT * FROM ${keysOf(theirs)}),
    counts AS (SELECT *, count(*) AS n FROM ${keysOf(ours, isSample ? sql` LIMIT ${ROWS_SEARCHED}` : undefined)} GROUP BY ALL),
    lost AS MATERIALIZED (FROM counts AS ours ANTI JOIN theirs USING (${joined(names)})),
    tried AS (SELECT *, ${isAmongTheirs(tidied)} AS is_clean, ${isAmongTheirs((text) => sql`lower(${tidied(text)})`)} AS is_lower FROM lost)
    SELECT sum(n) OVER (), sum(n * is_clean::INT) OVER (), sum(n * is_lower::INT) OVER (), ${joined(texts)}
    FROM tried ORDER BY is_lower DESC, n DESC, ${joined(names)} LIMIT ${KEYS_SHOWN})`)
  const [count = 0, onceClean = 0, onceLower = 0] = (rows[0] ?? []).slice(0, 3).map(Number)
  const keys = rows.map((row) => {
    const values = row.slice(3).map(describeValue).join(', ')
    return names.length > 1 ? `(${values})` : values
  })
  return { count: isSample ? (known ?? count) : count, keys, onceClean, onceLower, isSample }
}

function tell(found: Found, side: 'left' | 'right', isKept: boolean, step: StepContext): void {
  const { count, keys, onceClean, onceLower, isSample } = found
  const fate = isKept ? '' : `, and ${count === 1 ? 'was' : 'were'} left out`
  const examples = keys.length > 0 ? `. Their keys include ${keys.join(', ')}` : ''
  const said = `${counted(count, 'row')} of the ${side} side found no match${fate}${examples}`
  const how = onceLower > onceClean ? 'clean with case: lower' : 'clean'
  if (onceLower === 0) step.note(said)
  else step.warn(`${said}. After ${how} on both sides, ${isSample ? 'at least ' : ''}${grouped(onceLower)} would match`)
}
