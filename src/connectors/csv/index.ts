import type { CsvDestination, CsvSource } from '../../core/endpoints/csv.ts'
import { fileConnector } from '../files/file-connector.ts'
import type { DataFile } from '../files/format.ts'
import { CsvFile } from './csv-file.ts'
import { csvWriter } from './writer.ts'

export const connector = fileConnector<CsvSource, CsvDestination>({
  reader({ connection }, context) {
    const opened = new Map<DataFile, CsvFile>()
    async function open(file: DataFile): Promise<CsvFile> {
      const csv = opened.get(file) ?? (await CsvFile.open(file, connection, context))
      opened.set(file, csv)
      return csv
    }
    return {
      describe: async (file) => (await open(file)).describe(),
      read: async (file, limit) => (await open(file)).read(limit),
    }
  },
  writer: csvWriter,
})
