import type { Command } from 'commander'
import { problem } from '../core/diagnostics/diagnostic.ts'
import { grouped, printable } from '../core/diagnostics/wording.ts'
import { type JobRun, listRuns, type RunRecord, readRun, type WorkflowRun } from '../index.ts'
import { invoke, withOutputFlags } from './command.ts'
import { figureLines } from './run.ts'
import { failureLines, stepLines } from './step-lines.ts'
import { tableLines } from './table.ts'
import { duration, type OutputFlags } from './terminal.ts'

interface RunsFlags extends OutputFlags {
  in: string
  limit: string
  before?: string
  name?: string
  workflows?: boolean
}

export function addRuns(program: Command): void {
  withOutputFlags(
    program
      .command('runs')
      .argument('[id]', 'the run to show in full')
      .option('--in <folder>', 'a project, or a job outside any project', '.')
      .option('--limit <runs>', 'how many runs to list', '20')
      .option('--before <id>', 'list the runs before this one')
      .option('--name <name>', 'list only the runs of this job or workflow')
      .option('--workflows', 'list only the runs of workflows'),
  )
    .summary('list past runs, or show one')
    .description(
      'Lists the latest runs. With an id, shows that run: its parameters, and the files that it read and wrote, or its steps.',
    )
    .action((id: string | undefined, flags: RunsFlags) =>
      invoke(flags, async ({ terminal }) => {
        if (id !== undefined) {
          const run = await readRun(flags.in, id)
          terminal.result(run, () => runLines(run))
          return
        }
        if (!/^\d+$/.test(flags.limit)) throw problem('limit must be a whole number')
        const { runs, next } = await listRuns(flags.in, {
          limit: Number(flags.limit),
          cursor: flags.before,
          name: flags.name,
          kind: flags.workflows ? 'workflow' : undefined,
        })
        terminal.result({ runs, next }, () => [
          ...(runs.length > 0
            ? listLines(runs)
            : next
              ? []
              : ['No runs here yet. For a job outside a project, add --in JOB.']),
          ...(next ? [`For older runs, add --before ${next}`] : []),
        ])
      }),
    )
}

function listLines(runs: readonly RunRecord[]): string[] {
  const rows = runs.map((run) => [
    run.id,
    run.kind,
    run.name,
    run.status,
    run.startedAt.replace('T', ' ').slice(0, 19),
    duration(run),
    ...(run.kind === 'job' ? [grouped(run.rowsRead), grouped(run.rowsWritten)] : []),
  ])
  return tableLines([['id', 'kind', 'name', 'status', 'started (UTC)', 'time', 'read', 'written'], ...rows], {
    headings: 1,
    isRightAligned: (column) => column >= 5,
  })
}

function runLines(run: RunRecord): string[] {
  const { trigger } = run
  return [
    `  Run         : ${run.id}`,
    `  ${run.kind === 'job' ? 'Job     ' : 'Workflow'}    : ${printable(run.name)}`,
    `  Status      : ${run.status}`,
    `  Started     : ${run.startedAt}`,
    `  Trigger     : ${trigger.type === 'workflow' ? `step ${printable(trigger.step)} of run ${trigger.id}` : trigger.type}`,
    `  Date        : ${run.date}`,
    `  Manifests   : ${run.manifestDigest ?? 'could not be read'}`,
    ...Object.entries(run.parameters).map(([name, value]) => printable(`  Parameter   : ${name} = ${value}`)),
    ...(run.kind === 'job' ? jobLines(run) : workflowLines(run)),
    ...run.notices.map(({ level, message }) => `  ${level === 'info' ? 'note' : level}: ${message}`),
    ...(run.kind === 'workflow' && run.steps.some(({ error }) => error) ? run.steps : [run]).flatMap(failureLines),
  ]
}

function jobLines(run: JobRun): string[] {
  return [
    ...run.inputs.map(
      ({ path, size, modifiedAt }) => `  Input       : ${path} (${grouped(size)} bytes, modified ${modifiedAt})`,
    ),
    ...figureLines(run),
  ]
}

function workflowLines(run: WorkflowRun): string[] {
  return [
    `  Environment : ${run.environment ?? 'none'}`,
    ...(run.resumes ? [`  Resumes     : ${run.resumes}`] : []),
    '',
    ...stepLines(run),
  ]
}
