import { convertColumns } from '../relation/convert-columns.ts'
import { type Column, type Relation, selectNode, slotsOf } from '../relation/relation.ts'
import { findColumn, requireDistinctNames, type StepContext } from '../relation/step.ts'
import { sql } from '../sql/sql.ts'
import type { ValueType } from '../values/types.ts'

/** The input's columns with `added`: each takes the place and the spelling of one of its name, or else goes last. */
export function withAdded(input: Relation, added: readonly Column[], step: StepContext): readonly Column[] {
  const named = added.map((column) => ({ ...column, name: findColumn(input, column.name)?.name ?? column.name }))
  requireDistinctNames(named, step)
  const replacements = new Map(named.map((column) => [findColumn(input, column.name), column]))
  return [
    ...input.columns.map((column) => replacements.get(column) ?? column),
    ...named.filter(({ name }) => !findColumn(input, name)),
  ]
}

/** Stored rows, with what a user's code gave for each of them beside it, in these types. */
export function withResults(
  rows: Relation,
  results: Relation,
  types: readonly ValueType[],
  step: StepContext,
  order: Relation['order'] = 'flow',
): Relation {
  const slots = [...slotsOf(rows), ...results.node.slots]
  const node = selectNode(slots, new Map(), sql`FROM ${rows.node} POSITIONAL JOIN ${results.node}`)
  const both: Relation = { ...rows, node, order, columns: withAdded(rows, results.columns, step) }
  return converted(both, results.columns, types, step)
}

/** Converts the columns that came of `results`, which may have been given other names since. */
export function converted(
  rows: Relation,
  results: readonly Column[],
  types: readonly ValueType[],
  step: StepContext,
): Relation {
  const bySlot = new Map(rows.columns.map((column) => [column.slot, column]))
  const pairs = results.map(
    ({ slot }, index) => [bySlot.get(slot) as Column, { type: types[index] as ValueType }] as const,
  )
  return convertColumns(rows, new Map(pairs), step)
}
