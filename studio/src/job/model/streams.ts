import { type Draft, type DraftNode, drawnLinks } from './draft.ts'
import type { Connection, Link, NodeId } from './types.ts'

/** The nodes that lead to a point, along left inputs, with what enters each from the right. */
export interface Stream {
  readonly source: DraftNode | undefined
  readonly steps: readonly { readonly node: DraftNode; readonly rights: readonly Stream[] }[]
}

export function feederOf({ links }: Draft, id: NodeId): NodeId | undefined {
  return links.find(({ to, input }) => to === id && input === 0)?.from
}

export function streamTo(draft: Draft, last: NodeId | undefined): Stream {
  const steps: Stream['steps'][number][] = []
  for (let id = last; id !== undefined; id = feederOf(draft, id)) {
    const node = draft.nodes.get(id) as DraftNode
    if (node.content.kind === 'source') return { source: node, steps }
    const rights = draft.links
      .filter(({ to, input }) => to === id && input > 0)
      .sort((one, other) => one.input - other.input)
    steps.unshift({ node, rights: rights.map(({ from }) => streamTo(draft, from)) })
  }
  return { source: undefined, steps }
}

export function nodesIn({ source, steps }: Stream): DraftNode[] {
  return [...(source ? [source] : []), ...steps.flatMap(({ node, rights }) => [...rights.flatMap(nodesIn), node])]
}

/** The destination that something leads to. */
export function destinationOf(draft: Draft): DraftNode | undefined {
  return [...draft.nodes.values()].find(({ id, content }) => content.kind === 'destination' && feederOf(draft, id))
}

/** The nodes that a node's rows pass, from itself on. */
function downstream(links: readonly Link[], id: NodeId): NodeId[] {
  const next = links.find(({ from }) => from === id)
  return [id, ...(next ? downstream(links, next.to) : [])]
}

/** The link that a connection would make, unless direction, capacity, a duplicate or a cycle forbids it. */
export function allowedLink(draft: Draft, { from, to, input: wanted }: Connection): Link | undefined {
  const [start, end] = [draft.nodes.get(from)?.content, draft.nodes.get(to)?.content]
  if (!start || !end || start.kind === 'destination') return undefined
  const links = drawnLinks(draft)
  const taken = links.filter((link) => link.to === to)
  let input = wanted ?? 0
  while (wanted === undefined && taken.some((link) => link.input === input)) input++
  if (!Number.isInteger(input) || input < 0 || input >= end.capacity) return undefined
  if (taken.some((link) => link.input === input || (link.from === from && wanted === undefined))) return undefined
  const passed = downstream(links, to)
  if (passed.includes(from)) return undefined
  // A job never splits. A source can be read twice where the two streams meet again.
  const outputs = links.filter((link) => link.from === from)
  const meetsAgain =
    start.kind === 'source' && outputs.some((link) => downstream(links, link.to).at(-1) === passed.at(-1))
  if (outputs.length > 0 && !meetsAgain) return undefined
  const other = destinationOf(draft)
  if (end.kind === 'destination' && other && other.id !== to && !other.isUnresolved) return undefined
  return { from, to, input }
}

/** Adds a link, in place of any to a name that could not be resolved. */
export function withLink(draft: Draft, link: Link): Draft {
  const isDestination = (id: NodeId): boolean => draft.nodes.get(id)?.content.kind === 'destination'
  const isReplaced = ({ from, to, input }: Link): boolean =>
    (to === link.to && input === link.input) ||
    (Boolean(draft.nodes.get(to)?.isUnresolved) && isDestination(link.to)) ||
    (Boolean(draft.nodes.get(to)?.isUnresolved) && from === link.from)
  return { ...draft, links: [...draft.links.filter((other) => !isReplaced(other)), link] }
}
