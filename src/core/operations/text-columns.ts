import { quoted } from '../diagnostics/wording.ts'
import { type Relation, valueIn, withValues } from '../relation/relation.ts'
import { requireColumns, type StepContext } from '../relation/step.ts'
import { columnNames, field } from '../settings/fields.ts'
import type { Sql } from '../sql/sql.ts'
import { typeName } from '../values/types.ts'

export const textColumns = field(columnNames.optional(), 'Columns', 'By default, every text column.')

/** Changes the named columns, which must be text, or else every text column. */
export function changeTexts(
  input: Relation,
  names: readonly string[] | undefined,
  step: StepContext,
  change: (text: Sql) => Sql,
): Relation {
  const columns = names ? requireColumns(input, names, step) : input.columns.filter(({ type }) => type.kind === 'str')
  const other = columns.find(({ type }) => type.kind !== 'str')
  if (other) throw step.error(`column ${quoted(other.name)} is ${typeName(other.type)}, not text`, { at: other.name })
  return withValues(input, new Map(columns.map((column) => [column, { value: change(valueIn(column)) }])))
}
