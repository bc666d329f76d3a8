import { parseExpression } from '../expression/parse.ts'
import { filter } from '../operations/filter.ts'
import type { Step } from '../operations/operation.ts'
import type { Bindings } from '../placeholders/placeholder.ts'
import type { ScanNode } from '../relation/node.ts'
import { selectInOrder } from '../relation/order.ts'
import { type Relation, valueIn } from '../relation/relation.ts'
import { findColumn } from '../relation/step.ts'
import type { Field } from '../values/field.ts'
import type { JobPlan, PlannedStream } from './plan-job.ts'
import type { Predicate } from './predicate.ts'
import { type Needed, prune } from './prune.ts'
import { allOfPredicates, toPredicate } from './to-predicate.ts'

/** What a job needs of a source. Whatever is absent, it needs in full. */
export interface Demand {
  /** The columns that the job uses. The others must still be in the scan, but may be null. */
  readonly columns?: ReadonlySet<string> | undefined
  /** Rows for which this is false may be left out. */
  readonly filter?: Predicate | undefined
  /** Set when the job's result is the same in whatever order the rows come. */
  readonly isUnordered?: boolean | undefined
}

/** Rejected rows are kept whole, and user code may look at any column. */
const usesWholeRows = ({ operation, settings }: Step): boolean =>
  Boolean(operation.runsUserCode) || (settings as { on_error?: string }).on_error === 'reject'

/** What each source must supply, going by a plan that was made without data. */
export function demandsOf({ streams, result, askedForData }: JobPlan, bindings: Bindings): Map<string, Demand> {
  // The queries that a run will add could use any column.
  const isWhole = result?.columns.length && !askedForData && !streams.some(({ steps }) => steps.some(usesWholeRows))
  const needed = isWhole ? prune(selectInOrder(result, result.columns.map(valueIn))) : undefined
  const demands = new Map<string, Demand>()
  // A `sql` step may read any source again, by its name.
  if (streams.some(({ steps }) => steps.some(({ operation }) => operation.readsAnySource))) return demands
  for (const stream of streams) {
    const isShared = streams.some((other) => other !== stream && other.from === stream.from)
    const scan = stream.stages[0]?.rows.node
    if (isShared || scan?.kind !== 'scan') continue
    demands.set(stream.from, {
      columns: needed && columnsUsed(scan, needed),
      filter: leadingFilters(stream, scan, bindings),
      isUnordered: needed && isOrderLost(stream, needed),
    })
  }
  return demands
}

function columnsUsed(scan: ScanNode, needed: readonly Needed[]): Set<string> | undefined {
  const slots = needed.find(({ node }) => node === scan)?.slots
  return slots && new Set(slots.map((slot) => scan.source.fields[scan.slots.indexOf(slot)]?.name ?? ''))
}

/** Up to the first step that can fail on a value, since it must see the rows that a later filter drops. */
function leadingFilters({ steps, stages }: PlannedStream, scan: ScanNode, bindings: Bindings): Predicate | undefined {
  const parts: (Predicate | undefined)[] = []
  for (const [index, { operation, settings }] of steps.entries()) {
    const rows: Relation | undefined = stages[index + 1]?.rows
    if (!rows || rows.isGuarded || operation.reach !== 'row' || operation.runsUserCode) break
    if (operation !== filter) continue
    const field = (name: string): Field | undefined => {
      const column = findColumn(rows, name)
      return column && scan.source.fields[scan.slots.indexOf(column.slot)]
    }
    parts.push(toPredicate(parseExpression((settings as { expr: string }).expr), { bindings, field }))
  }
  return allOfPredicates(parts)
}

/** As in a sum by group: the rows are boiled down, and nothing has numbered them. */
function isOrderLost({ steps }: PlannedStream, needed: readonly Needed[]): boolean {
  const isNumbered = needed.some((one) => one.isNumbered)
  return !isNumbered && steps.find(({ operation }) => operation.reach !== 'row')?.operation.reach === 'all-rows'
}
