// This module is the first to load, so that an engine opens on another thread while the others do.
import { earlyEngine, earlySpareEngine } from '../engine/spare-engines.ts'
import { jobsSideBySide } from '../job/memory-share.ts'

const [subcommand, ...words] = process.argv.slice(2)
/** Not so if the command line limits the engine, asks for help, or may leave the work to a queue. */
const isUsual = !words.some((word) => /^(?:--threads|--memory|--queue|--help|-h$)/.test(word))

export const lendEarlyEngine = isUsual && (subcommand === 'run' || subcommand === 'copy') ? earlyEngine() : undefined

if (isUsual && subcommand === 'workflow' && words[0] === 'run') earlySpareEngine({ memory: jobsSideBySide().memory })
