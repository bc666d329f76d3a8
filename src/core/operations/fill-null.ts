import * as z from 'zod'
import { quoted } from '../diagnostics/wording.ts'
import { type Column, valueIn, withValues } from '../relation/relation.ts'
import { firstRow, type Planning } from '../relation/request.ts'
import { byColumn, requireColumns } from '../relation/step.ts'
import { columnName, columnNames, field, mapOf, text } from '../settings/fields.ts'
import { literal, type Sql, sql } from '../sql/sql.ts'
import { readText } from '../values/convert.ts'
import { sqlType, typeName, type ValueType } from '../values/types.ts'
import { defineOperation } from './operation.ts'

export const fillNull = defineOperation({
  name: 'fill_null',
  label: 'Fill Null',
  family: 'Change',
  summary: 'Puts a value in the place of nulls.',
  details:
    "The value is read in each column's type. A named column that cannot hold it is an error; when none is named, such columns stay as they are.",
  settings: z
    .object({
      value: field(text.optional(), 'Value', 'What replaces a null.'),
      columns: field(
        z.union([columnNames, mapOf(text, columnName)]).optional(),
        'Columns',
        'The columns to fill (by default, all), or a map that gives each its own value.',
      ),
    })
    .refine(
      ({ value, columns }) => (value === undefined) === columns instanceof Map,
      'needs either value, or columns as a map of values',
    ),
  example: {
    input: 'item,qty\npen,\n,3\n',
    steps: ['fill_null: {columns: {item: unknown, qty: 0}}'],
    output: 'item,qty\npen,0\nunknown,3\n',
  },
  reach: 'row',
  keepsColumns: true,
  *plan(input, { value = '', columns }, step) {
    const chosen = Array.isArray(columns) ? requireColumns(input, columns, step) : input.columns
    const fillers =
      columns instanceof Map ? byColumn(input, columns, step) : new Map(chosen.map((column) => [column, value]))
    const values = new Map<Column, { value: Sql }>()
    const constants = new Map<string, Sql | undefined>()
    for (const [column, filler] of fillers) {
      const key = `${typeName(column.type)} ${filler}`
      if (!constants.has(key)) constants.set(key, yield* constantOf(filler, column.type))
      const constant = constants.get(key)
      if (constant) values.set(column, { value: sql`coalesce(${valueIn(column)}, ${constant})` })
      else if (columns)
        throw step.error(
          `column ${quoted(column.name)} is ${typeName(column.type)}, which cannot hold ${quoted(filler)}`,
          { at: filler },
        )
    }
    return withValues(input, values)
  },
})

/** Read once, here: the SQL that reads any spelling is too long to repeat for each column. */
function* constantOf(written: string, type: ValueType): Planning<Sql | undefined> {
  if (type.kind === 'str') return literal(written)
  const [read] = yield* firstRow(sql`SELECT CAST(${readText(literal(written), type)} AS VARCHAR)`)
  return typeof read === 'string' ? sql`CAST(${literal(read)} AS ${sqlType(type)})` : undefined
}
