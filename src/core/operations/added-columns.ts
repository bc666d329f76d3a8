import type { Column, Relation } from '../relation/relation.ts'
import { findColumn, requireDistinctNames, type StepContext } from '../relation/step.ts'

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
