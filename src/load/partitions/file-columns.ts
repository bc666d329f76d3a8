/** Which columns a partition's file gets. Some tools keep the partition's own columns, its keys, in the files too. */
import type { Load } from '../../connectors/connector.ts'
import { type Column, newColumn, project, type Relation } from '../../core/relation/relation.ts'
import { literal } from '../../core/sql/sql.ts'
import { type Field, nameFinder, pairByName } from '../../core/values/field.ts'
import { nullOf, STR } from '../../core/values/types.ts'
import type { FileField } from '../../files/format.ts'
import { withNullColumns } from '../rewrite.ts'

/**
 * A load's rows with the columns that its files are to have, and then `keys`. Those of the folder that the rows lack are
 * null. A key is among the files' columns too if the folder's own files have it.
 */
export function withFolderColumns({ rows, target, mode }: Load, keys: readonly Column[], isTyped: boolean): Relation {
  const given = new Set(rows.columns.map(({ name }) => name))
  // Written as text, a column of no known type would turn the other files' values into text for a reader.
  const isWritten = (field: FileField): boolean =>
    !field.isInPath && (given.has(field.name) || (mode === 'append' && !(isTyped && field.isAllNull)))
  const fields = target?.fields.filter(isWritten) ?? []
  const all = withNullColumns(rows, fields)
  const byName = new Map(all.columns.map((column) => [column.name, column]))
  const known = fields.map(({ name }) => byName.get(name) as Column)
  const others = all.columns.filter((column) => !known.includes(column) && !keys.includes(column))
  return { ...all, columns: [...known.map((column) => ({ ...column })), ...others, ...keys] }
}

/** Rows to add to a file that has these fields: spelled as those, and with just the keys that the file has. */
export function linedUpWithFile(
  given: Relation,
  keys: readonly { readonly name: string; readonly value: string | null }[],
  fields: readonly Field[],
): Pick<Load, 'rows' | 'added'> {
  const [inRows, inFile, keyNamed] = [nameFinder(given.columns), nameFinder(fields), nameFinder(keys)]
  const lacking = keys
    .filter(({ name }) => inFile(name) && !inRows(name))
    .map(({ name, value }) => [newColumn(name, STR), value === null ? nullOf(STR) : literal(value)] as const)
  const kept = given.columns.filter(({ name }) => !keyNamed(name) || inFile(name))
  const rows = project(given, {
    computed: new Map(lacking.map(([{ slot }, value]) => [slot, value])),
    columns: [...kept, ...lacking.map(([column]) => column)],
  })
  const pairs = pairByName(rows.columns, fields)
  const columns = rows.columns.map((column) => ({ ...column, name: pairs.get(column)?.name ?? column.name }))
  return { rows: { ...rows, columns }, added: rows.columns.filter((column) => !pairs.has(column)) }
}
