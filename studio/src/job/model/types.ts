import type { Diagnostic } from '../../../../src/core/diagnostics/diagnostic.ts'
import type { ManifestName } from '../../../../src/core/manifest/read-job.ts'
import type { Document } from '../../../../src/core/settings/fields.ts'

export type NodeKind = 'source' | 'transformation' | 'destination'

/** Stays the same through every edit, renames included. */
export type NodeId = string

/** A node's top left corner. */
export interface Position {
  readonly x: number
  readonly y: number
}

/**
 * Settings as they are spelled, short forms included: `007` is text, `1.10` a `DocumentNumber`. They leave out what
 * the canvas shows by itself: an endpoint's `type`, and a step's `name` and `right`.
 */
export type Settings = ReadonlyMap<string, Document>

/** A manifest that has no file is empty text. */
export type Texts = Readonly<Record<ManifestName, string>>

/** What the manifests cannot say of a node. */
export interface LayoutNode {
  readonly id: NodeId
  readonly kind: NodeKind
  readonly type: string
  readonly name: string
  /** A digest of its settings, by which a step with no name is known again after an edit by hand. */
  readonly digest: string
  readonly position: Position
  /** The YAML of a node that is kept out of the manifests, since it takes no part in the job. */
  readonly yaml?: string | undefined
}

export interface Link {
  readonly from: NodeId
  readonly to: NodeId
  /** 0 is the only or left input, 1 the right one; a Union goes on from there. */
  readonly input: number
}

/** Plain JSON. */
export interface Layout {
  readonly version: 1
  /** The number in the name of the newest node. */
  readonly counter: number
  readonly nodes: readonly LayoutNode[]
  /** The edges that the manifests do not hold. */
  readonly links: readonly Link[]
}

/** Never changed: an edit gives a new document, or the same one if it is refused or changes nothing. */
export interface JobDocument {
  readonly texts: Texts
  readonly layout: Layout
  /** While a text is half typed, the last ones that could be drawn. Not saved. */
  readonly drawn?: Texts
}

export interface GraphNode {
  readonly id: NodeId
  readonly kind: NodeKind
  /** The connector's type or the operation's name, aliases resolved; as written if there is no such thing. */
  readonly type: string
  readonly name: string
  readonly settings: Settings
  readonly position: Position
  /** False while a required field is empty: the red badge. */
  readonly isReady: boolean
  /** Whether it is on the way to the destination. The others take no part in a run. */
  readonly isConnected: boolean
  /** How many inputs it shows. A Union always shows one that is free. */
  readonly inputs: number
  /** How checks, previews and row counts name it, if it is in the manifests. */
  readonly address: string | undefined
}

export interface GraphEdge extends Link {
  readonly id: string
  /** Set on the inputs of a Join, Merge or Union. */
  readonly label: 'left' | 'right' | undefined
}

export interface Graph {
  readonly nodes: readonly GraphNode[]
  readonly edges: readonly GraphEdge[]
  /** The header's `Valid`: the manifests can be drawn, and every name that they refer to exists. */
  readonly isValid: boolean
  /** Why it is not valid. */
  readonly problems: readonly Diagnostic[]
  /** The manifests that cannot be drawn. While there is one, only its text and positions can be edited. */
  readonly broken: readonly ManifestName[]
}

export interface NewNode {
  readonly kind: NodeKind
  readonly type: string
  /** By default, to the right of the others. */
  readonly position?: Position | undefined
  /** By default, those of `defaultSettings`. */
  readonly settings?: Settings | undefined
}

export interface Connection {
  readonly from: NodeId
  readonly to: NodeId
  /** By default, the first that is free. */
  readonly input?: number | undefined
}

/** Copied nodes and the edges between them. Plain JSON. */
export interface Clipboard {
  readonly version: 1
  readonly nodes: readonly LayoutNode[]
  readonly links: readonly Link[]
}

/** What to send to the server to check or preview one node. */
export interface NodeTarget {
  readonly texts: Texts
  readonly address: string
}

/** The room that auto-layout gives a node. */
export const NODE_SIZE = { width: 220, height: 72 } as const
