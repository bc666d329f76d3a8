import { failure } from '../sql/failure.ts'
import { deferred, EMPTY, type Sql, sql } from '../sql/sql.ts'
import { asFloat } from '../values/numbers.ts'
import { AMOUNT } from '../values/plain.ts'
import { FLOAT, sqlType } from '../values/types.ts'
import { assumingOfEach } from './assumptions.ts'
import type { Fold } from './group-early.ts'
import { type Parsed, parsingBehind, routeTo, speedBet } from './parsed-by-reader.ts'
import { type Column, type Relation, valueIn } from './relation.ts'

export const FLOAT_OVERFLOW = 'overflow, the total is too large for a float'

/** One window in two forms. The deterministic one is slower, and adds floats in the same order on every run. */
export type WindowSpecs = Record<'fast' | 'deterministic', Sql>

export interface FloatSums {
  readonly relation: Relation
  /** The sum of one of the float columns, over its group or over a window. */
  totalOf(column: Column, how: WindowSpecs | Fold): Sql
  /** Whether the reader vouches that every column holds amounts. Read it inside `deferred`. */
  areAmountsByReader(): boolean
}

const millionths = (value: Sql): Sql => sql`round(${value} * 1e6)`
const ofMillionths = (total: Sql): Sql => sql`${asFloat(total)} / 1e6`

/** An amount is a float that `AMOUNT` holds exactly: it has up to nine whole digits and six decimals. */
export const isAmount = (value: Sql): Sql => sql`abs(${value}) < 1e9 AND ${millionths(value)} / 1e6 = ${value}`

/** Such a float has no bit outside the two integers that `fixedPointSum` splits it into. */
const fitsFixedPoint = (value: Sql): Sql => sql`${value} = 0 OR abs(${value}) BETWEEN 1e-17 AND 1e20`
const [UPPER_SCALE, LOWER_SCALE] = [sql`pow(2, 20)`, sql`pow(2, 90)`]

function fixedPointSum(value: Sql, over: Sql): Sql {
  const scaled = sql`(${value} * ${UPPER_SCALE})`
  const total = (part: Sql): Sql => asFloat(sql`sum(CAST(${part} AS HUGEINT))${over}`)
  const lower = total(sql`(${scaled} - trunc(${scaled})) * ${LOWER_SCALE}`)
  return sql`(${total(sql`trunc(${scaled})`)} + ${lower} / ${LOWER_SCALE}) / ${UPPER_SCALE}`
}

/** For a total of finite floats. */
export const inRange = (total: Sql): Sql =>
  sql`CASE WHEN NOT isfinite(${total}) THEN ${failure(FLOAT_OVERFLOW, sqlType(FLOAT))} ELSE ${total} END`

function orderedSum(value: Sql, over: Sql, windows: WindowSpecs | undefined): Sql {
  const plain = windows ? sql`sum(${value}) OVER (${windows.deterministic})` : sql`sum(${value})`
  // Compensated summation turns an infinity into NaN, so those sums are left to the plain one.
  const total = windows ? plain : sql`fsum(${value} ORDER BY ${value})`
  return sql`CASE WHEN bool_and(isfinite(${value}))${over} THEN ${inRange(total)} ELSE ${plain} END`
}

/** A group that holds only amounts gets their exact total, whatever the other groups hold. Any other gets `total`. */
function exactIfAmounts(value: Sql, over: Sql, total: Sql): Sql {
  const exact = ofMillionths(sql`sum(TRY_CAST(${millionths(value)} AS BIGINT))${over}`)
  return sql`CASE WHEN bool_and(${isAmount(value)})${over} THEN ${exact} ELSE ${total} END`
}

/** For a column that a cast has taken from the reader as it is: its values as whole millionths. */
function millionthsByReader({ node }: Relation, column: Column): Parsed | undefined {
  const route = routeTo(node, true)
  const place = route && parsingBehind(route, valueIn(column), 'float')?.place
  return route && place !== undefined
    ? speedBet(route, { place, type: AMOUNT, isVerbatim: false, isInUnits: true })
    : undefined
}

/**
 * A parallel sum of floats varies from run to run, and one of whole numbers does not. So this bets that a column holds
 * amounts, which are whole millionths; then that its floats fit in fixed point; and last adds them in order.
 */
export function floatSums(input: Relation, columns: readonly Column[]): FloatSums {
  const floats = columns.filter(({ type }) => type.kind === 'float')
  const isRead = (column: Column): boolean => Boolean(read.get(column)?.isTakenAsPlain())
  const amounts = assumingOfEach(input, floats, (value, column) =>
    deferred(() => (isRead(column) ? sql`false` : sql`NOT (${isAmount(value)})`)),
  )
  const fixed = assumingOfEach(amounts.relation, floats, (value, column) =>
    deferred(() => (amounts.holds.get(column)?.() ? sql`false` : sql`NOT (${fitsFixedPoint(value)})`)),
  )
  const read = new Map(floats.map((column) => [column, millionthsByReader(fixed.relation, column)]))
  return {
    relation: fixed.relation,
    areAmountsByReader: () => floats.every(isRead),
    totalOf(column, how) {
      const windows = typeof how === 'function' ? undefined : how
      const [value, over, parsed] = [valueIn(column), windows ? sql` OVER (${windows.fast})` : EMPTY, read.get(column)]
      const whole = deferred(() =>
        parsed?.isTakenAsPlain() ? sql`${parsed.plain}` : sql`CAST(${millionths(value)} AS BIGINT)`,
      )
      const exact = typeof how === 'function' ? how('sum', whole) : sql`sum(${whole})${over}`
      return deferred(() => {
        if (amounts.holds.get(column)?.()) return ofMillionths(exact)
        const total = fixed.holds.get(column)?.() ? fixedPointSum(value, over) : orderedSum(value, over, windows)
        return exactIfAmounts(value, over, total)
      })
    },
  }
}
