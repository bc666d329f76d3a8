import { ArrowDownUp, MousePointerClick } from 'lucide-react'
import { useMemo } from 'react'
import { Canvas } from '../canvas/canvas.tsx'
import type { Selection } from '../canvas/types.ts'
import { Empty } from '../ui/feedback.tsx'
import { canvasEdges, canvasNodes } from './drawing.ts'
import type { JobActions } from './job-actions.ts'
import type { JobDraft } from './job-draft.ts'
import type { Checks } from './live/checks.ts'
import * as model from './model/index.ts'
import type { RunMarks } from './run/run-marks.ts'

interface JobCanvasProps {
  draft: JobDraft
  /** The draft's, with what an open form would make of it. */
  document: model.JobDocument
  checks: Checks
  marks: RunMarks
  selection: Selection
  actions: JobActions
  opened: model.NodeId | undefined
  onOpen: (id: model.NodeId) => void
}

export function JobCanvas({ draft, document, checks, marks, selection, actions, opened, onOpen }: JobCanvasProps) {
  const graph = model.graphOf(document)
  const nodes = useMemo(() => canvasNodes(graph, checks.byNode, marks.activities), [graph, checks.byNode, marks])
  const edges = useMemo(() => canvasEdges(graph, marks.rows), [graph, marks])
  const nodeOf = (id: model.NodeId) => graph.nodes.find((node) => node.id === id)
  return (
    <Canvas
      label="Job canvas"
      {...{ nodes, edges, selection, opened, onOpen }}
      onSelect={actions.select}
      canConnect={(wiring) => model.canConnect(document, wiring)}
      onConnect={(wiring) => draft.edit((now) => model.connect(now, wiring))}
      canInsert={(id) =>
        nodeOf(id)?.kind === 'transformation' && !graph.edges.some(({ from, to }) => from === id || to === id)
      }
      onMove={actions.move}
      onDelete={actions.remove}
      onDropItem={actions.add}
      onDropFiles={actions.addFiles}
      onAutoLayout={() => draft.edit(model.autoLayout)}
      copying={{
        kind: 'job-nodes',
        canCopy: () => true,
        copy: (ids) => model.copyNodes(document, ids),
        paste: actions.paste,
      }}
      menuOf={(id) => [
        (nodeOf(id)?.inputs ?? 0) > 1 && {
          label: 'Swap inputs',
          icon: ArrowDownUp,
          run: () => draft.edit((now) => model.swapInputs(now, id)),
        },
      ]}
    >
      {nodes.length === 0 && graph.broken.length === 0 && (
        <Empty icon={MousePointerClick} tone="accent" title="Start with a source">
          Drag one from the palette, or drop a CSV, JSON, Parquet or Excel file here.
        </Empty>
      )}
    </Canvas>
  )
}
