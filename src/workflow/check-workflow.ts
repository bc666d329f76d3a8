import { existsSync } from 'node:fs'
import { type Diagnostic, diagnosticsOf, HydraError, placed, problem } from '../core/diagnostics/diagnostic.ts'
import { childOf } from '../core/manifest/entries.ts'
import type { WorkflowStep } from '../core/manifest/read-workflow-step.ts'
import { type Node, spanOf } from '../core/manifest/tree.ts'
import { upstreamOf } from '../core/manifest/workflow-graph.ts'
import type { TRIGGER_TYPES } from '../core/manifest/workflow-settings.ts'
import type { Bindings } from '../core/placeholders/placeholder.ts'
import type { Secrets } from '../core/placeholders/secrets.ts'
import { validateJob } from '../job/validate-job.ts'
import { checkBindingOptions } from '../project/bindings.ts'
import { loadParameters, undeclaredParameter } from '../project/environments.ts'
import { placesOf } from '../project/places.ts'
import { Semaphore } from '../storage/semaphore.ts'
import { bindAhead } from './bind-ahead.ts'
import { unknownParameters } from './check-names.ts'
import { compileTest } from './evaluate.ts'
import type { RunFacts } from './executor.ts'
import { checkLoopParameters } from './loop-parameters.ts'
import { type OpenedWorkflow, type OpenOptions, openWorkflow } from './open-workflow.ts'
import { jobFolderOf, jobFoldersOf } from './step-bindings.ts'

export interface WorkflowOutline {
  readonly name: string
  readonly trigger: (typeof TRIGGER_TYPES)[number]
  readonly steps: readonly string[]
  /** Left out when there are none. */
  readonly warnings?: readonly Diagnostic[]
}

const valueAt = (step: WorkflowStep, key: string): Node => childOf(step.node, key)?.value ?? step.node

/** Throws a `HydraError` with the workflow's own problems, and all that `check` finds in its steps. */
async function checkSteps(
  { workflow, places }: OpenedWorkflow,
  check: (step: WorkflowStep) => Promise<void>,
): Promise<void> {
  const semaphore = new Semaphore(8)
  async function checkAll(step: WorkflowStep): Promise<void> {
    if (step.enabled) await checkLoopParameters(step, places)
    await check(step)
  }
  const found = await Promise.all(
    [...workflow.steps.values()].map((step) => semaphore.run(() => checkAll(step)).then(() => [], diagnosticsOf)),
  )
  const distinct = new Map<string, Diagnostic>(
    [...workflow.diagnostics, ...found.flat()].map((one) => [JSON.stringify(one), one]),
  )
  if (distinct.size > 0) throw new HydraError([...distinct.values()])
}

async function validateJobOf(step: WorkflowStep, { places }: OpenedWorkflow): Promise<void> {
  if (step.job === undefined || !step.enabled) return
  const folder = jobFolderOf(step, places)
  const span = spanOf(valueAt(step, 'job'))
  if (!existsSync(folder))
    throw problem(`there is no job at ${folder}`, { span, hint: "job starts at the folder of the workflow's file." })
  await validateJob(folder, { workingFolder: places.workingFolder }).catch((error: unknown) =>
    Promise.reject(placed(error, { span })),
  )
  const params = valueAt(step, 'params')
  if (params === step.node || params.kind !== 'map') return
  const declared = await loadParameters(placesOf(folder, places.workingFolder))
  for (const [name, { key }] of params.entries)
    if (!declared.has(name)) throw undeclaredParameter(name, declared.keys(), key)
}

/** Checks a workflow and the manifests of its jobs. Needs no secret. Throws a `HydraError`. */
export async function validateWorkflow(file: string, options: OpenOptions = {}): Promise<WorkflowOutline> {
  const opened = await openWorkflow(file, options)
  const { trigger, steps } = opened.workflow
  const unknownIn = await unknownParameters(opened)
  await checkSteps(opened, async (step) => {
    await validateJobOf(step, opened)
    if (step.isBuild && step.enabled) await (await import('./check-order.ts')).checkBuildStep(step, opened)
    if (unknownIn(step).length > 0) throw new HydraError(unknownIn(step))
  })
  await checkBindingOptions(opened.places, { env: trigger.env })
  const warnings = await (await import('./check-order.ts')).raceWarnings(opened)
  return {
    name: opened.name,
    trigger: trigger.type,
    steps: [...steps.keys()],
    ...(warnings.length > 0 && { warnings }),
  }
}

/** Throws unless each name is declared by the project, or by one of the workflow's jobs. */
export async function checkParameterNames(
  { workflow, places }: OpenedWorkflow,
  names: readonly string[],
): Promise<void> {
  const declared = new Set<string>()
  for (const folder of [places.jobFolder, ...(await jobFoldersOf(workflow.steps.values(), places))]) {
    if (names.every((name) => declared.has(name))) return
    for (const name of (await loadParameters(placesOf(folder, places.workingFolder))).keys()) declared.add(name)
  }
  for (const name of names) if (!declared.has(name)) throw undeclaredParameter(name, declared)
}

/**
 * Everything that `validateWorkflow` checks, and that each step has the values that it needs. A step that a test may
 * skip, or that waits for a value from another, is judged when its turn comes.
 */
export async function checkBeforeRun(
  opened: OpenedWorkflow,
  facts: RunFacts,
  bindings: Bindings,
  secrets: Secrets,
): Promise<void> {
  const { workflow, places } = opened
  const all = [...workflow.steps.values()]
  const gates = all.filter((step) => step.node.entries.has('when') || step.action?.name === 'condition')
  const setters = all.filter((step) => step.action?.name === 'set_param')

  await checkSteps(opened, async (step) => {
    if (!step.enabled) return
    if (workflow.diagnostics.length > 0) return validateJobOf(step, opened)
    const upstream = gates.length + setters.length > 0 ? upstreamOf(step, workflow.steps) : new Set()
    const follows = (others: readonly WorkflowStep[]): boolean => others.some(({ name }) => upstream.has(name))
    const when = valueAt(step, 'when')
    const waitsForValues =
      follows(setters) ||
      step.placeholders.some(({ placeholder }) => placeholder.kind === 'step' || placeholder.kind === 'run')
    if (when.kind === 'scalar' && when.text && !waitsForValues && !follows(gates))
      at(when, () => compileTest(when.text, bindings))
    // Binding also registers the step's secrets, so that they are masked when the run's record is first saved.
    const failure = await bindAhead(step, places, facts, secrets, bindings).catch((error: unknown) =>
      placed(error, { span: spanOf(valueAt(step, 'name')) }),
    )
    if (!failure) return
    await validateJobOf(step, opened)
    if (step.node.entries.has('when') || follows(gates)) return
    const forEach = childOf(step.node, 'for_each')?.value
    const values = childOf(forEach, 'values')?.value
    if (!waitsForValues && (!forEach || (values?.kind === 'list' && values.items.length > 0))) throw failure
    for (const { placeholder, node } of step.placeholders)
      if (placeholder.kind !== 'param' || !(forEach || follows(setters))) at(node, () => bindings.resolve(placeholder))
  })
}

function at(node: Node, check: () => unknown): void {
  try {
    check()
  } catch (error) {
    throw placed(error, { span: spanOf(node) })
  }
}
