import { spellsNumber } from '../values/order.ts'
import { assumingOfEach } from './assumptions.ts'
import { columnTerm, type KeyedRelation, keyed } from './order.ts'
import type { Column, Relation } from './relation.ts'

export interface SortKey {
  readonly column: Column
  readonly descending: boolean
}

/** A stable sort. Nothing moves here: the rows only get a new order, which whoever needs it applies. */
export function sortRows(input: Relation, keys: readonly SortKey[]): KeyedRelation {
  // Number-aware order is several times slower, and most text columns spell no number. An earlier sort may have bet so.
  const placed = new Map(input.order === 'flow' ? [] : input.order.map(({ slot, isPlainText }) => [slot, isPlainText]))
  const texts = keys.map(({ column }) => column).filter(({ type, slot }) => type.kind === 'str' && !placed.get(slot))
  const { relation, holds } = assumingOfEach(input, texts, spellsNumber)
  const terms = keys.map(({ column, descending }) =>
    columnTerm(column, descending, holds.get(column) ?? placed.get(column.slot)),
  )
  const ordered = keyed(relation)
  const sorted = new Set(terms.map(({ slot }) => slot))
  return { ...ordered, order: [...terms, ...ordered.order.filter(({ slot }) => !sorted.has(slot))] }
}
