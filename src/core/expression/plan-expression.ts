import { HydraError } from '../diagnostics/diagnostic.ts'
import { countRows, describeValues, type Offender, offenders } from '../relation/checks.ts'
import type { Check } from '../relation/node.ts'
import { type Column, type Relation, textIn, valueIn } from '../relation/relation.ts'
import { firstRow, isConfirmed, type Planning } from '../relation/request.ts'
import { findColumn, requireColumn, type StepContext } from '../relation/step.ts'
import { failureReason } from '../sql/failure.ts'
import { deferred, joined, literal, type Sql, sql } from '../sql/sql.ts'
import { conversion } from '../values/convert.ts'
import { nullOf, STR, type ValueType } from '../values/types.ts'
import { type CompileScope, compile, compileVeiled } from './compile.ts'
import { parseExpression } from './parse.ts'
import { ExpressionError } from './tree.ts'
import { requireCondition, requireTest, type Typed } from './typed.ts'

export interface PlannedExpression {
  readonly value: Sql
  /** For a test: the same, except that it may be null in place of false. */
  readonly condition: Sql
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
  const scope: CompileScope = {
    bindings: step.bindings,
    mayFail() {
      mayFail = true
    },
    confirm: (condition, error) => confirmations.push([condition, error]),
    findColumn: (name) => findColumn(input, name),
    column(name, within) {
      const column = requireColumn(input, name, step, { at: source, within })
      used.add(column)
      return { ...column, value: valueIn(column) }
    },
  }
  try {
    const tree = parseExpression(source)
    const sqlOf = (typed: Typed): Sql => (testFor ? requireTest(typed, testFor) : typed.sql)
    const typed = compile(tree, scope)
    let value = sqlOf(typed)
    for (const [condition, error] of confirmations) if (!(yield* isConfirmed(condition))) throw error
    const columns = [...used]
    let isVeiled = false
    const check: Check = {
      kind: 'check',
      isAnonymous: true,
      *investigate(engineMessage) {
        const first = yield* firstFailure(value, input, columns)
        if (first === undefined) return false
        if (first !== NO_ROW) {
          const reason = failureReason((yield* messageFor(value, columns, first)) ?? engineMessage)
          const where = columns.length > 0 ? `, where ${describeValues(columns, first.values)}` : ''
          throw step.error(reason + where + first.place, { at: source })
        }
        if (isVeiled) throw step.error(failureReason(engineMessage), { at: source })
        value = sqlOf(compileVeiled(tree, scope))
        isVeiled = true
        return true
      },
    }
    const condition = testFor && !mayFail ? requireCondition(typed, testFor) : deferred(() => value)
    return { value: deferred(() => value), condition, type: typed.type, columns, check: mayFail ? check : undefined }
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error
    throw step.error(error.message, { hint: error.hint, at: source, within: error.range })
  }
}

const NO_ROW = ''

/** The first row on which `value` fails. Undefined if it does not fail. */
function* firstFailure(
  value: Sql,
  input: Relation,
  columns: readonly Column[],
): Planning<Offender | typeof NO_ROW | undefined> {
  try {
    const [first] = yield* offenders(input, sql`TRY(hash(${value})) IS NULL`, columns.map(textIn))
    if (first) return first
    // TRY goes row by row, and may then skip an operand that stands beside a null.
    yield* countRows(input, sql`hash(${value}) IS NOT NULL`)
    return undefined
  } catch (error) {
    if (error instanceof HydraError) throw error
    return NO_ROW
  }
}

/** What the engine says of this very row. A statement may have stopped at another row, or in another step. */
function* messageFor(value: Sql, columns: readonly Column[], { values }: Offender): Planning<string | undefined> {
  const cells = columns.map(({ slot, type, native }, index) => {
    const text = values[index]
    const cell = (typeof text === 'string' && conversion(STR, type)?.convert(literal(text))) || nullOf(type)
    return sql`${native?.write?.(cell) ?? cell} AS ${slot}`
  })
  try {
    yield* firstRow(sql`SELECT hash(${value}) FROM (SELECT ${joined([...cells, sql`1`])})`)
    return undefined
  } catch (error) {
    if (error instanceof HydraError) throw error
    return (error as Error).message
  }
}
