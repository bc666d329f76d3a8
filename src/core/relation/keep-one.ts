import { joined, type Sql, sql } from '../sql/sql.ts'
import { type NumberedRelation, numbered } from './order.ts'
import { type Column, project, type Relation, valueIn } from './relation.ts'

export type Keep = 'first' | 'last'

/** A query for the number of the first, or the last, row with each key. Nulls count as equal. */
export function keptRowNumbers({ node, rowNumber }: NumberedRelation, key: readonly Sql[], keep: Keep): Sql {
  const pick = keep === 'first' ? sql`min` : sql`max`
  return sql`(SELECT ${pick}(${rowNumber}) AS kept FROM ${node} GROUP BY ${joined(key)})`
}

export function keepNumbered(rows: NumberedRelation, key: readonly Sql[], keep: Keep): Relation {
  return project(rows, { join: sql`SEMI JOIN ${keptRowNumbers(rows, key, keep)} ON ${rows.rowNumber} = kept` })
}

/** One row for each distinct key, where the kept row stood. */
export function keepOne(input: Relation, key: readonly Column[], keep: Keep): Relation {
  return keepNumbered(numbered(input), key.map(valueIn), keep)
}
