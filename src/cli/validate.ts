import type { Command } from 'commander'
import { validateJob } from '../index.ts'
import { invoke, withOutputFlags } from './command.ts'
import type { OutputFlags } from './terminal.ts'

export function addValidate(program: Command): void {
  withOutputFlags(program.command('validate').argument('<job>', "the job's folder"))
    .summary("check a job's manifests")
    .description(
      'Checks the manifests and the syntax of expressions. Opens no source and needs no secret, so it suits CI.',
    )
    .action((job: string, flags: OutputFlags) =>
      invoke(flags, async ({ terminal }) => {
        const outline = await validateJob(job)
        const summary = outline.isIdle ? 'it is idle: it declares nothing yet' : `${outline.operations.length} step(s)`
        terminal.result({ status: 'succeeded', ...outline }, () => [`✅ The manifests are valid — ${summary}.`])
      }),
    )
}
