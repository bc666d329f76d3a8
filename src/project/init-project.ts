import { lstatSync } from 'node:fs'
import { appendFile, readFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { problem } from '../core/diagnostics/diagnostic.ts'
import { suggest } from '../core/diagnostics/nearest.ts'
import { listed, quoted } from '../core/diagnostics/wording.ts'
import { writeAtomically } from '../storage/atomic.ts'
import { fileError, undefinedIfMissing } from '../storage/file-errors.ts'
import { TEMPLATE_NAMES, templateFiles } from './templates.ts'

const PROJECT_VERSION = 1
const MARKER = '.hydra/project.json'
const IGNORED = ['.env', '.env.*', '.hydra/runs/', '.hydra/state/', '/out/']

/** Writes a project with these files, or nothing if one is there already. Gives their paths. Throws a `HydraError`. */
export async function createProject(folder: string, given: Readonly<Record<string, string>> = {}): Promise<string[]> {
  const root = resolve(folder)
  // The marker comes last: until then the folder is no project.
  const files = { ...given, [MARKER]: `${JSON.stringify({ version: PROJECT_VERSION }, null, 2)}\n` }
  try {
    const taken = Object.keys(files).filter((file) => lstatSync(join(root, file), { throwIfNoEntry: false }))
    if (taken.length > 0)
      throw problem(
        taken.includes(MARKER) ? `${folder} is a project already` : `${folder} already holds ${listed(taken)}`,
        {
          hint: 'Nothing was changed. Name a new folder.',
        },
      )
    await ignoreInGit(join(root, '.gitignore'))
    for (const [file, text] of Object.entries(files))
      await writeAtomically(join(root, file), text, file === '.env' ? { mode: 0o600 } : {})
  } catch (error) {
    throw fileError(error, 'write', root)
  }
  return ['.gitignore', ...Object.keys(files)].sort()
}

async function ignoreInGit(path: string): Promise<void> {
  const old = await readFile(path, 'utf8').catch(undefinedIfMissing)
  const missing = IGNORED.filter((line) => !old?.split(/\r?\n/).includes(line))
    .map((line) => `${line}\n`)
    .join('')
  await (old === undefined ? writeAtomically(path, missing) : appendFile(path, missing && `\n${missing}`))
}

/** Makes a project with one job and one workflow. */
export async function initProject(folder: string, template = 'csv'): Promise<string[]> {
  const name = TEMPLATE_NAMES.find((one) => one === template.toLowerCase())
  if (!name)
    throw problem(`there is no template ${quoted(template)}`, { hint: suggest(template, TEMPLATE_NAMES, 'templates') })
  return createProject(folder, templateFiles(name))
}
