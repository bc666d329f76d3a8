import type { ComparisonOperator, Expression } from '../expression/tree.ts'
import { type Bindings, type BoundValue, fillTemplate } from '../placeholders/placeholder.ts'
import type { Field } from '../values/field.ts'
import type { Kind, ValueType } from '../values/types.ts'
import type { Predicate } from './predicate.ts'

export interface PredicateScope {
  readonly bindings: Bindings
  /** The source's field behind a column's name, if no step has changed its values. */
  field(name: string): Field | undefined
}

const OPPOSITE: Record<ComparisonOperator, ComparisonOperator> = {
  '==': '!=',
  '!=': '==',
  '<': '>=',
  '<=': '>',
  '>': '<=',
  '>=': '<',
}
const MIRRORED: Record<ComparisonOperator, ComparisonOperator> = {
  '==': '==',
  '!=': '!=',
  '<': '>',
  '<=': '>=',
  '>': '<',
  '>=': '<=',
}

const DAY = String.raw`[1-9]\d{3}-\d\d-\d\d`
const MOMENT = new RegExp(String.raw`^${DAY}(?:[ T]\d\d:\d\d:\d\d(?:\.\d{1,6})?)?$`)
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

export function allOfPredicates(parts: readonly (Predicate | undefined)[]): Predicate | undefined {
  const operands = parts.filter((part) => part !== undefined)
  return operands.length > 1 ? { kind: 'and', operands } : operands[0]
}

export const orNull = (predicate: Predicate, column: string): Predicate => ({
  kind: 'or',
  operands: [predicate, { kind: 'null', column }],
})

/** A predicate that holds for every row that a type-checked test keeps, and perhaps more. Undefined keeps them all. */
export function toPredicate(node: Expression, scope: PredicateScope, isNegated = false): Predicate | undefined {
  if (node.kind === 'not') return toPredicate(node.operand, scope, !isNegated)
  if (node.kind === 'logic') {
    const parts = node.operands.map((operand) => toPredicate(operand, scope, isNegated))
    if ((node.operator === 'and') !== isNegated) return allOfPredicates(parts)
    return parts.every((part) => part !== undefined) ? { kind: 'or', operands: parts } : undefined
  }
  if (node.kind === 'column') return comparison(node, '==', { ...node, kind: 'bool', value: true }, scope, isNegated)
  if (node.kind === 'comparison') {
    const { left, operator, right } = node
    return left.kind === 'column'
      ? comparison(left, operator, right, scope, isNegated)
      : comparison(right, MIRRORED[operator], left, scope, isNegated)
  }
  if (node.kind !== 'in' || node.operand.kind !== 'column' || node.list.kind !== 'list' || isNegated) return undefined
  const field = scope.field(node.operand.name)
  const values = node.list.items.map((item) => field && constantFor(field.type, item, scope.bindings))
  return field && values.length > 0 && values.every((value) => value !== undefined)
    ? { kind: 'in', column: field.name, values }
    : undefined
}

function comparison(
  subject: Expression,
  written: ComparisonOperator,
  other: Expression,
  scope: PredicateScope,
  isNegated: boolean,
): Predicate | undefined {
  const field = subject.kind === 'column' ? scope.field(subject.name) : undefined
  if (!field) return undefined
  const column = field.name
  const operator = isNegated ? OPPOSITE[written] : written
  const isEquality = operator === '==' || operator === '!='
  if (other.kind === 'null') return isEquality ? { kind: operator === '==' ? 'null' : 'not-null', column } : undefined
  const value = constantFor(field.type, other, scope.bindings)
  if (!value || (field.type.kind === 'str' && !isEquality)) return undefined
  // NaN fails both `>` and `<=`, so one is not the other's opposite.
  if (isNegated && !isEquality && field.type.kind === 'float') return undefined
  const predicate: Predicate = { kind: 'compare', column, operator, value }
  // With a null operand `!=` is true and the others are false, which negation turns round.
  return (written === '!=') !== isNegated ? orNull(predicate, column) : predicate
}

function constantFor(type: ValueType, node: Expression, bindings: Bindings): BoundValue | undefined {
  const text = writtenValue(node, bindings)?.text
  if (text === undefined || !PLAIN[type.kind]?.test(text)) return undefined
  if (type.kind !== 'datetime' && type.kind !== 'instant') return { type, text }
  const moment = text.length === 10 ? `${text} 00:00:00` : text.replace('T', ' ')
  return { type, text: type.kind === 'instant' ? `${moment}+00:00` : moment }
}

function writtenValue(node: Expression, bindings: Bindings): Pick<BoundValue, 'text'> | undefined {
  if (node.kind === 'number') return node
  if (node.kind === 'negate' && node.operand.kind === 'number') return { text: `-${node.operand.text}` }
  if (node.kind === 'bool') return { text: String(node.value) }
  if (node.kind === 'text') return { text: fillTemplate(node.template, bindings) }
  return node.kind === 'placeholder' ? bindings.resolve(node.placeholder) : undefined
}
