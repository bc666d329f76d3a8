import { type Path, readValue, removeValue, setValue } from '../../../../src/core/manifest/edit/index.ts'
import { dependsOn, graphOf } from './graph.ts'
import { dependenciesOf, hasCycle, policyOf, scopeOf, touchesContainer } from './nesting.ts'
import {
  type Drawing,
  type Layout,
  linkId,
  POLICY_KEYS,
  STEPS,
  type Step,
  stepId,
  type WorkflowDocument,
} from './types.ts'

export interface Change extends Partial<Drawing> {
  /** Needed when steps come, go or are renamed. It holds them in the order of `steps`. */
  readonly text?: string
  readonly counter?: number
}

function layoutOf(drawing: Drawing, counter: number): Layout {
  const outer = drawing.edges.filter((edge) => touchesContainer(drawing, edge))
  const implied = new Set(outer.flatMap((edge) => dependenciesOf(drawing, edge)).map(linkId))
  return {
    version: 1,
    counter,
    steps: drawing.steps.map(({ name, x, y }) => ({ name, x, y })),
    containers: drawing.containers,
    links: [...outer, ...drawing.edges.filter((edge) => implied.has(linkId(edge)))],
  }
}

const put = (text: string, path: Path, names: readonly string[]): string =>
  names.length > 0 ? setValue(text, path, names) : removeValue(text, path)

/** A name that was no step's before is a mistake for the user to mend, and stays. */
function withDependencies(original: string, before: Drawing, after: Drawing): string {
  const wanted = after.edges.flatMap((edge) => dependenciesOf(after, edge))
  const names = new Map([...before.steps, ...after.steps].map(({ id, name }) => [id, name]))
  return after.steps.reduce((text, step, index) => {
    const own = wanted.flatMap(({ from, to }) => (to === step.id ? (names.get(from) ?? []) : []))
    const old = dependsOn(step)
    const kept = old.filter((name) => own.includes(name) || !names.has(stepId(name)))
    const added = [...new Set(own)].filter((name) => !old.includes(name))
    if (kept.length === old.length && added.length === 0) return text
    return put(text, [...STEPS, index, 'depends_on'], [...kept, ...added])
  }, original)
}

/** Only a step whose scope has changed is touched, so what was written by hand stays. */
function withPolicies(original: string, before: Drawing, after: Drawing): string {
  const earlier = new Map<string, Step>(before.steps.map((step) => [step.id, step]))
  let text = original
  for (const [index, step] of after.steps.entries()) {
    for (const key of POLICY_KEYS) {
      const old = earlier.get(step.id)
      const [was, now] = [old && scopeOf(before, old, key), scopeOf(after, step, key)]
      if (was?.policy === now?.policy) continue
      const path = [...STEPS, index, key]
      if (now) text = setValue(text, path, policyOf(now))
      else if (readValue(text, path) !== undefined) text = removeValue(text, path)
    }
  }
  return text
}

/** Changes what is drawn, and makes the text say the same. Gives the very same document if that would add a cycle. */
export function edit(document: WorkflowDocument, change: (drawing: Drawing) => Change): WorkflowDocument {
  const before = graphOf(document)
  if (before.fault) return document
  const { text = document.text, counter = document.layout.counter, ...parts } = change(before)
  const after = { ...before, ...parts }
  if (hasCycle(after) && !hasCycle(before)) return document
  return { text: withDependencies(withPolicies(text, before, after), before, after), layout: layoutOf(after, counter) }
}
