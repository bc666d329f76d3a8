import { useEffect, useEffectEvent } from 'react'
import { isTaken } from '../ui/shortcuts.ts'
import type { Selection } from './types.ts'

export interface Copying<Copied> {
  /** Names what is copied, so that one scene does not take another's nodes. */
  readonly kind: string
  canCopy(node: string): boolean
  /** Plain JSON. */
  copy(nodes: readonly string[]): Copied
  paste(copied: Copied): void
}

export function duplicate<Copied>({ canCopy, copy, paste }: Copying<Copied>, nodes: readonly string[]): void {
  if (nodes.some(canCopy)) paste(copy(nodes))
}

const EVENTS = ['copy', 'cut', 'paste'] as const

/** Copy, cut and paste of nodes through the system's clipboard, and so between jobs and between tabs. */
export function useClipboard<Copied>(
  { kind, canCopy, copy, paste }: Copying<Copied>,
  selection: Selection,
  remove: (selection: Selection) => void,
): void {
  const handle = useEffectEvent((event: ClipboardEvent) => {
    if (isTaken(event)) return
    const type = `application/x-hydra-${kind}`
    if (event.type === 'paste') {
      const text = event.clipboardData?.getData(type)
      if (text) paste(JSON.parse(text))
      return
    }
    const nodes = selection.nodes.filter(canCopy)
    if (nodes.length === 0 || getSelection()?.toString()) return
    event.preventDefault()
    event.clipboardData?.setData(type, JSON.stringify(copy(nodes)))
    if (event.type === 'cut') remove({ nodes, edges: [] })
  })
  useEffect(() => {
    for (const type of EVENTS) document.addEventListener(type, handle)
    return () => {
      for (const type of EVENTS) document.removeEventListener(type, handle)
    }
  }, [])
}
