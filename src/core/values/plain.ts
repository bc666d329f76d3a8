/**
 * The plainest spellings, which the text kernel reads without the engine. Every other text goes to SQL,
 * and tests hold the two equal wherever both apply.
 *
 * | Type | Plain |
 * | --- | --- |
 * | int, decimal | `-12`, `0.50`: up to 18 digits, with no needless leading zero and no more decimals than the type has |
 * | float | The same, if the digits make a whole number of at most 2^53 |
 * | date | `2025-03-04`, from the year 1000 |
 * | datetime | `2025-03-04 10:30:00`, or with a `T`, and up to six decimals |
 * | instant | The same, followed by `Z`, `+00` or `+00:00` |
 */
import { decimal, isDated, type ValueType } from './types.ts'

export const MOST_PLAIN_DIGITS = 18
/** The floats that are summed exactly, as whole millionths. */
export const AMOUNT = decimal(15, 6)

export function hasPlainSpelling(type: ValueType): boolean {
  return type.kind === 'decimal'
    ? type.scale <= MOST_PLAIN_DIGITS
    : ['int', 'float'].includes(type.kind) || isDated(type)
}
