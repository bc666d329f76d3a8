import type { JsonDestination, JsonSource } from '../../core/endpoints/json.ts'
import { nameFinder } from '../../core/values/field.ts'
import type { SourceRows } from '../connector.ts'
import { fileConnector } from '../files/file-connector.ts'
import type { DataFile } from '../files/format.ts'
import { isJsonLines, readJsonFiles } from './read.ts'
import { jsonWriter } from './writer.ts'

export const FIRST_BATCH_ROWS = 1000

/** Such as `Order Date` and `order_date`, which are one column if they come from different files. */
function hasLikeNames({ fields }: SourceRows): boolean {
  const find = nameFinder(fields)
  return fields.some(({ name }) => find(`${name} _ `) === undefined)
}

export const connector = fileConnector<JsonSource, JsonDestination>({
  reader({ connection: { encoding }, extract }, context) {
    const read = (files: readonly DataFile[], limit: number | undefined, labelColumn?: string): Promise<SourceRows> =>
      readJsonFiles(
        files,
        { encoding, jsonPath: extract.json_path, declared: extract.columns, limit, labelColumn },
        context,
      )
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
        return files.length > 1 && hasLikeNames(rows) ? undefined : rows
      },
      async describe(file) {
        const { fields } = await read([file], FIRST_BATCH_ROWS)
        return { fields, size: file.size, isSample: true }
      },
    }
  },
  writer: jsonWriter,
})
