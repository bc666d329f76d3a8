import type { ColumnProfile } from '../core/api/profile.ts'
import type { Draft, DraftStep, DraftStream } from '../core/manifest/read-draft.ts'
import { filter } from '../core/operations/filter.ts'
import type { Stage } from '../core/plan/plan-job.ts'
import { kept, orderBy, selectInOrder, stored } from '../core/relation/order.ts'
import { selectNode, slotsOf, textIn } from '../core/relation/relation.ts'
import { query, type TextRow } from '../core/relation/request.ts'
import { sql } from '../core/sql/sql.ts'
import { type ColumnSummary, summaryOf } from './explain-job.ts'
import { planStream } from './open-draft.ts'
import { profileOf } from './profile.ts'
import { suggestTypes } from './profile-types.ts'
import type { Session } from './session.ts'

export interface PreviewColumn extends ColumnSummary {
  readonly profile?: ColumnProfile | undefined
  /** For text: a type that Cast would accept for every value in the profile, and that keeps what they say. */
  readonly suggestedType?: string | undefined
}

export interface Preview {
  readonly label: string
  readonly columns: readonly PreviewColumn[]
  /** Each value as text, as a CSV would hold it. */
  readonly rows: readonly TextRow[]
  readonly hasMore: boolean
  /** Set when the rows come from only this many rows at the start of the source. */
  readonly sampledRows?: number
  /** The rows that the profiles cover: the first ones, or with `isWhole`, all. */
  readonly profiled?: { readonly rows: number; readonly isWhole: boolean }
  /** Set, with no rows, when this would have had to run, and `runsCode` was false. */
  readonly waitsFor?: string
}

const PROFILED_ROWS = 10_000
const PROFILED_VALUES = 100_000

interface Wanted {
  readonly limit: number
  readonly profile: boolean
  /** How many steps the whole stream has, for labels such as `step 2 of 5`. */
  readonly stepCount: number
}

export async function firstRows(
  job: Draft,
  { from, steps }: DraftStream,
  session: Session,
  wanted: Wanted,
): Promise<Preview> {
  const { limit, profile, stepCount } = wanted
  const idle = { ...steps[0], operation: { ...filter, plan: (input) => input } } as DraftStep
  const padded = [...steps, ...Array<DraftStep>(stepCount - steps.length).fill(idle)]
  const { stages } = await planStream(job, { from, steps: padded }, session)
  const { label, rows } = stages[steps.length] as Stage
  const columns = summaryOf(rows)
  if (columns.length === 0) return { label, columns, rows: [], hasMore: false }

  const most = Math.max(limit, profile ? Math.min(PROFILED_ROWS, Math.ceil(PROFILED_VALUES / columns.length)) : 0)
  // Stored first, so that the checks see every row and the preview shows what a run would write.
  const settled = rows.isGuarded ? stored(rows, 'always') : rows
  const node = selectNode(slotsOf(settled), new Map(), sql`FROM ${settled.node}${orderBy(settled)} LIMIT ${most + 1}`)
  const start = kept({ ...settled, node, origin: undefined })
  const found = await session.drive(query(selectInOrder(start, rows.columns.map(textIn))))
  const preview = { label, columns, rows: found.slice(0, limit), hasMore: found.length > limit }
  if (!profile) return preview

  const covered = found.slice(0, most)
  const suggested = await session.drive(suggestTypes(start))
  return {
    ...preview,
    profiled: { rows: covered.length, isWhole: found.length <= most },
    columns: rows.columns.map(({ type }, index) => ({
      ...(columns[index] as ColumnSummary),
      profile: profileOf(
        covered.map((row) => row[index] ?? null),
        type,
      ),
      suggestedType: suggested.get(index),
    })),
  }
}
