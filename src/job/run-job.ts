import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { basename } from 'node:path'
import type { RunEvent } from '../core/api/events.ts'
import { type JobRun, RUN_RECORD_VERSION, type RunFailure } from '../core/api/run-record.ts'
import { diagnosticsOf, headline } from '../core/diagnostics/diagnostic.ts'
import { MANIFEST_NAMES } from '../core/manifest/read-job.ts'
import { placesOf, stateFolder } from '../project/places.ts'
import { newRunId, RunRecords } from '../project/run-records.ts'
import { type MoveOptions, moveRows, type Tally } from './move-rows.ts'
import { type OpenedJob, openJob } from './open-job.ts'
import type { JobOptions } from './options.ts'
import { Session } from './session.ts'

export interface RunOptions extends JobOptions, Pick<MoveOptions, 'beforeCommit'> {
  /** Told of the error behind a failed run, with its stack and its cause. */
  onError?: ((error: unknown) => void) | undefined
}

/** Runs a job, and records the run. A failure is a result, not an exception: look at `status`. */
export async function runJob(folder: string, options: RunOptions = {}): Promise<JobRun> {
  const startedAt = new Date()
  const id = newRunId(startedAt)
  const places = placesOf(folder, options.workingFolder)
  const records = new RunRecords(stateFolder(places))
  const notices: JobRun['notices'][number][] = []
  const onEvent = (event: RunEvent): void => {
    if (event.kind === 'notice') notices.push({ level: event.level, message: event.message })
    options.onEvent?.(event)
  }
  const tally: Tally = { inputs: [], destination: undefined, rowsRead: 0, rowsWritten: 0, rejected: [] }
  let opened: OpenedJob | undefined
  let error: RunFailure | undefined
  try {
    opened = await openJob(folder, options, startedAt)
    const { job } = opened
    const ends = job.pipeline
    const move: MoveOptions = {
      tally,
      beforeCommit: options.beforeCommit,
      rejectsPath: (index) => records.path(id, `rejected-${index}.csv`),
    }
    if (ends) await Session.run(opened, { ...options, onEvent }, (session) => moveRows(job, ends, session, move))
  } catch (thrown) {
    options.onError?.(thrown)
    error = failureOf(thrown, options.signal)
  }

  const run: JobRun = {
    version: RUN_RECORD_VERSION,
    kind: 'job',
    id,
    name: opened?.job.name ?? basename(places.jobFolder),
    status: !error ? 'succeeded' : options.signal?.aborted ? 'cancelled' : 'failed',
    ...(opened?.job.isIdle && { isIdle: true }),
    startedAt: startedAt.toISOString(),
    endedAt: new Date().toISOString(),
    date: opened?.bindings.date ?? startedAt.toISOString().slice(0, 10),
    parameters: Object.fromEntries(Array.from(opened?.bindings.parameters ?? [], ([name, { text }]) => [name, text])),
    manifestDigest: opened && digestOf(opened),
    ...tally,
    rowsRejected: tally.rejected.reduce((sum, { rows }) => sum + rows, 0),
    notices,
    ...(error && { error }),
  }
  // A folder that is no job gets no `.hydra` of its own.
  if (
    opened ||
    MANIFEST_NAMES.some((name) => ['yaml', 'yml'].some((ending) => existsSync(`${places.jobFolder}/${name}.${ending}`)))
  ) {
    await records
      .save(run)
      .catch((cause: Error) =>
        onEvent({ kind: 'notice', level: 'warning', message: `this run could not be recorded: ${cause.message}` }),
      )
  }
  return run
}

function failureOf(error: unknown, signal: AbortSignal | undefined): RunFailure {
  const cause = signal?.aborted ? new Error('the run was stopped, and the destination is unchanged') : error
  const diagnostics = diagnosticsOf(cause)
  return { message: diagnostics.map(headline).join('\n'), diagnostics }
}

function digestOf({ texts }: OpenedJob): string {
  return createHash('sha256')
    .update(JSON.stringify(MANIFEST_NAMES.map((name) => texts[name]?.text)))
    .digest('hex')
}
