import { useMemo } from 'react'
import type { FollowedRun } from '../api/follow-run.ts'
import { LogView } from '../logs/log-view.tsx'
import { runLines } from '../logs/run-lines.ts'
import { RunSummary } from '../logs/run-status.tsx'
import { Link } from '../shell/place.tsx'
import { Dock } from '../shell/scene.tsx'

const TABS = [{ value: 'logs', label: 'Logs' }]

export function WorkflowDock({ project, current }: { project: string; current: FollowedRun }) {
  const lines = useMemo(() => runLines(current), [current])
  const extra = (
    <>
      <RunSummary current={current} />
      <Link className="link" to={{ project, section: 'runs', name: current.run.id }}>
        Open in Runs
      </Link>
    </>
  )
  return (
    <Dock label="Results" choices={TABS} value="logs" onChange={() => {}} extra={extra}>
      <LogView key={current.run.id} lines={lines} />
    </Dock>
  )
}
