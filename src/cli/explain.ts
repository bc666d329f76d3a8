import type { Command } from 'commander'
import { counted, printable } from '../core/diagnostics/wording.ts'
import { type Explanation, explainJob } from '../index.ts'
import { invoke, type JobFlags, jobOptions, withJobFlags } from './command.ts'
import { paint } from './terminal.ts'
import { IDLE } from './test.ts'

const WAYS = {
  copy: "the source's cells are written as they are, without the engine",
  stream: "rows flow through the engine, and what it computes is put between the source's own cells",
  splice: "the engine gathers the rows, and what it computes is put between the source's own cells",
  pick: "the engine sorts only the keys, and the rows' cells are picked from the source, if it fits in memory",
  fetch: 'the engine gives every value',
}

export function addExplain(program: Command): void {
  withJobFlags(program.command('explain'))
    .summary("show a job's plan")
    .description(
      'Prints the columns and types after each step, what is asked of each database, and the SQL that the engine will run. Writes nothing.',
    )
    .action((job: string, flags: JobFlags) =>
      invoke(flags, async (invocation) => {
        const explanation = await explainJob(job, jobOptions(flags, invocation))
        invocation.terminal.result({ status: 'succeeded', ...explanation }, () => explanationLines(explanation))
      }),
    )
}

function explanationLines({ stages, waiting, pushed, way, sql }: Explanation): string[] {
  if (stages.length + waiting === 0) return [IDLE]
  return [
    ...stages.flatMap(({ label, columns }) => [
      paint('bold', label),
      `  ${columns.map(({ name, type }) => `${printable(name)} ${paint('dim', type)}`).join(', ')}`,
    ]),
    ...(waiting > 0 ? [`The columns of ${counted(waiting, 'more step')} depend on the data.`] : []),
    ...pushed.flatMap(({ source, request }) => ['', paint('bold', `Asked of ${source}`), request]),
    ...(way ? ['', paint('bold', 'Way out'), `  ${way}: ${WAYS[way]}`] : []),
    ...(sql.length > 0 ? ['', paint('bold', 'SQL'), ...sql.map((statement) => `${statement};`)] : []),
  ]
}
