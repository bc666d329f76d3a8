// Bundles the command and the library, with the few packages that every job needs. Loading one file rather than hundreds
// is most of a small job's time. Drivers and servers stay outside, as dependencies that load on first use.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { dirname, join, relative, resolve } from 'node:path'
import { build } from 'esbuild'
import { buildCommand } from './build-command.mjs'
import { buildKernel, KERNEL } from './build-kernel.mjs'
import { licensesOf } from './licenses.mjs'

const RUNNER = 'src/engine/python/runner'

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'))

const BUNDLED = /^(?:commander|fastest-levenshtein|yaml|zod)(?:\/|$)/

/** The name by which a package is loaded at run time, unless it is bundled. */
function outsideName(path, importer) {
  if (!importer || !/^[^./\0]/.test(path) || BUNDLED.test(path) || importer.includes('node_modules')) return undefined
  if (path === 'ssh2') return '#ssh2'
  if (isBuiltin(path) || /^(?:@[^/]+\/)?[^/]+/.exec(path)[0] in dependencies) return path
  throw new Error(`${path} is used at run time, so it belongs in the dependencies of package.json`)
}

const packagesOutside = {
  name: 'packages-outside',
  setup({ onResolve }) {
    onResolve({ filter: /^[^./]/ }, ({ path, importer }) => {
      const name = outsideName(path, importer)
      return name && { path: name, external: true }
    })
  },
}

/**
 * Files share a chunk only if the same entry points reach them. Once each part that loads later also reaches the
 * library, what every job needs is one file rather than forty.
 */
const oneCommonChunk = {
  name: 'one-common-chunk',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^\..*\.ts$/ }, ({ kind, path, resolveDir }) =>
      kind === 'dynamic-import' ? { path: relative('.', resolve(resolveDir, path)), namespace: 'later' } : undefined,
    )
    onLoad({ filter: /./, namespace: 'later' }, ({ path }) => ({
      contents: `import './src/index.ts'; export * from ${JSON.stringify(resolve(path))}`,
      resolveDir: resolve('.'),
    }))
  },
}

const compact = {
  target: 'node20.19',
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 400,
  legalComments: 'none',
}

const common = {
  ...compact,
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  format: 'esm',
  platform: 'node',
  write: false,
  metafile: true,
  logLevel: 'warning',
}

const library = await build({
  entryPoints: {
    index: 'src/index.ts',
    'chunks/child': 'src/server/children/main.ts',
    'chunks/survey-thread': 'src/formats/json/survey-thread.ts',
  },
  splitting: true,
  plugins: [oneCommonChunk, packagesOutside],
  // Some of the bundled packages are CommonJS.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
  ...common,
})

const command = await buildCommand(outsideName, compact)

// Each of these must start quickly, and so shares no chunk with the rest.
const launcher = await build({
  ...common,
  entryPoints: { hdrctl: 'src/cli/launch.ts' },
  format: 'cjs',
  define: { FIRST_CHUNK: JSON.stringify(command.chunks[0][0]) },
})
const textThread = await build({
  ...common,
  entryPoints: { 'chunks/text-thread': 'src/text/text-thread.ts' },
  format: 'cjs',
  outExtension: { '.js': '.cjs' },
  // Only the thread that starts this one looks for the kernel's file.
  logOverride: { 'empty-import-meta': 'silent' },
})
// `hydra-etl/plugin` has the whole of Zod, which no job should wait for.
const forPlugins = await build({
  ...common,
  entryPoints: {
    plugin: 'src/plugin.ts',
    'chunks/plugin-host': 'src/plugins/host/main.ts',
    'chunks/plugin-loader': 'src/plugins/host/loader.ts',
  },
  plugins: [packagesOutside],
})
// ssh2 starts a compiler when it is installed, for add-ons that it can do without. So it comes bundled, as `#ssh2`.
const ssh2 = await build({
  ...common,
  entryPoints: { 'chunks/ssh2': 'ssh2' },
  format: 'cjs',
  outExtension: { '.js': '.cjs' },
  external: ['*.node', 'cpu-features'],
})
await buildKernel()

const files = new Map(
  [library, launcher, textThread, forPlugins, ssh2]
    .flatMap(({ outputFiles }) => outputFiles)
    .map(({ path, contents }) => [path.replace(/(?<=dist[\\/](?:index|plugin))\.js$/, '.mjs'), contents]),
)
for (const [name, text] of command.chunks) files.set(resolve('dist/chunks', name), Buffer.from(text))
// Node starts CommonJS sooner than a module, so that is what `dist/hdrctl.js` is. The modules beside it end in `.mjs`.
files.set(resolve('dist/package.json'), Buffer.from('{ "type": "commonjs" }\n'))
files.set(
  resolve('dist/chunks/package.json'),
  Buffer.from('{ "type": "module", "imports": { "#ssh2": "./ssh2.cjs" } }\n'),
)
files.set(resolve('dist/chunks/kernel.wasm'), readFileSync(KERNEL))
files.set(
  resolve('dist/licenses.md'),
  Buffer.from(licensesOf([...command.inputs, ...Object.keys(ssh2.metafile.inputs)])),
)
for (const name of readdirSync(RUNNER).filter((name) => name.endsWith('.py')))
  files.set(resolve('dist/chunks/runner', name), readFileSync(join(RUNNER, name)))

// A server that is running loads parts of itself later, so a file that has not changed is left alone.
for (const [path, contents] of files) {
  if (existsSync(path) && readFileSync(path).equals(contents)) continue
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, contents, { mode: path.endsWith('hdrctl.js') ? 0o755 : 0o644 })
}
const kept = new Set([
  ...files.keys(),
  ...['studio', 'index.d.mts', 'plugin.d.mts', 'chunks', 'chunks/runner'].map((name) => resolve('dist', name)),
])
for (const folder of ['dist', 'dist/chunks', 'dist/chunks/runner'])
  for (const name of readdirSync(folder))
    if (!kept.has(resolve(folder, name.replace(/\.[a-z]+\.cache$/, ''))))
      rmSync(join(folder, name), { recursive: true })
