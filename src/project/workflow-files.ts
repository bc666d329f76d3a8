import { existsSync } from 'node:fs'
import { readdir, rm } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import { stringify } from 'yaml'
import type { StoredWorkflow } from '../core/api/routes/workflows.ts'
import { quoted } from '../core/diagnostics/wording.ts'
import { entriesOf, itemsOf, readValue, spelling } from '../core/manifest/edit/index.ts'
import { changeTogether } from '../storage/change-together.ts'
import { undefinedIfMissing } from '../storage/file-errors.ts'
import { changeOf, type EditedFile, readEdited, requireVersion, versionOf, yamlPath } from './edited-file.ts'
import { layoutPath, readLayout, writeLayout } from './layouts.ts'
import { Refusal } from './refusal.ts'
import { byName, type Project } from './workspace.ts'

export interface WorkflowFile extends EditedFile {
  readonly name: string
}

const pathOf = (project: Project, name: string): string => yamlPath(join(project.root, 'workflows', name))

export async function workflowFile(project: Project, name: string): Promise<WorkflowFile> {
  const file = await readEdited(project, pathOf(project, name))
  if (file.stored === null) throw new Refusal('not-found', `there is no workflow ${quoted(name)}`)
  return { ...file, name }
}

export async function workflowNames(project: Project): Promise<string[]> {
  const entries = (await readdir(await project.locate('workflows')).catch(undefinedIfMissing)) ?? []
  const names = new Set(entries.flatMap((entry) => /^(?!parameters\.ya?ml$)([^.].*)\.ya?ml$/.exec(entry)?.[1] ?? []))
  return [...names].sort(byName)
}

/** Those that can be read, whether or not they are valid. */
export async function workflowFiles(project: Project): Promise<WorkflowFile[]> {
  const files = await Promise.all(
    (await workflowNames(project)).map((name) => workflowFile(project, name).catch(() => [])),
  )
  return files.flat()
}

/** The steps that name a job, even in a workflow that has mistakes. Undefined if the file is not YAML. */
export function jobSteps({ path, text }: EditedFile): { index: number; written: string; folder: string }[] | undefined {
  try {
    return itemsOf(readValue(text, ['workflow', 'steps'])).flatMap((step, index) => {
      const written = spelling(entriesOf(step).get('job'))
      return written === undefined ? [] : { index, written, folder: resolve(dirname(path), written) }
    })
  } catch {
    return undefined
  }
}

export async function readStoredWorkflow(project: Project, name: string): Promise<StoredWorkflow> {
  const file = await workflowFile(project, name)
  const layout = await readLayout(await layoutPath(project, 'workflows', name))
  return { name, text: file.text, layout, version: versionOf([file]) }
}

export function emptyWorkflow(name: string, trigger: Readonly<Record<string, string>> = { type: 'manual' }): string {
  return stringify({ version: '1.0', workflow: { name, trigger, steps: [] } }, { lineWidth: 0 })
}

async function write(project: Project, file: EditedFile, name: string, text: string, layout: unknown) {
  const change = changeOf(file, text)
  await writeLayout(await layoutPath(project, 'workflows', name), layout)
  await changeTogether(project.root, [change])
  return readStoredWorkflow(project, name)
}

export async function createWorkflow(project: Project, name: string, text: string, layout: unknown = null) {
  const path = pathOf(project, name)
  if (name === 'parameters') throw new Refusal('bad-request', 'parameters.yaml is kept for declaring parameters')
  if (existsSync(path)) throw new Refusal('exists', `there is already a workflow ${quoted(name)}`)
  return write(project, await readEdited(project, path), name, text, layout)
}

export async function saveWorkflow(
  project: Project,
  name: string,
  { text, layout, version }: { text: string; layout?: unknown; version: string },
): Promise<StoredWorkflow> {
  const file = await workflowFile(project, name)
  requireVersion([file], version, `the workflow ${quoted(name)}`)
  return write(project, file, name, text, layout)
}

export async function deleteWorkflow(project: Project, name: string): Promise<void> {
  await rm((await workflowFile(project, name)).path)
  await writeLayout(await layoutPath(project, 'workflows', name), null)
}
