import * as z from 'zod'
import { counted } from '../diagnostics/wording.ts'
import { AGGREGATE_FUNCTIONS, groupByKeys } from '../relation/aggregates.ts'
import { describeValues, offenders } from '../relation/checks.ts'
import { withKeyColumns } from '../relation/keys.ts'
import { columnTerm, kept, orderKeys } from '../relation/order.ts'
import { type Column, newColumn, type Relation, selectNode, textIn, valueIn } from '../relation/relation.ts'
import { type Planning, query } from '../relation/request.ts'
import { requireColumns, requireDistinctNames, type StepContext } from '../relation/step.ts'
import { columnName, columnNames, field } from '../settings/fields.ts'
import { joined, literal, NULL, type Sql, sql } from '../sql/sql.ts'
import { MAX_COLUMNS } from '../values/field.ts'
import { defineOperation } from './operation.ts'
import { requireNarrowEnough } from './wide-tables.ts'

export const pivot = defineOperation({
  name: 'pivot',
  label: 'Pivot',
  family: 'Reshape',
  summary: 'Turns the values of one column into columns.',
  details: `Rows and new columns come out sorted. The column for null is named \`null\`, and a cell with no rows is null. The result can have up to 10,000 columns.`,
  settings: z.object({
    index: field(columnNames, 'Index', 'The columns that make a row of the result.'),
    column: field(columnName, 'Column', 'The column whose values name the new columns.'),
    values: field(columnName, 'Values', 'The column that fills the cells.'),
    aggfunc: field(
      z.enum(AGGREGATE_FUNCTIONS).optional(),
      'Function',
      'How to combine several rows for one cell. Without it, they are an error.',
    ),
  }),
  example: {
    input: 'shop,month,sales\nOslo,jan,5\nOslo,feb,7\nLund,jan,2\n',
    steps: ['pivot: {index: shop, column: month, values: sales}'],
    output: 'shop,feb,jan\nLund,,2\nOslo,7,5\n',
  },
  reach: 'all-rows',
  *plan(input, settings, step) {
    const keys = requireColumns(input, [...settings.index, settings.column], step)
    const [values] = requireColumns(input, [settings.values], step)
    const cell = { name: 'cell', func: settings.aggfunc ?? 'any', column: values } as const
    const counts = settings.aggfunc ? [] : [{ name: 'rows', func: 'count', column: undefined } as const]
    const { groups, keys: by } = groupByKeys(input, keys, [cell, ...counts], step)
    const cells = withKeyColumns({ ...kept({ ...groups, order: 'flow' }), order: groups.order }, by)
    const [header, value, rows] = cells.columns.slice(keys.length - 1) as [Column, Column, Column?]
    const indexKeys = by.slice(0, -1)
    const index = indexKeys.map(({ grouped }) => grouped)

    const names = yield* query(
      sql`SELECT ${nameIn(header)}, count(*) OVER () FROM ${cells.node} GROUP BY ${header.slot} ORDER BY ${orderKeys([columnTerm(header)])} LIMIT ${MAX_COLUMNS}`,
    )
    requireNarrowEnough(Number(names[0]?.[1] ?? 0) + index.length, step)
    if (rows) yield* requireSingleRows(cells, cells.columns.slice(0, keys.length), rows, step)

    const added = names.map(([name]) => newColumn(name ?? 'null', value.type, [value]))
    const columns = [...index, ...added]
    requireDistinctNames(columns, step, `Change that value of ${header.name}, or rename the index column, first.`)
    const slots = columns.map(({ slot }) => slot)
    const keySlots = joined(index.map(({ slot }) => slot))
    const long = sql`SELECT ${keySlots}, ${nameIn(header)} AS header, ${valueIn(value)} AS cell FROM ${cells.node}`
    const headers = joined(
      names.map(([name], place) => sql`${typeof name === 'string' ? literal(name) : NULL} AS h${place}`),
    )
    const wide = sql`(${long}) PIVOT (first(cell) FOR header IN (${headers}) GROUP BY ${keySlots}) AS wide(${joined(slots)})`
    const node = selectNode(slots, new Map(), sql`FROM ${added.length > 0 ? wide : cells.node}`)
    const order = indexKeys.map(({ term }) => term)
    return withKeyColumns({ node, columns, order, isGuarded: false, size: cells.size }, indexKeys)
  },
})

/** Equal values must have one name, but a zero and a NaN can each have a sign. */
function nameIn(header: Column): Sql {
  if (header.type.kind !== 'float') return textIn(header)
  return sql`CASE WHEN ${valueIn(header)} = 0 THEN '0.0' WHEN isnan(${valueIn(header)}) THEN 'nan' ELSE ${textIn(header)} END`
}

function* requireSingleRows(cells: Relation, keys: readonly Column[], rows: Column, step: StepContext): Planning<void> {
  const [first] = yield* offenders(cells, sql`${rows.slot} > 1`, [rows, ...keys].map(textIn))
  if (!first) return
  const [count, ...values] = first.values
  throw step.error(`${counted(Number(count), 'row')} fall in the cell for ${describeValues(keys, values)}`, {
    hint: 'Say how to combine them, such as aggfunc: sum or aggfunc: first.',
  })
}
