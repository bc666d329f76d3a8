import { totalmem } from 'node:os'

/** What all of this machine's, or this container's, engines may use together. */
export function usableMebibytes(): number {
  return (0.8 * Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY)) / 2 ** 20
}
