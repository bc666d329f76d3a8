import type { Command } from 'commander'
import { counted, grouped } from '../core/diagnostics/wording.ts'
import { type Preview, previewJob } from '../index.ts'
import { invoke, type JobFlags, jobOptions, numberFlag, withJobFlags } from './command.ts'
import { tableLines } from './table.ts'
import { paint } from './terminal.ts'

export function addPreview(program: Command): void {
  withJobFlags(
    program
      .command('preview')
      .option('--step <number>', 'the step to stop after; 0 is the source (default: the last)')
      .option('--limit <rows>', 'how many rows to show', '20'),
  )
    .summary('show the first rows after a step')
    .description('Prints the first rows after a step, with the type of each column. Writes nothing.')
    .action((job: string, flags: JobFlags & { step?: string; limit: string }) =>
      invoke(flags, async (invocation) => {
        const preview = await previewJob(job, {
          ...jobOptions(flags, invocation),
          step: numberFlag(flags.step),
          limit: numberFlag(flags.limit),
        })
        invocation.terminal.result({ status: 'succeeded', ...preview }, () => previewLines(preview))
      }),
    )
}

function previewLines({ label, columns, rows, hasMore, sampledRows }: Preview): string[] {
  const shown = rows.map((row) => row.map((value) => (value === null ? '∅' : value === '' ? '""' : value)))
  const table = tableLines([columns.map(({ name }) => name), columns.map(({ type }) => type), ...shown], {
    headings: 2,
    isRightAligned: (column) => /^(?:int|float|decimal)/.test(columns[column]?.type ?? ''),
    decorate: (text, row, column) =>
      row === 0 ? paint('bold', text) : row === 1 || rows[row - 2]?.[column] === null ? paint('dim', text) : text,
  })
  const sampled = sampledRows === undefined ? '' : `, from the first ${grouped(sampledRows)} of the source`
  const nulls = rows.some((row) => row.includes(null)) ? ' ∅ is null.' : ''
  return [
    ...(columns.length > 0 ? [...table, ''] : []),
    `${hasMore ? 'The first ' : ''}${counted(rows.length, 'row')} after ${label}${sampled}.${nulls}`,
  ]
}
