import { Handle, type NodeProps, Position, useUpdateNodeInternals } from '@xyflow/react'
import { Check, Clock, LoaderCircle, type LucideIcon, Minus, Square, TriangleAlert, X } from 'lucide-react'
import { memo, useEffect, useRef } from 'react'
import { Tip } from '../ui/button.tsx'
import { Tile, type Tone } from '../ui/feedback.tsx'
import { type Activity, CARD, type CanvasNode, type CardData } from './types.ts'

const ACTIVITIES: Record<Activity, { icon: LucideIcon; tone: Tone; label: string }> = {
  waiting: { icon: Clock, tone: 'neutral', label: 'Waiting' },
  running: { icon: LoaderCircle, tone: 'accent', label: 'Running' },
  succeeded: { icon: Check, tone: 'good', label: 'Succeeded' },
  failed: { icon: X, tone: 'danger', label: 'Failed' },
  skipped: { icon: Minus, tone: 'neutral', label: 'Skipped' },
  stopped: { icon: Square, tone: 'warning', label: 'Stopped' },
}

const INPUT_PITCH = 22

export const Card = memo(function Card({ id, data }: NodeProps<CanvasNode>) {
  const { title, subtitle, icon, tone, inputs, labelsInputs, hasOutput, isIdle, activity } = data
  useHandleCount(id, inputs)
  const state = activity && ACTIVITIES[activity]
  return (
    <div
      className="card"
      style={{ width: CARD.width, height: Math.max(CARD.height, inputs * INPUT_PITCH + 12) }}
      data-idle={isIdle || undefined}
      data-activity={activity}
    >
      <Tile icon={icon} tone={tone} />
      <div className="card-text">
        <div className="card-title truncate" title={title}>
          {title}
        </div>
        <div className="card-subtitle truncate">{subtitle}</div>
      </div>
      {state && (
        <span className="card-activity" data-tone={state.tone} role="img" aria-label={state.label}>
          <state.icon className={activity === 'running' ? 'spin' : undefined} />
        </span>
      )}
      <Badge {...data} />
      {Array.from({ length: inputs }, (_, index) => String(index)).map((input, index) => (
        <Handle
          key={input}
          id={input}
          type="target"
          position={Position.Left}
          isConnectableStart={false}
          style={{ top: `calc(50% + ${(index - (inputs - 1) / 2) * INPUT_PITCH}px)` }}
        >
          {labelsInputs && <span className="handle-label">{index === 0 ? 'left' : 'right'}</span>}
        </Handle>
      ))}
      {hasOutput && <Handle type="source" position={Position.Right} />}
    </div>
  )
})

/** The canvas measures a node's handles once, and has to be told when there are more or fewer. */
function useHandleCount(id: string, count: number): void {
  const update = useUpdateNodeInternals()
  const measured = useRef(count)
  useEffect(() => {
    if (measured.current !== count) update(id)
    measured.current = count
  }, [id, count, update])
}

function Badge({ needsSetup, problem }: CardData) {
  if (needsSetup) {
    return (
      <Tip text="A required field is empty. Double-click to fill it in.">
        <span className="card-badge setup" role="img" aria-label="Needs setup">
          !
        </span>
      </Tip>
    )
  }
  if (!problem) return null
  return (
    <Tip text={problem}>
      <span className="card-badge problem" role="img" aria-label={`Problem: ${problem}`}>
        <TriangleAlert />
      </span>
    </Tip>
  )
}
