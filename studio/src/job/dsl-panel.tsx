import { useMemo, useState } from 'react'
import { MANIFEST_NAMES, type ManifestName } from '../../../src/core/manifest/read-job.ts'
import { YamlFile } from '../code/yaml-file.tsx'
import { Tabs } from '../ui/choices.tsx'
import { Notice } from '../ui/feedback.tsx'
import type { JobDraft } from './job-draft.ts'
import type { Checks } from './live/checks.ts'
import type { Typing } from './live/use-typing.ts'
import { graphOf, type JobDocument, manifestOf, replaceText } from './model/index.ts'

const LABELS: Record<ManifestName, string> = {
  sources: 'Sources',
  transformations: 'Transformations',
  destinations: 'Destinations',
  pipeline: 'Pipeline',
}

interface DslPanelProps {
  draft: JobDraft
  document: JobDocument
  checks: Checks
  typing: Typing
}

/** The four manifests as text. */
export function DslPanel({ draft, document, checks, typing }: DslPanelProps) {
  const graph = graphOf(document)
  const [manifest, setManifest] = useState(graph.broken[0] ?? 'sources')
  const text = document.texts[manifest]
  const problems = useMemo(
    () => (graph.isValid ? checks.inTexts : graph.problems).filter((one) => manifestOf(one.span) === manifest),
    [graph, checks.inTexts, manifest],
  )
  const choices = MANIFEST_NAMES.map((value) => ({
    value,
    label: (
      <>
        {LABELS[value]}
        {graph.broken.includes(value) && (
          <span className="dot" data-tone="danger" role="img" aria-label="(has an error)" />
        )}
      </>
    ),
  }))
  const edit = (typed: string): void => {
    typing.goOn()
    draft.edit((now) => replaceText(now, manifest, typed), manifest)
  }
  return (
    <aside className="side-panel" aria-label="Hydra DSL" onBlur={() => window.document.hasFocus() && typing.end()}>
      <Tabs label="Manifests" choices={choices} value={manifest} onChange={setManifest}>
        <YamlFile name={`${manifest}.yaml`} text={text} problems={problems} isBroken={!graph.isValid} onChange={edit} />
        {typing.asked !== document && graph.isValid && (
          <Notice tone="neutral">No server is called until you save, or leave this text.</Notice>
        )}
      </Tabs>
    </aside>
  )
}
