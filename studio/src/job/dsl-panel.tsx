import { yaml } from '@codemirror/lang-yaml'
import { useMemo, useState } from 'react'
import { MANIFEST_NAMES, type ManifestName } from '../../../src/core/manifest/read-job.ts'
import { CodeEditor } from '../code/code-editor.tsx'
import { explained, marksInFile } from '../code/marks.ts'
import { prefer } from '../theme/preferences.ts'
import { Tabs } from '../ui/choices.tsx'
import { Notice } from '../ui/feedback.tsx'
import type { JobDraft } from './job-draft.ts'
import { type Checks, manifestOf } from './live/checks.ts'
import { graphOf, type JobDocument, replaceText } from './model/index.ts'

const YAML = yaml()
const LABELS: Record<ManifestName, string> = {
  sources: 'Sources',
  transformations: 'Transformations',
  destinations: 'Destinations',
  pipeline: 'Pipeline',
}

/** The four manifests as text. */
export function DslPanel({ draft, document, checks }: { draft: JobDraft; document: JobDocument; checks: Checks }) {
  const graph = graphOf(document)
  const [manifest, setManifest] = useState(graph.broken[0] ?? 'sources')
  const text = document.texts[manifest]
  const problems = useMemo(
    () => (graph.isValid ? checks.inTexts : graph.problems).filter((one) => manifestOf(one) === manifest),
    [graph, checks.inTexts, manifest],
  )
  const marks = useMemo(() => marksInFile(text, problems), [text, problems])
  const edit = (typed: string): void => {
    // Opened by a mistake in the text, it must not shut at the keystroke that mends it.
    prefer({ isDslOpen: true })
    draft.edit((now) => replaceText(now, manifest, typed), manifest)
  }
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
  return (
    <aside className="side-panel" aria-label="Hydra DSL">
      <Tabs label="Manifests" choices={choices} value={manifest} onChange={setManifest}>
        <CodeEditor
          key={manifest}
          size="file"
          label={`${manifest}.yaml`}
          language={YAML}
          value={text}
          marks={marks}
          onChange={edit}
        />
        {problems[0] && (
          <Notice tone={graph.isValid ? 'warning' : 'danger'}>
            Line {problems[0].span?.line}: {explained(problems[0])}
          </Notice>
        )}
      </Tabs>
    </aside>
  )
}
