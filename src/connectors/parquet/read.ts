import { problem } from '../../core/diagnostics/diagnostic.ts'
import { grouped } from '../../core/diagnostics/wording.ts'
import { sql } from '../../core/sql/sql.ts'
import { fieldOfEngineType } from '../../core/values/engine-types.ts'
import { distinctNames } from '../../core/values/field.ts'
import { EngineError } from '../../engine/engine.ts'
import type { ConnectorContext, SourceRows } from '../connector.ts'
import { type DataFile, exactPath } from '../files/format.ts'

const TYPICAL_COMPRESSION_RATIO = 4

/** Reads the footer only. The engine scans the rows when it needs them. */
export async function readParquet(
  file: DataFile,
  { engine, signal }: ConnectorContext,
  limit?: number,
): Promise<SourceRows> {
  const path = exactPath(file.path)
  const scan = sql`read_parquet(${path}, hive_partitioning = false)`
  try {
    const columns = await engine.describe(sql`FROM ${scan}`.render(), { signal })
    const schema = await engine.rows(sql`SELECT name, num_children FROM parquet_schema(${path})`.render(), { signal })
    const total = await engine.run(sql`SELECT num_rows FROM parquet_file_metadata(${path})`.render(), { signal })
    // The engine renames a column whose name differs from another's by case alone; the file's schema has the real ones.
    const names = distinctNames(topLevelNames(schema).map((name, index) => name || `column_${index + 1}`))
    return {
      fields: columns.map(({ name, type }, index) => fieldOfEngineType(names[index] ?? name, type)),
      size: file.size * TYPICAL_COMPRESSION_RATIO,
      scan: () => (limit === undefined ? scan : sql`(FROM ${scan} LIMIT ${limit})`),
      count: async () => Math.min(total, limit ?? total),
      locate: async (row) => `${file.name}, row ${grouped(row)}`,
    }
  } catch (error) {
    if (!(error instanceof EngineError)) throw error
    const cause = error.message.split('\n')[0]?.replace(/^[\w ]+ Error: /, '')
    throw problem(
      `${file.name} cannot be read as Parquet: ${cause}`,
      { hint: 'It may be cut short, or in another format.' },
      { cause: error },
    )
  }
}

/** The schema is a tree, listed depth first, with the root at the top. */
function topLevelNames(schema: readonly (readonly (string | null)[])[]): string[] {
  const names: string[] = []
  let nested = 0
  for (const [name, children] of schema.slice(1)) {
    if (nested === 0) names.push(name ?? '')
    else nested--
    nested += Number(children ?? 0)
  }
  return names
}
