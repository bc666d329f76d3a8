#!/usr/bin/env node
/**
 * Starts the command from its chunks. Compiling those takes as long as a small job does, so V8's compiled code is kept
 * beside each, where the folder can be written: one file for each subcommand, with the functions that it has used.
 */
import { readFileSync, renameSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { Script } from 'node:vm'

/** Set by the build. A chunk's name holds its digest, since V8 would take any text of the same length for it. */
declare const FIRST_CHUNK: string

const folder = join(__dirname, 'chunks')
const subcommand = /^[a-z]{1,12}$/.exec(process.argv[2] ?? '')?.[0] ?? 'help'
const meta = { url: pathToFileURL(join(folder, FIRST_CHUNK)).href }
const requirePackage = createRequire(meta.url)
const loaded = new Map<string, object>()
const saves: (() => void)[] = []

function attempt<Result>(work: () => Result): Result | undefined {
  try {
    return work()
  } catch {
    return undefined
  }
}

function compile(filename: string): Script {
  const cache = `${filename}.${subcommand}.cache`
  const cachedData = attempt(() => readFileSync(cache))
  const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData })
  if (!cachedData || script.cachedDataRejected)
    saves.push(() => {
      writeFileSync(`${cache}.${process.pid}`, script.createCachedData())
      renameSync(`${cache}.${process.pid}`, cache)
    })
  return script
}

function load(name: string): unknown {
  if (!name.startsWith('./')) return requirePackage(name)
  if (!loaded.has(name)) {
    const run = compile(join(folder, name)).runInThisContext()
    loaded.set(name, {})
    run(loaded.get(name), load, meta, (specifier: string) => import(specifier))
  }
  return loaded.get(name)
}

process.once('exit', (code) => code === 0 && saves.map(attempt))
load(`./${FIRST_CHUNK}`)
