import type { Command } from 'commander'
import { validateJob } from '../index.ts'
import { invoke, type JobFlags, jobOptions, withJobFlags } from './command.ts'

export function addValidate(program: Command): void {
  withJobFlags(program.command('validate'))
    .summary("check a job's manifests")
    .description(
      'Checks the manifests and the syntax of expressions. Opens no source and needs no secret, so it suits CI.',
    )
    .action((job: string, flags: JobFlags) =>
      invoke(flags, async (invocation) => {
        const outline = await validateJob(job, jobOptions(flags, invocation))
        const summary = outline.isIdle ? 'it is idle: it declares nothing yet' : `${outline.operations.length} step(s)`
        invocation.terminal.result({ status: 'succeeded', ...outline }, () => [
          `✅ The manifests are valid — ${summary}.`,
        ])
      }),
    )
}
