import type { Load } from '../connectors/connector.ts'
import { keyedLike, retiredAmong, valueAs } from '../connectors/match-keys.ts'
import type { Abilities } from '../core/endpoints/endpoint.ts'
import { convertColumns } from '../core/relation/convert-columns.ts'
import { mergeRows } from '../core/relation/merge-rows.ts'
import { type Column, project, type Relation, withValues } from '../core/relation/relation.ts'
import { stackRows } from '../core/relation/stack-rows.ts'
import { newSlot, type Slot } from '../core/sql/slot.ts'
import { type Sql, sql } from '../core/sql/sql.ts'
import type { Field } from '../core/values/field.ts'
import { nullOf } from '../core/values/types.ts'

export function needsRewrite({ target, mode, added }: Load, { rewritesFor }: Abilities): boolean {
  if (!target || mode === 'replace') return false
  return rewritesFor.includes(mode) || (added.length > 0 && rewritesFor.includes('new-columns'))
}

/**
 * The target's old rows with the load applied to them, for a destination that can only write a whole table. The new
 * values take the types of the old, so that no old value is ever converted.
 */
export function rewrite(oldRows: Relation, load: Load): Relation {
  const widened = afterRetiring(withNullColumns(oldRows, load.added), load)
  const olds = new Map(widened.columns.map((column) => [column.name, column]))
  const oldOf = ({ name }: Column): Column => olds.get(name) as Column
  const targets = new Map(load.rows.columns.map((column) => [column, { type: oldOf(column).type }]))
  const fresh = convertColumns(load.rows, targets, load.step)
  const shared = new Map(fresh.columns.map((column) => [oldOf(column), column]))
  if (load.mode === 'append') {
    const stacks = widened.columns.map((column) => [column, shared.get(column)])
    return stackRows([widened, fresh], stacks)
  }

  const { old, pairs } = keyedLike(widened, load)
  const converted = pairs.map(([, key]) => key).filter((key) => !fresh.columns.includes(key))
  const oldKeys = converted.map((key) => ({ ...oldOf(key) }))
  const merged = mergeRows(
    { ...old, columns: [...old.columns, ...oldKeys] },
    { ...fresh, columns: [...fresh.columns, ...converted] },
    pairs,
    shared,
  )
  // A key that was found by its value keeps its spelling: `007` stays, though 7 updated its row.
  const spellings = oldKeys.map((oldKey) => {
    const column = merged.columns.find(({ name }) => name === oldKey.name) as Column
    return [column, { value: sql`coalesce(${oldKey.slot}, ${column.slot})` }] as const
  })
  const respelled = withValues(merged, new Map(spellings))
  return { ...respelled, columns: respelled.columns.slice(0, widened.columns.length) }
}

/** With a column of nulls for each of these fields that the rows lack. */
export function withNullColumns(rows: Relation, fields: readonly Field[]): Relation {
  const names = new Set(rows.columns.map(({ name }) => name))
  const blanks = fields.filter(({ name }) => !names.has(name)).map((field) => ({ ...field, slot: newSlot() }))
  if (blanks.length === 0) return rows
  const nulls = blanks.map(({ slot, type, native }): [Slot, Sql] => [
    slot,
    native?.write?.(nullOf(type)) ?? nullOf(type),
  ])
  return project(rows, { computed: new Map(nulls), columns: [...rows.columns, ...blanks] })
}

/** The old rows without those that the load deletes, and with its stamps. */
function afterRetiring(old: Relation, load: Load): Relation {
  const retired = retiredAmong(old, load)
  if (!retired) return old
  const { rows, isRetired, stamps } = retired
  if (load.deletions) return project(rows, { where: sql`NOT ${isRetired}`, columns: old.columns })
  const computed = new Map<Slot, Sql>()
  const columns = old.columns.map((column) => {
    const stamp = stamps.find(({ name }) => name === column.name)
    if (!stamp) return column
    const [slot, value] = [newSlot(), valueAs(stamp, column.type)]
    computed.set(
      slot,
      sql`CASE WHEN ${isRetired} THEN ${column.native?.write?.(value) ?? value} ELSE ${column.slot} END`,
    )
    return { ...column, slot }
  })
  return project(rows, { computed, columns })
}
