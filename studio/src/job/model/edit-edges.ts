import { edit, editable } from './edits.ts'
import { edgeId } from './graph.ts'
import { allowedLink, withLink } from './streams.ts'
import type { Connection, JobDocument, NodeId } from './types.ts'

export function canConnect(document: JobDocument, connection: Connection): boolean {
  const draft = editable(document)
  return draft !== undefined && allowedLink(draft, connection) !== undefined
}

export function connect(document: JobDocument, connection: Connection): JobDocument {
  return edit(document, (draft) => {
    const link = allowedLink(draft, connection)
    return link && withLink(draft, link)
  })
}

export function disconnect(document: JobDocument, edgeIds: readonly string[]): JobDocument {
  return edit(document, (draft) => {
    const links = draft.links.filter((link) => !edgeIds.includes(edgeId(link)))
    return links.length < draft.links.length ? { ...draft, links } : undefined
  })
}

/** Puts a transformation whose output and left input are free in the middle of an edge. */
export function insertOnEdge(document: JobDocument, id: NodeId, edge: string): JobDocument {
  return edit(document, (draft) => {
    const old = draft.links.find((link) => edgeId(link) === edge)
    if (!old || draft.nodes.get(id)?.content.kind !== 'transformation') return undefined
    const cut = { ...draft, links: draft.links.filter((link) => link !== old) }
    const isFed = cut.links.some(({ to, input }) => to === id && input === 0)
    const after = !isFed && old.from !== id && allowedLink(cut, { ...old, from: id })
    return after ? withLink(withLink(cut, after), { from: old.from, to: id, input: 0 }) : undefined
  })
}

/** Exchanges the left input with the first right one. */
export function swapInputs(document: JobDocument, id: NodeId): JobDocument {
  return edit(document, (draft) => {
    if ((draft.nodes.get(id)?.content.capacity ?? 0) < 2 || draft.links.every(({ to }) => to !== id)) return undefined
    const links = draft.links.map((link) =>
      link.to === id && link.input < 2 ? { ...link, input: 1 - link.input } : link,
    )
    return { ...draft, links }
  })
}
