import { type Column, type Relation, withoutRows } from '../relation/relation.ts'
import { findColumn, requireColumns, type StepContext } from '../relation/step.ts'
import { STR } from '../values/types.ts'

/** Pairs the left key's columns with those of the right side, whose errors say which side they mean. */
export function keyPairs(
  leftKey: readonly Column[],
  right: Relation,
  names: readonly string[],
  step: StepContext,
): [Column, Column][] {
  const onTheRight: StepContext = {
    ...step,
    error: (message, details) => step.error(`on the right side, ${message}`, details),
  }
  return requireColumns(right, names, onTheRight).map((column, index) => [leftKey[index] as Column, column])
}

/** A side that came with no rows, and so no columns, stands in as an empty table with just the key. */
export function withKeysOf(
  side: Relation,
  key: readonly string[],
  other: Relation,
  otherKey: readonly string[],
): Relation {
  if (side.columns.length > 0) return side
  return withoutRows(key.map((name, index) => ({ name, type: findColumn(other, otherKey[index] ?? '')?.type ?? STR })))
}
