import { problem } from '../core/diagnostics/diagnostic.ts'
import { counted } from '../core/diagnostics/wording.ts'
import type { Job } from '../core/manifest/read-job.ts'
import { selectInOrder, stored } from '../core/relation/order.ts'
import { textIn } from '../core/relation/relation.ts'
import { query, type TextRow } from '../core/relation/request.ts'
import { sql } from '../core/sql/sql.ts'
import { typeName } from '../core/values/types.ts'
import type { ColumnSummary } from './explain-job.ts'
import { openJob } from './open-job.ts'
import type { JobOptions } from './options.ts'
import { type Ends, planSteps } from './pipeline.ts'
import { Session } from './session.ts'

export interface PreviewOptions extends JobOptions {
  /** Shows the rows after this step, from 1; 0 is the source. By default, the last. */
  step?: number | undefined
  /** By default, 20. */
  limit?: number | undefined
}

export interface Preview {
  readonly label: string
  readonly columns: readonly ColumnSummary[]
  /** Each value as text, as a CSV would hold it. */
  readonly rows: readonly TextRow[]
  readonly hasMore: boolean
  /** Set when the rows come from only this many rows at the start of the source. */
  readonly sampledRows?: number
}

/** When each row depends only on those before it, this many are tried before the whole source is read. */
const SAMPLE_ROWS = 10_000

/** The first rows after a step. Writes nothing. Throws a `HydraError`. */
export async function previewJob(folder: string, options: PreviewOptions = {}): Promise<Preview> {
  const opened = await openJob(folder, options)
  const { job } = opened
  const { step = job.steps.length, limit = 20 } = options
  if (!Number.isInteger(step) || step < 0 || step > job.steps.length) {
    throw problem(`there is no step ${step}: the job has ${counted(job.steps.length, 'step')}`, {
      hint: 'Step 0 is the source.',
    })
  }
  if (!Number.isSafeInteger(limit) || limit < 0) throw problem('limit must be a whole number, and not negative')
  const ends = job.pipeline
  if (!ends) return { label: 'idle job', columns: [], rows: [], hasMore: false }

  return Session.run(opened, options, async (session) => {
    session.hasData = true
    const { name } = ends.from
    if (
      job.steps.slice(0, step).every(({ operation }) => operation.reach === 'row' || operation.reach === 'earlier-rows')
    ) {
      const sampledRows = Math.max(SAMPLE_ROWS, limit + 1)
      session.sources.requests.set(name, { limit: sampledRows })
      const isWhole = (await (await session.sources.read(name)).count()) < sampledRows
      // A failure may be one that the rest of the source settles, such as a date that can be read in two ways.
      const preview = await firstRows(job, ends, session, step, limit).catch((error: unknown) =>
        isWhole ? Promise.reject(error) : undefined,
      )
      if (preview && isWhole) return preview
      if (preview?.hasMore) return { ...preview, sampledRows }
      session.sources.requests.delete(name)
      session.sources.forget(name)
    }
    return firstRows(job, ends, session, step, limit)
  })
}

async function firstRows(job: Job, ends: Ends, session: Session, stepCount: number, limit: number): Promise<Preview> {
  const { stages } = await planSteps(job, ends, session, { stepCount })
  const { label, rows } = stages.at(-1) as (typeof stages)[number]
  const columns = rows.columns.map(({ name, type }) => ({ name, type: typeName(type) }))
  // Stored first, so that the checks see every row and the preview shows what a run would write.
  const settled = rows.isGuarded ? stored(rows, 'always') : rows
  const found =
    columns.length > 0
      ? await session.drive(query(sql`${selectInOrder(settled, rows.columns.map(textIn))} LIMIT ${limit + 1}`))
      : []
  return { label, columns, rows: found.slice(0, limit), hasMore: found.length > limit }
}
