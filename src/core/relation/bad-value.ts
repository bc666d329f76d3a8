import type { Spelling } from '../values/convert.ts'
import { NUMBER_PATTERN } from '../values/numbers.ts'
import { isDated, isNumeric, type Kind, type ValueType } from '../values/types.ts'
import { longForm } from './local-spellings.ts'

const EXAMPLES: Partial<Record<Kind, string>> = {
  bool: 'A bool is true, false, t, f, yes, no, y, n, 1 or 0.',
  time: 'A time is written like 9:30, 09:30:15 or 09:30:15.25.',
  bytes: 'Bytes are written in base64.',
}
const SET_ASIDE = 'To go on without such values, add on_error: set_null or on_error: reject to a cast.'

/** The setting that would read a value which a cast refused, where one would. */
export function adviceOnBadValue(value: string, type: ValueType, spelling: Spelling): string {
  const text = value.trim()
  const advice = isNumeric(type)
    ? onNumber(text, type, spelling)
    : isDated(type)
      ? onDate(text, type, spelling)
      : EXAMPLES[type.kind]
  return advice ?? SET_ASIDE
}

function isNumberIn({ decimal, thousands }: Spelling, text: string): boolean {
  const [whole = '', ...fraction] = text.split(decimal ?? (thousands === '.' ? ',' : '.'))
  const [first = '', ...groups] = thousands ? whole.split(thousands) : [whole]
  const digits = first + groups.join('')
  const isGrouped = !digits.includes('.') && groups.every((group) => group.length === 3)
  return isGrouped && NUMBER_PATTERN.test([digits, ...fraction].join('.'))
}

function onNumber(text: string, type: ValueType, spelling: Spelling): string | undefined {
  if (isNumberIn(spelling, text)) {
    if (type.kind === 'float')
      return 'A float would not keep it exactly. Cast to int or decimal(p,s), or keep it as text.'
    const keep = type.kind === 'int' ? 'Cast to float or decimal(p,s)' : 'Cast to a wider decimal(p,s)'
    return `It does not fit exactly. ${keep}; to drop digits on purpose, derive the column with round().`
  }
  // Stripped like a unit, a typographic minus would leave the opposite number.
  if (/[\u2010-\u2015\u2212].*\d|\d\s*[\u2010-\u2015\u2212]/.test(text))
    return 'Its dash is not the "-" of a number. If it is a minus, derive the column with replace() first.'
  const sign = /^[+-]?([^\d\s.,+-]+)\s*[+-]?[\d\s.,]*\d$|^[+-]?\d[\d\s.,]*?\s*([^\d\s.,+-]+)$/.exec(text)
  if (sign) return `To remove the sign or unit, write ${longForm(type, { ...spelling, strip: sign[1] ?? sign[2] })}.`
  if (!/^[+-]?[\d\s.,']+$/.test(text)) return undefined
  return `If the column is spelled this way, state it, as in ${longForm(type, { decimal: ',', thousands: '.' })}.`
}

function onDate(text: string, type: ValueType, { timezone }: Spelling): string | undefined {
  if (timezone && /\d:\d\d/.test(text)) {
    const form = longForm(type, { timezone, repeated_time: 'earlier' })
    return `The clocks of ${timezone} may have skipped this time, or shown it twice. If twice, say which is meant, as in ${form}. If it is in another spelling, state its format.`
  }
  if (/^\d\d?([/.-])\d\d?\1\d\d(?!\d)/.test(text)) {
    return `A two-digit year needs a format, as in ${longForm(type, { format: '%d/%m/%y' })}.`
  }
  if (/[ap]m$/i.test(text)) return `State the format, as in ${longForm(type, { format: '%m/%d/%Y %I:%M %p' })}.`
  if (type.kind === 'date' && /\d:\d\d/.test(text)) {
    return 'A date would lose the time of day. Cast to datetime; a second cast to date then drops the time.'
  }
  if (/^\d{8}$/.test(text)) return `State the format, as in ${longForm(type, { format: '%Y%m%d' })}.`
  if (!/\d/.test(text)) return undefined
  return `If it is a real date in another spelling, state the format, as in ${longForm(type, { format: '%d/%m/%Y' })}.`
}
