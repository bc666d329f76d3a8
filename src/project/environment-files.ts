import { existsSync } from 'node:fs'
import { chmod, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { problem } from '../core/diagnostics/diagnostic.ts'
import { quoted } from '../core/diagnostics/wording.ts'
import { entriesOf, plainValue, readValue, removeValue, setValue } from '../core/manifest/edit/index.ts'
import { readEnvironment, readParameters } from '../core/manifest/read-parameters.ts'
import { MASKED } from '../core/placeholders/secrets.ts'
import { writeAtomically } from '../storage/atomic.ts'
import { changeTogether, readIfThere } from '../storage/change-together.ts'
import { fileError } from '../storage/file-errors.ts'
import { changeOf, type EditedFile, readEdited, yamlPath } from './edited-file.ts'
import { listEnvironments } from './environments.ts'
import { Refusal } from './refusal.ts'
import { parseEnvFile } from './variables.ts'
import type { Project } from './workspace.ts'

type Edits = Readonly<Record<string, string | null>>

const NO_PARAMETERS = 'version: "1.0"\nparameters: {}\n'

const envFileName = (env: string | undefined): string => (env === undefined ? '.env' : `.env.${env}`)

function requireEnvName(env: string | undefined): void {
  if (env === 'example') throw new Refusal('bad-request', '.env.example is a sample, so no environment has that name')
}

export const environmentFile = (project: Project, env: string): Promise<EditedFile> =>
  readEdited(project, yamlPath(join(project.root, 'environments', env)))

/** The variables in one `.env` file of a folder. */
export async function variablesIn(project: Project, folder: string, env?: string): Promise<Map<string, string>> {
  const path = join(folder, envFileName(env))
  // A folder of that name is a Python environment, and a link that leads outside is not ours to read.
  const text = await project
    .locate(path)
    .then(readIfThere)
    .catch(() => null)
  return parseEnvFile({ file: envFileName(env), text: text ?? '' })
}

/** The text of a `.env` file with some variables set or removed. Its other lines stay as they are. */
export function editVariables(text: string, edits: Edits): string {
  const ending = text.includes('\r\n') ? '\r\n' : '\n'
  const pending = new Map(Object.entries(edits))
  const lineFor = (name: string): string[] => {
    const value = pending.get(name)
    pending.delete(name)
    if (typeof value !== 'string') return []
    if (/[\r\n\0]/.test(value)) throw problem(`the value of ${name} must stand on one line`)
    // Reading removes one pair of quotes and expands nothing, so a pair keeps any value as it is.
    return [/^[\w./:@+-]*$/.test(value) ? `${name}=${value}` : `${name}='${value}'`]
  }
  const kept = (text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/)).flatMap((line) => {
    const [, prefix = '', name = ''] = /^(\s*(?:export\s+)?)([^\s=#]+)\s*=/.exec(line) ?? []
    return Object.hasOwn(edits, name) ? lineFor(name).map((edited) => prefix + edited) : [line]
  })
  return [...kept, ...[...pending.keys()].flatMap(lineFor)].map((line) => line + ending).join('')
}

export async function saveVariables(project: Project, env: string | undefined, edits: Edits): Promise<void> {
  requireEnvName(env)
  const path = await project.locate(envFileName(env))
  try {
    const text = editVariables((await readIfThere(path)) ?? '', edits)
    if (existsSync(path)) await chmod(path, 0o600)
    await writeAtomically(path, text, { mode: 0o600 })
  } catch (error) {
    throw fileError(error, 'write', envFileName(env))
  }
}

export async function saveEnvironment(project: Project, env: string, edits: Edits): Promise<void> {
  requireEnvName(env)
  const file = await environmentFile(project, env)
  let text = file.text || NO_PARAMETERS
  for (const [name, value] of Object.entries(edits)) {
    // A masked value that is sent back stands for the one that is there.
    if (value?.includes(MASKED)) continue
    const path = ['parameters', name]
    text = value === null ? removeValue(text, path) : setValue(text, path, plainValue(value))
  }
  readEnvironment({ file: `environments/${env}.yaml`, text })
  await changeTogether(project.root, [changeOf(file, text)])
}

type Declarations = Readonly<Record<string, Edits | null>>

export async function saveParameters(project: Project, edits: Declarations): Promise<void> {
  const file = await readEdited(project, yamlPath(join(project.root, 'parameters')))
  let text = file.text || NO_PARAMETERS
  for (const [name, declaration] of Object.entries(edits)) {
    const path = ['parameters', name]
    const old = readValue(text, path)
    // A bare value is the type.
    const settings = new Map(typeof old === 'string' ? [['type', old]] : entriesOf(old))
    for (const [key, value] of Object.entries(declaration ?? {})) {
      if (value === null) settings.delete(key)
      else if (!value.includes(MASKED)) settings.set(key, plainValue(value))
    }
    text = declaration ? setValue(text, path, settings.size > 0 ? settings : 'str') : removeValue(text, path)
  }
  readParameters({ file: 'parameters.yaml', text })
  await changeTogether(project.root, [changeOf(file, text)])
}

export async function deleteEnvironment(project: Project, env: string): Promise<void> {
  if (!(await listEnvironments(project.places())).includes(env))
    throw new Refusal('not-found', `there is no environment ${quoted(env)}`)
  for (const path of [(await environmentFile(project, env)).path, await project.locate(envFileName(env))])
    await rm(path, { force: true })
}
