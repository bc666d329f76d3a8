/** What the path of a file says about its rows. */
import { basename } from 'node:path'
import { unescape as percentDecoded } from 'node:querystring'
import { nameFinder } from '../core/values/field.ts'
import type { DataFile } from './format.ts'

/** A column that has one value in each file. */
export interface PathColumn {
  readonly name: string
  readonly values: ReadonlyMap<DataFile, string>
}

/** What Hive, Spark and pyarrow call the folder for nulls. */
export const NULL_PARTITION = '__HIVE_DEFAULT_PARTITION__'

export const labelOf = ({ label, path }: DataFile): string => label ?? basename(path)

export const isInPartition = ({ label }: Pick<DataFile, 'label'>): boolean => /(?:^|\/)[^=/]+=[^/]*\//.test(label ?? '')

/** What Hydra and pyarrow call the file in a partition, before its extension. */
export const OWN_FILE_STEM = 'part-0'

/** The name of the file, if its own folder is a partition, even one that lies above the fixed part of a pattern. */
export function nameInPartition({ name, label }: Pick<DataFile, 'name' | 'label'>): string | undefined {
  const nameIn = (path = ''): string | undefined => /(?:^|[/\\])[^=/\\]+=[^/\\]*[/\\]([^/\\]+)$/.exec(path)?.[1]
  return nameIn(label) ?? nameIn(name)
}

/** The column and the value of each folder such as `year=2024` in a file's path. */
export function partitionValues(label: string): [column: string, value: string | null][] {
  return label
    .split('/')
    .slice(0, -1)
    .flatMap((folder) => {
      const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(folder) ?? []
      return name === undefined ? [] : [[percentDecoded(name), value === NULL_PARTITION ? null : percentDecoded(value)]]
    })
}

/** The columns that folders such as `year=2024` stand for. */
export function partitionColumns(files: readonly DataFile[]): PathColumn[] {
  const columns: { name: string; values: Map<DataFile, string> }[] = []
  let find = nameFinder(columns)
  for (const file of files) {
    for (const [name, value] of partitionValues(labelOf(file))) {
      let column = find(name)
      if (!column) {
        column = { name, values: new Map() }
        columns.push(column)
        find = nameFinder(columns)
      }
      if (value !== null) column.values.set(file, value)
    }
  }
  return columns
}
