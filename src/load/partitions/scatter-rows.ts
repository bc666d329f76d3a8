import type { Assembler, ConnectorContext, PrintedCell } from '../../connectors/connector.ts'
import { type Column, type Relation, textIn } from '../../core/relation/relation.ts'
import type { StepContext } from '../../core/relation/step.ts'
import { fromCell, NULL_CELL } from '../../databases/shared/tabbed-text.ts'
import type { SpoolWriter } from '../../files/format.ts'
import { Spool } from '../../files/spool.ts'
import { transportOf } from '../../text/transport.ts'
import { MOST_PARTITIONS, tooManyPartitions } from '../replace-partitions.ts'
import type { Values } from './folder-names.ts'

/** Past this, the rows of all partitions move to temporary files. */
const MOST_HELD_BYTES = 1 << 27

export interface SpooledPartition {
  readonly values: Values
  readonly rowCount: number
  /** Writes a new file of its rows. */
  create(path: string): Promise<void>
}

/** Keys are printed as text, also beside Parquet's pages, so they may come in no form that only pages have. */
const keyCell = (column: Column): PrintedCell =>
  column.type.kind === 'str' || transportOf(column.type, false) ? column : textIn(column)

/** Prints the rows in one pass, in their order, and each into its partition's spool. */
export async function scatterRows(
  rows: Relation,
  columns: readonly Column[],
  writer: SpoolWriter,
  step: StepContext,
  { print, scratch }: ConnectorContext,
): Promise<SpooledPartition[]> {
  const spools = new Map<string, Spool>()

  function spoolOf(key: string): Spool {
    const known = spools.get(key)
    if (known) return known
    if (spools.size === MOST_PARTITIONS) throw tooManyPartitions(columns, step)
    const spool = new Spool(scratch.file('spool'))
    spools.set(key, spool)
    return spool
  }

  function assembler(): Assembler {
    spools.clear()
    let held = 0
    return {
      add({ slices, length }, buffer) {
        if (!slices) throw tooManyPartitions(columns, step)
        let offset = 0
        slices.keys.forEach((key, at) => {
          const bytes = new Uint8Array(buffer, offset, slices.lengths[at])
          spoolOf(key).add(bytes, slices.rows[at] as number)
          offset += bytes.length
        })
        held += length
        if (held < MOST_HELD_BYTES) return []
        for (const spool of spools.values()) spool.spill()
        held = 0
        return []
      },
    }
  }

  const cells = [...writer.cells, ...columns.map(keyCell)]
  await print({ rows, cells, style: { ...writer.style, keyCount: columns.length }, assembler }, scratch.file('empty'))
  return Array.from(spools, ([key, spool]) => ({
    values: key.split('\t').map((cell) => (cell === NULL_CELL ? null : fromCell(cell))),
    rowCount: spool.rowCount,
    create: (path) => writer.write(spool, path),
  }))
}
