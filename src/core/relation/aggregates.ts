import { quoted } from '../diagnostics/wording.ts'
import { failureReason } from '../sql/failure.ts'
import { bareSlot, type Slot } from '../sql/slot.ts'
import { type Sql, sql } from '../sql/sql.ts'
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
import { FLOAT_OVERFLOW, type FloatSums, floatSums, inRange, isAmount, type WindowSpecs } from './float-sums.ts'
import { type Fold, groupingOf } from './group-early.ts'
import { type GroupKey, groupKeys, inOwnSlot, withKeyColumns } from './keys.ts'
import type { Check } from './node.ts'
import { numbered } from './order.ts'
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
  /** For a column that is summed. */
  readonly total: Sql
  readonly fold: Fold
}

const roundedTo15 = (value: Sql): Sql => sql`CAST(printf('%.15g', ${value}) AS DOUBLE)`

/** Rounding by way of text is slow, and would not change an amount, which has 15 digits at most. */
const roundedUnlessAmount = (value: Sql): Sql =>
  sql`CASE WHEN ${isAmount(value)} THEN ${value} ELSE ${roundedTo15(value)} END`

function finishedSum(total: Sql, type: ValueType): [Sql, ValueType] {
  if (type.kind === 'float') return [roundedUnlessAmount(sql`coalesce(${total}, 0)`), FLOAT]
  const result = type.kind === 'int' ? INT : decimal(MAX_PRECISION, asDecimal(type).scale)
  return [sql`CAST(coalesce(${total}, 0) AS ${sqlType(result)})`, result]
}

/** The `sum` over a window. */
export function runningSum(column: Column, floats: FloatSums, windows: WindowSpecs): [Sql, ValueType] {
  const exact = sql`sum(${valueIn(column)}) OVER (${windows.fast})`
  return finishedSum(column.type.kind === 'float' ? floats.totalOf(column, windows) : exact, column.type)
}

const mean = ({ value, total, fold }: Operand): [Sql, ValueType] => [
  roundedTo15(sql`${asFloat(total)} / ${fold('count', value)}`),
  FLOAT,
]

/** Its sum of squares can overflow. */
function std({ value }: Operand): [Sql, ValueType] {
  const deviation = sql`stddev_samp(${asFloat(value)} ORDER BY ${value})`
  const checked = sql`CASE WHEN bool_and(isfinite(${asFloat(value)})) THEN ${inRange(deviation)} ELSE ${deviation} END`
  return [roundedTo15(checked), FLOAT]
}

const extreme =
  (pick: 'min' | 'max') =>
  ({ value, type, fold }: Operand): [Sql, ValueType] => [
    type.kind === 'str' ? sql`(${fold(pick, textOrderKey(value))}).text` : fold(pick, value),
    type,
  ]

const BUILDERS: Record<Measure['func'], (operand: Operand) => [Sql, ValueType]> = {
  sum: ({ total, type }) => finishedSum(total, type),
  mean,
  avg: mean,
  min: extreme('min'),
  max: extreme('max'),
  median: ({ value }) => [sql`median(${asFloat(value)})`, FLOAT],
  std,
  count: ({ value, fold }) => [fold('count', value), INT],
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
  const { groups, keys } = groupByKeys(input, by, measures, step)
  return withKeyColumns(groups, keys)
}

/** As `groupRows`, with each key still in its `grouped` column. */
export function groupByKeys(
  input: Relation,
  columns: readonly Column[],
  measures: readonly Measure[],
  step: StepContext,
): { groups: Relation; keys: GroupKey[] } {
  const { rowNumber, ...ordered } = numbered(input)
  for (const { func, column } of measures) if (column && NUMERIC.has(func)) requireNumbers(func, column, step)
  const summed = measures.flatMap(({ func, column }) => (column && SUMMING.has(func) ? column : []))
  const floats = floatSums(ordered, summed)
  const rows = floats.relation
  const wanted = groupKeys(rows, columns)
  const { by, values, fold, from } = groupingOf(input, wanted, measures, floats)
  const operand = (column: Column): Operand => {
    const [value, { type }] = [valueIn(column), column]
    return {
      value,
      type,
      rowNumber,
      fold,
      total: type.kind === 'float' ? floats.totalOf(column, fold) : fold('sum', value),
    }
  }
  const computed = new Map<Slot, Sql>()
  const passed: Slot[] = []
  const keys = wanted.map((given, index) => {
    const value = values[index] as Sql
    if (bareSlot(value) === given.grouped.slot) {
      passed.push(given.grouped.slot)
      return given
    }
    const key = inOwnSlot(given)
    computed.set(key.grouped.slot, value)
    return key
  })
  const results = measures.map(({ name, func, column }) => {
    const [value, type] = column ? BUILDERS[func](operand(column)) : [fold('count', sql`*`), INT]
    const result = newColumn(name, type, column && [column])
    computed.set(result.slot, value)
    return result
  })
  // With no groups and no result in use, the engine would give its one row without reading any, or checking them.
  const grouping = keys.length > 0 ? sql`GROUP BY ${by}` : sql`HAVING count(*) >= 0`
  const sums = measures.flatMap(({ name, func, column }) =>
    column && (SUMMING.has(func) || func === 'std') ? { ...column, name } : [],
  )
  const node = selectNode(passed, computed, sql`${from()} ${grouping}`, overflowCheck(rows, sums, step))
  const order = keys.length > 0 ? keys.map(({ term }) => term) : 'flow'
  const all = [...keys.map(({ grouped }) => grouped), ...results]
  return { groups: { node, columns: all, order, isGuarded: rows.isGuarded, size: input.size / 2 }, keys }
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
