/** What the path of a file says about its rows. */
import { basename } from 'node:path'
import { unescape as percentDecoded } from 'node:querystring'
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

/** Whether it is a partition's file, named as Hydra, pyarrow or DuckDB name theirs. Those hold a header and then only rows. */
export const isMadeByTool = (file: Pick<DataFile, 'label'>): boolean =>
  isInPartition(file) && /\/(?:part-\d{1,4}|data_\d+)\.\w+$/.test(file.label ?? '')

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
  const columns = new Map<string, Map<DataFile, string>>()
  for (const file of files) {
    for (const [name, value] of partitionValues(labelOf(file))) {
      const values = columns.get(name) ?? new Map<DataFile, string>()
      columns.set(name, values)
      if (value !== null) values.set(file, value)
    }
  }
  return Array.from(columns, ([name, values]) => ({ name, values }))
}
