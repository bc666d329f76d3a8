import type { JsonDestination, JsonSource } from '../../core/endpoints/json.ts'
import type { SourceRows } from '../connector.ts'
import { fileConnector } from '../files/file-connector.ts'
import type { DataFile } from '../files/format.ts'
import { declaredIn } from './json-table.ts'
import { isJsonLines, readJsonFile } from './read.ts'
import { jsonWriter } from './writer.ts'

export const FIRST_BATCH_ROWS = 1000

export const connector = fileConnector<JsonSource, JsonDestination>({
  reader({ connection, extract }, context) {
    const read = (file: DataFile, limit: number | undefined): Promise<SourceRows> =>
      readJsonFile(
        file,
        { encoding: connection.encoding, jsonPath: extract.json_path, staysWhole: declaredIn(extract.columns), limit },
        context,
      )
    return {
      read(file, limit) {
        if (file.size === 0)
          context.emit({ kind: 'notice', level: 'warning', message: `${file.name} is empty: it has zero bytes` })
        return read(file, limit)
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
