import { grouped } from '../diagnostics/wording.ts'
import { convertColumns } from '../relation/convert-columns.ts'
import type { Column, Relation } from '../relation/relation.ts'
import type { StepContext } from '../relation/step.ts'
import { MAX_COLUMNS } from '../values/field.ts'
import { FLOAT, STR, sameType } from '../values/types.ts'

export function requireNarrowEnough(columnCount: number, step: StepContext): void {
  if (columnCount <= MAX_COLUMNS) return
  throw step.error(`this would make ${grouped(columnCount)} columns, and the limit is ${grouped(MAX_COLUMNS)}`, {
    hint: 'Filter or aggregate the rows first.',
  })
}

/** Gives columns that will share one column the same type: an int beside a float is a float, and any other mix is text. */
export function inOneType(
  input: Relation,
  columns: readonly Column[],
  step: StepContext,
): { relation: Relation; columns: Column[] } {
  const first = columns[0]?.type ?? STR
  const areNumbers = columns.every(({ type }) => type.kind === 'int' || type.kind === 'float')
  const type = columns.every((column) => sameType(column.type, first)) ? first : areNumbers ? FLOAT : STR
  const relation = convertColumns(input, new Map(columns.map((column) => [column, { type }])), step)
  const converted = new Map(input.columns.map((column, index) => [column, relation.columns[index]]))
  return { relation, columns: columns.map((column) => converted.get(column) ?? column) }
}
