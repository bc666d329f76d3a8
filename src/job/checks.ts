import { type Diagnostic, diagnosticsOf, HydraError } from '../core/diagnostics/diagnostic.ts'
import type { Job } from '../core/manifest/read-job.ts'
import type { JobPlan } from '../core/plan/plan-job.ts'
import { checkIncremental } from './incremental-load.ts'
import { Outlet } from './outlet.ts'
import { type Ends, planSteps } from './pipeline.ts'
import type { Session } from './session.ts'

export interface Checked {
  readonly plan: JobPlan
  readonly outlet: Outlet
}

/**
 * The checks that need no rows, on both ends and every step, with all their problems in one error. `use` gets the
 * result while the destination is open. With `claims`, other runs on the same target wait until it is done.
 */
export async function withChecks<Result>(
  job: Job,
  ends: Ends,
  session: Session,
  claims: boolean,
  use: (checked: Checked) => Promise<Result>,
): Promise<Result> {
  const diagnostics: Diagnostic[] = []
  const collecting = <Value>(work: Promise<Value>): Promise<Value | undefined> =>
    work.catch((error: unknown) => {
      if (!(error instanceof HydraError)) throw error
      diagnostics.push(...diagnosticsOf(error))
      return undefined
    })
  const outlet = await collecting(Outlet.open(ends.to, session))
  try {
    const reach = async ({ destination }: Outlet): Promise<true> => {
      await destination.probe()
      if (!claims) return true
      await destination.claim?.()
      session.emit({ kind: 'progress', fraction: 0 })
      return true
    }
    const isReached = outlet && (await collecting(outlet.placing(() => reach(outlet))))
    const plan = await collecting(planSteps(job, ends, session, { isQuiet: claims }))
    if (isReached) await collecting(outlet.plan(plan?.result, claims))
    if (!outlet || !plan || diagnostics.length > 0) throw new HydraError(diagnostics)
    checkIncremental(plan, job, session, outlet)
    return await use({ plan, outlet })
  } finally {
    await outlet?.destination.close()
  }
}
