/** Which columns a partition's file gets. Some tools keep the partition's own columns, its keys, in the files too. */
import type { Load } from '../../connectors/connector.ts'
import { type ConversionTarget, convertColumns } from '../../core/relation/convert-columns.ts'
import { type Column, newColumn, project, type Relation } from '../../core/relation/relation.ts'
import type { StepContext } from '../../core/relation/step.ts'
import { literal } from '../../core/sql/sql.ts'
import { nameFinder, pairByName } from '../../core/values/field.ts'
import { commonType, nullOf, STR, sameType } from '../../core/values/types.ts'
import type { FileField } from '../../files/format.ts'
import { withNullColumns } from '../rewrite.ts'

/**
 * The columns that a load's files are to have, with nulls for those of the folder that the rows lack. `keys` are among
 * them only if the folder's own files have those.
 */
export function withFolderColumns({ rows, target, mode }: Load, keys: readonly Column[], isTyped: boolean): Relation {
  const given = new Set(rows.columns.map(({ name }) => name))
  // For a reader, nulls of a guessed type would make text of the other files' values, and a null beside a nested
  // object would be a column of its own.
  const takesNulls = ({ isAllNull, type }: FileField): boolean => (isTyped ? !isAllNull : type.kind !== 'json')
  const isWritten = (field: FileField): boolean =>
    !field.isInPath && (given.has(field.name) || (mode === 'append' && takesNulls(field)))
  const fields = target?.fields.filter(isWritten) ?? []
  const all = withNullColumns(rows, fields)
  const byName = new Map(all.columns.map((column) => [column.name, column]))
  const known = fields.map(({ name }) => byName.get(name) as Column)
  const others = all.columns.filter((column) => !known.includes(column) && !keys.includes(column))
  return { ...all, columns: [...known, ...others] }
}

/** Rows to add to a file that has these fields: spelled as those, and with just the keys that the file has. */
export function linedUpWithFile(
  given: Relation,
  keys: readonly { readonly name: string; readonly value: string | null }[],
  fields: readonly FileField[],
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

/** The types that a file's columns must take to hold these rows, where the folder's have outgrown its own. */
export function widerTypes(fields: readonly FileField[], { columns }: Relation): Map<string, ConversionTarget> {
  const given = new Map(columns.map(({ name, type }) => [name, type]))
  return new Map(
    fields.flatMap(({ name, type, isAllNull }) => {
      const wanted = given.get(name)
      const wider = wanted && (isAllNull ? wanted : commonType(type, wanted))
      return wider && (isAllNull || !sameType(wider, type)) ? [[name, { type: wider }]] : []
    }),
  )
}

export function widened(old: Relation, types: ReadonlyMap<string, ConversionTarget>, step: StepContext): Relation {
  const targets = old.columns.flatMap((column) => {
    const target = types.get(column.name)
    return target ? [[column, target] as const] : []
  })
  return convertColumns(old, new Map(targets), step)
}
