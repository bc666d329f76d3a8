import { existsSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'

/** The folders from which a job's relative paths start. All are absolute. */
export interface Places {
  readonly jobFolder: string
  readonly projectRoot: string | undefined
  /** Where the command runs. */
  readonly workingFolder: string
}

/** The nearest folder at or above `folder` that holds `.hydra/project.json`. */
export function findProjectRoot(folder: string): string | undefined {
  for (let candidate = resolve(folder); ; candidate = dirname(candidate)) {
    if (existsSync(join(candidate, '.hydra', 'project.json'))) return candidate
    if (dirname(candidate) === candidate) return undefined
  }
}

export function placesOf(job: string, workingFolder = process.cwd()): Places {
  const jobFolder = resolve(workingFolder, job)
  return { jobFolder, projectRoot: findProjectRoot(jobFolder), workingFolder }
}

/** Where run records and other state go. */
export function stateFolder({ projectRoot, jobFolder }: Places): string {
  return join(projectRoot ?? jobFolder, '.hydra')
}

/** The folder in which a file's `table` stands. */
export function baseFolder(places: Places, basePath: string | undefined): string {
  return basePath === undefined ? places.jobFolder : resolve(places.projectRoot ?? places.workingFolder, basePath)
}
