import { type Sql, sql } from '../sql/sql.ts'
import { EXACT_FLOATS, NUMBER } from './numbers.ts'
import { matches } from './text.ts'

/** A cheap test comes first: a number begins with a sign, a point or a digit, which lie between `+` and `:`. */
export function spellsNumber(text: Sql): Sql {
  return sql`CASE WHEN ${text} >= '+' AND ${text} < ':' THEN ${matches(text, NUMBER)} ELSE false END`
}

/**
 * The two keys that order texts as the numbers they spell; the first is null for other text. The second holds
 * what a float drops from a long whole number.
 */
export function numberKeys(text: Sql): [Sql, Sql] {
  const rough = sql`TRY_CAST(${text} AS DOUBLE)`
  const rest = sql`CAST(TRY_CAST(${text} AS HUGEINT) - TRY_CAST(${rough} AS HUGEINT) AS DOUBLE)`
  return [
    sql`CASE WHEN ${spellsNumber(text)} THEN ${rough} END`,
    sql`CASE WHEN strlen(${text}) > 15 AND ${spellsNumber(text)} AND abs(${rough}) >= ${EXACT_FLOATS} THEN coalesce(${rest}, 0) ELSE 0 END`,
  ]
}

/** One value that orders like the text: numbers first, by size, and then everything by code point. */
export function textOrderKey(text: Sql): Sql {
  const [rough, rest] = numberKeys(text)
  return sql`CASE WHEN ${text} IS NOT NULL THEN {'rough': ${rough}, 'rest': ${rest}, 'text': ${text}} END`
}

/** `operator` is one of `<`, `<=`, `>` and `>=`. */
export function compareTexts(left: Sql, operator: Sql, right: Sql): Sql {
  const [[leftRough, leftRest], [rightRough, rightRest]] = [numberKeys(left), numberKeys(right)]
  const asNumbers = sql`row(${leftRough}, ${leftRest}) ${operator} row(${rightRough}, ${rightRest})`
  return sql`CASE WHEN ${spellsNumber(left)} AND ${spellsNumber(right)} THEN ${asNumbers} ELSE ${left} ${operator} ${right} END`
}
