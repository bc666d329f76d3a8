import type { JobRun } from '../core/api/run-record.ts'
import { placesOf, stateFolder } from '../project/places.ts'
import { RunRecords } from '../project/run-records.ts'

const recordsIn = (folder: string): RunRecords => new RunRecords(stateFolder(placesOf(folder)))

/** The latest runs of the project that `folder` is in, or else of the job in it. Newest first. */
export function listRuns(folder: string, { limit = 20 }: { limit?: number | undefined } = {}): Promise<JobRun[]> {
  return recordsIn(folder).latest(limit)
}

export function readRun(folder: string, id: string): Promise<JobRun> {
  return recordsIn(folder).read(id)
}
