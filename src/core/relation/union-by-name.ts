import { pairByName } from '../values/field.ts'
import { convertColumns, type Target } from './convert-columns.ts'
import { meetingType } from './line-up.ts'
import type { Column, Relation } from './relation.ts'
import { stackRows } from './stack-rows.ts'
import type { StepContext } from './step.ts'

/** The rows of all the sides, with their columns lined up by name and converted to the types in which they meet. */
export function unionByName(
  sides: readonly Relation[],
  step: StepContext,
  onLacking: (side: Relation, names: string[]) => void,
): Relation {
  // For each column of the result, its place among the columns of each side.
  const stacks: { name: string; places: Map<Relation, number> }[] = []
  for (const side of sides) {
    const pairs = pairByName(side.columns, stacks)
    side.columns.forEach((column, place) => {
      const stack = pairs.get(column) ?? { name: column.name, places: new Map() }
      if (!pairs.has(column)) stacks.push(stack)
      stack.places.set(side, place)
    })
  }
  const targets = new Map<Column, Target>()
  for (const { places } of stacks) {
    const columns = Array.from(places, ([side, place]) => side.columns[place] as Column)
    const type = meetingType(columns, step)
    for (const column of columns) targets.set(column, { type })
  }
  const converted = sides.map((side) => {
    const lacking = stacks.filter(({ places }) => !places.has(side)).map(({ name }) => name)
    if (lacking.length > 0) onLacking(side, lacking)
    return convertColumns(side, new Map(side.columns.map((column) => [column, targets.get(column) as Target])), step)
  })
  return stackRows(
    converted,
    stacks.map(({ places }) => sides.map((side, index) => converted[index]?.columns[places.get(side) ?? -1])),
  )
}
