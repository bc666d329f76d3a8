import type { Span } from '../../../../src/core/diagnostics/diagnostic.ts'
import type { ManifestName } from '../../../../src/core/manifest/read-job.ts'
import type {
  Clipboard,
  Connection,
  Graph,
  JobDocument,
  NewNode,
  NodeId,
  NodeKind,
  NodeTarget,
  Position,
  Settings,
  Texts,
} from './types.ts'

export * from './types.ts'

/** `layout` is the stored JSON, parsed, if there is any. Nodes that it does not place are laid out. */
export declare function openDocument(texts: Partial<Texts>, layout?: unknown): JobDocument
/** Computed once for each document. */
export declare function graphOf(document: JobDocument): Graph
/** The node in whose lines a diagnostic points. */
export declare function nodeAt(document: JobDocument, span: Span): NodeId | undefined
/** Undefined when no source leads to the node. A destination gives the rows that reach it. */
export declare function targetOf(document: JobDocument, id: NodeId): NodeTarget | undefined
export declare function defaultSettings(kind: NodeKind, type: string): Settings
/** Why a node cannot take this name, if it cannot. */
export declare function nameProblem(document: JobDocument, id: NodeId, name: string): string | undefined
export declare function canConnect(document: JobDocument, connection: Connection): boolean

/** `id` is undefined when the node is refused, as a second destination is. */
export declare function addNode(document: JobDocument, node: NewNode): { document: JobDocument; id: NodeId | undefined }
/** Takes all of the node's settings: a key that is left out is removed. Text is fine for a number or a bool. */
export declare function configureNode(document: JobDocument, id: NodeId, settings: Settings): JobDocument
export declare function renameNode(document: JobDocument, id: NodeId, name: string): JobDocument
export declare function moveNodes(document: JobDocument, positions: ReadonlyMap<NodeId, Position>): JobDocument
export declare function connect(document: JobDocument, connection: Connection): JobDocument
export declare function disconnect(document: JobDocument, edgeIds: readonly string[]): JobDocument
/** Puts a transformation that has no edges yet in the middle of an edge. */
export declare function insertOnEdge(document: JobDocument, id: NodeId, edgeId: string): JobDocument
export declare function swapInputs(document: JobDocument, id: NodeId): JobDocument
/** Leaves a break where a node stood. */
export declare function deleteNodes(document: JobDocument, ids: readonly NodeId[]): JobDocument
export declare function copyNodes(document: JobDocument, ids: readonly NodeId[]): Clipboard
export declare function paste(
  document: JobDocument,
  clipboard: Clipboard,
  position?: Position,
): { document: JobDocument; ids: NodeId[] }
export declare function autoLayout(document: JobDocument): JobDocument
export declare function replaceText(document: JobDocument, manifest: ManifestName, text: string): JobDocument
