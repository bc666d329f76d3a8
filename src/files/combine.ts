import { basename } from 'node:path'
import type { SourceRows } from '../connectors/connector.ts'
import { type TextContext, textRows } from '../connectors/text-rows.ts'
import { problem } from '../core/diagnostics/diagnostic.ts'
import { quoted } from '../core/diagnostics/wording.ts'
import type { SourceTable } from '../core/relation/node.ts'
import { type NameStack, stackByName } from '../core/relation/union-by-name.ts'
import { failure } from '../core/sql/failure.ts'
import { identifier, joined, literal, NULL, type Sql, sql } from '../core/sql/sql.ts'
import { conversion } from '../core/values/convert.ts'
import { sharedDecimalComma } from '../core/values/decimal-marks.ts'
import { type Field, pairByName, sameNativeType } from '../core/values/field.ts'
import { commonType, DATETIME, nullOf, STR, sameType, sqlType, typeName, type ValueType } from '../core/values/types.ts'
import { type ReaderCall, scanOfAll } from './file-scan.ts'
import type { DataFile, FileField, FileRows } from './format.ts'
import { labelOf, type PathColumn, partitionColumns } from './path-columns.ts'

function meet(a: FileField, b: FileField, file: DataFile | undefined): FileField {
  if (b.isAllNull) return a
  if (a.isAllNull) return { ...b, name: a.name }
  if (sameType(a.type, b.type) && sameNativeType(a, b)) return { ...a, decimalComma: sharedDecimalComma([a, b]) }
  const kinds = [a.type.kind, b.type.kind]
  const areDates = kinds.includes('date') && kinds.includes('datetime')
  const type: ValueType | undefined =
    commonType(a.type, b.type) ?? (areDates ? DATETIME : kinds.includes('str') ? STR : undefined)
  if (type) return { name: a.name, type }
  throw problem(
    `column ${quoted(b.name)} is ${typeName(b.type)} in ${file?.name}, and ${typeName(a.type)} in the files before it`,
  )
}

/** One column of the whole, with its place in each file that has it. */
interface Stack extends NameStack {
  readonly field: Field
  /** For the files that lack it: its value in the name of a folder. */
  readonly inFolders: PathColumn['values'] | undefined
}

function lineUpFields(tables: readonly SourceTable[], files: readonly DataFile[]): Stack[] {
  const stacks = stackByName(tables.map(({ fields }) => fields))
  const partitions = pairByName(stacks, partitionColumns(files))
  return stacks.map((stack) => {
    let field: Field | undefined
    for (const [index, place] of stack.places) {
      const next = tables[index]?.fields[place] as Field
      field = field ? meet(field, next, files[index]) : next
    }
    const inFolders = stack.places.size < files.length ? partitions.get(stack)?.values : undefined
    return { ...stack, field: inFolders ? { name: stack.name, type: STR } : (field as Field), inFolders }
  })
}

/** The columns that only the folders have. */
function partitionsBeside(stacks: readonly Stack[], files: readonly DataFile[]): PathColumn[] {
  const all = partitionColumns(files)
  const inFiles = pairByName(all, stacks)
  return all.filter((column) => !inFiles.has(column))
}

const folderOf = (file: DataFile): string => labelOf(file).replace(/[^/]*$/, '')

/** The columns of several files, lined up by name, and then those that their folders stand for. */
export function combineTables(tables: readonly SourceTable[], files: readonly DataFile[]): SourceTable {
  const size = tables.reduce((sum, table) => sum + table.size, 0)
  const stacks = lineUpFields(tables, files)
  const partitions = partitionsBeside(stacks, files).map(({ name }) => ({ name, type: STR, isInPath: true }))
  const { isText, isSkippable, adviseOn } = tables[0] ?? {}
  return { fields: [...stacks.map(({ field }) => field), ...partitions], size, isText, isSkippable, adviseOn }
}

const positional = (place: number): Sql => identifier(`f${place}`)

function valueAs(place: number, from: FileField, to: Field, file: DataFile | undefined): Sql {
  if (from.isAllNull) return nullOf(to.type)
  if (sameType(from.type, to.type) && sameNativeType(from, to)) return positional(place)
  const value = from.native?.read?.(positional(place)) ?? positional(place)
  const { convert, isFault } = conversion(from.type, to.type) ?? { convert: () => value }
  if (!isFault) return convert(value)
  const refusal = failure(
    `a value of column ${quoted(to.name)} in ${file?.name} does not fit ${typeName(to.type)}, its type in another file`,
    sqlType(to.type),
  )
  return sql`CASE WHEN ${convert(value)} IS NOT NULL OR ${value} IS NULL THEN ${convert(value)} ELSE ${refusal} END`
}

/** Files in a row that one scan can read. `index`, `scan` and `call` are those of the first. */
interface Run {
  readonly index: number
  readonly scan: Sql
  readonly call: ReaderCall | undefined
  readonly paths: string[]
}

function runsOf(
  parts: readonly FileRows[],
  files: readonly DataFile[],
  isAlone: (index: number) => boolean,
  isByFolder: boolean,
): Run[] {
  const runs: Run[] = []
  let lastKind: string | undefined
  parts.forEach(({ fields, scan: scanOf, call }, index) => {
    const [scan, { path }] = [scanOf(), files[index] as DataFile]
    const kind =
      call?.path === path && !isAlone(index)
        ? call.options.render() + JSON.stringify([fields, call.names, isByFolder && folderOf(files[index] as DataFile)])
        : undefined
    if (kind !== undefined && kind === lastKind) runs.at(-1)?.paths.push(path)
    else runs.push({ index, scan, call, paths: [path] })
    lastKind = kind
  })
  return runs
}

/** The rows of several files, one file after another, with a last column of file names if `nameColumn` is set. */
export function combineRows(
  parts: readonly FileRows[],
  files: readonly DataFile[],
  context: TextContext,
  nameColumn?: string,
): SourceRows {
  const [only] = parts
  const stacks = lineUpFields(parts, files)
  const partitions = partitionsBeside(stacks, files)
  const usesPaths = Boolean(nameColumn) || partitions.length > 0 || stacks.some(({ inFolders }) => inFolders)
  if (only && parts.length === 1 && !usesPaths) return only
  const table = combineTables(parts, files)
  const fields = [...table.fields, ...(nameColumn ? [{ name: nameColumn, type: STR }] : [])]
  async function locate(row: number): Promise<string> {
    let rest = row
    for (const part of parts) {
      const count = await part.count()
      if (rest <= count) return part.locate(rest)
      rest -= count
    }
    return `row ${row}`
  }
  if (parts.every(({ text }) => text?.fields.every(({ decode }) => !decode)) && parts.length > 0) {
    const texts = parts.flatMap(({ text }, index) => {
      const file = files[index] as DataFile
      const ofPath = [
        ...partitions.map(({ values }) => values.get(file) ?? null),
        ...(nameColumn ? [labelOf(file)] : []),
      ]
      return (text?.table.parts ?? []).map((part) => {
        const own = stacks.map(
          ({ places, inFolders }) => part.columns[places.get(index) ?? -1] ?? inFolders?.get(file) ?? null,
        )
        return { ...part, columns: [...own, ...ofPath] }
      })
    })
    // The lines of a temporary file mean nothing to the user.
    return { ...table, ...textRows(texts, fields, context), ...(texts.some(({ placeOf }) => !placeOf) && { locate }) }
  }
  const branch = ({ index, scan, call, paths }: Run): Sql => {
    const [{ fields }, file] = [parts[index] as SourceRows, files[index] as DataFile]
    const values = stacks.map(({ field, places, inFolders }) => {
      const [place, inFolder] = [places.get(index), inFolders?.get(file)]
      if (place !== undefined) return valueAs(place, fields[place] as Field, field, file)
      return inFolder === undefined ? NULL : literal(inFolder)
    })
    for (const partition of partitions) {
      const value = partition.values.get(file)
      values.push(value === undefined ? nullOf(STR) : literal(value))
    }
    const names = fields.map((_, place) => positional(place))
    const all = call && paths.length > 1 ? scanOfAll(call, paths, Boolean(nameColumn)) : undefined
    if (nameColumn)
      values.push(all ? sql`${literal(folderOf(file))} || parse_filename(path, 'system')` : literal(labelOf(file)))
    if (nameColumn && all) names.push(sql`path`)
    const alias = names.length > 0 ? sql` AS part(${joined(names)})` : sql``
    return sql`SELECT ${values.length > 0 ? joined(values) : sql`1`} FROM ${all ?? scan}${alias}`
  }
  // A value that does not fit is blamed on its file, so such a file is scanned by itself.
  const mayFail = (index: number): boolean =>
    stacks.some(({ field, places }) => {
      const own = parts[index]?.fields[places.get(index) ?? -1]
      return own && !sameType(own.type, field.type) && conversion(own.type, field.type)?.isFault
    })
  // One scan of many files takes their names from their paths, and a copy may have had to take another.
  const isAlone = (index: number, file = files[index] as DataFile): boolean =>
    mayFail(index) || labelOf(file) !== folderOf(file) + basename(file.path)
  return {
    ...table,
    fields,
    scan: () => unionAll(runsOf(parts, files, isAlone, usesPaths).map(branch)),
    async validate() {
      for (const part of parts) await part.validate?.()
    },
    async findDamage() {
      for (const part of parts) await part.findDamage?.()
    },
    async count() {
      let total = 0
      for (const part of parts) total += await part.count()
      return total
    },
    locate,
  }
}

/** As a balanced tree, so that thousands of files do not nest thousands deep. */
function unionAll(branches: readonly Sql[]): Sql {
  if (branches.length <= 16) return sql`(${joined(branches, sql` UNION ALL `)})`
  const half = Math.ceil(branches.length / 2)
  return sql`(${unionAll(branches.slice(0, half))} UNION ALL ${unionAll(branches.slice(half))})`
}
