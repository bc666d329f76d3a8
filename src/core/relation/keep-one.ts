import { joined, type Sql, sql } from '../sql/sql.ts'
import { groupBy } from './group-codes.ts'
import { keyValues } from './keys.ts'
import type { SelectNode } from './node.ts'
import { type NumberedRelation, numbered } from './order.ts'
import { type Column, project, type Relation } from './relation.ts'

export type Keep = 'first' | 'last'

/** A query for the number of the first, or the last, row with each key. Nulls count as equal. */
export function keptRowNumbers({ node, rowNumber }: NumberedRelation, key: readonly Sql[], keep: Keep): Sql {
  const pick = keep === 'first' ? sql`min` : sql`max`
  return sql`(SELECT ${pick}(${rowNumber}) AS kept FROM ${node} GROUP BY ${joined(key)})`
}

export function keepNumbered(rows: NumberedRelation, key: readonly Sql[], keep: Keep): Relation {
  const numbers = keptRowNumbers(rows, key, keep)
  const result = project(rows, { join: sql`SEMI JOIN ${numbers} ON ${rows.rowNumber} = kept` })
  // Where the rows are printed from their source, their numbers are all that the engine has to give.
  const shortcut = { slot: rows.rowNumber, clauses: sql`FROM ${numbers} AS numbers(${rows.rowNumber})` }
  return { ...result, node: { ...(result.node as SelectNode), shortcut } }
}

/** One row for each distinct key, where the kept row stood. */
export function keepOne(input: Relation, key: readonly Column[], keep: Keep): Relation {
  const rows = numbered(input)
  return keepNumbered(rows, [groupBy(rows.node, keyValues(rows, key), () => 1).by], keep)
}
