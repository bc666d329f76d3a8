import type { Command } from 'commander'
import { problem } from '../core/diagnostics/diagnostic.ts'
import { formatDiagnostic } from '../core/diagnostics/format.ts'
import { grouped } from '../core/diagnostics/wording.ts'
import { type JobRun, listRuns, readRun } from '../index.ts'
import { invoke, withOutputFlags } from './command.ts'
import { duration, figureLines } from './run.ts'
import { tableLines } from './table.ts'
import type { OutputFlags } from './terminal.ts'

export function addRuns(program: Command): void {
  withOutputFlags(
    program
      .command('runs')
      .argument('[id]', 'the run to show in full')
      .option('--in <folder>', 'a project, or a job outside any project', '.')
      .option('--limit <runs>', 'how many runs to list', '20'),
  )
    .summary('list past runs, or show one')
    .description(
      'Lists the latest runs. With an id, shows that run: its parameters, the files that it read, and what it wrote.',
    )
    .action((id: string | undefined, flags: OutputFlags & { in: string; limit: string }) =>
      invoke(flags, async ({ terminal }) => {
        if (id !== undefined) {
          const run = await readRun(flags.in, id)
          terminal.result(run, () => runLines(run))
          return
        }
        if (!/^\d+$/.test(flags.limit)) throw problem('limit must be a whole number')
        const runs = await listRuns(flags.in, { limit: Number(flags.limit) })
        terminal.result({ runs }, () =>
          runs.length > 0 ? listLines(runs) : ['No runs here yet. For a job outside a project, add --in JOB.'],
        )
      }),
    )
}

function listLines(runs: readonly JobRun[]): string[] {
  const rows = runs.map((run) => [
    run.id,
    run.name,
    run.status,
    run.startedAt.replace('T', ' ').slice(0, 19),
    duration(run),
    grouped(run.rowsRead),
    grouped(run.rowsWritten),
  ])
  return tableLines([['id', 'name', 'status', 'started (UTC)', 'time', 'read', 'written'], ...rows], {
    headings: 1,
    isRightAligned: (column) => column >= 4,
  })
}

function runLines(run: JobRun): string[] {
  return [
    `  Run         : ${run.id}`,
    `  Job         : ${run.name}`,
    `  Status      : ${run.status}`,
    `  Started     : ${run.startedAt}`,
    `  Manifests   : ${run.manifestDigest ?? 'could not be read'}`,
    ...Object.entries(run.parameters).map(([name, value]) => `  Parameter   : ${name} = ${value}`),
    ...run.inputs.map(
      ({ path, size, modifiedAt }) => `  Input       : ${path} (${grouped(size)} bytes, modified ${modifiedAt})`,
    ),
    ...figureLines(run),
    ...run.notices.map(({ level, message }) => `  ${level === 'info' ? 'note' : level}: ${message}`),
    ...(run.error?.diagnostics ?? []).map((diagnostic) => `\n${formatDiagnostic(diagnostic)}`),
  ]
}
