import type { Command } from 'commander'
import { initProject } from '../index.ts'
import { invoke, shellWord, withOutputFlags } from './command.ts'
import type { OutputFlags } from './terminal.ts'

export function addInit(program: Command): void {
  withOutputFlags(
    program
      .command('init')
      .argument('<dir>', 'the folder for the project')
      .option('--template <name>', 'what the job reads: csv, postgres, mysql, mongodb or api', 'csv'),
  )
    .summary('make a project')
    .description('Makes a project with one job and one workflow. The csv template runs at once. Never overwrites.')
    .action((folder: string, flags: OutputFlags & { template: string }) =>
      invoke(flags, async ({ terminal }) => {
        const files = await initProject(folder, flags.template)
        terminal.result({ status: 'succeeded', files }, () => [
          `✅ Made a project in ${folder}`,
          ...files.map((file) => `  ${file}`),
          '',
          files.includes('.env') ? 'Fill in .env, name your own data in jobs/orders, and then:' : 'Next:',
          `  cd ${shellWord(folder)}`,
          '  hdrctl run jobs/orders',
          '  hdrctl workflow run workflows/daily.yaml',
        ])
      }),
    )
}
