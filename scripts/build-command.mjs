// Bundles the command as CommonJS, because Node keeps compiled code only for scripts. It is cut into chunks, which
// `cli/launch.ts` loads, since even code that is never called takes time to load. esbuild cannot cut CommonJS.
import { resolve } from 'node:path'
import { transform } from 'esbuild'
import { rolldown } from 'rolldown'

/** Each takes in all that it imports, since one file loads sooner than fifty. */
const GROUPS = [
  { name: 'engine', test: /early-engine\.ts$/, priority: 2 },
  { name: 'job', test: /src.(?:cli.(?:program|run)|formats.csv.index|stores.local)\.ts$/, priority: 1 },
]

const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`

/** A chunk as one function, in ASCII, which is read several times as fast as UTF-8. */
async function scriptOf(code, options) {
  // Written as calls, tagged templates are escaped like any text. Only regular expressions are left for us to escape.
  const compact = await transform(code, { ...options, supported: { 'template-literal': false } })
  const body = compact.code.replace(/(?<![\w.$'"`])import\(/g, 'importModule(').replace(/[\x80-\uffff]/g, escaped)
  return `(function(exports,require,importMeta,importModule){${body}\n})`
}

/** Gives the name and text of each chunk, the entry first, and the files that went into them. */
export async function buildCommand(outsideName, transformOptions) {
  function resolveId(path, importer) {
    const id = outsideName(path, importer)
    return id && { id, external: true }
  }
  const bundle = await rolldown({
    input: 'src/cli/hdrctl.ts',
    platform: 'node',
    plugins: [{ name: 'packages-outside', resolveId }],
    // Of our own modules, only those in `cli/` do anything by being loaded.
    treeshake: { moduleSideEffects: (id) => !id.startsWith(resolve('src')) || id.startsWith(resolve('src/cli')) },
    transform: { define: { 'import.meta': 'importMeta' } },
    checks: { ineffectiveDynamicImport: false },
  })
  const { output } = await bundle.generate({
    format: 'cjs',
    strict: true,
    entryFileNames: '[name]-[hash].cjs',
    chunkFileNames: '[name]-[hash].cjs',
    codeSplitting: { groups: GROUPS },
  })
  const chunks = output.map(async ({ fileName, code }) => [fileName, await scriptOf(code, transformOptions)])
  return { chunks: await Promise.all(chunks), inputs: output.flatMap(({ moduleIds }) => moduleIds) }
}
