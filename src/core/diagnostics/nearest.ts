import { distance } from 'fastest-levenshtein'
import { listed, quoted } from './wording.ts'

const LONGEST_NAME = 200

export function nearest(name: string, candidates: readonly string[]): string | undefined {
  const wanted = name.toLowerCase().slice(0, LONGEST_NAME)
  let best: string | undefined
  let bestDistance = Math.max(2, Math.floor(wanted.length / 3)) + 1
  for (const candidate of candidates) {
    const apart = distance(wanted, candidate.toLowerCase().slice(0, LONGEST_NAME))
    if (apart < bestDistance && apart < Math.max(wanted.length, candidate.length)) {
      best = candidate
      bestDistance = apart
    }
  }
  return best
}

/** A hint for an unknown name: the nearest valid one, or else the valid ones. `kind` is a plural. */
export function suggest(name: string, candidates: readonly string[], kind: string): string {
  const close = nearest(name, candidates)
  if (close !== undefined) return `Did you mean ${quoted(close)}?`
  return candidates.length > 0 ? `The ${kind} are ${listed(candidates, 30)}.` : `There are no ${kind}.`
}
