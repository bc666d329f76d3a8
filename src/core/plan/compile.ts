import type { Check, PlanNode, ScanColumn, SelectNode, SourceTable, StoreNode } from '../relation/node.ts'
import { betsOn } from '../relation/parsed-by-reader.ts'
import type { Planning } from '../relation/request.ts'
import { type Fragment, identifier, joined, type Reference, type Sql, sql } from '../sql/sql.ts'
import { fused, passedOn } from './fuse.ts'
import { isNode, type Needed, prune, referencesIn } from './prune.ts'

/** The engine plans a deep query in more than linear time, so a long job is cut into pieces of this depth. */
const MAX_DEPTH = 100
const WIDEST_STREAM = 100
const CHECK_PREFIX = 'check #'

/** A temporary table to fill before the statement that reads it. */
export interface Preparation {
  readonly node: PlanNode
  readonly table: string
  readonly text: string
  /** The tables that nothing needs once this one is filled. */
  readonly frees: readonly string[]
}

export interface Program {
  readonly preparations: readonly Preparation[]
  /** The query, for whoever runs it to wrap in `COPY` or to read. */
  readonly text: string
  /** Upstream first. */
  readonly checks: readonly Check[]
  /** The nodes whose checks are anonymous, upstream first. */
  readonly suspects: readonly SelectNode[]
  /** What to do before it runs again, if it was stopped by a lost bet. */
  readonly resets: readonly (() => Planning<void>)[]
  readonly sources: ReadonlySet<SourceTable>
  /** Whether narrow rows only flow through it, so that it needs little memory however many there are. */
  readonly isStreaming: boolean
  /** Whether its filters may move down into its sources, since that gains time and no check loses a row by it. */
  readonly maySkipRows: boolean
  /** Whether it groups rows by their codes. */
  readonly hasGroupCodes: boolean
}

export interface Tables {
  /** The tables that earlier statements left for later ones. */
  readonly kept: ReadonlyMap<PlanNode, string>
  newName(): string
}

/** The check that an engine's message names, if it names one. */
export function trippedCheck({ checks }: Program, engineMessage: string): Check | undefined {
  return checks[Number(new RegExp(`^Invalid Input Error: ${CHECK_PREFIX}(\\d+)`).exec(engineMessage)?.[1])]
}

/** Turns a `SELECT` over plan nodes into SQL text, with the temporary tables that it needs first. */
export function compileQuery(query: Sql, { kept, newName }: Tables): Program {
  const needed = prune(query, (node) => kept.has(node))
  const checks = needed.flatMap(({ node }) => (node.kind === 'select' && node.check) || [])
  const twins = new Map<Reference, PlanNode>()
  const ownName = namer(checks)
  const nameOf = (reference: Reference): string => ownName(twins.get(reference) ?? reference)
  const definitions = new Map<PlanNode, Definition>()
  const preparations: (Omit<Preparation, 'frees'> & { reads: string[] })[] = []

  for (const one of fused(needed, query)) {
    const { node, inputs, isNumbered } = one
    const twin = passedOn(one)
    if (twin) {
      twins.set(node, twins.get(twin) ?? twin)
      definitions.set(node, definitions.get(twin) as Definition)
      continue
    }
    const depth = 1 + Math.max(0, ...inputs.map((input) => definitions.get(input)?.depth ?? 0))
    const isStored = node.kind === 'store' ? isNumbered || node.when !== 'if-numbered' : depth > MAX_DEPTH
    let table = kept.get(node)
    if (table === undefined && isStored) {
      table = newName()
      const { text, reads } = withDefinitions(
        sql`${body(one)}${node.kind === 'store' ? node.orderBy : sql``}`,
        definitions,
        nameOf,
      )
      preparations.push({ node, table, text, reads })
    }
    const text = (table === undefined ? body(one) : fromTable(table, one)).render(nameOf)
    definitions.set(node, table === undefined ? { text, inputs, depth } : { text, inputs: [], depth: 0, table })
  }

  const { text, reads } = withDefinitions(query, definitions, nameOf)
  const stillRead = new Set([
    ...reads,
    ...kept.values(),
    ...preparations.filter(({ node }) => isKeptAfterwards(node)).map(({ table }) => table),
  ])
  const freeing = preparations.toReversed().map(({ reads, ...preparation }) => {
    const frees = reads.filter((table) => !stillRead.has(table))
    for (const table of reads) stillRead.add(table)
    return { ...preparation, frees }
  })
  const sources = new Set(needed.flatMap(({ node }) => (node.kind === 'scan' ? node.source : [])))
  return {
    preparations: freeing.reverse(),
    text,
    checks,
    suspects: needed.flatMap(({ node }) => (node.kind === 'select' && node.check?.isAnonymous ? node : [])),
    resets: needed.flatMap(({ node }) => (node.kind === 'select' && node.reset) || []),
    sources,
    isStreaming: preparations.length === 0 && needed.every(streams),
    maySkipRows:
      sources.size > 0 &&
      [...sources].every(({ isSkippable }) => isSkippable) &&
      checks.every(({ mayMissRows }) => mayMissRows),
    hasGroupCodes: needed.some(
      ({ node, slots }) => node.kind === 'scan' && slots.some((slot) => node.parsed.get(slot)?.half),
    ),
  }
}

/** A row's number is used only to put the rows in order, or to splice them. */
function streams({ node, slots, isNumbered }: Needed): boolean {
  const holdsNone = node.kind === 'select' ? Boolean(node.rowByRowFrom) : node.kind !== 'store' && !isNumbered
  return holdsNone && slots.length <= WIDEST_STREAM
}

export function isKeptAfterwards(node: PlanNode): node is StoreNode {
  return node.kind === 'store' && node.when === 'once'
}

interface Definition {
  readonly text: string
  readonly inputs: readonly PlanNode[]
  readonly depth: number
  readonly table?: string
}

function namer(checks: readonly Check[]): (reference: Reference) => string {
  const names = new Map<Reference, string>(checks.map((check, index) => [check, `'${CHECK_PREFIX}${index}'`]))
  const counts = { c: 0, t: 0 }
  return (reference) => {
    const prefix = isNode(reference) ? 't' : 'c'
    const name = names.get(reference) ?? `${prefix}${++counts[prefix]}`
    names.set(reference, name)
    return name
  }
}

function withDefinitions(
  query: Sql,
  definitions: ReadonlyMap<PlanNode, Definition>,
  nameOf: (reference: Reference) => string,
): { text: string; reads: string[] } {
  const lines: string[] = []
  const reads: string[] = []
  const seen = new Set<Definition>()
  const define = (node: PlanNode): void => {
    const definition = definitions.get(node)
    if (!definition || seen.has(definition)) return
    seen.add(definition)
    definition.inputs.forEach(define)
    if (definition.table) reads.push(definition.table)
    lines.push(`${nameOf(node)} AS NOT MATERIALIZED (${definition.text})`)
  }
  referencesIn(query).filter(isNode).forEach(define)
  return { text: `${lines.length > 0 ? `WITH\n  ${lines.join(',\n  ')}\n` : ''}${query.render(nameOf)}`, reads }
}

const selectList = (items: readonly Fragment[]): Sql => (items.length > 0 ? joined(items) : sql`1 AS nothing`)
const aliased = (slots: readonly Fragment[]): Sql => (slots.length > 0 ? sql` AS source(${joined(slots)})` : sql``)

function fromTable(table: string, { node, slots, isNumbered }: Needed): Sql {
  const rowNumber = isNumbered && node.kind === 'store' ? [sql`rowid AS ${node.rowNumber}`] : []
  return sql`SELECT ${selectList([...slots, ...rowNumber])} FROM ${identifier(table)}${aliased(slots)}`
}

function body({ node, slots, isNumbered, folded }: Needed): Sql {
  if (node.kind === 'store') return sql`SELECT ${selectList(slots)} FROM ${node.input}`
  if (node.kind === 'scan' && node.source.select) {
    const columns = slots.map(
      (slot): ScanColumn =>
        node.parsed.get(slot) ??
        (slot === node.extent ? { kind: 'extent' } : { kind: 'field', place: node.places.get(slot) ?? 0 }),
    )
    const names = isNumbered ? [...slots, node.position] : slots
    const from = node.source.select(isNumbered ? [...columns, { kind: 'position' }] : columns, betsOn(node))
    return sql`SELECT ${selectList(names)} FROM ${from}${aliased(names)}`
  }
  if (node.kind === 'scan') {
    const position = isNumbered ? [sql`row_number() OVER () AS ${node.position}`] : []
    const read = new Set(slots)
    const used = new Set(node.slots.flatMap((slot, place) => (read.has(slot) ? place : [])))
    return sql`SELECT ${selectList([...slots, ...position])} FROM ${node.source.scan?.(used) ?? sql`the_source`}${aliased(node.slots)}`
  }
  if (node.kind === 'select') {
    const { computed, clauses } = folded ?? node
    const items = slots.map((slot) => {
      const value = computed.get(slot)
      return value ? sql`${value} AS ${slot}` : slot
    })
    return sql`SELECT ${selectList(items)} ${clauses}`
  }
  const used = new Set(slots)
  const branches = node.branches.map((branch) => {
    const items = node.slots.flatMap((slot, index) =>
      used.has(slot) ? sql`${branch.values[index] as Sql} AS ${slot}` : [],
    )
    return sql`SELECT ${selectList(items)} FROM ${branch.node}`
  })
  return joined(branches, sql` UNION ALL `)
}
