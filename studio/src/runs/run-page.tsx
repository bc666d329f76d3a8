import { useMemo, useState } from 'react'
import { grouped } from '../../../src/core/diagnostics/wording.ts'
import { useFollowedRun } from '../api/follow-run.ts'
import { useApi } from '../api/queries.ts'
import { durationText, StatusPill, secondsOf } from '../logs/run-status.tsx'
import { Link } from '../shell/place.tsx'
import { Breadcrumb } from '../shell/scene.tsx'
import { Failure, Loading } from '../ui/feedback.tsx'
import { momentText, rowsOf, stepsOf, triggerText } from './facts.ts'
import { Failures } from './failures.tsx'
import { RunButtons } from './run-buttons.tsx'
import { RunDetails } from './run-details.tsx'
import { Timeline } from './timeline.tsx'

export function RunPage({ project, id }: { project: string; id: string }) {
  const { data, error } = useApi('readRun', { project, run: id }, { refetchOnWindowFocus: false })
  const followed = useFollowedRun(project, data)
  const steps = useMemo(() => (followed ? stepsOf(followed) : []), [followed])
  const [chosen, choose] = useState<string>()
  if (!followed) return error ? <Failure title="This run cannot be read" error={error} /> : <Loading />
  const { run } = followed
  const rows = rowsOf(run)
  const facts = {
    Trigger: triggerText(run),
    Started: momentText(run.startedAt),
    Duration: durationText(secondsOf(run)) || '–',
    'Rows written': rows === undefined ? '–' : grouped(rows),
    Environment: run.environment ?? 'None',
    Date: run.date,
    Resumes: run.kind === 'workflow' && run.resumes && (
      <Link className="link" to={{ project, section: 'runs', name: run.resumes }}>
        An earlier run
      </Link>
    ),
  }
  return (
    <>
      <div className="scene-toolbar row run-toolbar">
        <Breadcrumb parent="Runs" to={{ project, section: 'runs' }} name={run.name} />
        <span role="status" aria-label="Status">
          <StatusPill status={run.status} />
        </span>
        <code className="truncate muted spacer">{run.id}</code>
        <RunButtons project={project} run={run} />
      </div>
      <div className="page wide run-page">
        <dl className="run-facts">
          {Object.entries(facts).map(
            ([label, value]) =>
              value && (
                <div key={label}>
                  <dt>{label}</dt>
                  <dd>{value}</dd>
                </div>
              ),
          )}
        </dl>
        <Failures run={run} steps={steps} />
        {steps.length > 0 && <Timeline run={run} steps={steps} chosen={chosen} onChoose={choose} />}
        <RunDetails {...{ project, followed, steps, chosen }} />
      </div>
    </>
  )
}
