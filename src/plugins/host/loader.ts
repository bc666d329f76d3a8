/** Module hooks, with which a plug-in can be TypeScript and needs nothing installed. */
import { readFile } from 'node:fs/promises'
import type { LoadHook, ResolveHook } from 'node:module'
import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { FROM_PROJECT } from './messages.ts'

const OWN_MODULE = new URL('../plugin.mjs', import.meta.url).href
const PROJECT = pathToFileURL(join(process.cwd(), 'package.json')).href

export const resolve: ResolveHook = (specifier, context, next) => {
  if (specifier === 'hydra-etl/plugin') return { url: OWN_MODULE, format: 'module', shortCircuit: true }
  if (!specifier.startsWith(FROM_PROJECT)) return next(specifier, context)
  return next(specifier.slice(FROM_PROJECT.length), { ...context, parentURL: PROJECT })
}

export const load: LoadHook = async (url, context, next) => {
  if (!/^file:.*\.m?ts$/.test(url)) return next(url, context)
  const { transform } = await import('sucrase')
  const filePath = fileURLToPath(url)
  // Every line stays where it was, so an error's line is the one in the file.
  const { code } = transform(await readFile(filePath, 'utf8'), {
    transforms: ['typescript'],
    disableESTransforms: true,
    filePath,
  })
  return { format: 'module', source: code, shortCircuit: true }
}
