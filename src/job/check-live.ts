import { type Diagnostic, diagnosticsOf } from '../core/diagnostics/diagnostic.ts'
import { type Address, sourceAddress } from '../core/manifest/outline.ts'
import { streamsIn } from '../core/manifest/read-draft.ts'
import type { JobPlan } from '../core/plan/plan-job.ts'
import type { Relation } from '../core/relation/relation.ts'
import { withChecks } from './checks.ts'
import { type ColumnSummary, summaryOf } from './explain-job.ts'
import { type OpenedDraft, openDraft, planStream } from './open-draft.ts'
import type { JobOptions } from './options.ts'
import { Session } from './session.ts'
import { validateJob } from './validate-job.ts'

export interface LiveCheck {
  readonly diagnostics: readonly Diagnostic[]
  /** The columns that leave each node, as far as they can be known without reading rows. */
  readonly columns: Readonly<Record<Address, readonly ColumnSummary[]>>
}

/**
 * The checks of `testJob`, for a job that is being written: they go on past every mistake, and need no destination.
 * Writes nothing, runs none of the user's code, and throws only when it is cancelled.
 */
export async function checkLive(folder: string, options: JobOptions = {}): Promise<LiveCheck> {
  const columns: Record<Address, readonly ColumnSummary[]> = {}
  const onRows = (address: Address, rows: Relation): void => {
    columns[address] = summaryOf(rows)
  }
  const found = await openDraft(folder, options, { onRows, isQuiet: true }).then(
    async (opened) => {
      const more = await follow(opened, options, onRows).catch(diagnosticsOf)
      return opened.secrets.maskData([...opened.job.diagnostics, ...more])
    },
    // Without its parameters a job cannot be planned, but it can still be read.
    async (error) => [...diagnosticsOf(error), ...(await validateJob(folder, options).then(() => [], diagnosticsOf))],
  )
  options.signal?.throwIfAborted()
  const distinct = new Map(found.map((one) => [JSON.stringify([one.message, one.span ?? one.step]), one]))
  return { diagnostics: [...distinct.values()], columns }
}

function follow(
  opened: OpenedDraft,
  options: JobOptions,
  onRows: (address: Address, rows: Relation) => void,
): Promise<readonly Diagnostic[]> {
  const { job } = opened
  return Session.run(opened, options, async (session) => {
    const planning: Promise<JobPlan> = job.pipeline
      ? withChecks(job, job.pipeline, session, false, async ({ plan }) => plan)
      : planStream(job, job.main, session)
    await planning.catch(() => undefined)
    for (const { from } of streamsIn(job.main)) {
      const { result } = await planStream(job, { from, steps: [] }, session).catch(() => ({ result: undefined }))
      if (result) onRows(sourceAddress(from), result)
    }
    return (await planning).warnings
  })
}
