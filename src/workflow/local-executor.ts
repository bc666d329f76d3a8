import { jobsSideBySide } from '../job/memory-share.ts'
import { Semaphore } from '../storage/semaphore.ts'
import type { StepExecutor } from './executor.ts'
import { runStep } from './run-step.ts'

/** Runs the steps of one run in this process: jobs within the machine's cores and memory, and actions freely. */
export function localExecutor(): StepExecutor {
  const { count, memory: share } = jobsSideBySide()
  const semaphore = new Semaphore(count)
  return {
    run: (request, hooks) =>
      request.jobRun === undefined
        ? runStep(request, hooks)
        : semaphore.run(() => runStep({ ...request, memory: request.memory ?? share }, hooks), hooks.signal),
  }
}
