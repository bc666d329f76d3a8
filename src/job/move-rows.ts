import { dirname } from 'node:path'
import type { Load, Staged } from '../connectors/connector.ts'
import type { InputFile, RejectedRows, TableRun } from '../core/api/run-record.ts'
import { diagnosticsOf } from '../core/diagnostics/diagnostic.ts'
import type { Job } from '../core/manifest/read-job.ts'
import { countRows } from '../core/relation/checks.ts'
import { kept } from '../core/relation/order.ts'
import { type Relation, scanned } from '../core/relation/relation.ts'
import { needsRewrite, rewrite } from '../load/rewrite.ts'
import { makeFolder } from '../storage/atomic.ts'
import { failedTo } from '../storage/file-errors.ts'
import type { StoredReceipt } from './append-once.ts'
import { withChecks } from './checks.ts'
import { commit, wasCommitted } from './commit.ts'
import { completeLoad } from './complete-load.ts'
import { refuseToEmpty } from './empty-replace.ts'
import { type CheckedRun, type Checkpoint, ReadEverything } from './incremental/checkpoint.ts'
import { openCheckpoint } from './incremental/index.ts'
import type { Outlet } from './outlet.ts'
import { refuseOwnOutput } from './own-output.ts'
import { type Ends, planSteps } from './pipeline.ts'
import type { Session } from './session.ts'

/** What a run has done so far. It is filled in as the run goes, so that a failed run has it too. */
export interface Tally {
  inputs: InputFile[]
  destination: string | undefined
  rowsRead: number
  rowsWritten: number
  rejected: RejectedRows[]
  filesFailed?: number
  tables?: TableRun[]
}

export interface MoveOptions {
  readonly tally: Tally
  /** As the run's record has them. */
  readonly parameters: Readonly<Record<string, string>>
  beforeCommit?: (() => Promise<void>) | undefined
  /** Has an incremental source ignore its mark and read everything, for this reason. */
  whyEverything?: string | undefined
  /** Given the commit's receipt, if it has one, before `beforeCommit` is called. */
  onReceipt?: ((stored: StoredReceipt) => Promise<void>) | undefined
  /** An earlier attempt whose commit is in doubt. `refusal` is thrown if the destination cannot settle that. */
  earlier?: { readonly stored: StoredReceipt; readonly refusal: Error } | undefined
  /** In place of the checkpoint that the job's own settings would give. */
  openCheckpoint?: ((run: CheckedRun) => Promise<Checkpoint>) | undefined
  /** Called when the sources have been read, and the load is planned. */
  beforeStage?: ((load: Load | undefined, outlet: Outlet) => Promise<void>) | undefined
  onStaged?: ((staged: Staged) => void) | undefined
  rejectsPath(index: number): Promise<string>
}

/**
 * Checks, reads, transforms, stages and commits. Nothing else commits. An incremental load that finds the new rows to
 * be too few commits nothing, and gives the `whyEverything` with which to call this again in a new session.
 */
export async function moveRows(
  job: Job,
  ends: Ends,
  session: Session,
  { tally, parameters, beforeCommit, onReceipt, earlier, rejectsPath, whyEverything, ...hooks }: MoveOptions,
): Promise<string | undefined> {
  const { sources } = session
  sources.takesSamples = false
  session.onReject = async (rows, step) => {
    const path = await rejectsPath(tally.rejected.length + 1)
    const count = await writeRejected(rows, path, session)
    tally.rejected.push({ step, rows: count, path })
    return count
  }
  let hasCommitted = false
  let checkpoint: Checkpoint | undefined

  async function load(outlet: Outlet): Promise<void> {
    const coverage = await checkpoint?.coverage?.()
    session.reports = []
    const { result } = await planSteps(job, ends, session, { narrow: checkpoint?.narrow?.bind(checkpoint) })
    refuseOwnOutput(job, await sources.allRead(), outlet)
    const rows = (result && (await checkpoint?.finish?.(result))) ?? result
    const planned = await completeLoad(rows, coverage, outlet, session, tally.rejected)
    await hooks.beforeStage?.(planned, outlet)
    const staged = planned && (await stage(planned, outlet, session))
    if (staged) hooks.onStaged?.(staged)
    try {
      for (const report of session.reports) await session.drive(report())
      for (const rows of await sources.allRead()) tally.rowsRead += await rows.count()
      if (staged) refuseToEmpty(staged, outlet, await sources.allRead(), tally.rejected)
      await checkpoint?.prepare()
      session.signal.throwIfAborted()
      if (staged?.receipt) {
        const { receipt, rowCount: rowsWritten } = staged
        const { rowsRead, rejected } = tally
        await onReceipt?.({ destination: outlet.destination.location, receipt, rowsRead, rowsWritten, rejected })
      }
      await beforeCommit?.()
    } catch (error) {
      await staged?.abort()
      throw error
    }
    if (staged) await commit(staged, outlet, session)
    hasCommitted = true
    tally.rowsWritten = staged?.rowCount ?? 0
    await checkpoint?.acknowledge?.()
    const warn = (message: string): void =>
      session.emit({ kind: 'notice', level: 'warning', message: `${outlet.label}: ${message}` })
    const { mode } = outlet.settings
    if (!staged && (mode === 'replace' || mode === 'recreate'))
      warn('there are no rows, and so no columns to create it with')
    if (staged?.rowCount === 0 && staged.replacesRows) warn(`there were no rows to write, so ${mode} has emptied it`)
  }

  try {
    await withChecks(job, ends, session, true, async ({ plan, outlet }) => {
      tally.destination = outlet.destination.location
      if (earlier && (await isLoadedAlready(earlier, outlet, tally, session))) return
      sources.narrowTo(plan)
      checkpoint = await (hooks.openCheckpoint ?? openCheckpoint)({
        job,
        ends,
        session,
        outlet,
        plan,
        parameters,
        whyEverything,
      })
      await session.withData(() => load(outlet))
    })
  } catch (error) {
    if (!hasCommitted) {
      const whyAgain = error instanceof ReadEverything ? error.message : checkpoint?.whyEverythingAfter?.(error)
      if (whyAgain === undefined) throw error
      return whyAgain
    }
    // A run that read as failed would be tried again, and load its rows twice.
    session.emit({ kind: 'notice', level: 'warning', message: `after the commit: ${diagnosticsOf(error)[0]?.message}` })
  } finally {
    tally.inputs = (await sources.allRead()).flatMap(({ files = [] }) => files)
    await checkpoint?.close()
  }
  return undefined
}

/** If the earlier attempt's commit took place, this run takes over its counts and has nothing left to do. */
async function isLoadedAlready(
  { stored, refusal }: NonNullable<MoveOptions['earlier']>,
  outlet: Outlet,
  tally: Tally,
  session: Session,
): Promise<boolean> {
  const isSamePlace = stored.destination === outlet.destination.location
  const tookPlace = isSamePlace ? await wasCommitted(stored.receipt, outlet) : undefined
  if (tookPlace === undefined) throw refusal
  if (!tookPlace) return false
  Object.assign(tally, { rowsRead: stored.rowsRead, rowsWritten: stored.rowsWritten, rejected: [...stored.rejected] })
  const message = `${outlet.label}: the attempt that was cut off did commit, so its rows are not loaded again`
  session.emit({ kind: 'notice', level: 'info', message })
  return true
}

async function stage(load: Load, outlet: Outlet, session: Session): Promise<Staged> {
  const { destination, abilities } = outlet
  return outlet.placing(async () => {
    const old = needsRewrite(load, abilities) ? await load.target?.read() : undefined
    if (!old) return destination.stage(load)
    const rows = kept({ ...load.rows, origin: undefined })
    const rowCount = await session.drive(countRows(rows))
    const staged = await destination.stage({
      ...load,
      mode: 'replace',
      rows: rewrite(scanned(old), { ...load, rows }),
    })
    return { ...staged, rowCount, replacesRows: false }
  })
}

async function writeRejected(rows: Relation, path: string, session: Session): Promise<number> {
  const { headerText, PLAIN_STYLE, writeCsv } = await import('../formats/csv/write.ts')
  await makeFolder(dirname(path)).catch(failedTo('write', path))
  const opening = `${headerText(
    rows.columns.map(({ name }) => name),
    PLAIN_STYLE,
  )}\n`
  return writeCsv({ rows, columns: rows.columns, opening }, path, PLAIN_STYLE, session).catch(failedTo('write', path))
}
