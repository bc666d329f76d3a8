import { readFile } from 'node:fs/promises'
import { basename, dirname, extname, resolve } from 'node:path'
import { problem } from '../core/diagnostics/diagnostic.ts'
import { readWorkflow, type Workflow } from '../core/manifest/read-workflow.ts'
import { type Places, placesOf } from '../project/places.ts'
import { digestOf } from '../project/run-records.ts'
import { loadConnections, readShown } from '../project/settings-files.ts'

export interface OpenedWorkflow {
  readonly workflow: Workflow
  readonly name: string
  /** The full path. */
  readonly file: string
  readonly text: string
  readonly digest: string
  /** Their `jobFolder` is the folder of the workflow's file. */
  readonly places: Places
}

export interface OpenOptions {
  workingFolder?: string | undefined
  /** To use in place of the file's own, such as an editor's unsaved text. */
  text?: string | undefined
}

const MOST_REMEMBERED = 50
/** So that the steps of a run share one parse, and one version of a file that is edited meanwhile. */
const remembered = new Map<string, OpenedWorkflow>()

export const nameOfFile = (file: string): string => basename(file, extname(file))

/** Throws a `HydraError` only if the file cannot be read. Mistakes in it are in `workflow.diagnostics`. */
export async function openWorkflow(
  path: string,
  { workingFolder = process.cwd(), text }: OpenOptions = {},
): Promise<OpenedWorkflow> {
  const file = resolve(workingFolder, path)
  const places = placesOf(dirname(file), workingFolder)
  const manifest = text === undefined ? await readShown(file, places) : { file: path, text }
  const workflow = readWorkflow(manifest, await loadConnections(places))
  return {
    workflow,
    name: workflow.name ?? nameOfFile(file),
    file,
    text: manifest.text,
    digest: digestOf(manifest.text),
    places,
  }
}

const keyOf = (file: string, runId: string): string => `${runId} ${file}`

export function rememberWorkflow(opened: OpenedWorkflow, runId: string): void {
  remembered.set(keyOf(opened.file, runId), opened)
  for (const key of remembered.keys()) if (remembered.size > MOST_REMEMBERED) remembered.delete(key)
}

/** The workflow as it was when a run began. */
export async function reopenWorkflow(request: {
  workflow: string
  runId: string
  digest: string
  workingFolder: string
  /** The text of that time, or a file that holds it. */
  text?: string
  copy?: string
}): Promise<OpenedWorkflow> {
  const { workflow, workingFolder, copy } = request
  const opened =
    remembered.get(keyOf(workflow, request.runId)) ??
    (await openWorkflow(workflow, { workingFolder, text: copy ? await readFile(copy, 'utf8') : request.text }))
  if (opened.digest !== request.digest)
    throw problem(`${basename(opened.file)} was changed during this run`, {
      hint: 'Resume the run to go on with the new version.',
    })
  rememberWorkflow(opened, request.runId)
  return opened
}
