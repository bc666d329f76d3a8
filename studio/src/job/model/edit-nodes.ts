import { fragmentOf, removeValue } from '../../../../src/core/manifest/edit/index.ts'
import { type Document, shapeOf } from '../../../../src/core/settings/fields.ts'
import { respelled } from '../../forms/respelled.ts'
import { arrange, freePlace, rightOfAll } from './arrange.ts'
import { schemaOf } from './content.ts'
import { type Draft, draftOf, drawnLinks, drawnNodes, looseContent, withNode } from './draft.ts'
import { edit, editable } from './edits.ts'
import { freeId, layoutNode, numberedName, numberIn } from './layout.ts'
import { readableContent } from './open.ts'
import { defaultSettings } from './settings.ts'
import type { Clipboard, JobDocument, NewNode, NodeId, NodeKind, Position } from './types.ts'
import { write } from './write.ts'
import { fragmentOfNode } from './write-steps.ts'

const positionsIn = (draft: Draft): Position[] => drawnNodes(draft).map(({ position }) => position)

/** Refuses a second destination. */
function withNewNode(draft: Draft, kind: NodeKind, yaml: string, position: Position): [Draft, NodeId] | undefined {
  const nodes = drawnNodes(draft)
  if (kind === 'destination' && nodes.some(({ content }) => content.kind === kind)) return undefined
  const content = looseContent(kind, yaml)
  const counter = Math.max(draft.counter, ...[...draft.nodes.values()].map(({ name }) => numberIn(name))) + 1
  const id = freeId(draft.nodes.keys())
  return [withNode({ ...draft, counter }, { id, name: numberedName(content, counter), position, content, yaml }), id]
}

/** `id` is undefined when the node is refused, as a second destination is. */
export function addNode(document: JobDocument, node: NewNode): { document: JobDocument; id: NodeId | undefined } {
  const { kind, type, settings = defaultSettings(kind, type) } = node
  const [draft, schema] = [editable(document), schemaOf(kind, type)]
  if (!draft || !schema) return { document, id: undefined }
  const own = respelled(settings, undefined, shapeOf(schema)) as ReadonlyMap<string, Document>
  const value = new Map<string, Document>(kind === 'transformation' ? [[type, own]] : [['type', type], ...own])
  const added = withNewNode(draft, kind, fragmentOf(value).text, node.position ?? rightOfAll(positionsIn(draft)))
  return { document: added ? write(added[0]) : document, id: added?.[1] }
}

/** Leaves a break where a node stood. */
export function deleteNodes(document: JobDocument, ids: readonly NodeId[]): JobDocument {
  return edit(document, (draft) => {
    const nodes = new Map([...draft.nodes].filter(([id]) => !ids.includes(id)))
    const links = draft.links.filter(({ from, to }) => nodes.has(from) && nodes.has(to))
    return nodes.size < draft.nodes.size ? { ...draft, nodes, links } : undefined
  })
}

export function moveNodes(document: JobDocument, positions: ReadonlyMap<NodeId, Position>): JobDocument {
  const { layout } = document
  const nodes = layout.nodes.map((node) => {
    const { x, y } = positions.get(node.id) ?? node.position
    const isMoved = Number.isFinite(x + y) && (x !== node.position.x || y !== node.position.y)
    return isMoved ? { ...node, position: { x, y } } : node
  })
  return nodes.some((node, index) => node !== layout.nodes[index])
    ? { ...document, layout: { ...layout, nodes } }
    : document
}

export function autoLayout(document: JobDocument): JobDocument {
  const draft = draftOf(document)
  return moveNodes(
    document,
    arrange(
      drawnNodes(draft).map(({ id }) => id),
      drawnLinks(draft),
    ),
  )
}

export function copyNodes(document: JobDocument, ids: readonly NodeId[]): Clipboard {
  const draft = draftOf(document)
  return {
    version: 1,
    nodes: drawnNodes(draft).flatMap((node) =>
      ids.includes(node.id) ? layoutNode(node, fragmentOfNode(draft, node).text) : [],
    ),
    links: drawnLinks(draft).filter(({ from, to }) => ids.includes(from) && ids.includes(to)),
  }
}

/** The copies get new names. `position` is their top left corner: by default, the first room below the originals. */
export function paste(
  document: JobDocument,
  { nodes, links }: Clipboard,
  position?: Position,
): { document: JobDocument; ids: NodeId[] } {
  let draft = editable(document)
  if (!draft) return { document, ids: [] }
  const corner = {
    x: Math.min(...nodes.map((node) => node.position.x)),
    y: Math.min(...nodes.map((node) => node.position.y)),
  }
  const taken = positionsIn(draft)
  // Where the corner cannot be, for any of the copies to land on a node.
  const blocked = nodes.flatMap((node) =>
    taken.map(({ x, y }) => ({ x: x - node.position.x + corner.x, y: y - node.position.y + corner.y })),
  )
  const target = position ?? freePlace(corner, blocked)
  const ids = new Map<NodeId, NodeId>()
  for (const node of nodes.filter(readableContent)) {
    const place = { x: node.position.x + target.x - corner.x, y: node.position.y + target.y - corner.y }
    const added = withNewNode(draft, node.kind, removeValue(node.yaml ?? '', ['name']), place)
    if (!added) continue
    draft = added[0]
    ids.set(node.id, added[1])
  }
  const copies = links.flatMap(({ from, to, input }) => {
    const [start, end] = [ids.get(from), ids.get(to)]
    return start && end ? { from: start, to: end, input } : []
  })
  return {
    document: ids.size > 0 ? write({ ...draft, links: [...draft.links, ...copies] }) : document,
    ids: [...ids.values()],
  }
}
