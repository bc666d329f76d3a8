import { RUN_RECORD_VERSION, type WorkflowRun } from '../../core/api/run-record.ts'
import { newRunId, recordedPath } from '../../project/run-records.ts'
import { rootOf } from '../../project/settings-files.ts'
import type { OpenedWorkflow } from '../open-workflow.ts'

/** The record of a run that has no steps yet, or never will. */
export function unstartedRun(
  { name, file, digest, places }: OpenedWorkflow,
  at: Date,
  facts: Pick<WorkflowRun, 'status' | 'trigger' | 'environment' | 'date'> & Partial<WorkflowRun>,
): WorkflowRun {
  return {
    version: RUN_RECORD_VERSION,
    kind: 'workflow',
    id: newRunId(at),
    name,
    path: recordedPath(rootOf(places), file),
    startedAt: at.toISOString(),
    parameters: {},
    manifestDigest: digest,
    steps: [],
    notices: [],
    ...facts,
  }
}
