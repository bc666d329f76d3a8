import type { Command } from 'commander'
import { printable } from '../core/diagnostics/wording.ts'
import { listProject, type ProjectListing } from '../index.ts'
import { invoke, withOutputFlags } from './command.ts'
import { type OutputFlags, paint } from './terminal.ts'

export function addList(program: Command): void {
  withOutputFlags(program.command('list').argument('[dir]', 'a folder in the project', '.'))
    .summary("list a project's jobs and workflows")
    .description("Lists a project's jobs, workflows and environments, and marks those whose manifests have a problem.")
    .action((folder: string, flags: OutputFlags) =>
      invoke(flags, async ({ terminal }) => {
        const listing = await listProject(folder)
        terminal.result(listing, () => listingLines(listing))
      }),
    )
}

function listingLines({ jobs, workflows, environments }: ProjectListing): string[] {
  const width = Math.max(0, ...[...jobs, ...workflows].map(({ path }) => path.length))
  const line = ({ path, summary, problem }: ProjectListing['jobs'][number]): string =>
    `${printable(path).padEnd(width)}  ${summary ?? `${paint('red', 'invalid')}: ${problem}`}`
  const section = (title: string, lines: readonly string[]): string[] => [
    paint('bold', title),
    ...(lines.length > 0 ? lines : ['none']).map((text) => `  ${text}`),
  ]
  return [
    ...section('Jobs', jobs.map(line)),
    ...section('Workflows', workflows.map(line)),
    ...section('Environments', environments.map(printable)),
  ]
}
