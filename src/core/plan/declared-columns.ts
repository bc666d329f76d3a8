import { type ConversionTarget, convertColumns } from '../relation/convert-columns.ts'
import { type Column, newColumn, project, type Relation } from '../relation/relation.ts'
import type { StepContext } from '../relation/step.ts'
import { typeNamed } from '../settings/fields.ts'
import type { Slot } from '../sql/slot.ts'
import type { Sql } from '../sql/sql.ts'
import { pairByName } from '../values/field.ts'
import { nullOf } from '../values/types.ts'

/** Exactly the columns of `extract.columns`, in their types. One that no row holds is null. */
export function withDeclaredColumns(
  input: Relation,
  declared: ReadonlyMap<string, string>,
  step: StepContext,
): Relation {
  const wanted = Array.from(declared, ([name, type]) => ({ name, type: typeNamed(type) }))
  const found = pairByName(wanted, input.columns)
  const computed = new Map<Slot, Sql>()
  const targets = new Map<Column, ConversionTarget>()
  for (const field of wanted) {
    const match = found.get(field)
    const column = match ? { ...match, name: field.name } : newColumn(field.name, field.type)
    if (!match) computed.set(column.slot, nullOf(field.type))
    targets.set(column, { type: field.type, keepsTime: true })
  }
  return convertColumns(project(input, { computed, columns: [...targets.keys()] }), targets, step)
}
