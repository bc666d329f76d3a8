import { MousePointerClick, SlidersHorizontal } from 'lucide-react'
import { useMemo } from 'react'
import type { StepRun } from '../../../src/core/api/run-record.ts'
import { Canvas } from '../canvas/canvas.tsx'
import type { Selection } from '../canvas/types.ts'
import { Button } from '../ui/button.tsx'
import { Empty } from '../ui/feedback.tsx'
import { useShortcuts } from '../ui/shortcuts.ts'
import type { Checks } from './checks.ts'
import { ContainerNode, ResizeContext } from './container-node.tsx'
import { canvasEdges, canvasNodes } from './drawing.ts'
import * as model from './model/index.ts'
import type { WorkflowActions } from './workflow-actions.ts'
import type { WorkflowDraft } from './workflow-draft.ts'

const NODE_TYPES = { container: ContainerNode }

interface WorkflowCanvasProps {
  draft: WorkflowDraft
  /** The draft's, with what an open form would make of it. */
  document: model.WorkflowDocument
  checks: Checks
  runs: readonly StepRun[]
  selection: Selection
  actions: WorkflowActions
  opened: model.NodeId | undefined
  /** Enters a job, or opens any other node's form. */
  onOpen: (id: model.NodeId) => void
  onSettings: (id: model.NodeId) => void
}

export function WorkflowCanvas(props: WorkflowCanvasProps) {
  const { draft, document, checks, runs, selection, actions, opened, onOpen, onSettings } = props
  const graph = model.graphOf(document)
  const nodes = useMemo(() => canvasNodes(graph, checks, runs), [graph, checks, runs])
  const edges = useMemo(() => canvasEdges(graph), [graph])
  const stepOf = (id: string | undefined) => graph.steps.find((step) => step.id === id)
  const chosen = selection.nodes.length === 1 ? stepOf(selection.nodes[0]) : undefined
  useShortcuts({ S: () => chosen && onSettings(chosen.id) })
  return (
    <ResizeContext value={actions.resize}>
      <Canvas
        label="Workflow canvas"
        {...{ nodes, edges, selection, opened, onOpen }}
        nodeTypes={NODE_TYPES}
        onSelect={actions.select}
        canConnect={(wiring) => model.canConnect(document, wiring)}
        onConnect={(wiring) => draft.edit((now) => model.connect(now, wiring))}
        onMove={actions.move}
        onDelete={actions.remove}
        onDropItem={actions.add}
        onAutoLayout={() => draft.edit(model.autoLayout)}
        copying={{
          kind: 'workflow-steps',
          canCopy: (id) => stepOf(id) !== undefined,
          copy: (ids) => model.copySteps(document, ids),
          paste: actions.paste,
        }}
        menuOf={(id) => [
          stepOf(id)?.job !== undefined && {
            label: 'Step settings',
            icon: SlidersHorizontal,
            shortcut: 'S',
            run: () => onSettings(id),
          },
        ]}
      >
        {chosen?.job !== undefined && opened === undefined && (
          <Button className="step-settings" icon={SlidersHorizontal} onClick={() => onSettings(chosen.id)}>
            Step settings
          </Button>
        )}
        {nodes.length === 0 && !graph.fault && (
          <Empty icon={MousePointerClick} tone="accent" title="Start with a job or an action">
            Drag them from the palette, then draw an edge from each step to those that wait for it.
          </Empty>
        )}
      </Canvas>
    </ResizeContext>
  )
}
