import type { CsvDestination, CsvSource } from '../../core/endpoints/csv.ts'
import { fileConnector } from '../../files/file-connector.ts'
import { oncePerFile } from '../../files/format.ts'
import { CsvFile } from './csv-file.ts'
import { csvWriter } from './writer.ts'

export const connector = fileConnector<CsvSource, CsvDestination>({
  extension: '.csv',
  needsOwnName: true,
  reader({ connection }, context) {
    const open = oncePerFile((file) => CsvFile.open(file, connection, context))
    return {
      describe: async (file) => (await open(file)).describe(),
      async read(file, limit) {
        const csv = await open(file)
        const { advice } = csv.layout
        if (advice) context.emit({ kind: 'notice', level: 'warning', message: `${file.name}: ${advice}` })
        return csv.read(limit)
      },
    }
  },
  writer: csvWriter,
})
