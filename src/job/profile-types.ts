import { type Relation, valueIn } from '../core/relation/relation.ts'
import { type Planning, query } from '../core/relation/request.ts'
import { joined, type Sql, sql } from '../core/sql/sql.ts'
import { readText } from '../core/values/convert.ts'
import { isBlank, matches, SPACE } from '../core/values/text.ts'
import { BOOL, DATE, DATETIME, FLOAT, INSTANT, INT, TIME, typeName, type ValueType } from '../core/values/types.ts'

const CLOCK = String.raw`.*\d:\d\d[\d:.]*`

/**
 * The first type that fits is suggested. Cast accepts more than these patterns do, but a code such as `007`, a phone
 * number with its `+`, or an id too long for a float would not come out saying the same.
 */
const CANDIDATES: readonly (readonly [ValueType, pattern: string])[] = [
  [INT, String.raw`-?(0|[1-9]\d*)`],
  [FLOAT, String.raw`-?(0|[1-9]\d{0,14})?(\.\d*)?([eE][+-]\d+)?`],
  [BOOL, String.raw`\pL+`],
  [DATE, String.raw`[^:]*\d[^:]*\d`],
  [TIME, String.raw`\d+:[\d:.]+`],
  [INSTANT, String.raw`${CLOCK} ?([Zz]|UTC|[+-][\d:]+)`],
  [DATETIME, String.raw`[^:]*\d|[^:]*:[\d:.]+`],
]

/** By the index of each column of text, a type that all its values can be cast to. */
export function* suggestTypes({ node, columns }: Relation): Planning<Map<number, string>> {
  const texts = columns.flatMap((column, index) =>
    column.type.kind === 'str' ? { index, value: valueIn(column) } : [],
  )
  const suggested = new Map<number, string>()
  const cells = (some: typeof texts): Sql =>
    sql`(SELECT DISTINCT * FROM (SELECT unnest([${joined(some.map(({ index }) => index))}]) AS place, unnest([${joined(some.map(({ value }) => value))}]) AS cell FROM ${node}) WHERE NOT ${isBlank(sql`cell`)})`
  if (texts.length === 0) return suggested
  // Patterns are cheap, and leave few columns for the readers, which are not.
  const shapes = CANDIDATES.map(([, pattern]) => sql`bool_and(${matches(sql`cell`, `${SPACE}*(${pattern})${SPACE}*`)})`)
  const fits = yield* query(sql`SELECT place, ${joined(shapes)} FROM ${cells(texts)} GROUP BY place`)
  for (const [rank, [type]] of CANDIDATES.entries()) {
    const likely = texts.filter(
      ({ index }) => !suggested.has(index) && fits.some((row) => Number(row[0]) === index && row[rank + 1] === 'true'),
    )
    if (likely.length === 0) continue
    const isRead = sql`bool_and(${readText(sql`cell`, type)} IS NOT NULL)`
    for (const [place] of yield* query(sql`SELECT place FROM ${cells(likely)} GROUP BY place HAVING ${isRead}`))
      suggested.set(Number(place), typeName(type))
  }
  return suggested
}
