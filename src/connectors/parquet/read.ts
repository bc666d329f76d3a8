import { problem } from '../../core/diagnostics/diagnostic.ts'
import { grouped, printable } from '../../core/diagnostics/wording.ts'
import { sql } from '../../core/sql/sql.ts'
import { fieldOfEngineType } from '../../core/values/engine-types.ts'
import { STR } from '../../core/values/types.ts'
import { EngineError } from '../../engine/engine.ts'
import type { ConnectorContext, SourceRows } from '../connector.ts'
import { type DataFile, exactPath, type FileField } from '../files/format.ts'
import { exactScan, NO_TYPE, schemaColumns, schemaQuery } from './schema.ts'

const TYPICAL_COMPRESSION_RATIO = 4

const parquetField = (name: string, type: string, file: DataFile): FileField =>
  type === NO_TYPE ? { name, type: STR, isAllNull: true } : fieldOfEngineType(name, type, file.name)

/** Reads the footer only. The engine scans the rows when it needs them. */
export async function readParquet(
  file: DataFile,
  { engine, signal }: ConnectorContext,
  limit?: number,
): Promise<SourceRows> {
  const path = exactPath(file.path)
  const unreadable = (error: unknown): never => {
    if (!(error instanceof EngineError)) throw error
    const cause = error.message.split('\n')[0]?.replace(/^[\w ]+ Error: /, '')
    throw problem(
      `${file.name} cannot be read as Parquet: ${printable(cause ?? '')}`,
      { hint: 'It may be damaged, cut short, or in another format.' },
      { cause: error },
    )
  }
  try {
    const types = await engine.describe(sql`FROM ${exactScan(file, [])}`.render(), { signal })
    const schema = schemaColumns(await engine.rows(schemaQuery(path).render(), { signal }))
    const total = await engine.run(sql`SELECT num_rows FROM parquet_file_metadata(${path})`.render(), { signal })
    const columns = schema.map((column, index) => ({ ...column, type: types[index]?.type ?? '' }))
    const scan = exactScan(file, columns)
    return {
      fields: columns.map(({ name, type }) => parquetField(name, type, file)),
      size: file.size * TYPICAL_COMPRESSION_RATIO,
      isSkippable: true,
      scan: () => (limit === undefined ? scan : sql`(FROM ${scan} LIMIT ${limit})`),
      async findDamage() {
        const everyValue = sql`SELECT max(hash(COLUMNS(*))) FROM ${exactScan(file, [])}`
        await engine.rows(everyValue.render(), { signal }).catch(unreadable)
      },
      count: async () => Math.min(total, limit ?? total),
      locate: async (row) => `${file.name}, row ${grouped(row)}`,
    }
  } catch (error) {
    return unreadable(error)
  }
}
