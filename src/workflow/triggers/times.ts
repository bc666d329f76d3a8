import { Cron } from 'croner'

export interface Times {
  readonly cron: string
  /** By default, the machine's. */
  readonly timezone?: string | undefined
}

export const zoneOf = ({ timezone }: Times): string => timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone

/**
 * Up to `most` times after `after`, and not after `until`. A daily time that the clocks skip comes when they have
 * moved, and one that they repeat comes only the first time.
 */
export function timesAfter(times: Times, after: Date, most: number, until?: Date): Date[] {
  const cron = new Cron(times.cron, { timezone: zoneOf(times) })
  const found: Date[] = []
  while (found.length < most) {
    const next = cron.nextRun(found.at(-1) ?? after)
    if (!next || (until && next > until)) break
    found.push(next)
  }
  return found
}

/** The day of a time in the schedule's zone, as `2025-03-04`. */
export const dayOf = (times: Times, time: Date): string => time.toLocaleDateString('sv', { timeZone: zoneOf(times) })
