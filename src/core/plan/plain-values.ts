import type { Expression } from '../expression/tree.ts'
import { formatDate } from '../placeholders/dates.ts'
import { type Bindings, type BoundValue, fillTemplate } from '../placeholders/placeholder.ts'
import type { Kind, ValueType } from '../values/types.ts'

const DAY = String.raw`[1-9]\d{3}-\d\d-\d\d`
const MOMENT = new RegExp(String.raw`^${DAY}(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(?:Z|\+00:00)?)?$`)
/** The constants that mean the same to any server. A filter on any other is left to the engine. */
const PLAIN: Partial<Record<Kind, RegExp>> = {
  str: /^[^\0]*$/,
  int: /^-?\d{1,18}$/,
  float: /^-?\d{1,15}(?:\.\d+)?$/,
  decimal: /^-?\d{1,18}(?:\.\d{1,18})?$/,
  bool: /^(?:true|false)$/,
  date: new RegExp(`^${DAY}$`),
  datetime: MOMENT,
  instant: MOMENT,
}
const DAYS_IN: Readonly<Record<string, number>> = { day: 1, week: 7 }

/** A text as a value of this type, in the standard spelling, if it is plain. */
export function plainValue(type: ValueType, text: string | undefined): BoundValue | undefined {
  if (text === undefined || !PLAIN[type.kind]?.test(text)) return undefined
  if (type.kind !== 'datetime' && type.kind !== 'instant') return { type, text }
  const clock = text.slice(11).replace(/Z|\+.*/, '')
  const moment = `${text.slice(0, 10)} ${clock}${'00:00:00'.slice(clock.length)}`
  return { type, text: type.kind === 'instant' ? `${moment}+00:00` : moment }
}

/** The text of an expression that is the same for every row, if that can be told without the engine. */
export function constantText(node: Expression | undefined, bindings: Bindings): string | undefined {
  if (node?.kind === 'number') return node.text
  if (node?.kind === 'negate' && node.operand.kind === 'number') return `-${node.operand.text}`
  if (node?.kind === 'bool') return String(node.value)
  if (node?.kind === 'text') return fillTemplate(node.template, bindings)
  if (node?.kind === 'placeholder') return bindings.resolve(node.placeholder).text
  if (node?.kind !== 'call') return undefined
  if (node.name === 'today') return bindings.date
  const [day = '', count = '', unit = ''] = node.args.map((arg) => constantText(arg, bindings))
  const days = DAYS_IN[unit]
  // Only where the date that comes of it is sure to be an ordinary one.
  const isShift = node.name === 'date_add' && /^[2-8]\d{3}-\d\d-\d\d$/.test(day) && /^-?\d{1,4}$/.test(count)
  return isShift && days && node.args[0]?.kind !== 'text' ? formatDate(day, Number(count) * days) : undefined
}
