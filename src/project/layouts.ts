import { rm } from 'node:fs/promises'
import { writeAtomically } from '../storage/atomic.ts'
import { readIfThere } from '../storage/change-together.ts'
import { failedTo } from '../storage/file-errors.ts'
import type { Project } from './workspace.ts'

export const layoutPath = (project: Project, kind: 'jobs' | 'workflows', name: string): Promise<string> =>
  project.locate('.hydra', 'layout', kind, `${name}.json`)

/** Null if there is none, or if it is not JSON, as after a merge: an editor then lays the nodes out anew. */
export async function readLayout(path: string): Promise<unknown> {
  const text = await readIfThere(path)
  try {
    return JSON.parse(text ?? 'null')
  } catch {
    return null
  }
}

/** Undefined keeps the layout that is there, and null removes it. */
export async function writeLayout(path: string, layout: unknown): Promise<void> {
  if (layout === undefined || JSON.stringify(layout) === JSON.stringify(await readLayout(path))) return
  const text = `${JSON.stringify(layout, null, 2)}\n`
  await (layout === null ? rm(path, { force: true }) : writeAtomically(path, text)).catch(failedTo('write', path))
}
