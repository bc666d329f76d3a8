import type { JsonDestination, JsonSource } from '../../core/endpoints/json.ts'
import type { SourceRows } from '../connector.ts'
import { fileConnector } from '../files/file-connector.ts'
import type { DataFile } from '../files/format.ts'
import { isJsonLines, readJsonFile } from './read.ts'
import { jsonWriter } from './writer.ts'

export const FIRST_BATCH_ROWS = 1000

export const connector = fileConnector<JsonSource, JsonDestination>({
  reader({ connection, extract }, context) {
    const read = (file: DataFile, limit: number | undefined): Promise<SourceRows> =>
      readJsonFile(
        file,
        { encoding: connection.encoding, jsonPath: extract.json_path, declared: extract.columns, limit },
        context,
      )
    return {
      async read(file, limit) {
        const warn = (what: string): void =>
          context.emit({ kind: 'notice', level: 'warning', message: `${file.name} is empty: ${what}` })
        const rows = await read(file, limit)
        if (file.size === 0) warn('it has zero bytes')
        else if (rows.fields.length === 0 && (await rows.count()) > 0) warn('its objects have no keys')
        return rows
      },
      mayBeEmpty: ({ path }) => isJsonLines(path),
      async describe(file) {
        const batch = await read(file, FIRST_BATCH_ROWS)
        return { fields: batch.fields, size: file.size, isSample: true }
      },
    }
  },
  writer: jsonWriter,
})
