import type { StepRun, StepStatus } from '../../../src/core/api/run-record.ts'
import { counted } from '../../../src/core/diagnostics/wording.ts'
import { valueIn } from '../../../src/core/manifest/edit/index.ts'
import { retrySettings } from '../../../src/core/manifest/workflow-settings.ts'
import { fieldsOf } from '../../../src/core/settings/fields.ts'
import type { Activity, CanvasEdge, CanvasNode } from '../canvas/types.ts'
import { explained } from '../code/marks.ts'
import { listOf, textOf } from '../forms/values.ts'
import { rowsOfStep } from '../logs/run-status.tsx'
import { lookOf } from './catalog.ts'
import type { Checks } from './checks.ts'
import {
  ancestorsOf,
  type Container,
  type Graph,
  linkId,
  nodesOf,
  parentOf,
  policyOf,
  type Step,
} from './model/index.ts'

/** The settings that say most about an action, in the order in which one is looked for. */
const TELLING = ['message', 'seconds', 'path', 'url', 'to', 'command', 'file_path', 'expr', 'name']

const ACTIVITIES: Record<StepStatus, Activity> = {
  pending: 'waiting',
  running: 'running',
  succeeded: 'succeeded',
  failed: 'failed',
  skipped: 'skipped',
  cancelled: 'stopped',
  interrupted: 'stopped',
}

function stepGist({ settings, action, job, name }: Step, run: StepRun | undefined): string[] {
  const rows = run && rowsOfStep(run)
  const runOn = textOf(settings.get('run_on'))
  const telling =
    action && TELLING.map((key) => valueIn(settings, ['params', key])).find((value) => value !== undefined)
  return [
    settings.get('enabled') === false ? 'disabled' : '',
    { failure: 'on failure', always: 'always' }[runOn] ?? '',
    settings.has('for_each') ? 'for each' : '',
    rows === undefined ? '' : counted(rows, 'row'),
    run?.status === 'running' && run.attempts > 1 ? `attempt ${run.attempts}` : '',
    job === name ? '' : (job ?? textOf(settings.get('job'))),
    listOf(telling).map(textOf).join(', ') + (action === 'delay' && telling !== undefined ? ' s' : ''),
  ]
}

function containerGist(container: Container): string[] {
  const policy = policyOf(container)
  if (container.kind !== 'retry_scope') return [policy === null ? '' : `on failure: ${textOf(policy)}`]
  const [max, delay] = ['max', 'delay'].map(
    (key) => textOf(valueIn(policy, [key])) || String(fieldsOf(retrySettings).get(key)?.defaultValue),
  )
  return [`${max} ${max === '1' ? 'retry' : 'retries'}, ${delay} s apart`]
}

export function canvasNodes(graph: Graph, { byNode }: Checks, runs: readonly StepRun[]): CanvasNode[] {
  const runOf = new Map(runs.map((run) => [run.name, run]))
  // The canvas needs a container before what it holds.
  const outerFirst = graph.containers.toSorted(
    (one, other) => ancestorsOf(graph, one).length - ancestorsOf(graph, other).length,
  )
  return [...outerFirst, ...graph.steps].map((node) => {
    const { id, name, x, y, width, height } = node
    const { label, icon, tone } = lookOf(node)
    const parent = parentOf(graph, node)
    const isStep = node.kind === 'step'
    const run = isStep ? runOf.get(name) : undefined
    const needsSetup = isStep && !node.isReady
    const problem = byNode.get(id)?.map(explained).join('\n')
    return {
      id,
      position: { x: x - (parent?.x ?? 0), y: y - (parent?.y ?? 0) },
      ...(parent && { parentId: parent.id }),
      ...(!isStep && { type: 'container', width, height }),
      ariaLabel: [name, label, parent && `in ${parent.name}`, needsSetup ? 'needs setup' : problem, run?.status]
        .filter(Boolean)
        .join(', '),
      data: {
        title: name,
        subtitle: (isStep
          ? [label, ...stepGist(node, run)]
          : [name.startsWith(node.kind) ? '' : label, ...containerGist(node)]
        )
          .filter(Boolean)
          .join(' · '),
        icon,
        tone,
        inputs: 1,
        hasOutput: true,
        needsSetup,
        problem,
        isIdle: isStep && node.settings.get('enabled') === false,
        activity: run && ACTIVITIES[run.status],
      },
    }
  })
}

export function canvasEdges(graph: Graph): CanvasEdge[] {
  const names = new Map(nodesOf(graph).map(({ id, name }) => [id, name]))
  const alerts = new Set(graph.steps.filter(({ settings }) => settings.get('run_on') === 'failure').map(({ id }) => id))
  return graph.edges.map((edge) => ({
    id: linkId(edge),
    source: edge.from,
    target: edge.to,
    targetHandle: '0',
    ...(alerts.has(edge.to) && { className: 'on-failure' }),
    ariaLabel: `Edge from ${names.get(edge.from)} to ${names.get(edge.to)}`,
  }))
}
