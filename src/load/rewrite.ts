import type { Load } from '../connectors/connector.ts'
import type { Abilities } from '../core/endpoints/endpoint.ts'
import { convertColumns } from '../core/relation/convert-columns.ts'
import { mergeRows } from '../core/relation/merge-rows.ts'
import { type Column, newColumn, project, type Relation, valueIn, withValues } from '../core/relation/relation.ts'
import { stackRows } from '../core/relation/stack-rows.ts'
import type { StepContext } from '../core/relation/step.ts'
import type { Slot } from '../core/sql/slot.ts'
import type { Sql } from '../core/sql/sql.ts'
import { conversion } from '../core/values/convert.ts'
import { asJson } from '../core/values/text.ts'
import { commonType, JSON_VALUE, nullOf, STR, sameType, type ValueType } from '../core/values/types.ts'

export function needsRewrite({ target, mode, added }: Load, { rewritesFor }: Abilities): boolean {
  if (!target || mode === 'replace') return false
  return rewritesFor.includes(mode) || (added.length > 0 && rewritesFor.includes('new-columns'))
}

const named = ({ columns }: Relation, name: string): Column => columns.find((column) => column.name === name) as Column

/** The target's old rows with the load applied to them, for a destination that can only write a whole table. */
export function rewrite(oldRows: Relation, { rows, mode, key, added, step }: Load, { mixesAs }: Abilities): Relation {
  const blanks = added.map(({ name, type }) => newColumn(name, type))
  const widened = project(oldRows, {
    computed: new Map(blanks.map(({ slot, type }) => [slot, nullOf(type)])),
    columns: [...oldRows.columns, ...blanks],
  })

  // Keys are matched in the new rows' type, so that 7 finds `007`, while the old text stays as it was.
  const keyTypes = key.map((name) => named(rows, name).type)
  const [ours, theirs] = [widened, rows].map((side) => {
    const computed = new Map<Slot, Sql>()
    const keys = key.map((name, index) => {
      const [column, twin] = [named(side, name), newColumn('', keyTypes[index] ?? STR)]
      computed.set(
        twin.slot,
        conversion(column.type, twin.type, { keepsTime: true })?.convert(valueIn(column)) ?? nullOf(twin.type),
      )
      return twin
    })
    return project(side, { computed, columns: [...side.columns, ...keys] })
  }) as [Relation, Relation]

  const types = new Map<Column, ValueType>()
  for (const fresh of rows.columns) {
    const old = named(ours, fresh.name)
    const type = sameType(old.type, fresh.type)
      ? old.type
      : mixesAs
        ? JSON_VALUE
        : (commonType(old.type, fresh.type) ?? STR)
    types.set(old, type).set(fresh, type)
  }
  const [left, right] = [inTypes(ours, types, step), inTypes(theirs, types, step)]
  const width = widened.columns.length
  const fresh = new Map(right.columns.slice(0, rows.columns.length).map((column) => [column.name, column]))
  const columns = left.columns.slice(0, width)
  if (mode === 'append')
    return stackRows(
      [left, right],
      columns.map((column) => [column, fresh.get(column.name)]),
    )

  const keys = key.map(
    (_, index) => [left.columns[width + index], right.columns[rows.columns.length + index]] as [Column, Column],
  )
  const shared = new Map(
    columns.flatMap((column) => (fresh.has(column.name) ? [[column, fresh.get(column.name) as Column] as const] : [])),
  )
  const merged = mergeRows(left, right, keys, shared)
  return { ...merged, columns: merged.columns.slice(0, width) }
}

function inTypes(side: Relation, types: ReadonlyMap<Column, ValueType>, step: StepContext): Relation {
  const changes = side.columns.flatMap((column) => {
    const type = types.get(column)
    return type && !sameType(type, column.type) ? [[column, type] as const] : []
  })
  // A cast to json would parse text. Here the text is the value, and becomes a JSON string.
  const texts = changes.filter(([column, type]) => column.type.kind === 'str' && type.kind === 'json')
  const quoted = withValues(
    side,
    new Map(texts.map(([column, type]) => [column, { value: asJson(valueIn(column), STR), type }])),
  )
  return convertColumns(
    quoted,
    new Map(changes.filter((change) => !texts.includes(change)).map(([column, type]) => [column, { type }])),
    step,
  )
}
