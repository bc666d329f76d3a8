import { HydraError } from '../../core/diagnostics/diagnostic.ts'
import { DestinationFailure } from '../outlet.ts'
import type { Arrival } from './inbox.ts'

/**
 * Whether the rows of the main source may be the cause. They are not if the destination, another source, a server that a
 * step asks, or the machine has failed.
 */
export function mayBeFaultOfFile(error: unknown, source: string): boolean {
  if (!(error instanceof HydraError) || error instanceof DestinationFailure) return false
  for (let cause = error.cause; cause instanceof Error; cause = cause.cause) if ('syscall' in cause) return false
  return error.diagnostics.every(({ severity, step = '' }) => {
    if (severity === 'warning') return true
    return step === `source ${source}` || (/^(?:step|destination) /.test(step) && !step.includes('(request)'))
  })
}

/** Whether an error is plainly about this file: the source could not read it, or a step names a place in it. */
export function blames({ diagnostics }: HydraError, { copy }: Arrival, source: string): boolean {
  return diagnostics.some(({ step, message }) => step === `source ${source}` || message.includes(`(${copy.name}`))
}

/**
 * The files that fail on their own, among some that have failed together. It halves them, so a few bad files among
 * thousands take a few dozen trials. `failureOf` makes a trial, which commits nothing.
 */
export async function findBadFiles(
  arrivals: readonly Arrival[],
  failure: HydraError,
  failureOf: (some: readonly Arrival[]) => Promise<HydraError | undefined>,
): Promise<[Arrival, HydraError][]> {
  if (arrivals.length === 1) return [[arrivals[0] as Arrival, failure]]
  const middle = arrivals.length >> 1
  let bad: [Arrival, HydraError][] = []
  for (const half of [arrivals.slice(0, middle), arrivals.slice(middle)]) {
    const own = await failureOf(half)
    if (own) bad = bad.concat(await findBadFiles(half, own, failureOf))
  }
  return bad
}
