import { useReactFlow } from '@xyflow/react'
import { FIT } from './view-controls.tsx'

const FRAMES_TO_WAIT = 30

/** Gives a node the focus, once it is drawn, and brings it into view if it is outside. */
export function useReveal(): (id: string) => void {
  const flow = useReactFlow()
  const reveal = (id: string, frames = FRAMES_TO_WAIT): void => {
    const node = document.querySelector<HTMLElement>(`.react-flow__node[data-id="${CSS.escape(id)}"]`)
    const view = node?.closest('.react-flow')?.getBoundingClientRect()
    if (!node || !view || node.style.visibility === 'hidden') {
      if (frames > 0) requestAnimationFrame(() => reveal(id, frames - 1))
      return
    }
    const { left, right, top, bottom } = node.getBoundingClientRect()
    if (!document.querySelector('[role=dialog]')) node.focus({ preventScroll: true })
    if (left >= view.left && right <= view.right && top >= view.top && bottom <= view.bottom) return
    const isSmall = flow.getNodes().length <= 8
    void flow.fitView(isSmall ? FIT : { nodes: [{ id }], minZoom: flow.getZoom(), maxZoom: flow.getZoom() })
  }
  return (id) => requestAnimationFrame(() => reveal(id))
}
