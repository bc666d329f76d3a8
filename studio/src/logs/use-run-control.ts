import { useState } from 'react'
import type { RunRecord } from '../../../src/core/api/run-record.ts'
import { call } from '../api/client.ts'
import { isActive } from '../api/follow-run.ts'
import { toastFailure } from '../ui/feedback.tsx'

export interface RunControl {
  readonly isBusy: boolean
  start(): Promise<void>
  cancel(): Promise<void>
}

/** Starts one run at a time, and cancels the `latest`. */
export function useRunControl(project: string, latest: RunRecord | undefined, launch: () => Promise<void>): RunControl {
  const [isStarting, setStarting] = useState(false)
  const active = latest && isActive(latest) ? latest : undefined
  const isBusy = isStarting || active !== undefined
  return {
    isBusy,
    async start() {
      if (isBusy) return
      setStarting(true)
      await launch().catch(toastFailure)
      setStarting(false)
    },
    async cancel() {
      if (active) await call('cancelRun', { project, run: active.id }).catch(toastFailure)
    },
  }
}
