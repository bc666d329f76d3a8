import type { Command } from 'commander'
import { type TestReport, testJob } from '../index.ts'
import { invoke, type JobFlags, jobOptions, withJobFlags } from './command.ts'
import { paint } from './terminal.ts'

export const IDLE = '✅ This job is idle: it declares nothing, so there is nothing to do.'

export function addTest(program: Command): void {
  withJobFlags(program.command('test'))
    .summary('check a job against its sources and destination')
    .description(
      'Opens each source and the destination, and follows columns and types through every step. Writes nothing.',
    )
    .action((job: string, flags: JobFlags) =>
      invoke(flags, async (invocation) => {
        const report = await testJob(job, jobOptions(flags, invocation))
        invocation.terminal.diagnostics(report.warnings)
        invocation.terminal.result({ status: 'succeeded', ...report }, () => reportLines(report))
      }),
    )
}

function reportLines({ files, sources, destination, operations, waitsForData }: TestReport): string[] {
  if (!destination) return [IDLE]
  const width = Math.max(
    'transformations.yaml'.length,
    destination.name.length,
    ...sources.map(({ name }) => name.length),
  )
  const ok = (name: string | undefined, detail: string): string =>
    `  ${paint('green', 'ok')}  ${name?.padEnd(width)} — ${detail}`
  const heading = (text: string): string[] => ['', `  ${paint('bold', text)}`]
  return [
    ...heading('Sources'),
    ok(files.sources, 'DSL valid'),
    ...sources.map(({ name, type, place }) => ok(name, `${type} (${place})`)),
    ...heading('Destinations'),
    ok(files.destinations, 'DSL valid'),
    ok(destination.name, `mode ${destination.mode}`),
    ...heading('Transformations'),
    files.transformations
      ? ok(files.transformations, `${operations.length} step(s) valid`)
      : '  none: the rows are copied unchanged',
    ...(operations.length > 0 ? [`  Operations: ${operations.join(', ')}`] : []),
    ...(waitsForData ? ['  Some columns depend on the data. A run checks the steps after them before it writes.'] : []),
    '',
    '  ✅ All tests pass — ready to execute.',
  ]
}
