import { existsSync } from 'node:fs'
import { requireParsable } from '../core/manifest/limits.ts'
import { type Change, readIfThere } from '../storage/change-together.ts'
import { displayPath, readManifestText } from './manifests.ts'
import { Refusal } from './refusal.ts'
import { digestOf } from './run-records.ts'
import type { Project } from './workspace.ts'

const BOM = '\uFEFF'

/** A manifest as an editor has it. */
export interface EditedFile {
  readonly path: string
  /** Empty if there is no file. */
  readonly text: string
  /** With its byte order mark. Null if there is no file. */
  readonly stored: string | null
}

/** `stem` with `.yaml`, unless only `.yml` exists. */
export const yamlPath = (stem: string): string => [`${stem}.yaml`, `${stem}.yml`].find(existsSync) ?? `${stem}.yaml`

export async function readEdited(project: Project, path: string): Promise<EditedFile> {
  const shown = displayPath(path, project.root)
  const stored = await readIfThere(await project.locateVisible(shown))
  // Bytes that are not UTF-8 would be lost by a save, so they are refused here as they are in a run.
  if (stored?.includes('\uFFFD')) await readManifestText(path, shown)
  return { path, stored, text: stored?.replace(/^\uFEFF/, '') ?? '' }
}

export function changeOf({ path, text, stored }: EditedFile, edited: string): Change {
  if (edited === text) return { path, before: stored, after: stored }
  requireParsable('a manifest', edited)
  return { path, before: stored, after: stored?.startsWith(BOM) ? BOM + edited : edited }
}

export const versionOf = (files: readonly EditedFile[]): string => digestOf(files.map(({ text }) => text)).slice(0, 32)

export function requireVersion(files: readonly EditedFile[], version: string, subject: string): void {
  if (versionOf(files) !== version)
    throw new Refusal('conflict', `${subject} has changed since it was read, so nothing was saved`)
}
