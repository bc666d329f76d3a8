// Bundles the command and the library. Loading a few files rather than hundreds is most of a small job's time.
import { chmod, cp, readdir, readFile, rm } from 'node:fs/promises'
import { build } from 'esbuild'

/** What every job loads. The other dependencies, such as database drivers, stay outside and load on first use. */
const BUNDLED = ['@duckdb/node-api', 'commander', 'fastest-levenshtein', 'yaml', 'zod']

const { dependencies } = JSON.parse(await readFile('package.json', 'utf8'))

// Studio has a build of its own.
for (const name of await readdir('dist').catch(() => []))
  if (name !== 'studio') await rm(`dist/${name}`, { recursive: true, force: true })
await build({
  entryPoints: { hdrctl: 'src/cli/hdrctl.ts', index: 'src/index.ts', child: 'src/server/children/main.ts' },
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  minifyWhitespace: true,
  minifySyntax: true,
  sourcemap: 'linked',
  sourcesContent: false,
  external: [...Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)), '@duckdb/node-bindings'],
  // Some of the bundled packages are CommonJS.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
  logLevel: 'warning',
})
await cp('src/engine/python/runner', 'dist/chunks/runner', { recursive: true })
await chmod('dist/hdrctl.js', 0o755)
