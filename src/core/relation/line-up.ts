import { quoted } from '../diagnostics/wording.ts'
import { commonType, typeName, type ValueType } from '../values/types.ts'
import { type ConversionTarget, convertColumns } from './convert-columns.ts'
import type { Column, Relation } from './relation.ts'
import type { StepContext } from './step.ts'

/** The type in which columns meet: text takes the type of the others, and an int beside a float is a float. */
export function meetingType(columns: readonly Column[], step: StepContext): ValueType {
  const [first, ...others] = columns.filter(({ type }) => type.kind !== 'str')
  if (!first) return { kind: 'str' }
  return others.reduce((type, other) => {
    const common = commonType(type, other.type)
    if (common) return common
    const names = first.name === other.name ? quoted(first.name) : `${quoted(first.name)} / ${quoted(other.name)}`
    throw step.error(`column ${names} is ${typeName(type)} on one side and ${typeName(other.type)} on the other`, {
      at: first.name,
      hint: 'Cast one of them first. Steps for the right side go under right: {from: …, steps: […]}.',
    })
  }, first.type)
}

export interface LinedUp {
  readonly left: Relation
  readonly right: Relation
  /** The given pairs, in the converted relations. */
  readonly pairs: readonly (readonly [Column, Column])[]
}

/** Converts each pair of columns to the type in which they meet. */
export function lineUp(
  left: Relation,
  right: Relation,
  pairs: Iterable<readonly [Column, Column]>,
  step: StepContext,
): LinedUp {
  const all = [...pairs]
  const targets = all.map((pair): ConversionTarget => ({ type: meetingType(pair, step) }))
  const convert = (input: Relation, side: 0 | 1): { relation: Relation; moved: (column: Column) => Column } => {
    const relation = convertColumns(
      input,
      new Map(all.map((pair, index) => [pair[side], targets[index] as ConversionTarget])),
      step,
    )
    const moves = new Map(input.columns.map((column, index) => [column, relation.columns[index]]))
    return { relation, moved: (column) => moves.get(column) ?? column }
  }
  const [ours, theirs] = [convert(left, 0), convert(right, 1)]
  return { left: ours.relation, right: theirs.relation, pairs: all.map(([a, b]) => [ours.moved(a), theirs.moved(b)]) }
}
