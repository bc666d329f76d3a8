import type { WorkflowStep } from '../core/manifest/read-workflow-step.ts'
import type { Bindings } from '../core/placeholders/placeholder.ts'
import type { Secrets } from '../core/placeholders/secrets.ts'
import { type OpenedJob, openJob } from '../job/open-job.ts'
import type { Places } from '../project/places.ts'
import type { RunFacts } from './executor.ts'
import { itemsOf } from './for-each.ts'
import { jobFolderOf, jobOptionsOf, stepBindings } from './step-bindings.ts'

/**
 * Binds a step ahead of its turn: once, or for the first two of its `for_each` values. Gives its jobs, if it has any.
 * Throws a `HydraError` if a value is missing for the first.
 */
export async function openJobsOf(
  step: WorkflowStep,
  places: Places,
  facts: RunFacts,
  secrets: Secrets,
  known?: Bindings,
): Promise<OpenedJob[]> {
  const bindings = known ?? (await stepBindings(places, facts, secrets))
  const { for_each } = step.policies(bindings)
  const [first, second] = for_each?.values ? await itemsOf(for_each, places) : []
  async function bind(item: typeof first): Promise<OpenedJob[]> {
    const own = item ? { ...facts, parameters: { ...facts.parameters, ...item.parameters } } : facts
    const bound = item ? await stepBindings(places, own, secrets) : bindings
    if (step.action) {
      step.params(bound)
      return []
    }
    const options = await jobOptionsOf(step, places, own, bound)
    const opened = await openJob(jobFolderOf(step, places), { ...options, secrets })
    for (const end of Object.values(opened.job.pipeline ?? {})) end.bind(opened.bindings)
    return [opened]
  }
  return [...(await bind(first)), ...(second ? await bind(second).catch(() => []) : [])]
}
