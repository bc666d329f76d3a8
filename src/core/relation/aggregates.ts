import { quoted } from '../diagnostics/wording.ts'
import { failure, failureReason } from '../sql/failure.ts'
import type { Slot } from '../sql/slot.ts'
import { deferred, EMPTY, joined, type Sql, sql } from '../sql/sql.ts'
import { asFloat } from '../values/numbers.ts'
import { textOrderKey } from '../values/order.ts'
import {
  asDecimal,
  decimal,
  FLOAT,
  INT,
  isNumeric,
  MAX_PRECISION,
  sqlType,
  typeName,
  type ValueType,
} from '../values/types.ts'
import { type Assumptions, assumingOfEach } from './assumptions.ts'
import type { Check } from './node.ts'
import { columnTerm, numbered } from './order.ts'
import { type Column, newColumn, type Relation, selectNode, valueIn } from './relation.ts'
import { firstRow } from './request.ts'
import type { StepContext } from './step.ts'

export const AGGREGATE_FUNCTIONS = [
  'sum',
  'mean',
  'avg',
  'min',
  'max',
  'median',
  'std',
  'count',
  'nunique',
  'first',
  'last',
] as const
export type AggregateFunction = (typeof AGGREGATE_FUNCTIONS)[number]

/** A result to compute for each group. Only `count` can do without a column. */
export interface Measure {
  readonly name: string
  /** `any` is for groups that must turn out to have one row. */
  readonly func: AggregateFunction | 'any'
  readonly column: Column | undefined
}

interface Operand {
  readonly value: Sql
  readonly type: ValueType
  readonly rowNumber: Slot
  /** Whether every float is a whole number of millionths, as amounts are. */
  isAmount(): boolean
}

const millionths = (value: Sql): Sql => sql`round(${value} * 1e6)`
const roundedTo15 = (value: Sql): Sql => sql`CAST(printf('%.15g', ${value}) AS DOUBLE)`

const amountSum = (value: Sql, over = EMPTY): Sql =>
  sql`${asFloat(sql`sum(CAST(${millionths(value)} AS BIGINT))${over}`)} / 1e6`

/** Bets that the float columns among these hold amounts. */
export function assumingAmounts(rows: Relation, columns: readonly Column[]): Assumptions {
  const floats = columns.filter(({ type }) => type.kind === 'float')
  return assumingOfEach(
    rows,
    floats,
    (value) => sql`NOT (abs(${value}) < 1e9 AND ${millionths(value)} / 1e6 = ${value})`,
  )
}

const FLOAT_OVERFLOW = 'overflow, the total is too large for a float'

/** For a sum of finite floats. */
const inRange = (total: Sql): Sql =>
  sql`CASE WHEN isfinite(${total}) THEN ${total} ELSE ${failure(FLOAT_OVERFLOW, sqlType(FLOAT))} END`

/** A parallel sum of floats varies from run to run. Amounts are summed as integers; other floats in order of size. */
function floatSum({ value, type, isAmount }: Operand): Sql {
  if (type.kind !== 'float') return asFloat(sql`sum(${value})`)
  // Compensated summation turns an infinity into NaN, so those sums are left to the plain one.
  const ordered = sql`CASE WHEN bool_and(isfinite(${value})) THEN ${inRange(sql`fsum(${value} ORDER BY ${value})`)} ELSE sum(${value}) END`
  return deferred(() => (isAmount() ? amountSum(value) : ordered))
}

function finishedSum(total: Sql, type: ValueType): [Sql, ValueType] {
  if (type.kind === 'float') return [roundedTo15(sql`coalesce(${total}, 0)`), FLOAT]
  const result = type.kind === 'int' ? INT : decimal(MAX_PRECISION, asDecimal(type).scale)
  return [sql`CAST(coalesce(${total}, 0) AS ${sqlType(result)})`, result]
}

const sum = (operand: Operand): [Sql, ValueType] =>
  finishedSum(operand.type.kind === 'float' ? floatSum(operand) : sql`sum(${operand.value})`, operand.type)

/** The `sum` over a window, given in two forms: the slower must add floats in the same order on every run. */
export function runningSum(
  column: Column,
  isAmount: (() => boolean) | undefined,
  { anyhow, repeatably }: Record<'anyhow' | 'repeatably', Sql>,
): [Sql, ValueType] {
  const [value, over] = [valueIn(column), sql` OVER (${anyhow})`]
  const total = sql`sum(${value}) OVER (${repeatably})`
  const ordered = sql`CASE WHEN bool_and(isfinite(${value}))${over} THEN ${inRange(total)} ELSE ${total} END`
  const floats = deferred(() => (isAmount?.() ? amountSum(value, over) : ordered))
  return finishedSum(column.type.kind === 'float' ? floats : sql`sum(${value})${over}`, column.type)
}

const mean = (operand: Operand): [Sql, ValueType] => [
  roundedTo15(sql`${floatSum(operand)} / count(${operand.value})`),
  FLOAT,
]

const extreme =
  (pick: Sql) =>
  ({ value, type }: Operand): [Sql, ValueType] => [
    type.kind === 'str' ? sql`(${pick}(${textOrderKey(value)})).text` : sql`${pick}(${value})`,
    type,
  ]

const BUILDERS: Record<Measure['func'], (operand: Operand) => [Sql, ValueType]> = {
  sum,
  mean,
  avg: mean,
  min: extreme(sql`min`),
  max: extreme(sql`max`),
  median: ({ value }) => [sql`median(${asFloat(value)})`, FLOAT],
  std: ({ value }) => [roundedTo15(sql`stddev_samp(${asFloat(value)} ORDER BY ${value})`), FLOAT],
  count: ({ value }) => [sql`count(${value})`, INT],
  nunique: ({ value }) => [sql`count(DISTINCT ${value})`, INT],
  any: ({ value, type }) => [sql`any_value(${value})`, type],
  first: ({ value, type, rowNumber }) => [sql`arg_min(${value}, ${rowNumber})`, type],
  last: ({ value, type, rowNumber }) => [sql`arg_max(${value}, ${rowNumber})`, type],
}

const SUMMING: ReadonlySet<Measure['func']> = new Set(['sum', 'mean', 'avg'])
const NUMERIC: ReadonlySet<Measure['func']> = new Set([...SUMMING, 'median', 'std'])

export function requireNumbers(func: string, column: Column, step: StepContext): void {
  if (isNumeric(column.type)) return
  throw step.error(`${func} needs numbers, and column ${quoted(column.name)} is ${typeName(column.type)}`, {
    at: column.name,
    hint: `Add a cast step before this one, such as cast: {mapping: {${column.name}: float}}.`,
  })
}

/** One row for each group: the `by` columns, then the measures, sorted by `by`. */
export function groupRows(
  input: Relation,
  by: readonly Column[],
  measures: readonly Measure[],
  step: StepContext,
): Relation {
  const { rowNumber, ...ordered } = numbered(input)
  for (const { func, column } of measures) if (column && NUMERIC.has(func)) requireNumbers(func, column, step)
  const summed = measures.flatMap(({ func, column }) => (column && SUMMING.has(func) ? column : []))
  const { relation: rows, holds: amounts } = assumingAmounts(ordered, summed)
  const computed = new Map<Slot, Sql>()
  const results = measures.map(({ name, func, column }) => {
    const isAmount = (column && amounts.get(column)) ?? (() => false)
    const [value, type] = column
      ? BUILDERS[func]({ value: valueIn(column), type: column.type, rowNumber, isAmount })
      : [sql`count(*)`, INT]
    const result = newColumn(name, type)
    computed.set(result.slot, value)
    return result
  })
  const keys = by.map(({ slot }) => slot)
  // With no groups and no result in use, the engine would give its one row without reading any, or checking them.
  const grouping = keys.length > 0 ? sql`GROUP BY ${joined(keys)}` : sql`HAVING count(*) >= 0`
  const clauses = sql`FROM ${rows.node} ${grouping}`
  const sums = measures.flatMap(({ name, func, column }) => (column && SUMMING.has(func) ? { ...column, name } : []))
  const node = selectNode(keys, computed, clauses, overflowCheck(rows, sums, step))
  const order = by.length > 0 ? by.map((column) => columnTerm(column)) : 'flow'
  return { node, columns: [...by, ...results], order, isGuarded: rows.isGuarded, size: input.size / 2 }
}

export function overflowCheck(input: Relation, sums: readonly Column[], step: StepContext): Check | undefined {
  if (sums.length === 0) return undefined
  return {
    kind: 'check',
    isAnonymous: true,
    mayMissRows: true,
    *investigate(engineMessage) {
      const isFloat = engineMessage.includes(FLOAT_OVERFLOW)
      const suspects = sums.filter(({ type }) => (type.kind === 'float') === isFloat)
      if (suspects.length === 0 || !(isFloat || /INT128|HUGEINT|SUM of DECIMAL/.test(engineMessage))) return false
      yield* firstRow(sql`SELECT count(*) FROM ${input.node}`)
      const wider = suspects.some(({ type }) => type.kind === 'int') ? 'decimal(38,0) or float' : 'float'
      throw step.error(
        `the sum for ${suspects.map(({ name }) => quoted(name)).join(' or ')} failed: ${failureReason(engineMessage)}`,
        { hint: isFloat ? undefined : `Cast the column to ${wider} first.` },
      )
    },
  }
}
