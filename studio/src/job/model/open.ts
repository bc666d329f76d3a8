import type { ManifestName } from '../../../../src/core/manifest/read-job.ts'
import { placeTheRest } from './arrange.ts'
import type { Content } from './content.ts'
import { type Draft, draftOf, drawnLinks, looseContent } from './draft.ts'
import { digestOf, freeId, layoutNode, numberedName, numberIn, readLayout } from './layout.ts'
import { readManifests, type Written } from './manifests.ts'
import { nodesIn, streamTo } from './streams.ts'
import type { JobDocument, Layout, LayoutNode, Link, NodeId, Position, Texts } from './types.ts'

/** `layout` is the stored JSON, parsed, if there is any. Nodes that it does not place are laid out. */
export function openDocument(given: Partial<Texts>, layout?: unknown): JobDocument {
  const { sources = '', transformations = '', destinations = '', pipeline = '' } = given
  return fitted({ sources, transformations, destinations, pipeline }, readLayout(layout))
}

export function replaceText(document: JobDocument, manifest: ManifestName, text: string): JobDocument {
  if (document.texts[manifest] === text) return document
  const next = fitted({ ...document.texts, [manifest]: text }, document.layout)
  return readManifests(next.texts).broken.length > 0 ? { ...next, drawn: document.drawn ?? document.texts } : next
}

/** Changes the YAML of the sources and destinations: the two manifests, and the nodes that wait in the layout. */
export function mapEndpoints(document: JobDocument, change: (yaml: string, node?: string) => string): JobDocument {
  const { layout, texts } = document
  const nodes = layout.nodes.map((node) => {
    const yaml = node.yaml && node.kind !== 'transformation' ? change(node.yaml, node.name) : node.yaml
    return yaml === node.yaml ? node : { ...node, yaml }
  })
  const isSame = nodes.every((node, index) => node === layout.nodes[index])
  return (['sources', 'destinations'] as const).reduce(
    (now, manifest) => replaceText(now, manifest, change(texts[manifest])),
    isSame ? document : { ...document, layout: { ...layout, nodes } },
  )
}

/** Finds each written node in a layout that may be older than the texts: by the best likeness first. */
function recognise(written: readonly Written[], stored: readonly LayoutNode[]): Map<Written, LayoutNode> {
  const likenesses: ((one: Written, node: LayoutNode, digest: string) => boolean)[] = [
    ({ content }, node, digest) => content.type === node.type && digest === node.digest,
    ({ name }, node) => name === node.name,
    ({ content }, node) => content.type === node.type,
  ]
  const found = new Map<Written, LayoutNode>()
  const free = new Set(stored)
  for (const isLike of likenesses) {
    for (const one of written.filter((one) => !found.has(one))) {
      const digest = digestOf(one.content, one.name)
      const node = [...free].find((node) => node.kind === one.content.kind && isLike(one, node, digest))
      if (node && free.delete(node)) found.set(one, node)
    }
  }
  return found
}

export function readableContent({ kind, yaml }: LayoutNode): Content | undefined {
  try {
    return yaml === undefined ? undefined : looseContent(kind, yaml)
  } catch {
    return undefined
  }
}

/** The document whose layout fits these texts. While they cannot be drawn, the layout waits as it is. */
function fitted(texts: Texts, stored: Layout): JobDocument {
  const { written, broken } = readManifests(texts)
  if (broken.length > 0) return { texts, layout: stored }
  const distinct = [...new Map(stored.nodes.map((node) => [node.id, node])).values()]
  const found = recognise(
    written,
    distinct.filter(({ yaml }) => yaml === undefined),
  )
  let counter = Math.max(stored.counter, ...written.map(({ name }) => numberIn(name)))
  const ids = distinct.map(({ id }) => id)
  const known = new Map<NodeId, Position>()
  const nodes = written.map((one) => {
    const old = found.get(one)
    const id = old?.id ?? freeId(ids)
    ids.push(id)
    if (old) known.set(id, old.position)
    const name = one.name ?? (old && numberIn(old.name) > 0 ? old.name : numberedName(one.content, ++counter))
    return layoutNode({ id, name, position: { x: 0, y: 0 }, content: one.content })
  })
  for (const node of distinct) {
    const content = readableContent(node)
    if (!content) continue
    const isTaken =
      node.kind !== 'transformation' && nodes.some(({ kind, name }) => kind === node.kind && name === node.name)
    nodes.push(isTaken ? { ...node, name: numberedName(content, ++counter) } : node)
    known.set(node.id, node.position)
  }
  const draft = draftOf({ texts, layout: { version: 1, counter, nodes, links: [] } })
  const links = linksThatHold(draft, stored.links)
  const places = placeTheRest(
    nodes.map(({ id }) => id),
    [...drawnLinks(draft), ...links],
    known,
  )
  const placed = nodes.map((node) => ({ ...node, position: places.get(node.id) as Position }))
  return { texts, layout: { version: 1, counter, nodes: placed, links } }
}

/** The manifests are the truth: no edge of the layout may add to their steps, or show a way that they lack. */
function linksThatHold(draft: Draft, stored: readonly Link[]): Link[] {
  const kept: Link[] = []
  const isToEnd = ({ to }: Link): boolean => draft.nodes.get(to)?.content.kind === 'destination'
  for (const link of [...stored.filter((link) => !isToEnd(link)), ...stored.filter(isToEnd)]) {
    const [from, to] = [draft.nodes.get(link.from), draft.nodes.get(link.to)]
    const links = [...draft.links, ...kept]
    if (!from || !to || from.content.kind === 'destination' || link.input >= to.content.capacity) continue
    const isSplit = from.content.kind !== 'source' && links.some((other) => other.from === from.id)
    if (isSplit || links.some((other) => other.to === to.id && other.input === link.input)) continue
    const stream = streamTo({ ...draft, links }, from.id)
    const holds = isToEnd(link)
      ? !stream.source && !links.some(isToEnd)
      : !to.written &&
        (!from.written || from.content.kind === 'source') &&
        nodesIn(stream).every(({ id }) => id !== to.id)
    if (holds) kept.push(link)
  }
  return kept
}
