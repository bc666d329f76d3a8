import type { RunEvent } from '../core/api/events.ts'
import { failureOf, type JobRun, type RunFailure, type StepRun, type TaskRun } from '../core/api/run-record.ts'
import { under } from '../core/diagnostics/diagnostic.ts'
import { quoted } from '../core/diagnostics/wording.ts'
import type { WorkflowStep } from '../core/manifest/read-workflow-step.ts'
import type { Bindings } from '../core/placeholders/placeholder.ts'
import { laterRuns, refuseIfLoadedBy } from '../job/later-runs.ts'
import { openJob } from '../job/open-job.ts'
import { placesOf } from '../project/places.ts'
import { Semaphore } from '../storage/semaphore.ts'
import { isTrue } from './evaluate.ts'
import type { RunFacts, StepRequest } from './executor.ts'
import { factsFor, type Item, itemsOf, loopOf } from './for-each.ts'
import { type Progress, taskKey } from './journal.ts'
import type { OpenedWorkflow } from './open-workflow.ts'
import { refuseChangedLoop } from './resume.ts'
import { combined, rowCounts, runTask, type Task, type TaskContext } from './run-task.ts'
import { notRun, type StepRunner } from './schedule-steps.ts'
import { jobFolderOf, jobOptionsOf, stepBindings, withResults } from './step-bindings.ts'

const MOST_ITEMS_AT_ONCE = 64

export interface RunContext extends TaskContext, Pick<StepRequest, 'threads' | 'memory'> {
  readonly opened: OpenedWorkflow
  readonly facts: RunFacts
  readonly bindings: Bindings
  readonly progress: Progress
  onChange(): void
}

/** The steps of one run as they stand, and the running of each. */
export class RunningWorkflow implements StepRunner {
  readonly steps: Map<string, StepRun>
  readonly signal: AbortSignal
  /** The first failure of a step whose `on_failure` is `fail`. */
  failure: RunFailure | undefined
  readonly #context: RunContext
  #firstError: string | undefined

  constructor(context: RunContext) {
    this.steps = new Map([...context.opened.workflow.steps.keys()].map((name) => [name, notRun(name, 'pending')]))
    this.signal = context.signal
    this.#firstError = context.facts.firstError
    this.#context = {
      ...context,
      onEvent: (event) => {
        this.#follow(event)
        context.onEvent(event)
      },
    }
  }

  async run(step: WorkflowStep, parameters: RunFacts['parameters']): Promise<StepRun> {
    const { name } = step
    const { secrets, onError } = this.#context
    const carried = this.#carried(step, taskKey(name))
    if (carried) return { ...carried, name }
    try {
      return { name, ...(await this.#runAnew(step, parameters)) }
    } catch (error) {
      const masked = secrets.maskError(error)
      onError?.(masked)
      return { ...notRun(name, 'failed'), error: failureOf(masked) }
    }
  }

  ended(given: StepRun): void {
    const { opened, secrets, onEvent, onChange } = this.#context
    const { name } = given
    const result = { ...secrets.maskData(given), name, ...(given.sets && { sets: given.sets }) }
    this.steps.set(name, result)
    if (result.status === 'failed') {
      const label = `step ${quoted(name)}`
      const message = `${label} failed: ${result.error?.message}`
      this.#firstError ??= message
      const diagnostics = under(label, result.error?.diagnostics ?? [])
      if (opened.workflow.steps.get(name)?.on_failure === 'fail')
        this.failure = {
          message: this.failure?.message ?? message,
          diagnostics: [...(this.failure?.diagnostics ?? []), ...diagnostics],
        }
    }
    onEvent({ kind: 'step-ended', step: name, result })
    onChange()
  }

  #follow(event: RunEvent): void {
    if (event.kind !== 'step-started') return
    const { startedAt = event.startedAt, attempts = 0 } = this.steps.get(event.step) ?? {}
    this.steps.set(event.step, {
      name: event.step,
      status: 'running',
      attempts: Math.max(attempts, event.attempt),
      startedAt,
      worker: event.worker,
    })
    this.#context.onChange()
  }

  /** The result that a resume keeps. A `run_on: failure` step is never kept, since it must tell of a new failure. */
  #carried(step: WorkflowStep, key: string): TaskRun | undefined {
    const earlier = step.run_on === 'failure' ? undefined : this.#context.progress.succeeded.get(key)
    return earlier && { ...earlier, isCarriedOver: true }
  }

  /** The failure of a resumed job whose rows one of the `later` runs has appended already. */
  async #refusal(step: WorkflowStep, facts: RunFacts, later: readonly JobRun[]): Promise<TaskRun | undefined> {
    if (later.length === 0) return undefined
    const { secrets, opened } = this.#context
    const hint = 'To go on without this load, set enabled: false on the step. To load the rows again, start a new run.'
    try {
      const options = await jobOptionsOf(step, opened.places, facts, await stepBindings(opened.places, facts, secrets))
      const job = await openJob(jobFolderOf(step, opened.places), { ...options, secrets })
      await refuseIfLoadedBy(later, job, options.env, hint)
      return undefined
    } catch (error) {
      return { status: 'failed', attempts: 0, error: failureOf(secrets.maskError(error)) }
    }
  }

  async #runAnew(step: WorkflowStep, set: RunFacts['parameters']): Promise<Omit<StepRun, 'name'>> {
    const context = this.#context
    const { opened, secrets, progress, threads, memory, signal } = context
    const named = step.placeholders.flatMap(
      ({ placeholder }) => (placeholder.kind === 'step' && this.steps.get(placeholder.name)) || [],
    )
    const facts: RunFacts = {
      ...context.facts,
      parameters: { ...context.facts.parameters, ...set },
      results: Object.fromEntries(
        named.map(({ name, items, ...result }) => [name, { ...result, ...(items && rowCounts(items)) }]),
      ),
      firstError: this.#firstError,
    }
    const bindings =
      Object.keys(set).length > 0
        ? await stepBindings(opened.places, facts, secrets)
        : withResults(context.bindings, facts)
    const { when, retry, for_each } = step.policies(bindings)
    if (when !== undefined && !(await isTrue(when, bindings)))
      return notRun(step.name, 'skipped', `${quoted(when)} is false`)

    const resumed = progress.runs.length > 0 && !step.action ? [...progress.runs, facts.runId] : []
    const laterRunsOf = (folder: string): Promise<JobRun[]> =>
      laterRuns(placesOf(folder, opened.places.workingFolder), resumed)
    const requestFor = (key: string, item?: Item): Task['request'] => ({
      ...factsFor(item, facts),
      workflow: opened.file,
      digest: opened.digest,
      workingFolder: opened.places.workingFolder,
      step: step.name,
      item: item && secrets.mask(item.label),
      task: { firstRunId: progress.runs[0] ?? facts.runId, key },
      mayHaveCommitted: progress.inDoubt.get(key) ?? progress.hasGap,
      delivered: step.run_on === 'failure' ? undefined : progress.delivered.get(key),
      threads,
      memory,
    })
    if (step.isBuild) {
      const keyOf = (job: string): string => taskKey(step.name, { job })
      const { runBuildStep } = await import('./build-step.ts')
      return runBuildStep(step, {
        places: opened.places,
        options: { ...(await jobOptionsOf(step, opened.places, facts, bindings)), secrets },
        fullRefresh: facts.fullRefresh,
        signal,
        earlier: (name) => this.#carried(step, keyOf(name)),
        warn: (message) => context.onEvent({ kind: 'notice', level: 'warning', message, step: step.name }),
        run: async (name, job) => {
          const request = { ...requestFor(keyOf(name)), item: name, job }
          const refusal = await this.#refusal({ ...step, job }, request, await laterRunsOf(job))
          return refusal ?? runTask({ key: keyOf(name), isJob: true, request, retry }, context)
        },
      })
    }

    const later = await laterRunsOf(jobFolderOf(step, opened.places))
    const run = async (item?: Item): Promise<TaskRun> => {
      const key = taskKey(step.name, item)
      const request = requestFor(key, item)
      const settled = this.#carried(step, key) ?? (await this.#refusal(step, request, later))
      return settled ?? runTask({ key, isJob: !step.action, request, retry }, context)
    }
    const all = for_each ? await itemsOf(for_each, opened.places) : []
    const loop = for_each && loopOf(for_each, all, opened.places)
    if (step.run_on !== 'failure') refuseChangedLoop(progress, step.name, loop)
    if (!loop) return run()

    if (all.length > 0) context.journal({ task: taskKey(step.name), loop })
    if (all.length === 0)
      context.onEvent({
        kind: 'notice',
        level: 'warning',
        message: 'for_each has no items, so nothing was run',
        step: step.name,
      })
    const semaphore = new Semaphore(context.executor.mostItemsAtOnce ?? MOST_ITEMS_AT_ONCE)
    const items = await Promise.all(
      all.map(async (item) => ({ label: item.label, ...(await semaphore.run(() => run(item), signal)) })),
    )
    return { ...combined(items), items }
  }
}
