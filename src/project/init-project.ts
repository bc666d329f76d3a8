import { lstatSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import { problem } from '../core/diagnostics/diagnostic.ts'
import { suggest } from '../core/diagnostics/nearest.ts'
import { listed, quoted } from '../core/diagnostics/wording.ts'
import { makeFolder, writeAtomically } from '../storage/atomic.ts'
import { readIfThere } from '../storage/change-together.ts'
import { fileError } from '../storage/file-errors.ts'
import { TEMPLATE_NAMES, templateFiles } from './templates.ts'

const PROJECT_VERSION = 1
const MARKER = '.hydra/project.json'
const IGNORED = ['.env', '.env.*', '.hydra/runs/', '.hydra/state/', '/out/']

/** Writes a project with these files, or nothing if one is there already. Gives their paths. Throws a `HydraError`. */
export async function createProject(folder: string, given: Readonly<Record<string, string>> = {}): Promise<string[]> {
  const root = resolve(folder)
  // The marker comes last: until then the folder is no project.
  const files = { ...given, [MARKER]: `${JSON.stringify({ version: PROJECT_VERSION }, null, 2)}\n` }
  const undo: (() => Promise<void>)[] = []
  try {
    const taken = Object.keys(files).filter((file) => lstatSync(join(root, file), { throwIfNoEntry: false }))
    if (taken.length > 0)
      throw problem(
        taken.includes(MARKER) ? `${folder} is a project already` : `${folder} already holds ${listed(taken)}`,
        {
          hint: 'Nothing was changed. Name a new folder.',
        },
      )
    const ignored = await readIfThere(join(root, '.gitignore'))
    for (const [file, text] of Object.entries({ '.gitignore': withIgnored(ignored), ...files })) {
      const path = join(root, file)
      undo.unshift(await makeFolder(dirname(path)))
      await writeAtomically(path, text, file === '.env' ? { mode: 0o600 } : {})
      undo.unshift(() => (file === '.gitignore' && ignored !== null ? writeAtomically(path, ignored) : rm(path)))
    }
  } catch (error) {
    // What is left of a project would be in the way of the next try.
    for (const step of undo) await step().catch(() => undefined)
    throw fileError(error, 'write', root)
  }
  return ['.gitignore', ...Object.keys(files)].sort()
}

function withIgnored(old: string | null): string {
  const missing = IGNORED.filter((line) => !old?.split(/\r?\n/).includes(line))
  return (old ?? '') + (old && missing.length > 0 ? '\n' : '') + missing.map((line) => `${line}\n`).join('')
}

/** Makes a project with one job and one workflow. */
export async function initProject(folder: string, template = 'csv'): Promise<string[]> {
  const name = TEMPLATE_NAMES.find((one) => one === template.toLowerCase())
  if (!name)
    throw problem(`there is no template ${quoted(template)}`, { hint: suggest(template, TEMPLATE_NAMES, 'templates') })
  return createProject(folder, templateFiles(name))
}
