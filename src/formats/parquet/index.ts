import type { Load } from '../../connectors/connector.ts'
import type { ParquetDestination, ParquetSource } from '../../core/endpoints/parquet.ts'
import { fileConnector } from '../../files/file-connector.ts'
import { oncePerFile } from '../../files/format.ts'
import { type Footer, readFooters } from './footers.ts'
import { Original } from './original.ts'
import { firstRows, readParquet } from './read.ts'
import { spoolWriter } from './spool-writer.ts'
import { pagePlanFor, writeParquet } from './write.ts'

export const connector = fileConnector<ParquetSource, ParquetDestination>({
  extension: '.parquet',
  reader(_, context) {
    let footers = new Map<string, Footer>()
    const whole = oncePerFile((file) => readParquet(file, context, footers.get(file.path)))
    return {
      async prepare(files) {
        if (files.length > 1) footers = await readFooters(files, context)
      },
      describe: whole,
      read: async (file, limit) =>
        limit === undefined ? whole(file) : firstRows(await whole(file), limit, file, context.signal),
    }
  },
  writer({ connection }, context) {
    const write = ({ rows }: Load, staged: string, original?: Original): Promise<number> =>
      writeParquet(rows, staged, connection.compression, context, original)
    return {
      create: (load, staged) => write(load, staged),
      async spoolWriter(columns) {
        const plan = await pagePlanFor(columns, connection.compression, context)
        return plan && spoolWriter(plan, context)
      },
      async inspect(file) {
        const old = await readParquet(file, context)
        return {
          fields: old.fields,
          read: () => old.count().then(() => old),
          write: async (load, staged) => write(load, staged, await Original.read(file)),
        }
      },
    }
  },
})
