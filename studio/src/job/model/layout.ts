import * as z from 'zod'
import { documentToJson } from '../../../../src/core/settings/fields.ts'
import type { Content } from './content.ts'
import type { DraftNode } from './draft.ts'
import type { Layout, LayoutNode, NodeId, NodeKind } from './types.ts'

const storedNode = z.object({
  id: z.string().regex(/^n\d{1,9}$/),
  kind: z.enum(['source', 'transformation', 'destination']),
  type: z.string(),
  name: z.string(),
  digest: z.string(),
  position: z.object({ x: z.number(), y: z.number() }),
  yaml: z.string().optional(),
})

const storedLayout = z.object({
  version: z.literal(1),
  counter: z.int().min(0),
  nodes: z.array(storedNode),
  links: z.array(z.object({ from: z.string(), to: z.string(), input: z.int().min(0) })),
})

/** What is not a layout of this version counts as none: the manifests can always be laid out again. */
export function readLayout(stored: unknown): Layout {
  return storedLayout.safeParse(stored).data ?? { version: 1, counter: 0, nodes: [], links: [] }
}

/** An endpoint is known by its name alone, so nothing is derived from a password. */
export function digestOf({ kind, name: stepName, settings }: Content, name: string | undefined): string {
  const text = kind === 'transformation' ? (stepName ?? '') + documentToJson(settings) : (name ?? '')
  let hash = 0x811c9dc5
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193)
  return (hash >>> 0).toString(36)
}

export function layoutNode({ id, name, position, content }: DraftNode, yaml?: string): LayoutNode {
  const { kind, type } = content
  return { id, kind, type, name, digest: digestOf(content, name), position, ...(yaml === undefined ? {} : { yaml }) }
}

const PREFIXES: Record<NodeKind, string> = { source: 'source', transformation: 'transform', destination: 'dest' }

/** The number in a name such as `transform_filter_2`, or 0. */
export function numberIn(name: string | undefined): number {
  return Number(/^(?:source|transform|dest)_.*_(\d{1,9})$/.exec(name ?? '')?.[1] ?? 0)
}

export function numberedName({ kind, type }: Pick<Content, 'kind' | 'type'>, number: number): string {
  return `${PREFIXES[kind]}_${type}_${number}`
}

export function freeId(taken: Iterable<NodeId>): NodeId {
  return `n${Math.max(0, ...Array.from(taken, (id) => Number(id.slice(1)) || 0)) + 1}`
}
