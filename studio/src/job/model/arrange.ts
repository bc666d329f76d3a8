import { Graph, layout } from '@dagrejs/dagre'
import { type Link, NODE_SIZE, type NodeId, type Position } from './types.ts'

const GAP = { x: 80, y: 48 }

/** Left to right, with a left input above a right one. */
export function arrange(ids: readonly NodeId[], links: readonly Link[]): Map<NodeId, Position> {
  const graph = new Graph().setGraph({ rankdir: 'LR', ranksep: GAP.x, nodesep: GAP.y, align: 'UL' })
  for (const id of ids) graph.setNode(id, { ...NODE_SIZE })
  // Drawn from the end backwards, a job is a tree, and a walk of it in the order of the inputs has no crossings.
  for (const { from, to } of links.toSorted((one, other) => one.input - other.input)) graph.setEdge(to, from, {})
  layout(graph, { disableOptimalOrderHeuristic: true })
  const right = Math.max(...ids.map((id) => graph.node(id).x))
  const top = Math.min(...ids.map((id) => graph.node(id).y))
  const isLinked = (id: NodeId): boolean => links.some(({ from, to }) => from === id || to === id)
  return new Map(
    ids.map((id) => {
      const { x, y } = graph.node(id)
      return [id, { x: isLinked(id) ? right - x : 0, y: y - top }]
    }),
  )
}

/** The first place at or below `wanted` that no node covers. */
export function freePlace(wanted: Position, taken: readonly Position[]): Position {
  const covers = ({ x, y }: Position): boolean =>
    Math.abs(x - wanted.x) < NODE_SIZE.width && Math.abs(y - wanted.y) < NODE_SIZE.height
  return taken.some(covers) ? freePlace({ x: wanted.x, y: wanted.y + NODE_SIZE.height + GAP.y }, taken) : wanted
}

export function rightOfAll(taken: readonly Position[]): Position {
  const last = taken.toSorted((one, other) => other.x - one.x)[0]
  return last ? { x: last.x + NODE_SIZE.width + GAP.x, y: last.y } : { x: 0, y: 0 }
}

/** Finds room for the nodes that have no position, each beside a neighbour that has one. The others stay. */
export function placeTheRest(
  ids: readonly NodeId[],
  links: readonly Link[],
  known: ReadonlyMap<NodeId, Position>,
): Map<NodeId, Position> {
  const placed = new Map(known)
  if (ids.every((id) => known.has(id))) return placed
  const tidy = arrange(ids, links)
  for (const id of ids.filter((id) => !known.has(id))) {
    const neighbours = links.flatMap(({ from, to }) => (to === id ? from : from === id ? to : []))
    const anchor = neighbours.find((other) => placed.has(other)) ?? id
    const [own, from, to] = [tidy.get(id), tidy.get(anchor), placed.get(anchor) ?? tidy.get(id)] as [
      Position,
      Position,
      Position,
    ]
    placed.set(id, freePlace({ x: own.x + to.x - from.x, y: own.y + to.y - from.y }, [...placed.values()]))
  }
  return placed
}
