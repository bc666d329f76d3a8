import type { Assembler, ConnectorContext, PrintedCell, SourceRows } from '../../connectors/connector.ts'
import { type Column, type Relation, textIn } from '../../core/relation/relation.ts'
import type { StepContext } from '../../core/relation/step.ts'
import { fromCell, NULL_CELL } from '../../databases/shared/tabbed-text.ts'
import type { SpoolWriter } from '../../files/format.ts'
import { Spools } from '../../files/spool.ts'
import { transportOf } from '../../text/transport.ts'
import { startThreads, threadsFor } from '../../text/workers.ts'
import { MOST_PARTITIONS, tooManyPartitions } from '../replace-partitions.ts'
import type { Values } from './folder-names.ts'

export interface SpooledPartition {
  readonly kind: 'spooled'
  readonly values: Values
  readonly rowCount: number
  /** Writes a new file of its rows. */
  create(path: string): Promise<void>
  /** Hands the engine its rows, by way of a temporary file. */
  read(path: string): Promise<SourceRows>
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
  { engine, print, scratch }: ConnectorContext,
): Promise<SpooledPartition[]> {
  let spools = new Spools(scratch, engine.spareBytes)
  function assembler(): Assembler {
    // A lost bet starts the rows again.
    spools.discard()
    spools = new Spools(scratch, engine.spareBytes)
    return {
      add({ slices, length }, buffer) {
        if (slices) spools.add(slices, new Uint8Array(buffer, 0, length))
        if (!slices || spools.byKey.size > MOST_PARTITIONS) throw tooManyPartitions(columns, step)
        return []
      },
    }
  }

  startThreads(threadsFor(rows.size, engine.threads))
  const cells = [...writer.cells, ...columns.map(keyCell)]
  await print({ rows, cells, style: { ...writer.style, keyCount: columns.length }, assembler }, scratch.file('empty'))
  return Array.from(spools.byKey, ([key, spool]) => ({
    kind: 'spooled',
    values: key.split('\t').map((cell) => (cell === NULL_CELL ? null : fromCell(cell))),
    rowCount: spool.rowCount,
    create: (path) => writer.write(spool, path),
    read: (path) => writer.read(spool, path),
  }))
}
