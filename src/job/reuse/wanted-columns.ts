import { cast } from '../../core/operations/cast.ts'
import type { Stream } from '../../core/operations/operation.ts'
import { type PlannedStream, planJob } from '../../core/plan/plan-job.ts'
import { prune, referencesIn } from '../../core/plan/prune.ts'
import type { Target } from '../../core/relation/convert-columns.ts'
import type { ScanNode } from '../../core/relation/node.ts'
import { selectInOrder } from '../../core/relation/order.ts'
import { type Relation, valueIn } from '../../core/relation/relation.ts'
import { findColumn } from '../../core/relation/step.ts'
import { typeNamed } from '../../core/settings/fields.ts'
import type { Reference } from '../../core/sql/sql.ts'
import { planContext } from '../pipeline.ts'
import { type BoundJob, Session } from '../session.ts'

/** One of a source's columns: as it comes or, with a `target`, as a cast leaves it. */
export interface Reading {
  readonly place: number
  readonly target?: Target | undefined
}

export interface Wanted {
  /** All the source's columns, as they were when the job was planned. */
  readonly names: readonly string[]
  readonly readings: readonly Reading[]
}

type CastSettings = Parameters<typeof cast.plan>[1]

/** What a stream uses of each source whose values are all text. Reads headers only. Empty for a job with a mistake. */
export function wantedColumns(bound: BoundJob, stream: Stream, signal: AbortSignal): Promise<Map<string, Wanted>> {
  return Session.run(bound, { signal, reusesEngine: true }, async (session) => {
    session.sources.takesSamples = false
    const { streams } = await session.drive(planJob(bound.job, stream, planContext(session, true)))
    // Where a stream's columns are not known to its end, all that it has by then may be needed.
    const ends = streams.flatMap(({ stages }) => stages.at(-1)?.rows ?? [])
    const isKnown = streams.every(({ steps, stages }) => stages.length > steps.length)
    const needed = (isKnown ? ends.slice(0, 1) : ends).flatMap((rows) => prune(everythingIn(rows)))
    const used = new Set(needed.flatMap(({ node, slots }) => (node.kind === 'scan' ? slots : [])))
    const wanted = new Map<string, Wanted>()
    for (const one of streams) {
      const scan = one.stages[0]?.rows.node
      if (scan?.kind !== 'scan' || bound.job.sources.get(one.from)?.endpoint.abilities.typing !== 'text') continue
      const isReadOnce = streams.every((other) => other === one || other.from !== one.from)
      const targets = isReadOnce ? leadingCasts(one, scan) : undefined
      const readings = scan.slots.flatMap((slot, place) =>
        used.has(slot) ? { place, target: targets?.get(slot) } : [],
      )
      wanted.set(one.from, {
        names: scan.source.fields.map(({ name }) => name),
        readings: [...(wanted.get(one.from)?.readings ?? []), ...readings],
      })
    }
    return wanted
  }).catch(() => new Map())
}

const everythingIn = (rows: Relation) => selectInOrder(rows, rows.columns.map(valueIn))

/** The columns that a cast meets before anything has looked at their text. They may as well come converted. */
function leadingCasts({ steps, stages }: PlannedStream, scan: ScanNode): Map<Reference, Target> {
  const targets = new Map<Reference, Target>()
  const untouched = new Set<Reference>(scan.slots)
  for (const [index, { operation, settings }] of steps.entries()) {
    const [before, after] = [stages[index]?.rows, stages[index + 1]?.rows]
    // A rejected row is kept with the text of all its columns.
    if (!before || !after || operation.reach !== 'row' || (settings as CastSettings).on_error === 'reject') break
    for (const [name, { type, ...spelling }] of operation.name === cast.name
      ? (settings as CastSettings).mapping
      : []) {
      const slot = findColumn(before, name)?.slot
      const target = { ...spelling, type: typeNamed(type) }
      if (slot && untouched.has(slot) && target.type.kind !== 'str') targets.set(slot, target)
    }
    const mentioned = mentionedBetween(before, after)
    if (!mentioned) break
    for (const slot of mentioned) untouched.delete(slot)
  }
  return targets
}

/** The slots that a step looks at or gives twice. Undefined unless it takes one row at a time. */
function mentionedBetween(before: Relation, after: Relation): Reference[] | undefined {
  const seen = new Set<Reference>()
  const mentioned: Reference[] = after.columns.flatMap(({ slot }) => (seen.has(slot) || !seen.add(slot) ? slot : []))
  for (let node: Reference | undefined = after.node; node !== before.node; ) {
    const select = node as Relation['node']
    if (select.kind !== 'select' || !select.isRowByRow) return undefined
    mentioned.push(...[select.clauses, ...select.computed.values()].flatMap(referencesIn))
    node = referencesIn(select.clauses)[0]
  }
  return mentioned
}
