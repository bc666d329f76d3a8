// The engine lets a float overflow to infinity, and says nothing.
import { failure } from '../sql/failure.ts'
import { once } from '../sql/slot.ts'
import { allOf, type Sql, sql } from '../sql/sql.ts'
import { FLOAT, MAX_PRECISION, sqlType } from '../values/types.ts'
import type { ArithmeticOperator } from './tree.ts'
import type { Typed } from './typed.ts'

function largest({ literal, type, unchecked }: Typed): number {
  if (literal !== undefined) return Math.abs(Number(literal))
  if (unchecked) return Number.POSITIVE_INFINITY
  return type.kind === 'float' ? Number.MAX_VALUE : 10 ** MAX_PRECISION
}

/** Other than zero. */
function smallest({ literal, type }: Typed): number {
  if (literal !== undefined) return Math.abs(Number(literal))
  return type.kind === 'int' ? 1 : Number.MIN_VALUE
}

const LARGEST_RESULT: Record<ArithmeticOperator, (left: Typed, right: Typed) => number> = {
  '+': (a, b) => largest(a) + largest(b),
  '-': (a, b) => largest(a) + largest(b),
  '*': (a, b) => largest(a) * largest(b),
  '/': (a, b) => largest(a) / smallest(b),
  '//': (a, b) => (2 * largest(a)) / smallest(b),
  '%': () => Number.MAX_VALUE,
  '**': () => Number.POSITIVE_INFINITY,
}

/** False where no float can make it happen, as in `x + 1` and `x / 100`. */
export function canOverflow(operator: ArithmeticOperator, left: Typed, right: Typed): boolean {
  return !Number.isFinite(LARGEST_RESULT[operator](left, right))
}

/** `result`, unless it is not finite although all the float columns that it comes from are. */
export function refusingOverflow(result: Sql, columns: Iterable<Sql>): Sql {
  const areFinite = allOf(Array.from(columns, (value) => sql`isfinite(${value}) IS NOT FALSE`))
  const refusal = failure('overflow, the result is too large for a float', sqlType(FLOAT))
  return once(
    result,
    (value) => sql`CASE WHEN NOT isfinite(${value}) AND ${areFinite} THEN ${refusal} ELSE ${value} END`,
  )
}
