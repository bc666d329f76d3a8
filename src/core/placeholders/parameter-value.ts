import { problem } from '../diagnostics/diagnostic.ts'
import { quoted } from '../diagnostics/wording.ts'
import { NUMBER_PATTERN } from '../values/numbers.ts'
import { asDecimal, type Kind, typeName, type ValueType } from '../values/types.ts'
import { isDate } from './dates.ts'
import type { BoundValue } from './placeholder.ts'

const CLOCK = /^((?:[01]\d|2[0-3]):[0-5]\d)(:[0-5]\d(?:\.\d{1,6})?)?$/

function time(text: string): string | undefined {
  const [, minutes, seconds = ':00'] = CLOCK.exec(text) ?? []
  return minutes && minutes + seconds
}

function datetime(text: string): string | undefined {
  const [day = '', clock = '00:00', ...rest] = text.split(/[ T]/)
  return isDate(day) && time(clock) && rest.length === 0 ? `${day} ${time(clock)}` : undefined
}

/** Each gives the standard spelling, or undefined for text that is no such value. */
const SPELLINGS: Record<Kind, (text: string, type: ValueType) => string | undefined> = {
  str: (text) => text,
  int: (text) =>
    /^[+-]?\d{1,40}$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text) ? String(BigInt(text)) : undefined,
  float(text) {
    const value = NUMBER_PATTERN.test(text) ? Number(text) : Number.NaN
    const isRounded = /^[+-]?\d{16,21}$/.test(text) && String(value) !== String(BigInt(text))
    const vanishes = value === 0 && /^[^e]*[1-9]/i.test(text)
    return Number.isFinite(value) && !isRounded && !vanishes ? String(value).replace(/^-?\d+$/, '$&.0') : undefined
  },
  decimal(text, type) {
    const { precision, scale } = asDecimal(type)
    const [isNumber, sign, whole = '', written = ''] = /^(?:\+|(-))?(?=\.?\d)(\d*)(?:\.(\d*))?$/.exec(text) ?? []
    const [digits, fraction] = [whole.replace(/^0+/, ''), written.replace(/0+$/, '')]
    if (!isNumber || digits.length > precision - scale || fraction.length > scale) return undefined
    return `${sign ?? ''}${digits || 0}${scale > 0 ? `.${fraction.padEnd(scale, '0')}` : ''}`
  },
  bool: (text) =>
    /^(?:true|yes|on|1)$/i.test(text) ? 'true' : /^(?:false|no|off|0)$/i.test(text) ? 'false' : undefined,
  date: (text) => (isDate(text) ? text : undefined),
  time,
  datetime,
  instant(text) {
    const [, wall = text, offset = 'Z'] = /^(.+)(Z|[+-]\d\d:\d\d)$/.exec(text) ?? []
    const local = datetime(wall)
    const utc = local && new Date(`${local.slice(0, 19).replace(' ', 'T')}${offset}`).toJSON()
    return utc ? `${utc.slice(0, 19).replace('T', ' ')}${local.slice(19)}+00:00` : undefined
  },
  bytes: (text) => (text.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(text) ? text : undefined),
  json(text) {
    try {
      JSON.parse(text)
      return text
    } catch {
      return undefined
    }
  },
}

/** Throws a `HydraError` unless the text is a value of the type, with nothing lost. */
export function parameterValue(name: string, given: string, type: ValueType): BoundValue {
  const text = SPELLINGS[type.kind](type.kind === 'str' ? given : given.trim(), type)
  if (text !== undefined) return { type, text }
  throw problem(`the parameter ${name} must be of type ${typeName(type)}, and ${quoted(given)} is not`)
}
