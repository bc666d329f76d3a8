import { pairByName } from '../values/field.ts'
import { type ConversionTarget, convertColumns } from './convert-columns.ts'
import { meetingType } from './line-up.ts'
import type { Column, Relation } from './relation.ts'
import { stackRows } from './stack-rows.ts'
import type { StepContext } from './step.ts'

/** One column of several tables that are lined up by name. */
export interface NameStack {
  readonly name: string
  /** By the index of each table that has the column: its place there. */
  readonly places: Map<number, number>
}

export function stackByName(tables: readonly (readonly { name: string }[])[]): NameStack[] {
  const stacks: NameStack[] = []
  tables.forEach((columns, index) => {
    const pairs = pairByName(columns, stacks)
    columns.forEach((column, place) => {
      const stack = pairs.get(column) ?? { name: column.name, places: new Map() }
      if (!pairs.has(column)) stacks.push(stack)
      stack.places.set(index, place)
    })
  })
  return stacks
}

/** The rows of all the sides, with their columns lined up by name and converted to the types in which they meet. */
export function unionByName(
  sides: readonly Relation[],
  step: StepContext,
  onLacking: (side: Relation, names: string[]) => void,
): Relation {
  const stacks = stackByName(sides.map(({ columns }) => columns))
  const targets = new Map<Column, ConversionTarget>()
  for (const { places } of stacks) {
    const columns = Array.from(places, ([index, place]) => sides[index]?.columns[place] as Column)
    const type = meetingType(columns, step)
    for (const column of columns) targets.set(column, { type })
  }
  const converted = sides.map((side, index) => {
    const lacking = stacks.filter(({ places }) => !places.has(index)).map(({ name }) => name)
    if (lacking.length > 0) onLacking(side, lacking)
    return convertColumns(
      side,
      new Map(side.columns.map((column) => [column, targets.get(column) as ConversionTarget])),
      step,
    )
  })
  return stackRows(
    converted,
    stacks.map(({ places }) => converted.map(({ columns }, index) => columns[places.get(index) ?? -1])),
  )
}
