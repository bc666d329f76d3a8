import { basename, join } from 'node:path'
import type { RunEvent } from '../core/api/events.ts'
import { failureOf, type RunFailure } from '../core/api/run-record.ts'
import { checkEngineOptions } from '../job/options.ts'
import { Workspace } from '../project/workspace.ts'
import { queueAddress } from '../workflow/queue/address.ts'
import type { Perform } from '../workflow/queue/delivery.ts'
import { QueueWorker } from '../workflow/queue/worker.ts'
import { ChildDied } from './children/child.ts'
import { Children, defaultSlots } from './children/children.ts'
import { type Log, logEnd, logWarning } from './log.ts'

export interface WorkerOptions {
  readonly folder: string
  readonly queue: string
  readonly concurrency: number | undefined
  /** For each job whose run names no number. */
  readonly threads: number | undefined
  /** The package's `dist`, which holds the children's entry point. */
  readonly builtFolder: string
  readonly log: Log
}

export interface RunningWorker {
  readonly about: { readonly name: string; readonly root: string; readonly queue: string; readonly concurrency: number }
  /** Finishes the work in hand, and stops. */
  close(): Promise<void>
}

function logged(perform: Perform, log: Log): Perform {
  return async (work, hooks) => {
    const facts = { id: work.input.runId, step: work.task === 'step' ? work.input.step : undefined }
    const item = work.task === 'step' && work.input.item !== undefined ? ` [${work.input.item}]` : ''
    const what = work.task === 'step' ? `step ${work.input.step}${item}` : `job ${basename(work.input.folder)}`
    const onEvent = (event: RunEvent): void => {
      logWarning(log, event, facts)
      hooks.onEvent(event)
    }
    log('info', `${what} started`, { ...facts, status: 'running' })
    try {
      const result = (await perform(work, { ...hooks, onEvent })) as { status: string; error?: RunFailure } | undefined
      logEnd(log, what, result ?? { status: 'interrupted' }, facts)
      return result
    } catch (error) {
      logEnd(log, what, { status: hooks.signal.aborted ? 'cancelled' : 'interrupted', error: failureOf(error) }, facts)
      throw error
    }
  }
}

/** A worker of the queue. It does its work as a server does, in warm child processes. */
export async function startWorker(options: WorkerOptions): Promise<RunningWorker> {
  const { concurrency = defaultSlots(), threads, log } = options
  checkEngineOptions({ threads })
  const address = queueAddress(options.queue)
  const { root } = await Workspace.open(options.folder)
  const children = new Children(join(options.builtFolder, 'chunks', 'child.js'), concurrency, address.lease)

  const perform: Perform = (work, hooks) =>
    (work.task === 'step'
      ? children.runStep({ ...work.input, threads: work.input.threads ?? threads }, hooks)
      : children.jobs.run('run', { ...work.input, threads, memory: children.memoryShare, isRecorded: false }, hooks)
    ).catch((error: unknown) => (error instanceof ChildDied && error.wasDeserted ? undefined : Promise.reject(error)))

  const worker = new QueueWorker({
    address,
    root,
    concurrency,
    perform: logged(perform, log),
    warn: (message) => log('warning', message),
  })
  const close = (): Promise<void> => worker.close().finally(() => children.close())
  await worker.start().catch((error: unknown) => close().then(() => Promise.reject(error)))
  return { about: { name: worker.name, root, queue: address.shown, concurrency }, close }
}
