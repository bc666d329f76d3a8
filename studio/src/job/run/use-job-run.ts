import { useEffect, useEffectEvent, useMemo, useState } from 'react'
import { create } from 'zustand'
import type { JobRun } from '../../../../src/core/api/run-record.ts'
import { call } from '../../api/client.ts'
import { type FollowedRun, useFollowedRun } from '../../api/follow-run.ts'
import { askRunOptions, type RunOptions } from '../../logs/run-options.tsx'
import { type RunControl, useRunControl } from '../../logs/use-run-control.ts'
import { saveOrSay } from '../../saving/controls.tsx'
import { type JobDraft, jobOf } from '../job-draft.ts'
import { graphOf, type JobDocument, type NodeId, nodeAt } from '../model/index.ts'

interface Started {
  readonly run: JobRun
  /** The job as it was run. */
  readonly document: JobDocument
  readonly options: RunOptions
}

export interface CurrentRun extends Started, Omit<FollowedRun, 'run'> {
  /** The node at fault, if it failed. */
  readonly fault: NodeId | undefined
}

export interface JobRunControl extends RunControl {
  readonly current: CurrentRun | undefined
}

/** Each job's last run, which goes on while another tab is open. */
const useStarted = create(() => ({ runs: new Map<JobDraft, Started>() }))

function faultOf({ status, error }: JobRun, document: JobDocument): NodeId | undefined {
  if (status !== 'failed') return undefined
  const named = error?.diagnostics.map(({ span }) => span && nodeAt(document, span)).find(Boolean)
  return named ?? breakIn(document)
}

/** The last node that the rows reach, when they stop short of the destination. */
export function breakIn(document: JobDocument): NodeId | undefined {
  const { nodes, edges } = graphOf(document)
  if (nodes.some(({ kind, isConnected }) => kind === 'source' && isConnected)) return undefined
  return nodes.findLast(({ id, kind }) => kind !== 'destination' && !edges.some(({ from }) => from === id))?.id
}

export function useJobRun(draft: JobDraft, on: { onStart(): void; onFault(node: NodeId): void }): JobRunControl {
  const { project, job } = jobOf(draft)
  const started = useStarted(({ runs }) => runs.get(draft))
  const [startedHere, setStartedHere] = useState<string>()
  const followed = useFollowedRun(project, started?.run)
  const current = useMemo(() => {
    const run = followed?.run as JobRun
    return started && followed && { ...started, ...followed, run, fault: faultOf(run, started.document) }
  }, [started, followed])

  const showFault = useEffectEvent(on.onFault)
  const fault = current?.run.id === startedHere ? current?.fault : undefined
  useEffect(() => {
    if (fault !== undefined) showFault(fault)
  }, [fault])

  const launch = async (): Promise<void> => {
    if (!(await saveOrSay(draft))) return
    const document = draft.state.content
    const options = await askRunOptions(project, job)
    if (!options) return
    const run = (await call('startRun', { project, body: { kind: 'job', name: job, ...options } })) as JobRun
    useStarted.setState(({ runs }) => ({ runs: new Map(runs).set(draft, { run, document, options }) }))
    setStartedHere(run.id)
    on.onStart()
  }
  return { current, ...useRunControl(project, current?.run, launch) }
}
