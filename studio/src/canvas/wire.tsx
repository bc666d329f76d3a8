import { BaseEdge, EdgeLabelRenderer, type EdgeProps, getBezierPath } from '@xyflow/react'
import { createContext, memo, use } from 'react'

/** The edge that a dragged node would be put on. */
export const DropEdgeContext = createContext<string | undefined>(undefined)

export const Wire = memo(function Wire(props: EdgeProps) {
  const [path, x, y] = getBezierPath(props)
  const isDropTarget = use(DropEdgeContext) === props.id
  return (
    <>
      <BaseEdge path={path} interactionWidth={36} className={isDropTarget ? 'drop-target' : undefined} />
      {props.label && (
        <EdgeLabelRenderer>
          <span className="wire-label" style={{ transform: `translate(-50%, -50%) translate(${x}px, ${y}px)` }}>
            {props.label}
          </span>
        </EdgeLabelRenderer>
      )}
    </>
  )
})

export function edgeUnder({ clientX, clientY }: { clientX: number; clientY: number }): string | undefined {
  const edges = document.elementsFromPoint(clientX, clientY).map((element) => element.closest('.react-flow__edge'))
  return edges.find(Boolean)?.getAttribute('data-id') ?? undefined
}
