import { useEffect, useEffectEvent } from 'react'
import { isTaken } from '../ui/shortcuts.ts'

interface ClipboardActions<Copied> {
  /** Names what is copied, so that one scene does not take another's nodes. */
  kind: string
  /** Plain JSON; undefined if nothing is selected. */
  copy(): Copied | undefined
  remove(): void
  paste(copied: Copied): void
}

const EVENTS = ['copy', 'cut', 'paste'] as const

/** Copy, cut and paste of nodes through the system's clipboard, and so between jobs and between tabs. */
export function useClipboard<Copied>({ kind, copy, remove, paste }: ClipboardActions<Copied>): void {
  const handle = useEffectEvent((event: ClipboardEvent) => {
    if (isTaken(event)) return
    const type = `application/x-hydra-${kind}`
    if (event.type === 'paste') {
      const text = event.clipboardData?.getData(type)
      if (text) paste(JSON.parse(text))
      return
    }
    const copied = getSelection()?.toString() ? undefined : copy()
    if (!copied) return
    event.preventDefault()
    event.clipboardData?.setData(type, JSON.stringify(copied))
    if (event.type === 'cut') remove()
  })
  useEffect(() => {
    for (const type of EVENTS) document.addEventListener(type, handle)
    return () => {
      for (const type of EVENTS) document.removeEventListener(type, handle)
    }
  }, [])
}
