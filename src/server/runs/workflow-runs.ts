import { failureOf, type RunTrigger } from '../../core/api/run-record.ts'
import { localDate } from '../../core/placeholders/dates.ts'
import { type BindingOptions, checkBindingOptions } from '../../project/bindings.ts'
import { loadParameters } from '../../project/environments.ts'
import { workflowFile } from '../../project/workflow-files.ts'
import type { Project } from '../../project/workspace.ts'
import { checkParameterNames } from '../../workflow/check-workflow.ts'
import type { StepExecutor } from '../../workflow/executor.ts'
import { openWorkflow } from '../../workflow/open-workflow.ts'
import { runWorkflow } from '../../workflow/run-workflow.ts'
import { unstartedRun } from '../../workflow/triggers/unstarted-run.ts'
import { ChildDied } from '../children/child.ts'
import type { Children } from '../children/children.ts'
import type { Services } from '../services.ts'
import { LiveRun } from './live-run.ts'

export interface WorkflowRequest extends BindingOptions {
  readonly trigger: RunTrigger
  readonly resume?: string | undefined
}

/** Runs one workflow's steps in the children. They are sent its text, so that an edit does not disturb the run. */
function childExecutor(children: Children, text: string): StepExecutor {
  const inDoubt = new Set<string>()
  return {
    async run(request, { signal, onEvent, beforeCommit }) {
      if (request.jobRun === undefined) return children.actions.run('step', { ...request, text }, { signal, onEvent })
      const task = JSON.stringify([request.step, request.item])
      const mayHaveCommitted = request.mayHaveCommitted || inDoubt.has(task)
      const input = { ...request, text, memory: children.memoryShare, mayHaveCommitted }
      let isCommitting = false
      const claim = async (): Promise<void> => {
        await beforeCommit?.()
        isCommitting = true
      }
      return children.jobs.run('step', input, { signal, onEvent, beforeCommit: claim }).catch((error: unknown) => {
        // A retry must not append the same rows again.
        if (isCommitting && error instanceof ChildDied) inDoubt.add(task)
        throw error
      })
    },
  }
}

/** Records a workflow as begun, and runs it. Throws a `HydraError` for a mistake of the caller's. */
export async function startWorkflow(
  { children }: Services,
  project: Project,
  name: string,
  request: WorkflowRequest,
): Promise<LiveRun> {
  const { path, text } = await workflowFile(project, name)
  const workingFolder = project.root
  const opened = await openWorkflow(path, { workingFolder, text })
  const now = new Date()
  const { trigger, env, date = localDate(now), parameters = {}, resume: resumes } = request
  // Any other mistake fails the run instead, so that it is recorded and sends its alert.
  await checkParameterNames(opened, Object.keys(parameters))
  if (trigger.type !== 'schedule') {
    const declared = await loadParameters(opened.places).catch(() => new Map())
    const own = Object.fromEntries(Object.entries(parameters).filter(([name]) => declared.has(name)))
    if (trigger.type === 'api' || Object.keys(own).length > 0)
      await checkBindingOptions(opened.places, { env, parameters: own })
  }
  const begun = unstartedRun(opened, now, { status: 'running', trigger, environment: env, date, resumes })
  await project.records.save(begun)
  return new LiveRun(project, begun, ({ controller: { signal }, onEvent }) => {
    const executor = childExecutor(children, text)
    return runWorkflow(path, { ...request, date, workingFolder, runId: begun.id, signal, onEvent, executor }).catch(
      (error: unknown) => ({ ...begun, status: 'failed', error: failureOf(error) }),
    )
  })
}
