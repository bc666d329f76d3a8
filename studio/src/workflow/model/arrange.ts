import { Graph, layout } from '@dagrejs/dagre'
import { CARD } from '../../canvas/types.ts'
import { nodesOf, parentsIn } from './nesting.ts'
import type { Box, Drawing, NodeId, Position } from './types.ts'

const GAP = { x: 64, y: 40 }
/** The room that a container leaves around what it holds. Its title is in the top. */
const PADDING = { x: 24, y: 44 }
export const LEAST_CONTAINER = {
  width: CARD.width + 2 * PADDING.x,
  height: CARD.height + 2 * PADDING.y,
}
export const NEW_CONTAINER = { ...LEAST_CONTAINER, width: LEAST_CONTAINER.width + CARD.width + GAP.x }

export function containerAround(boxes: readonly Box[]): Box {
  const x = Math.min(...boxes.map((box) => box.x)) - PADDING.x
  const y = Math.min(...boxes.map((box) => box.y)) - PADDING.y
  const width = Math.max(...boxes.map((box) => box.x + box.width)) + PADDING.x - x
  return { x, y, width, height: Math.max(...boxes.map((box) => box.y + box.height)) + PADDING.y - y }
}

/** The nearest place at which a box does not stick out of its container. */
export function tuckedInto(container: Box, { x, y, width, height }: Box): Position {
  return {
    x: Math.max(container.x + PADDING.x, Math.min(x, container.x + container.width - PADDING.x - width)),
    y: Math.max(container.y + PADDING.y, Math.min(y, container.y + container.height - PADDING.x - height)),
  }
}

/** To the right of everything, and so inside nothing. */
export function besideAll(boxes: readonly Box[]): Position {
  const [last] = boxes.toSorted((one, other) => other.x + other.width - one.x - one.width)
  return last ? { x: last.x + last.width + GAP.x, y: last.y + (last.height - CARD.height) / 2 } : { x: 0, y: 0 }
}

/** Left to right. Each container is laid out by itself and then placed as one node, so nothing enters or leaves it. */
export function arrange(drawing: Drawing, parents = parentsIn(drawing)): Map<NodeId, Box> {
  const nodes = nodesOf(drawing)
  const trailOf = (id: NodeId | undefined): NodeId[] => (id === undefined ? [] : [id, ...trailOf(parents.get(id))])

  function inside(parent: NodeId | undefined): Map<NodeId, Box> {
    const children = nodes.filter(({ id }) => parents.get(id) === parent)
    const contents = new Map(
      children.map(({ id, kind }) => [id, kind === 'step' ? new Map<NodeId, Box>() : inside(id)]),
    )
    const frameOf = (id: NodeId, empty: Box): Box => {
      const held = [...(contents.get(id)?.values() ?? [])]
      return held.length > 0 ? containerAround(held) : empty
    }
    const graph = new Graph().setGraph({ rankdir: 'LR', ranksep: GAP.x, nodesep: GAP.y })
    for (const child of children) graph.setNode(child.id, { ...frameOf(child.id, child) })
    for (const edge of drawing.edges) {
      const [from, to] = [edge.from, edge.to].map((end) => trailOf(end).find((id) => contents.has(id)))
      if (from && to && from !== to) graph.setEdge(from, to, {})
    }
    if (children.length > 0) layout(graph)
    const boxes = new Map<NodeId, Box>()
    for (const child of children) {
      const { width, height, ...frame } = frameOf(child.id, child)
      const centre = graph.node(child.id)
      const [x, y] = [Math.round(centre.x - width / 2), Math.round(centre.y - height / 2)]
      boxes.set(child.id, { x, y, width, height })
      for (const [id, box] of contents.get(child.id) ?? [])
        boxes.set(id, { ...box, x: box.x + x - frame.x, y: box.y + y - frame.y })
    }
    return boxes
  }
  return inside(undefined)
}
