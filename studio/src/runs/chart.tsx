import type { RunRecord } from '../../../src/core/api/run-record.ts'
import { counted } from '../../../src/core/diagnostics/wording.ts'
import { durationText, STATUS_TONES, secondsOf } from '../logs/run-status.tsx'
import { momentText, rowsOf } from './facts.ts'

const MOST_BARS = 40
const BRIEF = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short', hour: '2-digit', minute: '2-digit' })

interface BarsProps {
  label: string
  runs: readonly RunRecord[]
  measure: (run: RunRecord) => number | undefined
  spell: (amount: number) => string
}

function Bars({ label, runs, measure, spell }: BarsProps) {
  const most = Math.max(0, ...runs.map((run) => measure(run) ?? 0))
  const [first, last] = [runs[0], runs.at(-1)].map((run) => run && BRIEF.format(new Date(run.startedAt)))
  return (
    <figure className="chart">
      <figcaption className="row">
        <strong className="spacer">{label}</strong>
        up to {spell(most)}
      </figcaption>
      <div className="chart-bars" role="img" aria-label={`${label} of the last ${counted(runs.length, 'run')}`}>
        {runs.map((run) => {
          const amount = measure(run)
          const title = [run.name, momentText(run.startedAt), run.status, amount !== undefined && spell(amount)]
          return (
            <span key={run.id} data-tone={STATUS_TONES[run.status]} title={title.filter(Boolean).join('\n')}>
              <span style={{ height: `${(100 * (amount ?? 0)) / (most || 1)}%` }} />
            </span>
          )
        })}
      </div>
      <div className="row">
        <span className="spacer">{first}</span>
        {last}
      </div>
    </figure>
  )
}

/** One bar for each run, the oldest on the left. `runs` has the newest first. */
export function RunCharts({ runs }: { runs: readonly RunRecord[] }) {
  const shown = runs.slice(0, MOST_BARS).toReversed()
  return (
    <div className="charts">
      <Bars label="Duration" runs={shown} measure={secondsOf} spell={durationText} />
      <Bars label="Rows written" runs={shown} measure={rowsOf} spell={(rows) => counted(rows, 'row')} />
    </div>
  )
}
