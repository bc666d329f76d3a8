import type { ParquetDestination, ParquetSource } from '../../core/endpoints/parquet.ts'
import type { Load } from '../connector.ts'
import { fileConnector } from '../files/file-connector.ts'
import { oncePerFile } from '../files/format.ts'
import { readParquet } from './read.ts'
import { writeParquet } from './write.ts'

export const connector = fileConnector<ParquetSource, ParquetDestination>({
  reader(_, context) {
    const whole = oncePerFile((file) => readParquet(file, context))
    return {
      describe: whole,
      read: (file, limit) => (limit === undefined ? whole(file) : readParquet(file, context, limit)),
    }
  },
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
