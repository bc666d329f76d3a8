import { CircleAlert, CodeXml, Play, Square, TriangleAlert } from 'lucide-react'
import { counted } from '../../../src/core/diagnostics/wording.ts'
import { useWorkflows } from '../api/queries.ts'
import { SaveButton, UndoRedo } from '../saving/controls.tsx'
import { useLastOpened } from '../shell/place.tsx'
import { Breadcrumb, GraphSummary } from '../shell/scene.tsx'
import { prefer, usePreferences } from '../theme/preferences.ts'
import { Button, Tip } from '../ui/button.tsx'
import { Pill } from '../ui/feedback.tsx'
import { useShortcuts } from '../ui/shortcuts.ts'
import { type JobDraft, jobOf } from './job-draft.ts'
import type { Checks } from './live/checks.ts'
import { graphOf, type JobDocument, type NodeId } from './model/index.ts'
import type { JobRunControl } from './run/use-job-run.ts'

interface JobToolbarProps {
  draft: JobDraft
  document: JobDocument
  checks: Checks
  run: JobRunControl
  onOpen: (id: NodeId) => void
  onShow: (id: NodeId) => void
}

export function JobToolbar({ draft, document, checks, run, onOpen, onShow }: JobToolbarProps) {
  const { nodes, edges, isValid } = graphOf(document)
  const isDslOpen = usePreferences((preferences) => preferences.isDslOpen)
  const unready = nodes.filter(({ isReady }) => !isReady)
  const troubled = nodes.filter(({ id, isReady }) => isReady && checks.byNode.has(id))
  const visit = (id: NodeId): void => {
    onShow(id)
    onOpen(id)
  }
  useShortcuts({ 'Mod+Enter': run.start })
  return (
    <>
      <JobBreadcrumb {...jobOf(draft)} />
      <GraphSummary nodes={nodes.length} edges={edges.length} isValid={isValid} />
      {unready[0] && (
        <button type="button" className="pill-button" onClick={() => visit(unready[0]?.id ?? '')}>
          <Pill tone="danger" icon={CircleAlert}>
            {counted(unready.length, 'node needs', 'nodes need')} setup
          </Pill>
        </button>
      )}
      {troubled[0] && (
        <button type="button" className="pill-button" onClick={() => visit(troubled[0]?.id ?? '')}>
          <Pill tone="warning" icon={TriangleAlert}>
            {counted(troubled.length, 'problem')}
          </Pill>
        </button>
      )}
      <span className="spacer" />
      <UndoRedo draft={draft} />
      <Button variant="quiet" icon={CodeXml} aria-pressed={isDslOpen} onClick={() => prefer({ isDslOpen: !isDslOpen })}>
        Hydra DSL
      </Button>
      <SaveButton draft={draft} />
      <Tip
        text={run.isBusy ? 'Stop, and leave the destination as it was' : 'Save and run'}
        shortcut={run.isBusy ? undefined : 'Mod+Enter'}
      >
        <Button
          variant={run.isBusy ? 'plain' : 'primary'}
          icon={run.isBusy ? Square : Play}
          style={{ width: 96 }}
          onClick={({ detail }) => detail < 2 && (run.isBusy ? run.cancel() : run.start())}
        >
          {run.isBusy ? 'Cancel' : 'Run Job'}
        </Button>
      </Tip>
    </>
  )
}

/** Leads up to the workflow that was last open, or else to one that uses the job, or else to the project. */
function JobBreadcrumb({ project, job }: { project: string; job: string }) {
  const workflows = useWorkflows(project).data?.workflows
  const name = useLastOpened((opened) => opened.workflows) ?? workflows?.find(({ jobs }) => jobs.includes(job))?.name
  return (
    <Breadcrumb parent={name ?? project} to={name ? { project, section: 'workflows', name } : { project }} name={job} />
  )
}
