import type { JsonDestination, JsonSource } from '../../core/endpoints/json.ts'
import type { SourceTable } from '../../core/relation/node.ts'
import { nameFinder } from '../../core/values/field.ts'
import type { SourceRows } from '../connector.ts'
import { fileConnector } from '../files/file-connector.ts'
import type { DataFile } from '../files/format.ts'
import { isJsonLines, readJsonFiles } from './read.ts'
import { jsonWriter } from './writer.ts'

export const FIRST_BATCH_ROWS = 1000

/** Not if they have like names, such as `Order Date` and `order_date`: from different files, those are one column. */
function areOneTable(files: readonly DataFile[], { fields }: SourceTable): boolean {
  const find = nameFinder(fields)
  // No column has exactly this name, so it finds one only if no other is like it.
  return files.length === 1 || fields.every(({ name }) => find(`${name} _ `))
}

export const connector = fileConnector<JsonSource, JsonDestination>({
  reader({ connection: { encoding }, extract }, context) {
    const read = (files: readonly DataFile[], limit: number | undefined, labelColumn?: string): Promise<SourceRows> =>
      readJsonFiles(
        files,
        { encoding, jsonPath: extract.json_path, declared: extract.columns, limit, labelColumn },
        context,
      )
    const describe = async (files: readonly DataFile[]): Promise<SourceTable> => ({
      fields: (await read(files, FIRST_BATCH_ROWS)).fields,
      size: files.reduce((sum, { size }) => sum + size, 0),
      isSample: true,
    })
    const warn = ({ name }: DataFile, what: string): void =>
      context.emit({ kind: 'notice', level: 'warning', message: `${name} is empty: ${what}` })
    return {
      mayBeEmpty: ({ path }) => isJsonLines(path),
      read: (file, limit) => read([file], limit),
      async readTogether(files, limit, nameColumn) {
        const rows = await read(files, limit, nameColumn)
        for (const file of files) if (file.size === 0) warn(file, 'it has zero bytes')
        const filled = files.find(({ size }) => size > 0)
        if (filled && rows.fields.length === 0 && (await rows.count()) > 0) warn(filled, 'its objects have no keys')
        return areOneTable(files, rows) ? rows : undefined
      },
      describe: (file) => describe([file]),
      async describeTogether(files) {
        const table = await describe(files)
        return areOneTable(files, table) ? table : undefined
      },
    }
  },
  writer: jsonWriter,
})
