import { describeValues, offenders } from '../relation/checks.ts'
import type { Check } from '../relation/node.ts'
import { type Column, type Relation, textIn, valueIn } from '../relation/relation.ts'
import { isConfirmed, type Planning } from '../relation/request.ts'
import { requireColumn, type StepContext } from '../relation/step.ts'
import { failureReason } from '../sql/failure.ts'
import { type Sql, sql } from '../sql/sql.ts'
import type { ValueType } from '../values/types.ts'
import { compile } from './compile.ts'
import { parseExpression } from './parse.ts'
import { ExpressionError } from './tree.ts'
import { requireTest } from './typed.ts'

export interface PlannedExpression {
  readonly value: Sql
  readonly type: ValueType
  /** Set when some values can make it fail. It belongs on the node that evaluates the expression. */
  readonly check: Check | undefined
  /** The columns that it reads. */
  readonly columns: readonly Column[]
}

/** A step's expression, over the rows of `input`. With `testFor`, the step's name, it must be a test. */
export function* planExpression(
  source: string,
  input: Relation,
  step: StepContext,
  testFor?: string,
): Planning<PlannedExpression> {
  const used = new Set<Column>()
  const confirmations: [Sql, ExpressionError][] = []
  let mayFail = false
  try {
    const typed = compile(parseExpression(source), {
      bindings: step.bindings,
      mayFail() {
        mayFail = true
      },
      confirm: (condition, error) => confirmations.push([condition, error]),
      column(name, within) {
        const column = requireColumn(input, name, step, { at: source, within })
        used.add(column)
        return { ...column, value: valueIn(column) }
      },
    })
    const value = testFor ? requireTest(typed, testFor) : typed.sql
    for (const [condition, error] of confirmations) if (!(yield* isConfirmed(condition))) throw error
    const columns = [...used]
    return {
      value,
      type: typed.type,
      columns,
      check: mayFail ? failureCheck(source, value, input, columns, step) : undefined,
    }
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error
    throw step.error(error.message, { hint: error.hint, at: source, within: error.range })
  }
}

function failureCheck(
  source: string,
  value: Sql,
  input: Relation,
  columns: readonly Column[],
  step: StepContext,
): Check {
  return {
    kind: 'check',
    isAnonymous: true,
    *investigate(engineMessage) {
      const [first] = yield* offenders(input, sql`TRY(hash(${value})) IS NULL`, columns.map(textIn))
      if (!first) return false
      const where = columns.length > 0 ? `, where ${describeValues(columns, first.values)}` : ''
      throw step.error(`${failureReason(engineMessage)}${where}${first.place}`, { at: source })
    },
  }
}
