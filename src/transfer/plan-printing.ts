import type { PrintedCell } from '../connectors/connector.ts'
import { formOf, type SourceText } from '../connectors/text-rows.ts'
import { testsRows } from '../core/plan/fuse.ts'
import { type Needed, prune } from '../core/plan/prune.ts'
import type { PlanNode, ScanNode } from '../core/relation/node.ts'
import { ascendingBy, orderBy } from '../core/relation/order.ts'
import { betsOn } from '../core/relation/parsed-by-reader.ts'
import { type Column, type Relation, textIn, valueIn } from '../core/relation/relation.ts'
import { EMPTY, joined, Sql, sql } from '../core/sql/sql.ts'
import type { VectorType } from '../engine/vectors.ts'
import * as codes from '../text/kernel/codes.ts'
import type { ColumnForm, OwnColumn, PrintedColumn } from '../text/tasks.ts'
import type { TextTable } from '../text/text-table.ts'
import { transportOf } from '../text/transport.ts'
import { hasText, ownColumns, pickedColumns, scansToHold, sourceTextOf } from './own-columns.ts'

/**
 * The ways from rows to lines of text or pages of Parquet, the quickest first.
 * - `copy`: every value is a source's own, and no row is tested, so the engine is left out.
 * - `stream`: the rows only flow through the engine, which gives back their numbers and the values that it computed.
 *   Those are spliced between the source's own cells.
 * - `splice`: the same, for rows that the engine has to gather first, and then gives in the source's order.
 * - `pick`: for rows in any other order, whose cells are picked from a text that is held in memory.
 * - `fetch`: the engine gives every value.
 */
export type Way = 'copy' | 'stream' | 'splice' | 'pick' | 'fetch'

export interface Printing {
  readonly way: Way
  /** The text whose cells are spliced in. `pick` and `fetch` have none. */
  readonly text: SourceText | undefined
  /** The columns of that text which the plan takes to be plain. */
  readonly bets: readonly ColumnForm[]
  /** The texts that cells are picked from: the sources of sorted rows, or the other sides of a stream's joins. */
  readonly heldTables: readonly TextTable[]
  /** Gives the engine's vectors. The first hold each row's number in the text, and its extent in each held one. */
  readonly query: Sql
  readonly types: readonly VectorType[]
  readonly columns: readonly PrintedColumn[]
  /** The nodes that the text's rows flow through, if they are never gathered. */
  readonly flow: ReadonlySet<PlanNode>
  /** Set when the rows stream through a join, which may change their order within a block. */
  readonly isShuffled: boolean
}

type ScanTest = (scan: ScanNode) => boolean

export interface PrintingOptions {
  /** Streaming bets that no row has two matches in a join, and that the other sides fit in memory. */
  readonly mayStream: boolean
  /** Set for Parquet, which takes every value in its own type. */
  readonly isParquet: boolean
  /** The room for held texts. */
  readonly spareBytes: number
}

export function planPrinting(rows: Relation, cells: readonly PrintedCell[], options: PrintingOptions): Printing {
  return plan(rows, cells, options, hasText)
}

/** The way that the rows would take, also from sources that have only been described, and so have no text yet. */
export function expectedWay(rows: Relation): Way {
  const options = { mayStream: true, isParquet: false, spareBytes: 0 }
  const isText: ScanTest = ({ source }) => source.select !== undefined
  const { way } = plan(rows, rows.columns, options, isText)
  const mayPick = orderingScans(rows, prune(sql`FROM ${rows.node}`)).some(isText)
  return way === 'fetch' && mayPick ? 'pick' : way
}

export function canSplice(rows: Relation, spareBytes: number): boolean {
  const nodes = prune(sql`FROM ${rows.node}`)
  return (
    leadingScan(rows, nodes, hasText) !== undefined ||
    scansToHold(orderingScans(rows, nodes), rows.columns, nodes, { isParquet: false, spareBytes }).length > 0
  )
}

function plan(rows: Relation, cells: readonly PrintedCell[], options: PrintingOptions, isText: ScanTest): Printing {
  const { mayStream, isParquet } = options
  const nodes = prune(sql`FROM ${rows.node}`)
  const scan = leadingScan(rows, nodes, isText)
  const flows = nodes.every(takesRowByRow)
  const flow = scan && flowFrom(scan, rows.node, nodes)
  const isShuffled = !flows && mayStream && flow !== undefined
  const others = !scan || isShuffled ? orderingScans(rows, nodes).filter((other) => other !== scan) : []
  const held = scansToHold(others, cells, nodes, options)
  const readers = [
    ...(scan ? [ownColumns(scan, nodes, isParquet)] : []),
    ...held.map((other, picked) => pickedColumns(other, picked, nodes, isParquet)),
  ]
  const ownColumn = (column: Column): OwnColumn | undefined => readers.map((read) => read(column)).find(Boolean)
  const values = [...(scan ? [scan.position] : []), ...held.map(({ extent }) => extent)].map((slot) => sql`${slot}`)
  const types = values.map((): VectorType => 'int')

  const columns = cells.map((cell): PrintedColumn => {
    if (!cell) return null
    const [own, transport] = cell instanceof Sql ? [] : [ownColumn(cell), transportOf(cell.type, isParquet)]
    if (own?.isVerbatim && !isParquet) return { ...own, ...formOf({ place: own.place }) }
    if (own && (own.form === codes.TEXT || transport)) return own
    const [form, vector, type] = transport ?? [codes.TEXT, 'text', sql`VARCHAR`]
    const value = sql`CAST(${cell instanceof Sql ? cell : transport ? valueIn(cell) : textIn(cell)} AS ${type})`
    values.push(scan && isShuffled && !transport ? compacted(value, scan) : value)
    types.push(vector)
    return form
  })

  const isUntested = values.length === 1 && nodes.every(({ node }) => node.kind !== 'select' || !testsRows(node))
  const spliced = flows && isUntested ? 'copy' : flow && mayStream ? 'stream' : 'splice'
  const way = scan ? spliced : held.length > 0 ? 'pick' : 'fetch'
  const query = sql`SELECT ${values.length > 0 ? joined(values) : sql`1`} FROM ${rows.node}${way === 'stream' ? EMPTY : orderBy(byExtents(rows, held))}`
  const bets = scan ? betsOn(scan).map(formOf) : []
  const heldTables = held.map((other) => (sourceTextOf(other) as SourceText).table)
  return {
    way,
    text: scan && sourceTextOf(scan),
    heldTables,
    bets,
    query,
    types,
    columns,
    flow: flow ?? new Set(),
    isShuffled,
  }
}

/**
 * A join's long texts lie all over its hash table. This copies them into one buffer, which can be fetched at once. The
 * empty suffix depends on the row, or the engine would optimize the copy away.
 */
function compacted(text: Sql, { position }: ScanNode): Sql {
  return sql`CASE WHEN strlen(${text}) > ${codes.LONGEST_INLINE} THEN ${text} || if(${position} > 0, '', NULL) ELSE ${text} END`
}

function takesRowByRow({ node, inputs, isNumbered }: Needed): boolean {
  if (node.kind === 'store') return node.when === 'if-numbered' && !isNumbered
  return node.kind === 'scan' || (node.kind === 'select' && node.rowByRowFrom !== undefined && inputs.length === 1)
}

/** The nodes from the scan to the last, if each takes one row at a time or probes a join, and no other reads that text. */
function flowFrom(scan: ScanNode, last: PlanNode, nodes: readonly Needed[]): Set<PlanNode> | undefined {
  const flow = new Set([last])
  for (const one of nodes.toReversed()) {
    const { node, inputs } = one
    if (!flow.has(node) || node === scan) continue
    const input = takesRowByRow(one) ? inputs[0] : node.kind === 'select' && node.probes
    if (!input) return undefined
    flow.add(input)
  }
  const readings = nodes.flatMap(({ inputs }) => inputs.filter((input) => flow.has(input)))
  const scans = nodes.filter(({ node }) => node.kind === 'scan' && sourceTextOf(node) === sourceTextOf(scan))
  return readings.length === flow.size - 1 && scans.length === 1 ? flow : undefined
}

/** The scan of text that the rows are in the order of, if there is one. */
function leadingScan({ node, order }: Relation, nodes: readonly Needed[], isText: ScanTest): ScanNode | undefined {
  const scans = nodes.flatMap(({ node }) => (node.kind === 'scan' && isText(node) ? node : []))
  if (order !== 'flow') return scans.find(({ position }) => position === order[0]?.slot)
  if (!nodes.every(takesRowByRow)) return undefined
  return scans.find((scan) => scan === node || node.slots.includes(scan.position))
}

/** The scans whose row numbers are part of the rows' order, and whose extents have come along with those. */
function orderingScans({ node, order }: Relation, nodes: readonly Needed[]): ScanNode[] {
  const extents = new Set(order === 'flow' ? [] : order.map(({ extent }) => extent))
  const scans = nodes.flatMap(({ node }) => (node.kind === 'scan' && extents.has(node.extent) ? node : []))
  // A step may pass a position on for the sake of its errors, with no extent beside it.
  const losesExtent = ({ position, extent }: ScanNode, { slots }: PlanNode): boolean =>
    slots.includes(position) && !slots.includes(extent)
  return scans.filter((scan) => node.slots.includes(scan.extent) && !nodes.some((one) => losesExtent(scan, one.node)))
}

/** Extents give the same order as positions, which the engine then need not carry as well. */
function byExtents(rows: Relation, held: readonly ScanNode[]): Relation {
  if (rows.order === 'flow') return rows
  const extents = new Map(held.map(({ position, extent }) => [position, ascendingBy(extent)]))
  return { ...rows, order: rows.order.map((term) => extents.get(term.slot) ?? term) }
}
