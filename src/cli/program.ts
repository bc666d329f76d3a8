import { setImmediate as nextTurn } from 'node:timers/promises'
import { Command } from 'commander'
import manifest from '../../package.json' with { type: 'json' }
import { EXIT } from './command.ts'

const GUIDE = `
A job is a folder of manifests:
  sources.yaml          where the rows come from
  transformations.yaml  the steps, in order (optional)
  destinations.yaml     where they can go
  pipeline.yaml         which source feeds which destination

Examples:
  hdrctl preview orders.csv       look at a file
  hdrctl copy a.csv a.parquet     convert it, with no manifest
  hdrctl init shop                make a project that runs at once
  hdrctl test sales               check it against the real files, writing nothing
  hdrctl preview sales --step 1   look at the rows after the first step
  hdrctl run sales --memory 1GB   run it, spilling to disk past 1 GB
  hdrctl build                    run all of a project's jobs that are not up to date

Exit codes: 0 success, 1 failure, 2 wrong usage, 130 interrupted.`

/** In the order of the help. Only the one that is named is loaded. */
const SUBCOMMANDS: Readonly<Record<string, () => Promise<(program: Command) => void>>> = {
  copy: async () => (await import('./copy.ts')).addCopy,
  init: async () => (await import('./init.ts')).addInit,
  new: async () => (await import('./new.ts')).addNew,
  validate: async () => (await import('./validate.ts')).addValidate,
  test: async () => (await import('./test.ts')).addTest,
  run: async () => (await import('./run.ts')).addRun,
  build: async () => (await import('./build.ts')).addBuild,
  preview: async () => (await import('./preview.ts')).addPreview,
  explain: async () => (await import('./explain.ts')).addExplain,
  lineage: async () => (await import('./lineage.ts')).addLineage,
  workflow: async () => (await import('./workflow.ts')).addWorkflow,
  list: async () => (await import('./list.ts')).addList,
  runs: async () => (await import('./runs.ts')).addRuns,
  state: async () => (await import('./state.ts')).addState,
  serve: async () => (await import('./serve.ts')).addServe,
  worker: async () => (await import('./worker.ts')).addWorker,
  mcp: async () => (await import('./mcp.ts')).addMcp,
  token: async () => (await import('./token.ts')).addToken,
  alerts: async () => (await import('./alerts.ts')).addAlerts,
}

export async function runCommand(): Promise<void> {
  // The engine that is opening takes a turn of the event loop for each step, and reading a job would give it none.
  await nextTurn()
  // A reader such as `head` may leave before everything is printed.
  process.stdout.on('error', () => undefined)
  // Node 20 lacks this. Without it, PostgreSQL's driver loads all of `fetch` to find out where it runs.
  if (!('navigator' in globalThis)) Object.assign(globalThis, { navigator: { userAgent: 'Node.js/20' } })
  // Node would take longer to tear down its threads and heap than the system takes to free them.
  process.once('beforeExit', () => process.exit())

  const program = new Command('hdrctl')
    .description(manifest.description)
    .version(manifest.version)
    .showHelpAfterError('Add --help to see the commands and their flags.')
    .addHelpText('after', GUIDE)
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : EXIT.usage))
  const all = Object.entries(SUBCOMMANDS)
  const named = all.filter(([name]) => name === process.argv[2])
  for (const [, load] of named.length > 0 ? named : all) (await load())(program)
  await nextTurn()
  await program.parseAsync()
}
