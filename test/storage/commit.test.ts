import { execFileSync } from 'node:child_process'
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
} from 'node:fs'
import { expect, test, vi } from 'vitest'
import { Engine } from '../../src/engine/engine.ts'
import { acquireLock } from '../../src/storage/lock.ts'
import { Files } from '../connectors/files-support.ts'
import { lines } from '../support/workspace.ts'

const APPEND = { load: { mode: 'append' } }
const until = (condition) => vi.waitUntil(condition, { timeout: 120_000, interval: 2 })
const manyRows = (count) => `id,text\n${'1,some text to fill the line\n'.repeat(count)}`

test('a file keeps its permissions, and a link stays a link', async () => {
  const files = new Files({ 'in.csv': lines('a', '2'), 'real/out.csv': lines('a', '1') })
  chmodSync(files.path('real/out.csv'), 0o640)
  symlinkSync('real/out.csv', files.path('link.csv'))
  await files.copy('in.csv', 'link.csv', APPEND)
  expect(lstatSync(files.path('link.csv')).isSymbolicLink()).toBe(true)
  expect(statSync(files.path('real/out.csv')).mode & 0o777).toBe(0o640)
  expect([files.read('real/out.csv'), readdirSync(files.path('real'))]).toEqual([lines('a', '1', '2'), ['out.csv']])
})

test('a link to a missing file creates that file', async () => {
  const files = new Files({ 'in.csv': lines('a', '1') })
  symlinkSync('new/out.csv', files.path('link.csv'))
  await files.copy('in.csv', 'link.csv')
  expect(files.read('new/out.csv')).toBe(lines('a', '1'))
})

test('a folder, a pipe or a loop of links is not replaced', async () => {
  const files = new Files({ 'in.csv': lines('a', '1'), 'folder.csv/x': '' })
  execFileSync('mkfifo', [files.path('pipe.csv')])
  symlinkSync('loop.csv', files.path('loop.csv'))
  for (const [name, cause] of Object.entries({
    'folder.csv': 'a folder',
    'pipe.csv': 'not a regular file',
    'loop.csv': 'a loop',
  }))
    expect(await files.refusal('in.csv', name)).toContain(cause)
})

test('a failed run leaves no folder behind', async () => {
  const files = new Files({ 'in.csv': 'a,b\n1,2\n3\n' })
  await files.refusal('in.csv', 'new/deep/out.csv')
  expect(files.exists('new')).toBe(false)
})

test('processes that append at once take turns', async () => {
  const files = new Files({ 'in.csv': manyRows(20_000) })
  const job = files.copying('in.csv', 'out/all.csv', APPEND)
  const runs = await Promise.all([1, 2, 3, 4].map(() => files.hdrctl('run', job)))
  expect(runs.map(({ code }) => code)).toEqual([0, 0, 0, 0])
  expect([files.read('out/all.csv') === manyRows(80_000), readdirSync(files.path('out'))]).toEqual([true, ['all.csv']])
})

test('a run waits for the lock, even if its holder removes the folder as it leaves', async () => {
  const files = new Files({ 'in.csv': lines('a', '1') })
  mkdirSync(files.path('out'))
  const engine = await Engine.open({ spillFolder: files.root })
  const lock = await acquireLock(files.path('out/.all.csv.hydra-lock'), engine, new AbortController().signal)
  const { output, done } = files.start('run', files.copying('in.csv', 'out/all.csv'))
  await until(() => (output.stdout + output.stderr).includes('waiting for another run'))
  expect(files.exists('out/all.csv')).toBe(false)
  rmSync(files.path('out'), { recursive: true })
  await lock.release()
  await engine.close()
  expect([(await done).code, files.read('out/all.csv')]).toEqual([0, lines('a', '1')])
})

test('a run that has lost its lock unawares does not commit over the run that took it', async () => {
  const files = new Files({ 'a.csv': lines('n', '1'), 'b.csv': lines('n', '2'), 'out/all.csv': lines('n', '0') })
  const lock = files.path('out/.all.csv.hydra-lock')
  const next = {}
  const first = await files.run(files.copying('a.csv', 'out/all.csv', APPEND), {
    async beforeCommit() {
      // Closing any handle on a file drops the kernel's lock on it, as a network file system does to a frozen machine.
      readFileSync(lock)
      Object.assign(next, await files.hdrctl('run', files.copying('b.csv', 'out/all.csv', APPEND)))
    },
  })
  expect([first.status, next.code, files.read('out/all.csv')]).toEqual(['failed', 0, lines('n', '0', '2')])
  expect(readdirSync(files.path('out'))).toEqual(['all.csv'])
})

test('after kill -9 the target is whole, and the next run clears up', async () => {
  const files = new Files({
    'in.csv': manyRows(1_000_000),
    'small.csv': manyRows(1),
    'out/all.csv': manyRows(1),
    'tmp/.keep': '',
  })
  files.env = { TMPDIR: files.path('tmp') }
  const { child, done } = files.start('run', files.copying('in.csv', 'out/all.csv', APPEND))
  await until(() => readdirSync(files.path('out')).join().includes('.hydra-new') || child.exitCode !== null)
  child.kill('SIGKILL')
  await done
  const left = files.read('out/all.csv')
  expect(left === manyRows(1) || left === manyRows(1_000_001)).toBe(true)

  expect((await files.hdrctl('run', files.copying('small.csv', 'out/all.csv'))).code).toBe(0)
  expect([readdirSync(files.path('out')), readdirSync(files.path('tmp'))]).toEqual([['all.csv'], ['.keep']])
})

test.each([
  ['empty', ''],
  ['all zeros', '\0'.repeat(12_288)],
])('after a power cut that left the lock %s, the next run clears up', async (_, content) => {
  const files = new Files({
    'in.csv': lines('a', '1'),
    'out/.all.csv.hydra-lock': content,
    'out/.all.csv.hydra-new-1': 'a',
  })
  utimesSync(files.path('out/.all.csv.hydra-lock'), 1, 1)
  expect((await files.run(files.copying('in.csv', 'out/all.csv'))).status).toBe('succeeded')
  expect(readdirSync(files.path('out'))).toEqual(['all.csv'])
})
