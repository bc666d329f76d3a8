import { useReactFlow } from '@xyflow/react'
import { useState } from 'react'
import { NO_SELECTION, type Selection } from './types.ts'
import { FIT } from './view-controls.tsx'

const FRAMES_TO_WAIT = 30

export interface Selecting {
  readonly selection: Selection
  select(selection: Selection): void
  /** Selects nodes, gives the first the focus once it is drawn, and brings it into view if it is outside. */
  show(nodes: readonly string[]): void
}

export function useSelecting(): Selecting {
  const [selection, select] = useState(NO_SELECTION)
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
  const show = (nodes: readonly string[]): void => {
    const [first] = nodes
    select({ nodes, edges: [] })
    if (first !== undefined) requestAnimationFrame(() => reveal(first))
  }
  return { selection, select, show }
}
