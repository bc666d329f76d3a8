import { suggest } from '../diagnostics/nearest.ts'
import { grouped, quoted } from '../diagnostics/wording.ts'
import { PANDAS_SPELLINGS, PANDAS_TESTS } from './pandas.ts'
import { type Token, tokenize } from './tokens.ts'
import {
  type ArithmeticOperator,
  type ComparisonOperator,
  childrenOf,
  type Expression,
  ExpressionError,
  type Shape,
} from './tree.ts'

const MAX_EXPRESSION_LENGTH = 100_000
const MAX_EXPRESSION_DEPTH = 100

const SPLIT = 'Split it over several derive steps.'

const COMPARISONS = new Map<string, ComparisonOperator>([
  ...(['==', '!=', '<', '<=', '>', '>='] as const).map((operator) => [operator, operator] as const),
  ['=', '=='],
  ['<>', '!='],
])
const KEYWORDS = new Set(['and', 'or', 'not', 'in', 'is'])
const CONSTANTS = new Map<string, Shape>([
  ['true', { kind: 'bool', value: true }],
  ['false', { kind: 'bool', value: false }],
  ['null', { kind: 'null' }],
  ['none', { kind: 'null' }],
])

/** Throws an `ExpressionError` at the first mistake of syntax. */
export function parseExpression(source: string): Expression {
  if (source.length > MAX_EXPRESSION_LENGTH) {
    const message = `the expression is too long: the limit is ${grouped(MAX_EXPRESSION_LENGTH)} characters`
    throw new ExpressionError(message, { offset: 0, length: 1 })
  }
  return new Parser(tokenize(source)).whole()
}

/** Recursive descent, one method for each level of precedence, loosest first. */
class Parser {
  readonly #tokens: readonly Token[]
  #at = 0
  #nesting = 0

  constructor(tokens: readonly Token[]) {
    this.#tokens = tokens
  }

  whole(): Expression {
    const expression = this.#or()
    if (this.#peek().kind === 'end') return expression
    const hint =
      this.#peek().kind === 'word' ? 'A column whose name has spaces is written in backticks: `Order ID`.' : undefined
    throw this.#unexpected('an operator', hint)
  }

  #or(): Expression {
    return this.#logic('or', '|', () => this.#logic('and', '&', () => this.#not()))
  }

  #logic(operator: 'and' | 'or', symbol: string, operand: () => Expression): Expression {
    const first = operand()
    const operands = [first]
    while (this.#take(operator, symbol)) operands.push(operand())
    return operands.length === 1 ? first : this.#node(first, { kind: 'logic', operator, operands })
  }

  #not(): Expression {
    const start = this.#peek()
    if (!this.#take('not', '~')) return this.#comparison()
    return this.#node(start, { kind: 'not', operand: this.#nested(() => this.#not()) })
  }

  #comparison(): Expression {
    const first = this.#sum()
    if (this.#take('is')) {
      const isNegated = this.#take('not')
      if (!this.#take('null', 'none')) throw this.#unexpected('null')
      return this.#nullTest(first, isNegated ? '!=' : '==')
    }
    const isNegated = this.#is('not') && this.#is('in', 1) && this.#take('not')
    if (this.#take('in')) {
      const test = this.#node(first, { kind: 'in', operand: first, list: this.#sum() })
      return isNegated ? this.#node(first, { kind: 'not', operand: test }) : test
    }
    const links: Expression[] = []
    for (let left = first; ; ) {
      const operator = this.#peek().kind === 'symbol' ? COMPARISONS.get(this.#peek().text) : undefined
      if (!operator) break
      this.#at++
      const right = this.#sum()
      links.push(this.#node(left, { kind: 'comparison', operator, left, right }))
      left = right
    }
    return links.length > 1
      ? this.#node(first, { kind: 'logic', operator: 'and', operands: links })
      : (links[0] ?? first)
  }

  #nullTest(left: Expression, operator: '==' | '!='): Expression {
    return this.#node(left, { kind: 'comparison', operator, left, right: this.#node(left, { kind: 'null' }) })
  }

  #sum(): Expression {
    return this.#arithmetic(['+', '-'], () => this.#arithmetic(['*', '/', '//', '%'], () => this.#signed()))
  }

  #arithmetic(operators: readonly ArithmeticOperator[], operand: () => Expression): Expression {
    for (let left = operand(); ; ) {
      const operator = operators.find((symbol) => this.#take(symbol))
      if (!operator) return left
      left = this.#node(left, { kind: 'arithmetic', operator, left, right: operand() })
    }
  }

  #signed(): Expression {
    const start = this.#peek()
    if (this.#take('-')) return this.#node(start, { kind: 'negate', operand: this.#nested(() => this.#signed()) })
    if (this.#take('+')) return this.#nested(() => this.#signed())
    const left = this.#postfix()
    if (!this.#take('**')) return left
    return this.#node(left, { kind: 'arithmetic', operator: '**', left, right: this.#nested(() => this.#signed()) })
  }

  /** After a dot comes one of pandas' methods, or more of a column's name. */
  #postfix(): Expression {
    let subject = this.#primary()
    while (this.#take('.')) {
      const start = this.#peek()
      let name = this.#word()
      const isAccessor = (name === 'str' || name === 'dt') && this.#is('.')
      if (isAccessor && this.#take('.')) name += `.${this.#word()}`
      if (!isAccessor && !this.#is('(') && subject.kind === 'column') {
        subject = this.#node(subject, { kind: 'column', name: `${subject.name}.${name}` })
      } else subject = this.#method(subject, name, start)
    }
    return subject
  }

  #method(subject: Expression, name: string, start: Token): Expression {
    const args = this.#take('(') ? this.#items(')') : []
    const [list] = args
    if ((name === 'isna' || name === 'notna') && !list) return this.#nullTest(subject, name === 'isna' ? '==' : '!=')
    if (name === 'isin' && list && args.length === 1) return this.#node(subject, { kind: 'in', operand: subject, list })
    const alias = PANDAS_SPELLINGS.get(name)
    if (alias) return this.#node(subject, { kind: 'call', name: alias, args: [subject, ...args] })
    if (PANDAS_TESTS.includes(name))
      throw new ExpressionError(`${name}() has the wrong number of arguments`, start.range)
    const hint = suggest(name, [...PANDAS_SPELLINGS.keys(), ...PANDAS_TESTS], 'methods')
    throw new ExpressionError(`unknown method ${quoted(name)}`, { ...start.range, length: name.length }, hint)
  }

  #primary(): Expression {
    const token = this.#peek()
    if (this.#take('[')) return this.#node(token, { kind: 'list', items: this.#items(']') })
    if (this.#take('(')) {
      const isListed = this.#is('in', -2)
      const items = this.#items(')')
      const [only] = items
      const isGroup = only && items.length === 1 && !isListed && !this.#is(',', -2)
      return isGroup ? this.#node(token, only) : this.#node(token, { kind: 'list', items })
    }
    if (
      token.kind === 'symbol' ||
      token.kind === 'end' ||
      (token.kind === 'word' && KEYWORDS.has(token.text.toLowerCase()))
    ) {
      throw this.#unexpected('a value')
    }
    this.#at++
    if (token.kind === 'number') return this.#node(token, { kind: 'number', text: token.text })
    if (token.kind === 'string') return this.#node(token, { kind: 'text', template: token.template })
    if (token.kind === 'placeholder') return this.#node(token, { kind: 'placeholder', placeholder: token.placeholder })
    const word = token.kind === 'word' ? token.text.toLowerCase() : undefined
    if (word && this.#take('(')) return this.#node(token, { kind: 'call', name: word, args: this.#items(')') })
    return this.#node(token, CONSTANTS.get(word ?? '') ?? { kind: 'column', name: token.text })
  }

  #items(closer: string): Expression[] {
    const items: Expression[] = []
    while (!this.#take(closer)) {
      items.push(this.#nested(() => this.#or()))
      if (!this.#is(closer) && !this.#take(',')) throw this.#unexpected(`"," or "${closer}"`)
    }
    return items
  }

  #word(): string {
    const { kind, text } = this.#peek()
    if (kind !== 'word') throw this.#unexpected('a name')
    this.#at++
    return text
  }

  #nested(parse: () => Expression): Expression {
    if (++this.#nesting > MAX_EXPRESSION_DEPTH) throw this.#tooDeep()
    const expression = parse()
    this.#nesting--
    return expression
  }

  /** A node that runs from `start` to the last token taken. */
  #node(start: Token | Expression, shape: Shape): Expression {
    const { offset } = start.range
    const end = this.#peek(-1).range
    const range = { offset, length: end.offset + end.length - offset }
    const children = childrenOf(shape)
    const depth = 1 + children.reduce((deepest, child) => Math.max(deepest, child.depth), 0)
    const size = children.reduce((sum, child) => sum + child.size, 1)
    if (depth > MAX_EXPRESSION_DEPTH) throw this.#tooDeep()
    // Chains inside the middles of chains double at each level.
    if (size > 4 * range.length)
      throw new ExpressionError('too many chains of comparisons are nested here', range, SPLIT)
    return { ...shape, range, depth, size }
  }

  #peek(ahead = 0): Token {
    return this.#tokens[Math.max(0, Math.min(this.#at + ahead, this.#tokens.length - 1))] as Token
  }

  #is(text: string, ahead = 0): boolean {
    const token = this.#peek(ahead)
    return (token.kind === 'symbol' || token.kind === 'word') && token.text.toLowerCase() === text
  }

  #take(...texts: string[]): boolean {
    const isThere = texts.some((text) => this.#is(text))
    if (isThere) this.#at++
    return isThere
  }

  #unexpected(wanted: string, hint?: string): ExpressionError {
    const { kind, text, range } = this.#peek()
    return new ExpressionError(
      `expected ${wanted}, but found ${kind === 'end' ? 'the end of the expression' : quoted(text)}`,
      range,
      hint,
    )
  }

  #tooDeep(): ExpressionError {
    const message = `the expression nests too deeply: the limit is ${MAX_EXPRESSION_DEPTH} levels`
    return new ExpressionError(message, this.#peek().range, SPLIT)
  }
}
