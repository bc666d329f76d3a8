/** Finds the columns that no step has changed, which can be printed from their source without passing through the engine. */
import type { PrintedCell, SourceRows } from '../connectors/connector.ts'
import { formOf, type SourceText } from '../connectors/text-rows.ts'
import type { Needed } from '../core/plan/prune.ts'
import type { ScanNode } from '../core/relation/node.ts'
import { betsOn } from '../core/relation/parsed-by-reader.ts'
import type { Column } from '../core/relation/relation.ts'
import { bareSlot } from '../core/sql/slot.ts'
import { Sql } from '../core/sql/sql.ts'
import { MOST_HELD_BYTES } from '../text/held-text.ts'
import type { ColumnForm, OwnColumn } from '../text/tasks.ts'

/** A record is picked whole, which costs about as much as having the engine carry this share of its cells. */
const SHARE_OF_COLUMNS = 1 / 4

export const sourceTextOf = ({ source }: ScanNode): SourceText | undefined => (source as SourceRows).text
export const hasText = (scan: ScanNode): boolean => scan.source.select !== undefined && sourceTextOf(scan) !== undefined

/** Tells which of the scan's columns a column is, if the steps have left its values as the reader gives them. */
export function ownColumns(
  scan: ScanNode,
  nodes: readonly Needed[],
  isParquet: boolean,
): (column: Column) => ColumnForm | undefined {
  const computed = new Map(nodes.flatMap(({ node }) => (node.kind === 'select' ? [...node.computed] : [])))
  const bets = new Set<unknown>(betsOn(scan))
  return ({ slot, native, type }) => {
    // A column with `native.read` is held in a form of its source's own, which is not its value.
    if (native?.read) return undefined
    const place = scan.places.get(slot)
    if (place !== undefined) {
      const { decode, isPrinted } = sourceTextOf(scan)?.fields[place] ?? {}
      return (type.kind === 'str' && !decode) || (isPrinted && !isParquet) ? formOf({ place }) : undefined
    }
    const parsing = scan.parsed.get(bareSlot(computed.get(slot)) ?? slot)
    return parsing && bets.has(parsing) ? formOf(parsing) : undefined
  }
}

/** As `ownColumns`, for a held text. A row with no record has only nulls, so a column must be one of cells. */
export function pickedColumns(
  scan: ScanNode,
  picked: number,
  nodes: readonly Needed[],
  isParquet: boolean,
): (column: Column) => OwnColumn | undefined {
  const ownColumn = ownColumns(scan, nodes, isParquet)
  return (column) => {
    const own = ownColumn(column)
    return own && typeof sourceTextOf(scan)?.table.parts[0]?.columns[own.place] === 'number'
      ? { ...own, picked }
      : undefined
  }
}

/** Those of the scans whose texts fit in memory, and give enough of the cells to be worth holding there. */
export function scansToHold(
  scans: readonly ScanNode[],
  cells: readonly PrintedCell[],
  nodes: readonly Needed[],
  { isParquet, spareBytes }: { readonly isParquet: boolean; readonly spareBytes: number },
): ScanNode[] {
  let room = spareBytes
  return scans.filter((scan) => {
    const [part, other] = (hasText(scan) && sourceTextOf(scan)?.table.parts) || []
    // An escape at the very end would take in the line feed that is put after the last record.
    if (!part || other || part.dialect.escape || part.end > Math.min(room, MOST_HELD_BYTES)) return false
    const ownColumn = pickedColumns(scan, 0, nodes, isParquet)
    if (
      cells.filter((cell) => cell && !(cell instanceof Sql) && ownColumn(cell)).length <
      part.width * SHARE_OF_COLUMNS
    )
      return false
    room -= part.end
    return true
  })
}
