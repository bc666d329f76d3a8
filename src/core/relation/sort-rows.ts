import { spellsNumber } from '../values/order.ts'
import { assuming } from './checks.ts'
import { columnTerm, type KeyedRelation, keyed } from './order.ts'
import { type Column, type Relation, valueIn } from './relation.ts'

export interface SortKey {
  readonly column: Column
  readonly descending: boolean
}

/** A stable sort. Nothing moves here: the rows only get a new order, which whoever needs it applies. */
export function sortRows(input: Relation, keys: readonly SortKey[]): KeyedRelation {
  let rows = input
  const terms = keys.map(({ column, descending }) => {
    if (column.type.kind !== 'str') return columnTerm(column, descending)
    // Number-aware order is several times slower, and most text columns spell no number.
    const { relation, holds } = assuming(rows, spellsNumber(valueIn(column)))
    rows = relation
    return columnTerm(column, descending, holds)
  })
  const ordered = keyed(rows)
  const sorted = new Set(terms.map(({ slot }) => slot))
  return { ...ordered, order: [...terms, ...ordered.order.filter(({ slot }) => !sorted.has(slot))] }
}
