import { keepPreviousData, useQuery } from '@tanstack/react-query'
import { useMemo } from 'react'
import type { Diagnostic } from '../../../src/core/diagnostics/diagnostic.ts'
import { isSame } from '../../../src/core/manifest/edit/index.ts'
import { call } from '../api/client.ts'
import { useDebounced } from '../ui/use-debounced.ts'
import { graphOf, type NodeId, POLICY_KEYS, policyOf, scopeOf, stepAt, type WorkflowDocument } from './model/index.ts'
import type { WorkflowDraft } from './workflow-draft.ts'

/** What `hdrctl workflow validate` would say of the workflow as it stands. */
export interface Checks {
  readonly byNode: ReadonlyMap<NodeId, readonly Diagnostic[]>
  readonly inText: readonly Diagnostic[]
  /** Those that belong to no step. */
  readonly elsewhere: readonly Diagnostic[]
}

/** It may be about the text as it was a moment ago, and its places are in that text. */
interface Answer {
  readonly text: string
  readonly diagnostics: readonly Diagnostic[]
}

function sorted(document: WorkflowDocument, name: string, { text, diagnostics }: Answer): Checks {
  const asked = text === document.text ? document : { ...document, text }
  const graph = graphOf(document)
  const byNode = new Map<NodeId, Diagnostic[]>()
  const add = (id: NodeId, diagnostic: Diagnostic) => byNode.set(id, [...(byNode.get(id) ?? []), diagnostic])
  const inText = diagnostics.filter(({ span }) => span?.file.replace(/\.ya?ml$/, '') === `workflows/${name}`)
  const elsewhere: Diagnostic[] = []
  for (const diagnostic of diagnostics) {
    const { span } = diagnostic
    const own = span && inText.includes(diagnostic) && stepAt(asked, span)
    const steps = own ? [own] : graph.steps.filter(({ job }) => job && span?.file.startsWith(`jobs/${job}/`))
    for (const { id } of steps)
      add(id, own ? diagnostic : { ...diagnostic, message: `In ${span?.file}: ${diagnostic.message}` })
    if (steps.length === 0) elsewhere.push(diagnostic)
  }
  for (const step of graph.steps) {
    for (const key of POLICY_KEYS) {
      const scope = scopeOf(graph, step, key)
      if (!scope || isSame(policyOf(scope), step.settings.get(key))) continue
      const message = `This step sits in ${scope.name}, but the file gives it another ${key}, and the file is what runs`
      add(step.id, { severity: 'warning', message })
    }
  }
  return { byNode, inText: asked === document ? inText : [], elsewhere }
}

export function useChecks({ source: { project, name } }: WorkflowDraft, document: WorkflowDocument): Checks {
  const text = useDebounced(document.text, 200)
  const { data } = useQuery({
    queryKey: ['validateWorkflow', project, name, text],
    placeholderData: keepPreviousData,
    gcTime: 0,
    queryFn: async ({ signal }) => ({
      text,
      ...(await call('validateWorkflow', { project, workflow: name, body: { text } }, { signal })),
    }),
  })
  return useMemo(() => sorted(document, name, data ?? { text: document.text, diagnostics: [] }), [document, name, data])
}
