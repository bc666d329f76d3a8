import { fillTemplate } from '../placeholders/placeholder.ts'
import { newSlot } from '../sql/slot.ts'
import { allOf, anyOf, joined, type Sql, sql } from '../sql/sql.ts'
import type { Field } from '../values/field.ts'
import { BOOL, nullOf, STR } from '../values/types.ts'
import { arithmetic, requireNumber } from './arithmetic.ts'
import { comparison } from './comparison.ts'
import { Call } from './functions/function.ts'
import { functionOf } from './functions/index.ts'
import { membership } from './membership.ts'
import { refusingOverflow } from './overflow.ts'
import { refuseQuotedName, TEXT_TESTS } from './quoted-names.ts'
import { inRange } from './tokens.ts'
import { childrenOf, type Expression, ExpressionError, type ExpressionKind, type Range } from './tree.ts'
import { constant, numberConstant, requireCondition, requireTest, type Scope, type Typed, veiled } from './typed.ts'

export interface CompileScope extends Scope {
  /** Throws if there is no such column. */
  column(name: string, range: Range): Field & { value: Sql }
  /** The column with this name, if there is one. */
  findColumn?(name: string): Field | undefined
}

/** The engine needs some hundred bytes of memory for each character. */
const LARGEST_SQL = 2_000_000

type Compilers = { [Kind in ExpressionKind]: (node: Expression<Kind>, scope: CompileScope) => Typed }

const COMPILERS: Compilers = {
  number: ({ text, range }) => numberConstant(text, range),
  text: ({ template, range }, { bindings }) =>
    constant(
      inRange(range, () => fillTemplate(template, bindings)),
      STR,
      range,
    ),
  bool: ({ value, range }) => constant(String(value), BOOL, range),
  null: ({ range }) => ({ sql: nullOf(STR), type: STR, range, isNull: true }),
  placeholder({ placeholder, range }, { bindings }) {
    const { text, type } = inRange(range, () => bindings.resolve(placeholder))
    return constant(text, type, range)
  },
  column({ name, range }, scope) {
    const found = scope.column(name, range)
    return {
      sql: found.value,
      type: found.type,
      range,
      column: found.name,
      isPointInDoubt: found.decimalComma !== undefined,
    }
  },
  list({ range }) {
    throw new ExpressionError('a list can only follow "in"', range)
  },
  negate({ operand, range }, scope) {
    if (operand.kind === 'number') return numberConstant(`-${operand.text}`, range)
    const { sql: value, type } = requireNumber(compile(operand, scope), '"-"')
    if (type.kind === 'int') scope.mayFail()
    return { sql: type.kind === 'float' ? sql`(0 - ${value})` : sql`(-${value})`, type, range }
  },
  arithmetic({ operator, left, right, range }, scope) {
    const floats = new Map<string, Sql>()
    const watched: CompileScope = {
      ...scope,
      column(name, within) {
        const found = scope.column(name, within)
        if (found.type.kind === 'float') floats.set(found.name, found.value)
        return found
      },
    }
    const result = arithmetic(operator, compile(left, watched), compile(right, watched), range, scope)
    return result.unchecked ? { ...result, sql: refusingOverflow(result.unchecked, floats.values()) } : result
  },
  comparison({ operator, left, right, range }, scope) {
    refuseQuotedName([left, right], scope)
    return comparison(operator, compile(left, scope), compile(right, scope), range, scope)
  },
  in({ operand, list, range }, scope) {
    if (list.kind !== 'list') {
      throw new ExpressionError(
        `"in" needs a list, like ['a', 'b']`,
        list.range,
        "To look inside text, use contains(s, 'part').",
      )
    }
    refuseQuotedName([operand], scope, list.items)
    return membership(
      compile(operand, scope),
      list.items.map((item) => compile(item, scope)),
      range,
      scope,
    )
  },
  not: ({ operand, range }, scope) => ({
    sql: sql`(NOT ${requireTest(compile(operand, scope), '"not"')})`,
    type: BOOL,
    range,
    isTest: true,
  }),
  logic({ operator, operands, range }, scope) {
    let mayFail = false
    const watched: CompileScope = {
      ...scope,
      mayFail: () => {
        mayFail = true
        scope.mayFail()
      },
    }
    const what = `"${operator}"`
    const conditions: Sql[] = []
    const tests = operands.map((operand) => {
      const part = compile(operand, watched)
      conditions.push(requireCondition(part, what))
      return requireTest(part, what)
    })
    if (!mayFail) {
      const combine = operator === 'and' ? allOf : anyOf
      return { sql: combine(tests), unlessNull: combine(conditions), type: BOOL, range, isTest: true }
    }
    // The engine may try the operands in any order. With CASE, those on the left protect those on the right.
    const [settles, result] = operator === 'and' ? [sql`NOT `, sql`false`] : [sql``, sql`true`]
    const branches = tests.map((test) => sql`WHEN ${settles}${test} THEN ${result}`)
    return { sql: sql`CASE ${joined(branches, sql` `)} ELSE NOT ${result} END`, type: BOOL, range, isTest: true }
  },
  call(node, scope) {
    if (TEXT_TESTS.has(node.name.toLowerCase())) refuseQuotedName(node.args.slice(0, 1), scope, node.args.slice(1))
    const args = node.args.map((arg) => compile(arg, scope))
    const [value, type] = functionOf(node).compile(new Call(node.name, args, node.range, scope))
    return { sql: value, type, range: node.range }
  },
}

/** Checks an expression's types and writes its SQL. Throws an `ExpressionError` at the first mistake. */
export function compile(node: Expression, scope: CompileScope): Typed {
  const typed = (COMPILERS[node.kind] as (node: Expression, scope: CompileScope) => Typed)(node, scope)
  if (typed.sql.size <= LARGEST_SQL) return veiled(typed, scope)
  throw new ExpressionError(
    'the expression is too large to plan',
    node.range,
    'Cast columns in a step before it, or split it.',
  )
}

/**
 * The engine works constants out while it plans, and stops at one that fails even in a branch that no row takes.
 * Here it cannot tell that they are constants, which is slower.
 */
export function compileVeiled(node: Expression, scope: CompileScope): Typed {
  const always = newSlot()
  const typed = compile(node, { ...scope, veil: (constant) => sql`CASE WHEN ${always} THEN ${constant} END` })
  return { ...typed, sql: sql`list_transform([true], lambda ${always}: ${typed.sql})[1]` }
}

/** The mistakes that show with no columns at hand: unknown functions, and wrong numbers of arguments. */
export function checkCalls(node: Expression): void {
  if (node.kind === 'call') functionOf(node)
  for (const child of childrenOf(node)) checkCalls(child)
}
