import { useCallback, useLayoutEffect, useRef } from 'react'

/** One function that always calls the newest handler, for children that would otherwise all be drawn again. */
export function useStable<Args extends unknown[], Result>(
  handler: (...args: Args) => Result,
): (...args: Args) => Result {
  const latest = useRef(handler)
  useLayoutEffect(() => {
    latest.current = handler
  })
  return useCallback((...args: Args) => latest.current(...args), [])
}
