import { newSlot, type Slot } from '../sql/slot.ts'
import { allOf, EMPTY, joined, type Sql, sql } from '../sql/sql.ts'
import { INT } from '../values/types.ts'
import {
  type AggregateFunction,
  groupRows,
  type Measure,
  overflowCheck,
  requireNumbers,
  runningSum,
} from './aggregates.ts'
import { floatSums } from './float-sums.ts'
import { keyed, orderKeys, stored } from './order.ts'
import {
  type Column,
  newColumn,
  type OrderTerm,
  project,
  type Relation,
  selectNode,
  slotsOf,
  valueIn,
} from './relation.ts'
import { type SortKey, sortRows } from './sort-rows.ts'
import type { StepContext } from './step.ts'

/** The functions whose result depends on a row's place in its partition. */
export const ORDERED_FUNCTIONS = ['row_number', 'rank', 'cumsum', 'lag', 'lead'] as const

export interface WindowMeasure extends Omit<Measure, 'func'> {
  readonly func: (typeof ORDERED_FUNCTIONS)[number] | AggregateFunction
}

const isAggregate = (measure: WindowMeasure): measure is WindowMeasure & Measure =>
  !ORDERED_FUNCTIONS.some((func) => func === measure.func)

/** The same rows in the same order, whose node also gives one result for each measure. */
export function windowRows(
  input: Relation,
  partition: readonly Column[],
  keys: readonly SortKey[],
  measures: readonly WindowMeasure[],
  step: StepContext,
): { relation: Relation; results: Column[] } {
  const aggregates = measures.filter(isAggregate)
  // Totals read the rows a second time. Unless they are stored, each such step would double the work before it.
  const ordered = aggregates.length > 0 ? stored(input, 'always') : keyed(input)
  const sorted = sortRows(ordered, keys)
  const terms: readonly OrderTerm[] = sorted.order
  const values = partition.map(valueIn)
  const partitionBy = values.length > 0 ? sql`PARTITION BY ${joined(values)} ` : EMPTY
  const inOrder = sql`${partitionBy}ORDER BY ${orderKeys(terms)}`

  const rowNumber = sql`row_number() OVER (${inOrder})`
  // Only an ordered sum of floats reads this, since it costs a sort of its own.
  const place = newColumn('place', INT)
  const placed = project(
    { ...sorted, order: ordered.order },
    {
      computed: new Map([[place.slot, rowNumber]]),
      columns: [...input.columns, place],
      spansRows: true,
    },
  )
  const summed = measures.flatMap(({ func, column }) => (func === 'cumsum' && column ? column : []))
  const floats = floatSums(placed, summed)
  let rows = floats.relation
  const computed = new Map<Slot, Sql>()
  const results = new Map<WindowMeasure, Column>()
  for (const measure of measures) {
    if (isAggregate(measure)) continue
    const { name, func, column } = measure
    let [value, type] = [rowNumber, column?.type ?? INT]
    if (func === 'rank') value = sql`rank() OVER (${partitionBy}ORDER BY ${orderKeys(terms.slice(0, keys.length))})`
    else if (column && func === 'cumsum') {
      requireNumbers(func, column, step)
      ;[value, type] = runningSum(column, floats, {
        fast: sql`${inOrder} ROWS UNBOUNDED PRECEDING`,
        // The engine shares partitions out by the number of threads, which would change how floats are grouped.
        deterministic: sql`ORDER BY ${joined([...values, place.slot])} ROWS ${place.slot} - 1 PRECEDING`,
      })
    } else if (column) value = sql`${func === 'lag' ? sql`lag` : sql`lead`}(${valueIn(column)}) OVER (${inOrder})`
    const result = newColumn(name, type, column && [column])
    computed.set(result.slot, value)
    results.set(measure, result)
  }
  const sums = Array.from(results).flatMap(([{ func }, result]) => (func === 'cumsum' ? result : []))
  const check = overflowCheck(rows, sums, step)
  rows = project(rows, { computed, columns: [...input.columns, ...results.values()], spansRows: true, check })

  if (aggregates.length > 0) {
    const groups = groupRows(sorted, partition, aggregates, step)
    const totals = groups.columns.slice(partition.length)
    for (const [index, measure] of aggregates.entries()) results.set(measure, totals[index] as Column)
    rows = withTotals(rows, groups, partition, totals)
  }
  return { relation: rows, results: measures.map((measure) => results.get(measure) as Column) }
}

/** Gives each row the totals of its group. */
function withTotals(
  rows: Relation,
  groups: Relation,
  partition: readonly Column[],
  totals: readonly Column[],
): Relation {
  const slots = totals.map(({ slot }) => slot)
  const keys = new Map(groups.columns.slice(0, partition.length).map((column) => [newSlot(), valueIn(column)]))
  const lookup = selectNode(slots, keys, sql`FROM ${groups.node}`)
  const on = allOf(
    Array.from(
      keys.keys(),
      (theirs, index) => sql`${valueIn(partition[index] as Column)} IS NOT DISTINCT FROM ${theirs}`,
    ),
  )
  const node = selectNode([...slotsOf(rows), ...slots], new Map(), sql`FROM ${rows.node} LEFT JOIN ${lookup} ON ${on}`)
  return { ...rows, node, columns: [...rows.columns, ...totals] }
}
