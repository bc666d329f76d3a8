import type { StoredJob } from '../../../src/core/api/routes/index.ts'
import { call } from '../api/client.ts'
import type { Draft, DraftSource } from '../saving/draft.ts'
import { type JobDocument, mapEndpoints, openDocument } from './model/index.ts'

export type JobDraft = Draft<JobDocument, StoredJob>

export function jobSource(project: string, job: string): DraftSource<JobDocument, StoredJob> {
  return {
    project,
    kind: 'job',
    name: job,
    read: () => call('readJob', { project, job }),
    // With no layout on disk, the nodes stay who and where they were.
    open: ({ texts, layout }, before) => openDocument(texts, layout ?? before?.layout),
    write: ({ texts, layout }, version) => call('saveJob', { project, job, body: { texts, layout, version } }),
    create: ({ texts, layout }) => call('createJob', { project, body: { texts, layout, name: job } }),
    mapYaml: mapEndpoints,
  }
}

/** The job, as routes name it. */
export function jobOf({ source }: JobDraft): { project: string; job: string } {
  return { project: source.project, job: source.name }
}
