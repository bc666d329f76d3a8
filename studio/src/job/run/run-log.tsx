import { ScrollText } from 'lucide-react'
import { useMemo } from 'react'
import type { RunStatus } from '../../../../src/core/api/run-record.ts'
import { counted, grouped } from '../../../../src/core/diagnostics/wording.ts'
import { isActive } from '../../api/follow-run.ts'
import { failureLine, type LogLine, LogView, lineOf } from '../../logs/log-view.tsx'
import { Empty, Pill, type Status } from '../../ui/feedback.tsx'
import { graphOf } from '../model/index.ts'
import { breakIn, type CurrentRun } from './use-job-run.ts'

const STATUS_TONES: Record<RunStatus, Status> = {
  queued: 'neutral',
  running: 'accent',
  succeeded: 'good',
  failed: 'danger',
  cancelled: 'warning',
  interrupted: 'warning',
  missed: 'warning',
  skipped: 'neutral',
}

/** What the canvas knows, and the manifests do not say. */
function canvasLines({ run, document }: CurrentRun): LogLine[] {
  const { nodes } = graphOf(document)
  const at = run.startedAt
  const last = nodes.find(({ id }) => id === breakIn(document))
  if (last) return [{ at, tone: 'warning', text: `The rows stop at ${last.name}: it does not lead to a destination.` }]
  const names = nodes.filter(({ isConnected }) => !isConnected).map(({ name }) => name)
  const text = `${counted(names.length, 'node is', 'nodes are')} not connected, and left out of this run: ${names.join(', ')}`
  return names.length > 0 ? [{ at, tone: 'warning', text }] : []
}

function endLines({ run }: CurrentRun): LogLine[] {
  const { status, endedAt: at } = run
  if (isActive(run)) return []
  if (run.isIdle) return [{ at, tone: 'neutral', text: 'This job declares nothing, so there was nothing to do.' }]
  if (status === 'failed') return run.error?.diagnostics.map((diagnostic) => failureLine(at, diagnostic)) ?? []
  if (status === 'cancelled') return [{ at, tone: 'warning', text: 'Cancelled. The destination is as it was.' }]
  if (status !== 'succeeded') return [{ at, tone: 'warning', text: `The run was ${status}.` }]
  const counts = [
    `Rows read   : ${grouped(run.rowsRead)}`,
    ...(run.rowsRejected > 0 ? [`Rejected    : ${grouped(run.rowsRejected)}`] : []),
    `Rows written: ${grouped(run.rowsWritten)}`,
    `Destination : ${run.destination}`,
  ]
  return [
    { at, tone: 'good', text: 'Pipeline completed successfully' },
    { at: undefined, text: counts.join('\n') },
  ]
}

export function RunLog({ current }: { current: CurrentRun | undefined }) {
  const lines = useMemo((): LogLine[] => {
    if (!current) return []
    const start: LogLine = { at: current.run.startedAt, tone: 'neutral', text: `Running ${current.run.name}` }
    return [start, ...canvasLines(current), ...current.entries.flatMap(lineOf), ...endLines(current)]
  }, [current])
  if (current) return <LogView key={current.run.id} lines={lines} />
  return (
    <Empty icon={ScrollText} title="Nothing has run yet">
      Run Job saves the job, runs it, and shows its log here.
    </Empty>
  )
}

export function RunSummary({ current: { run, progress } }: { current: CurrentRun }) {
  const seconds = run.endedAt && (Date.parse(run.endedAt) - Date.parse(run.startedAt)) / 1000
  return (
    <>
      <span className="spacer" />
      {isActive(run) && <progress aria-label="Progress" value={progress} />}
      {typeof seconds === 'number' && <span>{seconds.toFixed(seconds < 10 ? 2 : 0)} s</span>}
      <span role="status">
        <Pill tone={STATUS_TONES[run.status]}>{run.status}</Pill>
      </span>
    </>
  )
}
