import { execFileSync } from 'node:child_process'
import { cpSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { HDRCTL, lines, Workspace } from '../support/workspace.ts'

test('a damaged code cache is written anew, and a sound one is kept', () => {
  const workspace = new Workspace({ 'in.csv': lines('id,name', '1,Ana') })
  const dist = dirname(HDRCTL)
  cpSync(dist, workspace.path('dist'), {
    recursive: true,
    filter: (path) => path !== join(dist, 'studio') && !path.endsWith('.cache'),
  })
  symlinkSync(join(dist, '../node_modules'), workspace.path('node_modules'), 'junction')
  const preview = () =>
    String(execFileSync(process.execPath, [workspace.path('dist/hdrctl.js'), 'preview', workspace.path('in.csv')]))
  expect(preview()).toContain('Ana')

  const caches = readdirSync(workspace.path('dist/chunks'))
    .filter((name) => name.endsWith('.cache'))
    .map((name) => workspace.path(`dist/chunks/${name}`))
  expect(caches).not.toEqual([])
  // As a power cut can leave it: of the right length, with blocks that never reached the disk.
  const damaged = caches.map((path) => readFileSync(path).fill(0, 512))
  for (const [index, path] of caches.entries()) writeFileSync(path, damaged[index])
  expect(preview()).toContain('Ana')
  expect(caches.filter((path, index) => readFileSync(path).equals(damaged[index]))).toEqual([])

  const times = () => caches.map((path) => statSync(path).mtimeMs)
  const before = times()
  preview()
  expect(times()).toEqual(before)
})
