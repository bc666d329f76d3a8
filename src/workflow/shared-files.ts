import { mainStream } from '../job/pipeline.ts'
import { allStreams, largeAmong, type ParsedFiles, parsedFilesIn } from '../job/reuse/parsed-files.ts'
import type { BoundJob } from '../job/session.ts'
import { Slots } from '../job/slots.ts'
import type { StepExecutor, StepHooks, StepOutcome, StepRequest } from './executor.ts'

/** A table is filled for this many steps' columns. One that comes later and needs more has it filled again. */
const MOST_LOOKED_AHEAD = 16

/**
 * The files that a job could share with others. Jobs that share take turns, which costs nothing while the engine keeps
 * every core busy, but would hold the rest up behind one that waits for a server.
 */
export function filesToShare(bound: BoundJob): ParsedFiles[] {
  const { pipeline, steps, sources } = bound.job
  if (!pipeline) return []
  const stream = mainStream(bound.job)
  const isLocal = (end: { endpoint: { place: string } } | undefined): boolean => end?.endpoint.place === 'local file'
  const writesLittle = steps.some(({ operation }) => operation.reach === 'all-rows')
  const staysBusy = allStreams(stream).every(({ from }) => isLocal(sources.get(from)))
  return staysBusy && (isLocal(pipeline.to) || writesLittle) ? parsedFilesIn(bound, stream) : []
}

/** For each job step, what it reads: once, or for the first two items of its `for_each`. */
export type StepFiles = ReadonlyMap<string, readonly (readonly ParsedFiles[])[]>

/** Has the jobs of a run that read the same large file take turns in one process, which keeps the file for them. */
export class SharingExecutor implements StepExecutor {
  readonly mostItemsAtOnce: number | undefined
  readonly #inner: StepExecutor
  readonly #runId: string
  readonly #leastBytes: number
  readonly #turns = new Slots(1)
  /** The steps that have not ended, each with those of its files that another task reads too. */
  readonly #waiting = new Map<string, { files: ParsedFiles[]; repeated: Set<string> }>()
  #hasKept = false
  #closing: Promise<void> | undefined

  constructor(inner: StepExecutor, runId: string, read: StepFiles, leastBytes: number) {
    this.mostItemsAtOnce = inner.mostItemsAtOnce
    this.#inner = inner
    this.#runId = runId
    this.#leastBytes = leastBytes
    const readers = new Map<string, number>()
    for (const task of [...read.values()].flat())
      for (const key of new Set(task.map(({ key }) => key))) readers.set(key, (readers.get(key) ?? 0) + 1)
    for (const [step, [first = [], second = []]] of inner.release ? read : []) {
      const files = first.filter(({ key }) => (readers.get(key) ?? 0) > 1)
      if (files.length > 0) this.#waiting.set(step, { files, repeated: new Set(second.map(({ key }) => key)) })
    }
  }

  async run(request: StepRequest, hooks: StepHooks): Promise<StepOutcome> {
    // An earlier step may have written them, so they are measured only now.
    const large = await largeAmong(this.#waiting.get(request.step)?.files ?? [], this.#leastBytes)
    if (large.length === 0) return this.#inner.run(request, hooks)
    this.#hasKept = true
    return this.#turns.run(() => {
      const readers = [...this.#waiting].filter(([step, { files, repeated }]) =>
        large.some(({ key }) => (step === request.step ? repeated.has(key) : files.some((one) => one.key === key))),
      )
      const shares = {
        sources: large.map(({ name }) => name),
        with: readers.slice(0, MOST_LOOKED_AHEAD).map(([step]) => step),
      }
      return this.#inner.run({ ...request, shares }, hooks)
    }, hooks.signal)
  }

  /** After the last step that shares a file, nothing is kept. */
  ended(step: string): void {
    if (this.#waiting.delete(step) && this.#waiting.size === 0) void this.close()
  }

  /** A failure to tidy up does not change how the run ended. */
  close(): Promise<void> {
    this.#closing ??= this.#release().catch(() => undefined)
    return this.#closing
  }

  async #release(): Promise<void> {
    if (this.#hasKept) await this.#inner.release?.(this.#runId)
  }
}
