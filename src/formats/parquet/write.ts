import { randomUUID } from 'node:crypto'
import type { ConnectorContext } from '../../connectors/connector.ts'
import { selectInOrder } from '../../core/relation/order.ts'
import { type Column, type Relation, valueIn } from '../../core/relation/relation.ts'
import { engineType, identifier, joined, literal, type Sql, sql } from '../../core/sql/sql.ts'
import { declaredSqlType, ENGINE_SYSTEM } from '../../core/values/engine-types.ts'
import {
  CHUNK,
  CHUNK_METADATA,
  ELEMENT,
  editMetadata,
  FILE,
  MAGIC,
  ROW_GROUP,
  readMetadata,
  withFile,
} from './metadata.ts'
import type { Original } from './original.ts'
import { type Compression, type PagePlan, planPages } from './page-plan.ts'
import { itemsAt, type Struct, setText, structAt, structsAt, textAt } from './thrift.ts'

/** For a row group. The engine would try six times as many, and spend a tenth of its time on columns that have more. */
const MOST_DICTIONARY_ENTRIES = 4096

/** A column in the type that Parquet should record for it. */
function parquetValue(column: Column): Sql {
  // Parquet has no integer of 128 bits, and the engine would write one as a float.
  if (column.native?.system === ENGINE_SYSTEM && !column.native.type.includes('HUGEINT')) return sql`${column.slot}`
  return sql`CAST(${valueIn(column)} AS ${declaredSqlType(column.type)})`
}

/** Has the engine write a query's rows under these columns' names. */
async function copyRows(
  query: Sql,
  columns: readonly Column[],
  path: string,
  compression: Compression,
  context: ConnectorContext,
): Promise<number> {
  // The engine would rename a column whose name differs from another's by case alone.
  const seen = new Set<string>()
  const standIns = new Map<string, string>()
  const names = columns.map((column) => {
    const isTaken = seen.has(column.name.toLowerCase()) || /^$|\0/.test(column.name)
    const name = isTaken ? randomUUID() : column.name
    seen.add(name.toLowerCase())
    if (isTaken) standIns.set(name, column.name)
    return identifier(name)
  })
  const codec = literal(compression === 'none' ? 'uncompressed' : compression)
  // Named from outside, since a column called `c1` would otherwise capture the ORDER BY.
  const count = await context.copy(
    sql`SELECT * FROM (${query}) AS result(${joined(names)})`,
    path,
    sql`FORMAT parquet, COMPRESSION ${codec}, DICTIONARY_SIZE_LIMIT ${MOST_DICTIONARY_ENTRIES}`,
  )
  if (standIns.size > 0) await editMetadata(path, (footer) => renameColumns(footer, standIns))
  return count
}

/** How the kernel writes these columns, if it can. The schema is that of an empty file which the engine writes. */
export function pagePlanFor(
  columns: readonly Column[],
  compression: Compression,
  context: ConnectorContext,
): Promise<PagePlan | undefined> {
  return planPages(columns, compression, async () => {
    const path = context.scratch.file('parquet')
    const types = columns.map(({ type, native }) =>
      native?.system === ENGINE_SYSTEM ? engineType(native.type) : declaredSqlType(type),
    )
    const query = sql`SELECT ${joined(types.map((type) => sql`CAST(NULL AS ${type})`))} LIMIT 0`
    await copyRows(query, columns, path, compression, context)
    return (await withFile(path, 'r', readMetadata)).footer
  })
}

export async function writeParquet(
  rows: Relation,
  path: string,
  compression: Compression,
  context: ConnectorContext,
  original?: Original,
): Promise<number> {
  const usual = rows.columns.map(parquetValue)
  const values = usual.map((value, position) => original?.stored(position, value) ?? value)
  const mayPrint = values.every((value, position) => value === usual[position]) && context.canSplice(rows)
  const plan = mayPrint && (await pagePlanFor(rows.columns, compression, context))
  const count = await (plan
    ? context.print({ ...plan, rows, opening: MAGIC }, path)
    : copyRows(selectInOrder(rows, values), rows.columns, path, compression, context))
  if (original) await editMetadata(path, (footer) => original.restore(footer))
  return count
}

/** A name stands in the schema, and at the start of the path of each of its column's chunks. */
function renameColumns(footer: Struct, names: ReadonlyMap<string, string>): void {
  for (const element of structsAt(footer, FILE.schema)) {
    const name = names.get(textAt(element, ELEMENT.name))
    if (name !== undefined) setText(element, ELEMENT.name, name)
  }
  for (const chunk of structsAt(footer, FILE.rowGroups).flatMap((group) => structsAt(group, ROW_GROUP.columns))) {
    const path = itemsAt(structAt(chunk, CHUNK.metadata), CHUNK_METADATA.path)
    const name = names.get(String(path[0]))
    if (name !== undefined) path[0] = Buffer.from(name)
  }
}
