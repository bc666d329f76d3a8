import { type JobTexts, parseJob, readJob } from '../core/manifest/read-job.ts'
import { loadBindings } from '../project/bindings.ts'
import { readJobTexts } from '../project/manifests.ts'
import { placesOf } from '../project/places.ts'
import { checkEngineOptions, type JobOptions } from './options.ts'
import type { BoundJob } from './session.ts'

export interface OpenedJob extends BoundJob {
  readonly texts: JobTexts
}

/** Reads a job's manifests, and fills in their placeholders. */
export async function openJob(folder: string, options: JobOptions, startedAt = new Date()): Promise<OpenedJob> {
  checkEngineOptions(options)
  const places = placesOf(folder, options.workingFolder)
  const texts = await readJobTexts(places)
  const bindings = await loadBindings(places, options, startedAt)
  return { job: readJob(parseJob(texts), bindings), places, bindings, texts }
}
