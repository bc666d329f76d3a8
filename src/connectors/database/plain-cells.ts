/**
 * Patterns for the cells that need no conversion: a server either reads one just as `cast` would, or refuses it. None
 * may match a text in two ways, or a line that fails would take very long to do so.
 */
import { asDecimal, type Kind, type ValueType } from '../../core/values/types.ts'
import type { Mapping } from './server-type.ts'

export const ANY_BYTE = String.raw`[^\t\n]`
export const PLAIN_FLOAT = String.raw`-?\d{1,15}(?:\.\d{1,30})?`
const ANY_CELL = `${ANY_BYTE}*`
const DAY = String.raw`[1-9]\d{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])`

const fraction = (digits: number): string => (digits > 0 ? String.raw`(?:\.\d{1,${digits}})?` : '')

/** With at most this many digits after the point of its seconds, and then a `zone` that means UTC. */
export const plainMoment = (digits: number, zone = ''): string =>
  String.raw`${DAY}(?:[ T](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d${fraction(digits)}${zone})?`

const BY_KIND: Partial<Record<Kind, (type: ValueType) => string>> = {
  str: () => ANY_CELL,
  int: () => String.raw`\d{1,18}|-[1-9]\d{0,17}`,
  float: () => PLAIN_FLOAT,
  decimal(type) {
    const { precision, scale } = asDecimal(type)
    return `-?${precision > scale ? String.raw`\d{1,${precision - scale}}` : '0'}${fraction(scale)}`
  },
  date: () => DAY,
}

/** Undefined for a type whose every value must pass through the engine. */
export function plainCell({ plain, misfits, encode, type, accepts = type }: Mapping): string | undefined {
  return plain ?? (misfits || encode ? undefined : BY_KIND[accepts.kind]?.(accepts))
}

/** Matches as many lines as it can whose cells are null or plain. Undefined if all are. */
export function plainLines(cells: readonly string[]): RegExp | undefined {
  if (cells.every((cell) => cell === ANY_CELL)) return undefined
  const orNull = cells.map((cell) => (cell === ANY_CELL ? cell : String.raw`(?:(?!\\N)(?:${cell})|\\N)`))
  return new RegExp(String.raw`(?:${orNull.join('\\t')}\n)*`, 'y')
}
