import type { QueueState, WorkerState } from '../../../src/core/api/routes/queue.ts'
import { counted, grouped } from '../../../src/core/diagnostics/wording.ts'
import { POLL_MILLISECONDS, useApi } from '../api/queries.ts'
import { Notice, Pill } from '../ui/feedback.tsx'
import { momentText } from './facts.ts'
import './workers.css'

/** The queue and its workers, which all projects share. Nothing, on a server that runs everything itself. */
export function Workers() {
  const { data } = useApi(
    'readQueue',
    {},
    { refetchInterval: ({ state }) => (state.data && !state.data.queue ? false : POLL_MILLISECONDS) },
  )
  if (!data?.queue) return null
  const { address, trouble, workers } = data.queue
  return (
    <section className="workers" aria-label="Workers">
      <div className="row">
        <h2>Workers</h2>
        <code className="spacer truncate muted">{address}</code>
        {!trouble && <span className="muted">{summary(data.queue)}</span>}
      </div>
      {trouble ? (
        <Notice tone="danger">No run can start, since {trouble}. Those under way go on when it is back.</Notice>
      ) : workers.length === 0 ? (
        <Notice tone="warning">
          No worker is on the queue, so runs wait. Start one with <code>hdrctl worker</code>.
        </Notice>
      ) : (
        <WorkerTable workers={workers} />
      )}
    </section>
  )
}

function summary({ workers, waiting }: QueueState): string {
  const running = workers.flatMap((worker) => worker.running).length
  return `${counted(workers.length, 'worker')} · ${grouped(running)} running · ${grouped(waiting.jobs + waiting.actions)} waiting`
}

function WorkerTable({ workers }: { workers: readonly WorkerState[] }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a list that scrolls must be within the keyboard's reach
    <div className="list" tabIndex={0}>
      <table className="table">
        <thead>
          <tr>
            <th style={{ width: 220 }}>Worker</th>
            <th>Working on</th>
            <th style={{ width: 280 }}>Status</th>
            <th style={{ width: 180 }}>Started</th>
            <th className="amount">Job slots</th>
            <th className="amount">Finished</th>
          </tr>
        </thead>
        <tbody>
          {workers.map((worker) => (
            <WorkerRow key={worker.id} {...worker} />
          ))}
        </tbody>
      </table>
    </div>
  )
}

function WorkerRow({ name, running, isStopping, startedAt, concurrency, finished }: WorkerState) {
  const [tone, status] = isStopping
    ? (['warning', 'stopping'] as const)
    : running.length > 0
      ? (['accent', 'busy'] as const)
      : (['neutral', 'idle'] as const)
  const work = [...new Set(running.map((one) => one.name))].join(', ')
  return (
    <tr>
      <th scope="row" className="truncate">
        {name}
      </th>
      <td className="truncate" title={work}>
        {work}
      </td>
      <td>
        <Pill tone={tone}>{status}</Pill>
      </td>
      <td className="muted">{momentText(startedAt)}</td>
      <td className="amount">
        {running.filter(({ kind }) => kind === 'job').length} of {concurrency}
      </td>
      <td className="amount">{grouped(finished)}</td>
    </tr>
  )
}
