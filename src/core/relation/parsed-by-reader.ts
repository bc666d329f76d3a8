import { bareSlot, newSlot, type Slot } from '../sql/slot.ts'
import type { Sql } from '../sql/sql.ts'
import { hasPlainSpelling } from '../values/plain.ts'
import type { Kind } from '../values/types.ts'
import type { Parsing, PlanNode, ScanNode } from './node.ts'
import type { Column, Relation } from './relation.ts'

/** A column of text, split by its source's reader. At most one of the two slots is not null in a row. */
export interface Parsed {
  /** The value, where the text spells it plainly. */
  readonly plain: Slot
  /** The text, where it does not. */
  readonly other: Slot
  /** Whether `other` is null in every row, which the reader then checks by itself. Read it inside `deferred`. */
  isTakenAsPlain(): boolean
}

/** The nodes that rows pass through from a scan by Hydra's own reader, the last of them first. */
export interface Route {
  readonly nodes: readonly PlanNode[]
  readonly scan: ScanNode
}

/** With `isIndirect`, the rows may also be joined to others on the way, or be given numbers. */
export function routeTo(last: PlanNode, isIndirect = false): Route | undefined {
  const nodes: PlanNode[] = []
  for (let node: PlanNode | undefined = last; node; ) {
    if (node.kind === 'scan') return node.source.select && { nodes, scan: node }
    nodes.push(node)
    if (node.kind === 'select') node = node.rowByRowFrom ?? (isIndirect ? node.probes : undefined)
    else node = isIndirect && node.kind === 'store' && node.when === 'if-numbered' ? node.input : undefined
  }
  return undefined
}

/** Has the reader parse a column that comes straight from it, so that plain values never enter the engine as text. */
export function parsedByReader({ node }: Relation, { slot }: Column, how: Omit<Parsing, 'place'>): Parsed | undefined {
  const route = routeTo(node)
  const place = route?.scan.places.get(slot)
  return route && place !== undefined && hasPlainSpelling(how.type) ? parsedOn(route, { ...how, place }) : undefined
}

/** Asks for a column in a form that changes no result, and is quicker to compute with. Undefined if the reader declines. */
export function speedBet(route: Route, how: Omit<Parsing, 'mayBet'>): Parsed | undefined {
  const parsing = { ...how, mayBet: true, isSpeedBet: true }
  return isBetOn(route.scan, parsing) ? parsedOn(route, parsing) : undefined
}

/** The field that a value is, if it is just what the reader has parsed as this kind. */
export function parsingBehind({ nodes, scan }: Route, value: Sql, kind: Kind): Parsing | undefined {
  let slot = bareSlot(value)
  for (const node of nodes)
    if (slot && node.kind === 'select' && node.computed.has(slot)) slot = bareSlot(node.computed.get(slot))
  const parsing = slot && scan.parsed.get(slot)
  return parsing?.kind === 'plain' && parsing.type.kind === kind ? parsing : undefined
}

/**
 * The two slots are added to the nodes on the route, where they cost nothing unless something uses them. They are
 * hidden: the next node can read them, but does not pass them on as it does columns.
 */
function parsedOn(route: Route, parsing: Parsing): Parsed {
  const { scan } = route
  const parsed = { plain: newSlot(), other: newSlot(), isTakenAsPlain: () => isBetOn(scan, parsing) }
  for (const kind of ['plain', 'other'] as const) scan.parsed.set(parsed[kind], { kind, ...parsing })
  passAlong(route, [parsed.plain, parsed.other])
  return parsed
}

export function passAlong({ nodes, scan }: Route, added: readonly Slot[]): void {
  for (const { slots } of [...nodes, scan]) (slots as Slot[]).push(...added.filter((slot) => !slots.includes(slot)))
}

const isBetOn = ({ source }: ScanNode, parsing: Parsing): boolean =>
  parsing.mayBet && Boolean(source.isTakenAsPlain?.(parsing))

/** The fields that the plan takes to be plain throughout. A scan checks them all, even those that nothing uses. */
export function betsOn(scan: ScanNode): Parsing[] {
  return [...scan.parsed.values()].filter(
    (column) => column.kind === 'plain' && !column.isSpeedBet && isBetOn(scan, column),
  )
}
