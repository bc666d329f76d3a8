import { HydraError } from '../core/diagnostics/diagnostic.ts'
import { type DraftStep, type DraftStream, streamsIn } from '../core/manifest/read-draft.ts'
import type { Operation } from '../core/operations/operation.ts'
import { withoutRows } from '../core/relation/relation.ts'
import { EngineError } from '../engine/engine.ts'
import { hasEffect, type OpenedDraft, planStream } from './open-draft.ts'
import type { Preview } from './preview-rows.ts'
import type { Session } from './session.ts'

/** How many rows are tried before the whole source is read. A server is asked once, and for fewer. */
const FILE_SAMPLES = [10_000, 100_000]
const SERVER_SAMPLES = [1000]

/** A step that makes the first rows of its result from the first rows of its input, if there can be one. */
function onFirstRows(step: DraftStep): DraftStep | undefined {
  const { operation } = step
  if (operation.reach === 'row' || operation.reach === 'earlier-rows') return step
  const settings = operation.onFirstRows?.(step.settings)
  if (settings === undefined) return undefined
  // Their rows come after all of the input's, so only their columns count.
  const plan: Operation['plan'] = (input, given, context) =>
    operation.plan(input, given, { ...context, inputs: context.inputs.map(({ columns }) => withoutRows(columns)) })
  return { ...step, settings, operation: operation.appendsInputs ? { ...operation, plan } : operation }
}

/** Previews a stream from as little of its source as gives the right first rows. */
export async function fromTheStart(
  opened: OpenedDraft,
  stream: DraftStream,
  session: Session,
  limit: number,
  preview: (stream: DraftStream) => Promise<Preview>,
): Promise<Preview> {
  const { from } = stream
  const { sources, signal } = session
  const { endpoint } = opened.job.sources.get(from) ?? {}
  const steps = stream.steps.flatMap((step) => onFirstRows(step) ?? [])
  const isReadOnce = streamsIn(stream).filter((other) => other.from === from).length === 1 && !hasEffect(opened, from)
  const samples = endpoint?.place === 'local file' ? FILE_SAMPLES : SERVER_SAMPLES
  session.hasData = true
  for (const size of isReadOnce && steps.length === stream.steps.length ? samples : []) {
    const sampledRows = Math.max(size, limit + 1)
    sources.requests.set(from, { limit: sampledRows })
    if ((await (await sources.read(from)).count()) < sampledRows) return preview(stream)
    // A failure may be one that the rest of the source settles, such as a date that can be read in two ways.
    const found = await preview({ from, steps }).catch((error: unknown) => {
      signal.throwIfAborted()
      if (!(error instanceof HydraError || error instanceof EngineError)) throw error
    })
    if (found?.hasMore)
      return { ...found, sampledRows, ...(found.profiled && { profiled: { ...found.profiled, isWhole: false } }) }
    sources.requests.delete(from)
    sources.forget(from)
  }
  if (endpoint?.abilities.readsSelectively) {
    session.hasData = false
    sources.takesSamples = false
    sources.narrowTo(await planStream(opened.job, stream, session, true))
    session.hasData = true
  }
  return preview(stream)
}
