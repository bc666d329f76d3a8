#!/usr/bin/env node
/**
 * Starts the command from its chunks. Compiling those takes as long as a small job does, so V8's compiled code is kept
 * beside each, where the folder can be written: one file for each subcommand, with the functions that it has used.
 */
import { accessSync, constants, readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { Script } from 'node:vm'
import { crc32 } from 'node:zlib'

/** Set by the build. A chunk's name holds its digest, since V8 would take any text of the same length for it. */
declare const FIRST_CHUNK: string

const CHECKSUM_BYTES = 4

const folder = join(__dirname, 'chunks')
const subcommand = /^[a-z]{1,12}$/.exec(process.argv[2] ?? '')?.[0] ?? 'help'
const meta = { url: pathToFileURL(join(folder, FIRST_CHUNK)).href }
const requirePackage = createRequire(meta.url)
const loaded = new Map<string, object>()
/** By the path of the cache that each lacks. */
const unsaved = new Map<string, Script>()

function attempt<Result>(work: () => Result): Result | undefined {
  try {
    return work()
  } catch {
    return undefined
  }
}

/**
 * In a long run, V8 drops the code that has not been used lately, such as all that started the run. It accepts a cache
 * only under the flags that it was made with, so this one is changed back to read or make one.
 */
function keepAllCode(keeps: boolean): void {
  if (unsaved.size > 0) process.getBuiltinModule('node:v8').setFlagsFromString(`--${keeps ? 'no-' : ''}flush-bytecode`)
}

/** V8 would run damaged code and crash. A power cut or two commands that write at once can leave such a file. */
function readCache(path: string): Buffer | undefined {
  const bytes = readFileSync(path)
  const code = bytes.subarray(0, -CHECKSUM_BYTES)
  return crc32(code) === bytes.readUInt32LE(code.length) ? code : undefined
}

function writeCache(path: string, code: Buffer): void {
  const checksum = Buffer.alloc(CHECKSUM_BYTES)
  checksum.writeUInt32LE(crc32(code))
  writeFileSync(path, Buffer.concat([code, checksum]))
}

function compile(filename: string): Script {
  const cache = `${filename}.${subcommand}.cache`
  const cachedData = attempt(() => readCache(cache))
  keepAllCode(false)
  const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData })
  if (!cachedData || script.cachedDataRejected)
    attempt(() => {
      accessSync(folder, constants.W_OK)
      unsaved.set(cache, script)
    })
  keepAllCode(true)
  return script
}

function save(): void {
  keepAllCode(false)
  for (const [cache, script] of unsaved) writeCache(cache, script.createCachedData())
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

process.once('exit', (code) => code === 0 && attempt(save))
load(`./${FIRST_CHUNK}`)
