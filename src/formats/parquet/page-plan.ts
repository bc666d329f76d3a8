/** Which columns the kernel can write as Parquet's pages, and what it needs to know of them. */
import type { ParquetDestination } from '../../core/endpoints/parquet.ts'
import type { Column } from '../../core/relation/relation.ts'
import { type Sql, sql } from '../../core/sql/sql.ts'
import { ENGINE_SYSTEM } from '../../core/values/engine-types.ts'
import { FLOAT, INT, type ValueType } from '../../core/values/types.ts'
import type { PageStyle } from '../../text/tasks.ts'
import { hasPageForm } from '../../text/transport.ts'
import { ELEMENT, FILE } from './metadata.ts'
import { RowGroups } from './row-groups.ts'
import { numberAt, type Struct, structsAt, textAt } from './thrift.ts'

export type Compression = ParquetDestination['connection']['compression']

export interface PagePlan {
  readonly cells: readonly Column[]
  readonly style: PageStyle
  assembler(): RowGroups
}

/** Each column that the kernel writes keeps a dictionary in its memory. */
const MOST_COLUMNS = 500
/** The converted types from `UINT_8` to `UINT_64`. */
const UNSIGNED = [11, 12, 13, 14]

type Carrier = readonly [type: ValueType, read: (stored: Sql) => Sql]

const asItIs = (stored: Sql): Sql => stored
/** The engine stores the two infinities as the greatest count and its negative. */
const countOf = (epoch: Sql) => (stored: Sql) =>
  sql`CASE WHEN isfinite(${stored}) THEN ${epoch}(${stored}) WHEN ${stored} > 'epoch' THEN 9223372036854775807 WHEN ${stored} < 'epoch' THEN -9223372036854775807 END`

/** For the engine's own types: a value of ours that has the same bits, once the kernel has narrowed it. */
const CARRIERS = new Map<string, Carrier>([
  ...['TINYINT', 'SMALLINT', 'INTEGER', 'UTINYINT', 'USMALLINT', 'UINTEGER'].map((name): [string, Carrier] => [
    name,
    [INT, asItIs],
  ]),
  [
    'UBIGINT',
    [
      INT,
      (stored) =>
        sql`CASE WHEN ${stored} > 9223372036854775807::UBIGINT THEN ~CAST(~${stored} AS BIGINT) ELSE CAST(${stored} AS BIGINT) END`,
    ],
  ],
  ['FLOAT', [FLOAT, asItIs]],
  ['TIMESTAMP WITH TIME ZONE', [INT, countOf(sql`epoch_us`)]],
  ['TIMESTAMP_NS', [INT, countOf(sql`epoch_ns`)]],
])

function cellOf(column: Column): Column | undefined {
  const { type, native } = column
  if (native?.system !== ENGINE_SYSTEM) return hasPageForm(type) ? column : undefined
  const carrier = CARRIERS.get(native.type)
  return carrier && { ...column, type: carrier[0], native: { ...native, read: carrier[1] } }
}

/** Undefined if the engine has to write these columns. `emptyFooter` gives that of a file which has them, and no rows. */
export async function planPages(
  columns: readonly Column[],
  compression: Compression,
  emptyFooter: () => Promise<Struct>,
): Promise<PagePlan | undefined> {
  const cells = columns.flatMap((column) => cellOf(column) ?? [])
  const compresses = compression === 'snappy'
  if (cells.length < columns.length || cells.length > MOST_COLUMNS || !(compresses || compression === 'none'))
    return undefined
  const footer = await emptyFooter()
  const chunks = structsAt(footer, FILE.schema)
    .slice(1)
    .map((element) => ({
      name: Buffer.from(textAt(element, ELEMENT.name)),
      type: numberAt(element, ELEMENT.type) as number,
      isUnsigned: UNSIGNED.includes(numberAt(element, ELEMENT.convertedType) ?? -1),
      compresses,
    }))
  const style = { types: chunks.map(({ type }) => type), compresses }
  return { cells, style, assembler: () => new RowGroups(footer, chunks) }
}
