import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { Connections } from '../core/manifest/read-connections.ts'
import type { ManifestText } from '../core/manifest/read-parameters.ts'
import { displayPath, readManifestText } from './manifests.ts'
import type { Places } from './places.ts'

/** The project's root, or else the folder of the job or workflow, which then stands in for it. */
export const rootOf = ({ projectRoot, jobFolder }: Places): string => projectRoot ?? jobFolder

/** The folders that may hold `.env` and `parameters.yaml`. The first wins. */
export const settingsFolders = (places: Places): string[] => [...new Set([places.jobFolder, rootOf(places)])]

export async function readShown(path: string, { workingFolder }: Places): Promise<ManifestText> {
  const file = displayPath(path, workingFolder)
  return { file, text: await readManifestText(path, file) }
}

/** `stem` with `.yaml` or `.yml`, if there is one. */
export async function readOptionalYaml(stem: string, places: Places): Promise<ManifestText | undefined> {
  const path = [`${stem}.yaml`, `${stem}.yml`].find(existsSync)
  return path === undefined ? undefined : readShown(path, places)
}

export async function loadConnections(places: Places): Promise<Connections> {
  return new Connections(await readOptionalYaml(join(rootOf(places), 'connections'), places))
}
