import { join } from 'node:path'
import { checkEngineOptions } from '../job/options.ts'
import { Workspace } from '../project/workspace.ts'
import { queueAddress } from '../workflow/queue/address.ts'
import type { Perform } from '../workflow/queue/delivery.ts'
import { QueueWorker } from '../workflow/queue/worker.ts'
import { ChildDied } from './children/child.ts'
import { Children, defaultSlots } from './children/children.ts'

export interface WorkerOptions {
  readonly folder: string
  readonly queue: string
  readonly concurrency: number | undefined
  /** For each job whose run names no number. */
  readonly threads: number | undefined
  /** The package's `dist`, which holds the children's entry point. */
  readonly builtFolder: string
  warn(message: string): void
}

export interface RunningWorker {
  readonly about: { readonly name: string; readonly root: string; readonly queue: string; readonly concurrency: number }
  /** Finishes the work in hand, and stops. */
  close(): Promise<void>
}

/** A worker of the queue. It does its work as a server does, in warm child processes. */
export async function startWorker(options: WorkerOptions): Promise<RunningWorker> {
  const { concurrency = defaultSlots(), threads, warn } = options
  checkEngineOptions({ threads })
  const address = queueAddress(options.queue)
  const { root } = await Workspace.open(options.folder)
  const children = new Children(join(options.builtFolder, 'child.js'), concurrency, address.lease)

  const perform: Perform = (work, hooks) =>
    (work.task === 'step'
      ? children.runStep({ ...work.input, threads: work.input.threads ?? threads }, hooks)
      : children.jobs.run('run', { ...work.input, threads, memory: children.memoryShare, isRecorded: false }, hooks)
    ).catch((error: unknown) => (error instanceof ChildDied && error.wasDeserted ? undefined : Promise.reject(error)))

  const worker = new QueueWorker({ address, root, concurrency, perform, warn })
  const close = (): Promise<void> => worker.close().finally(() => children.close())
  await worker.start().catch((error: unknown) => close().then(() => Promise.reject(error)))
  return { about: { name: worker.name, root, queue: address.shown, concurrency }, close }
}
