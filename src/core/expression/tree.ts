import type { Placeholder, Template } from '../placeholders/placeholder.ts'

/** A stretch of an expression's text. */
export interface Range {
  readonly offset: number
  readonly length: number
}

export type ArithmeticOperator = '+' | '-' | '*' | '/' | '//' | '%' | '**'
export type ComparisonOperator = '==' | '!=' | '<' | '<=' | '>' | '>='

interface Shapes {
  number: { text: string }
  text: { template: Template }
  bool: { value: boolean }
  null: object
  placeholder: { placeholder: Placeholder }
  column: { name: string }
  list: { items: readonly Expression[] }
  negate: { operand: Expression }
  arithmetic: { operator: ArithmeticOperator; left: Expression; right: Expression }
  comparison: { operator: ComparisonOperator; left: Expression; right: Expression }
  in: { operand: Expression; list: Expression }
  not: { operand: Expression }
  logic: { operator: 'and' | 'or'; operands: readonly Expression[] }
  call: { name: string; args: readonly Expression[] }
}

export type ExpressionKind = keyof Shapes
export type Shape<Kind extends ExpressionKind = ExpressionKind> = {
  [One in Kind]: { readonly kind: One } & Readonly<Shapes[One]>
}[Kind]
export type Expression<Kind extends ExpressionKind = ExpressionKind> = Shape<Kind> & {
  readonly range: Range
  /** How many levels it has. */
  readonly depth: number
  /** How many nodes it has. The middle of `a < b < c` counts twice. */
  readonly size: number
}

export function childrenOf(shape: Shape): readonly Expression[] {
  if ('items' in shape) return shape.items
  if ('operands' in shape) return shape.operands
  if ('args' in shape) return shape.args
  if ('left' in shape) return [shape.left, shape.right]
  if ('list' in shape) return [shape.operand, shape.list]
  return 'operand' in shape ? [shape.operand] : []
}

/** A mistake at a place inside an expression. Whoever knows where the expression stands turns it into a diagnostic. */
export class ExpressionError extends Error {
  readonly range: Range
  readonly hint: string | undefined

  constructor(message: string, range: Range, hint?: string) {
    super(message)
    this.range = range
    this.hint = hint
  }
}
