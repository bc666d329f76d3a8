import type { OnNodesChange } from '@xyflow/react'
import { useState } from 'react'
import { shallow } from 'zustand/shallow'
import type { CanvasNode } from './types.ts'

function merged(shown: readonly CanvasNode[], given: readonly CanvasNode[], selected: readonly string[]): CanvasNode[] {
  const before = new Map(shown.map((node) => [node.id, node]))
  const chosen = new Set(selected)
  return given.map((node) => {
    const old = before.get(node.id)
    const next = { ...old, type: 'card', parentId: undefined, ...node, selected: chosen.has(node.id) }
    if (!old) return next
    if (old.dragging || shallow(old.position, node.position)) next.position = old.position
    if (shallow(old.data, node.data)) next.data = old.data
    return shallow<CanvasNode>(old, next) ? old : next
  })
}

/**
 * The scene's nodes, with what only the canvas knows: their measured sizes, and where a drag has them for now. A drag
 * therefore never touches the document, and a node that has not changed stays the same object.
 */
export function useFlowNodes(
  given: readonly CanvasNode[],
  selected: readonly string[],
): [CanvasNode[], OnNodesChange<CanvasNode>] {
  const [state, setState] = useState(() => ({ given, selected, shown: merged([], given, selected) }))
  if (state.given !== given || state.selected !== selected)
    setState({ given, selected, shown: merged(state.shown, given, selected) })
  return [state.shown, (changes) => setState((now) => ({ ...now, shown: changes.applyTo(now.shown) }))]
}
