import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { statfsSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import fc from 'fast-check'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { formatDiagnostic } from '../../src/index.ts'
import { countJobRows } from '../../src/job/count-rows.ts'
import { KeptFiles } from '../../src/job/reuse/kept-files.ts'
import { holds } from '../support/property.ts'
import { CITIES, ordersText, parsesOf, reportSteps } from '../support/reports.ts'
import { describeWith } from '../support/requires.ts'
import { fileSource, lines, Workspace } from '../support/workspace.ts'

const ORDERS = lines('id,city,amount', '1,Oslo,5', '2,Rome,20', '3,Oslo,30')
const CAST = 'cast: {mapping: {amount: int}}'
const SORT = 'sort: {by: amount, ascending: false}'

function editor(orders = ORDERS, options = {}) {
  const workspace = new Workspace({ 'job/orders.csv': orders, 'job/cities.csv': CITIES })
  const kept = new KeptFiles({ leastBytes: 0, ...options })
  onTestFinished(() => kept.close())
  const sources = { orders: fileSource('csv', 'orders.csv'), cities: fileSource('csv', 'cities.csv') }
  const preview = (steps, more = {}) => workspace.job({ sources, steps }).preview('job', { kept, ...more })
  const rows = async (...steps) => (await preview(steps)).rows.map(String)
  return { workspace, kept, preview, rows }
}

describe('previews with kept files', () => {
  test('parse a file for the first, once more to keep it, and not after an edit', async () => {
    const { workspace, kept, rows } = editor()
    const parses = parsesOf('orders.csv')
    expect(await rows(CAST, SORT)).toEqual(['3,Oslo,30', '2,Rome,20', '1,Oslo,5'])
    expect(await rows(CAST, 'aggregate: {by: city, agg: {n: {func: sum, col: amount}}}')).toEqual([
      'Oslo,35',
      'Rome,20',
    ])
    expect(await rows('deduplicate: {columns: city, keep: last}')).toEqual(['2,Rome,20', '3,Oslo,30'])
    expect((await countJobRows(workspace.path('job'), { kept, workingFolder: workspace.root })).rows).toEqual({
      'source:orders': 3,
      'step:0': 2,
    })
    expect(parses()).toBe(2)
  })

  test('show what they show without, errors included', () =>
    holds(
      fc.asyncProperty(ordersText, fc.array(reportSteps, { minLength: 3, maxLength: 3 }), async (orders, edits) => {
        const { preview, kept } = editor(orders)
        const shown = async (steps, options) => {
          const notices = []
          const onEvent = (event) => event.kind === 'notice' && notices.push(event.message)
          const result = await preview(steps, { ...options, onEvent }).catch((error) =>
            error.diagnostics.map(formatDiagnostic),
          )
          return { result, notices: new Set(notices) }
        }
        for (const steps of edits) expect(await shown(steps)).toEqual(await shown(steps, { kept: undefined }))
        await kept.close()
      }),
      12,
    ))

  test('never show rows that were overwritten a moment later', async () => {
    const { workspace, rows } = editor()
    for (let amount = 31; amount < 40; amount++) {
      await rows(CAST, SORT)
      writeFileSync(workspace.path('job/orders.csv'), ORDERS.replace('30', String(amount)))
      expect((await rows(CAST, SORT))[0]).toBe(`3,Oslo,${amount}`)
    }
  })

  test('keep nothing of a file that is only sampled, too small or too large', async () => {
    const cases = [
      [{}, [CAST]],
      [{ leastBytes: 1000 }, [SORT]],
      [{ mostBytes: 10 }, [SORT]],
    ]
    for (const [options, steps] of cases) {
      const { kept, rows } = editor(ORDERS, options)
      expect(await rows(...steps)).toHaveLength(3)
      await vi.waitUntil(() => kept.isEmpty, { timeout: 60_000 })
    }
  })

  test('drop the file that was used longest ago to make room', async () => {
    const { workspace, kept } = editor(ORDERS, { mostBytes: ORDERS.length * 2 })
    const parses = parsesOf('-orders.csv')
    const parsesFor = async (...names) => {
      const before = parses()
      for (const name of names.flatMap((name) => [name, name])) {
        if (!workspace.exists(`job/${name}-orders.csv`)) workspace.write({ [`job/${name}-orders.csv`]: ORDERS })
        workspace.job({ sources: { orders: fileSource('csv', `${name}-orders.csv`) }, steps: [SORT] })
        await workspace.preview('job', { kept })
      }
      return parses() - before
    }
    await parsesFor('a', 'b', 'a', 'c')
    expect(await parsesFor('a', 'c')).toBe(0)
    expect(await parsesFor('b')).toBeGreaterThan(0)
  })

  test('go on after one is cancelled', async () => {
    const { preview, rows } = editor()
    await rows(CAST, SORT)
    const stop = new AbortController()
    const dropped = preview([CAST, SORT], { signal: stop.signal })
    stop.abort(new Error('not wanted'))
    await expect(dropped).rejects.toThrow('not wanted')
    expect(await rows(CAST, SORT)).toHaveLength(3)
  })
})

const TMPFS = 0x01021994
const MAPPING_WRITER = `
import mmap, sys
file = open(sys.argv[1], "r+b")
pages = mmap.mmap(file.fileno(), 0)
for digit in sys.stdin:
    pages[-2] = ord(digit[0])
    print(flush=True)`

describeWith('python3', spawnSync('python3', ['--version']).status === 0, 'a file that is mapped into memory', () => {
  test.runIf(process.platform === 'linux' && statfsSync(tmpdir()).type !== TMPFS)(
    'is read again once written',
    async () => {
      const { workspace, rows } = editor()
      const writer = spawn('python3', ['-c', MAPPING_WRITER, workspace.path('job/orders.csv')])
      onTestFinished(() => void writer.kill())
      for (const digit of '12') {
        writer.stdin.write(`${digit}\n`)
        await once(writer.stdout, 'data')
        // The second preview is from the kept rows.
        for (const _ of [1, 2]) expect((await rows(CAST, SORT))[0]).toBe(`3,Oslo,3${digit}`)
      }
    },
  )
})
