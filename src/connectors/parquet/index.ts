import type { ParquetDestination, ParquetSource } from '../../core/endpoints/parquet.ts'
import type { Load } from '../connector.ts'
import { fileConnector } from '../files/file-connector.ts'
import { readParquet } from './read.ts'
import { writeParquet } from './write.ts'

export const connector = fileConnector<ParquetSource, ParquetDestination>({
  reader: (_, context) => ({
    describe: (file) => readParquet(file, context),
    read: (file, limit) => readParquet(file, context, limit),
  }),
  writer({ connection }, context) {
    const write = ({ rows }: Load, staged: string): Promise<number> =>
      writeParquet(rows, staged, connection.compression, context)
    return {
      create: write,
      async inspect(file) {
        const old = await readParquet(file, context)
        return { fields: old.fields, read: async () => old, write }
      },
    }
  },
})
