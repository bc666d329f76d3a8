import type { Load } from '../connectors/connector.ts'
import { keyedLike } from '../connectors/files/row-edits.ts'
import type { Abilities } from '../core/endpoints/endpoint.ts'
import { convertColumns } from '../core/relation/convert-columns.ts'
import { mergeRows } from '../core/relation/merge-rows.ts'
import { type Column, project, type Relation } from '../core/relation/relation.ts'
import { stackRows } from '../core/relation/stack-rows.ts'
import { newSlot } from '../core/sql/slot.ts'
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
  const blanks = load.added.map((field) => ({ ...field, slot: newSlot() }))
  const widened = project(oldRows, {
    computed: new Map(
      blanks.map((blank) => [blank.slot, blank.native?.write?.(nullOf(blank.type)) ?? nullOf(blank.type)]),
    ),
    columns: [...oldRows.columns, ...blanks],
  })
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
  const keys = pairs.map(([, column]) => column).filter((column) => !fresh.columns.includes(column))
  const merged = mergeRows(old, { ...fresh, columns: [...fresh.columns, ...keys] }, pairs, shared)
  return { ...merged, columns: merged.columns.slice(0, widened.columns.length) }
}
