import type { Diagnostic } from '../core/diagnostics/diagnostic.ts'
import type { LoadMode } from '../core/endpoints/endpoint.ts'
import { withChecks } from './checks.ts'
import { openJob } from './open-job.ts'
import type { JobOptions } from './options.ts'
import { Session } from './session.ts'
import { type JobOutline, outline } from './validate-job.ts'

export interface TestReport extends JobOutline {
  readonly sources: readonly { readonly name: string; readonly type: string; readonly place: string }[]
  readonly destination: { readonly name: string; readonly mode: LoadMode; readonly location: string } | undefined
  /** Set when some step's columns depend on the data, so that the checks after it wait for a run. */
  readonly waitsForData: boolean
  readonly warnings: readonly Diagnostic[]
}

/** Opens both ends, and follows columns and types through every step. Writes nothing. Throws a `HydraError`. */
export async function testJob(folder: string, options: JobOptions = {}): Promise<TestReport> {
  const opened = await openJob(folder, options)
  const { job, texts, secrets } = opened
  const ends = job.pipeline
  if (!ends) return { ...outline(job, texts), sources: [], destination: undefined, waitsForData: false, warnings: [] }
  return Session.run(opened, options, (session) =>
    withChecks(job, ends, session, false, async ({ plan, outlet }) => ({
      ...outline(job, texts),
      sources: session.sources.used.map(({ name, endpoint }) => ({ name, type: endpoint.type, place: endpoint.place })),
      destination: {
        name: ends.to.name,
        mode: outlet.settings.mode,
        location: secrets.mask(outlet.destination.location),
      },
      waitsForData: !plan.result,
      warnings: secrets.maskData(plan.warnings),
    })),
  )
}
