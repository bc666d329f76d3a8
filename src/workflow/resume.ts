import type { WorkflowRun } from '../core/api/run-record.ts'
import { problem } from '../core/diagnostics/diagnostic.ts'
import { isUnfinished, type RunRecords } from '../project/run-records.ts'

const isAttempt = ({ status, isRefused }: WorkflowRun): boolean =>
  status !== 'missed' && status !== 'skipped' && !isRefused

/** The run to resume: the one named, or else the last. Throws a `HydraError` if going on from it is unsafe. */
export async function runToResume(
  records: RunRecords,
  path: string,
  which: string | true,
  ownId: string,
): Promise<WorkflowRun> {
  const query = { kind: 'workflow', path } as const
  const run =
    which === true
      ? await records.last(query, (other) => other.id !== ownId && isAttempt(other as WorkflowRun))
      : await records.read(which)
  if (!run) throw problem(`${path} has no run to resume`)
  if (run.kind !== 'workflow' || run.path !== path) throw problem(`run ${run.id} is of ${run.path}, not of ${path}`)
  if (run.isRefused)
    throw problem(`run ${run.id} was refused, so it cannot be resumed`, { hint: 'Resume the run before it.' })
  if (isUnfinished(run)) throw problem(`run ${run.id} is still going`)
  const later = await records.last(
    query,
    (other) => other.id <= run.id || (other.id !== ownId && (other as WorkflowRun).resumes === run.id),
  )
  if (later && later.id > run.id)
    throw problem(`run ${run.id} has been resumed already, as ${later.id}`, {
      hint: 'Resume that one, so that nothing runs twice.',
    })
  return run
}

/** A resume that was killed before it had read its values has those of the run before it. */
export async function valuesOf(
  run: WorkflowRun,
  records: RunRecords,
): Promise<Pick<WorkflowRun, 'given' | 'parameters'>> {
  if (run.given || run.resumes === undefined) return run
  return valuesOf((await records.read(run.resumes)) as WorkflowRun, records)
}
