import type { ActionName } from '../../../../src/core/actions/index.ts'
import type { Diagnostic } from '../../../../src/core/diagnostics/diagnostic.ts'
import type { Document } from '../../../../src/core/settings/fields.ts'

export type NodeId = string
export type Settings = ReadonlyMap<string, Document>

export interface Position {
  readonly x: number
  readonly y: number
}

/** In the canvas's own coordinates, also for what is inside a container. */
export interface Box extends Position {
  readonly width: number
  readonly height: number
}

export interface Link {
  readonly from: NodeId
  readonly to: NodeId
}

/** Each kind of container, with the key that it writes onto its steps and that key's first value. */
export const CONTAINERS = {
  sequence: { key: undefined, policy: 'null' },
  retry_scope: { key: 'retry', policy: '{"max":3,"delay":5}' },
  error_scope: { key: 'on_failure', policy: '"skip"' },
} as const
export type ContainerKind = keyof typeof CONTAINERS
export const POLICY_KEYS = ['retry', 'on_failure'] as const
export type PolicyKey = (typeof POLICY_KEYS)[number]

export interface Container extends Box {
  readonly id: NodeId
  readonly kind: ContainerKind
  readonly name: string
  /** The value that it writes, as JSON. */
  readonly policy: string
}

export interface Layout {
  readonly version: 1
  readonly counter: number
  readonly steps: readonly (Position & { readonly name: string })[]
  readonly containers: readonly Container[]
  /** The edges that `depends_on` alone would not show. */
  readonly links: readonly Link[]
}

export interface WorkflowDocument {
  readonly text: string
  readonly layout: Layout
}

export interface Step extends Box {
  readonly id: NodeId
  readonly kind: 'step'
  readonly name: string
  /** All its keys, as they are spelled. */
  readonly settings: Settings
  readonly action: ActionName | undefined
  /** Set for a job in the project's own folder. */
  readonly job: string | undefined
  /** False while a required field is empty. */
  readonly isReady: boolean
}

export type GraphNode = Step | Container

/** What is drawn. The steps are in the order of the file. */
export interface Drawing {
  readonly steps: readonly Step[]
  readonly containers: readonly Container[]
  readonly edges: readonly Link[]
}

export interface Graph extends Drawing {
  /** Whether it parses, with no unknown dependency and no cycle. */
  readonly isValid: boolean
  /** Why the text cannot be drawn. Nothing but the text can be edited until it can. */
  readonly fault: Diagnostic | undefined
}

export const STEPS = ['workflow', 'steps'] as const
export const stepId = (name: string): NodeId => `step:${name}`
export const linkId = ({ from, to }: Link): string => JSON.stringify([from, to])
