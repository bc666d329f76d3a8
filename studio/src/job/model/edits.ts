import { type Draft, draftOf } from './draft.ts'
import { readManifests } from './manifests.ts'
import type { JobDocument, NodeId } from './types.ts'
import { write } from './write.ts'

/** The draft to edit, unless a manifest cannot be drawn: then nothing may be written over it. */
export function editable(document: JobDocument): Draft | undefined {
  return readManifests(document.texts).broken.length === 0 ? draftOf(document) : undefined
}

/** Changes the graph, and writes it. A change that gives nothing is refused. */
export function edit(document: JobDocument, change: (draft: Draft) => Draft | undefined, edited?: NodeId): JobDocument {
  const draft = editable(document)
  const changed = draft && change(draft)
  return changed ? write(changed, edited) : document
}
