import type { Edge, Node } from '@xyflow/react'
import type { LucideIcon } from 'lucide-react'
import type { Tone } from '../ui/feedback.tsx'

export interface Point {
  readonly x: number
  readonly y: number
}

export type Activity = 'waiting' | 'running' | 'succeeded' | 'failed' | 'skipped' | 'stopped'

/** What a node shows. Flat, so that a node is drawn again only when one of these changes. */
export type CardData = {
  title: string
  subtitle: string
  icon: LucideIcon
  tone: Tone
  /** How many handles it has on its left. Their ids count from `0`. */
  inputs: number
  /** Whether its first input is marked `left`, and the others `right`. */
  labelsInputs?: boolean
  hasOutput: boolean
  /** The red `!`. */
  needsSetup?: boolean
  /** The amber mark, and what it says. */
  problem?: string | undefined
  /** Drawn with a broken outline: it takes no part in a run. */
  isIdle?: boolean
  activity?: Activity | undefined
}

/** Of type `card`, unless the scene brings a type of its own. */
export type CanvasNode = Node<CardData>
export type CanvasEdge = Edge

export interface Wiring {
  readonly from: string
  readonly to: string
  /** Undefined for whichever input is free. */
  readonly input?: number | undefined
}

export interface Selection {
  readonly nodes: readonly string[]
  readonly edges: readonly string[]
}

export const NO_SELECTION: Selection = { nodes: [], edges: [] }
export const CARD = { width: 220, height: 56 } as const
/** The type of the data that a drag from the palette carries. */
export const PALETTE_ITEM = 'application/x-hydra-item'
