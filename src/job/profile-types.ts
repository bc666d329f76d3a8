import { type Planning, query } from '../core/relation/request.ts'
import { literal, sql } from '../core/sql/sql.ts'
import { readText } from '../core/values/convert.ts'
import { BOOL, DATE, DATETIME, FLOAT, INSTANT, INT, TIME, typeName, type ValueType } from '../core/values/types.ts'

/** The patterns see every value. Cast's own readers, which take longer, see this many. */
const VALUES_READ = 100

/**
 * The first type that fits is suggested. Cast accepts more than these patterns do, but a code such as `007`, a phone
 * number with its `+`, or an id too long for a float would not come out saying the same.
 */
const CANDIDATES: readonly (readonly [ValueType, RegExp])[] = [
  [INT, /^-?(?:0|[1-9]\d{0,17})$/],
  [FLOAT, /^-?(?=\.?\d)(?:0|[1-9]\d{0,14})?(?:\.\d*)?(?:[eE][+-]\d{1,2})?$/],
  [BOOL, /^[a-z]{1,5}$/i],
  [TIME, /^\d\d?:\d\d(?::\d\d(?:\.\d{1,6})?)?$/],
  [DATE, /^(?=.{8,20}$)[^:]*\b\d{4}\b[^:]*$/],
  [INSTANT, /^.{8,24}:\d\d[\d:.]{0,10} ?(?:Z|UTC|[+-][\d:]{2,5})$/i],
  [DATETIME, /^(?=.{8,40}$)[^:]*\b\d{4}\b[^:]*(?::[\d:.]+)?$/],
]

/** For each column of texts, the type to cast it to, if its values suggest one. */
export function* suggestTypes(columns: readonly (readonly (string | null)[])[]): Planning<(string | undefined)[]> {
  const guesses = columns.map((column) => {
    const values = [...new Set(column)].flatMap((value) => value?.trim() || [])
    const type = CANDIDATES.find(([, pattern]) => values.length > 0 && values.every((one) => pattern.test(one)))?.[0]
    return { type, values: values.slice(0, VALUES_READ) }
  })
  const suggested = columns.map((): string | undefined => undefined)
  for (const [type] of CANDIDATES) {
    const cells = guesses.flatMap((guess, place) =>
      guess.type === type ? guess.values.map((cell) => ({ place, cell })) : [],
    )
    if (cells.length === 0) continue
    // As one text, since the engine is slow to plan thousands of constants.
    const table = sql`from_json(${literal(JSON.stringify(cells))}, '[{"place": "INTEGER", "cell": "VARCHAR"}]')`
    const isRead = sql`bool_and(${readText(sql`cell`, type)} IS NOT NULL)`
    const fitting = sql`SELECT place FROM (SELECT unnest(${table}, recursive := true)) GROUP BY place HAVING ${isRead}`
    for (const [place] of yield* query(fitting)) suggested[Number(place)] = typeName(type)
  }
  return suggested
}
