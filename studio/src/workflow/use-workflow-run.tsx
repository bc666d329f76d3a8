import { create } from 'zustand'
import type { RunRecord } from '../../../src/core/api/run-record.ts'
import { call } from '../api/client.ts'
import { type FollowedRun, useFollowedRun } from '../api/follow-run.ts'
import { type RunOptions, RunOptionsDialog } from '../logs/run-options.tsx'
import { type RunControl, useRunControl } from '../logs/use-run-control.ts'
import { saveOrSay } from '../saving/controls.tsx'
import { dirtyDrafts } from '../saving/drafts.ts'
import { ask } from '../ui/ask.tsx'
import { jobsIn, type WorkflowDraft } from './workflow-draft.ts'

export interface WorkflowRunControl extends RunControl {
  readonly current: FollowedRun | undefined
  /** The workflow's text as it was run. */
  readonly text: string | undefined
}

/** Each workflow's last run, which goes on while another page is open. */
const useStarted = create<Record<string, { run: RunRecord; text: string } | undefined>>(() => ({}))

/** Asks for the environment, and for the parameters of the project and of the jobs. Undefined if the user backs out. */
async function askOptions(project: string, workflow: string, jobs: readonly string[]): Promise<RunOptions | undefined> {
  const [{ env }, shared, ...own] = await Promise.all([
    call('listProjects', {}),
    call('listEnvironments', { project }),
    // A job that is missing or broken is for the run to report.
    ...jobs.map((job) => call('listEnvironments', { project, query: { job } }).catch(() => undefined)),
  ])
  const all = [shared, ...own].flatMap((one) => one?.parameters ?? [])
  const declared = { ...shared, parameters: [...new Map(all.map((one) => [one.name, one])).values()] }
  if (all.length + shared.environments.length === 0) return {}
  return ask((answer) => (
    <RunOptionsDialog title={`Run ${workflow}`} declared={declared} ownEnv={env} onDone={answer} />
  ))
}

export function useWorkflowRun(draft: WorkflowDraft, onStart: () => void): WorkflowRunControl {
  const { project, name } = draft.source
  const key = `${project}/${name}`
  const started = useStarted((all) => all[key])
  const current = useFollowedRun(project, started?.run)

  const launch = async (): Promise<void> => {
    const jobs = jobsIn(draft.state.content)
    // A run reads the disk, so the jobs' unsaved edits are written too.
    for (const job of dirtyDrafts().filter(({ source }) => source.kind === 'job' && jobs.includes(source.name)))
      if (!(await saveOrSay(job))) return
    if (!(await saveOrSay(draft))) return
    const options = await askOptions(project, name, jobs)
    if (!options) return
    const run = await call('startRun', { project, body: { kind: 'workflow', name, ...options } })
    useStarted.setState({ [key]: { run, text: draft.state.content.text } })
    onStart()
  }
  return { current, text: started?.text, ...useRunControl(project, current?.run, launch) }
}
