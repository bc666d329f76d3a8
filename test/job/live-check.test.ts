import fc from 'fast-check'
import { expect, test } from 'vitest'
import { checkLive } from '../../src/job/check-live.ts'
import { holds } from '../support/property.ts'
import { fileSource, fileTarget, Workspace } from '../support/workspace.ts'

const sources = { orders: fileSource('csv', 'orders.csv'), cities: fileSource('csv', 'cities.csv') }
const CAST = 'cast: {mapping: {amount: int}}'
const JOIN = 'join: {key: city, right: {from: cities, steps: [{rename: {mapping: {country: land}}}]}}'
const FILES = { 'job/orders.csv': 'city,amount\nOslo,5\n', 'job/cities.csv': 'city,country\nOslo,NO\n' }

async function check(job, files = {}, options = {}) {
  const workspace = new Workspace(FILES).job({ sources, ...job }).write(files)
  const { diagnostics, columns } = await checkLive(workspace.path('job'), options)
  const listed = Object.entries(columns).map(([node, all]) => [
    node,
    all.map(({ name, type }) => `${name} ${type}`).join(', '),
  ])
  return {
    said: diagnostics.map(({ message }) => message),
    diagnostics,
    columns: Object.fromEntries(listed),
    workspace,
  }
}

test('gives the columns at every node, with or without a destination', async () => {
  const expected = {
    'source:orders': 'city str, amount str',
    'step:0': 'city str, amount int',
    'source:cities': 'city str, country str',
    'step:1.0.0': 'city str, land str',
    'step:1': 'city str, amount int, land str',
  }
  const steps = [CAST, JOIN]
  expect(await check({ steps })).toMatchObject({ said: [], columns: expected })
  expect(await check({ steps }, { 'job/pipeline.yaml': 'pipeline: {from: orders}' })).toMatchObject({
    said: ['the pipeline has no to'],
    columns: expected,
  })
})

test('goes on past an unfinished step that keeps its columns, and tells each problem once', async () => {
  const { said, columns, diagnostics } = await check({
    steps: ['filter: {}', 'filter: {expr: amount > 1}', 'sort: {by: cty}', 'select: {}', 'trim: {}'],
  })
  expect(said).toEqual([
    'filter needs expr',
    expect.stringContaining('select needs'),
    expect.stringContaining('amount'),
    expect.stringContaining('cty'),
  ])
  expect(diagnostics.map(({ span, code }) => [span.line, code])).toEqual([
    [2, 'incomplete'],
    [5, 'incomplete'],
    [3, undefined],
    [4, 'unknown-column'],
  ])
  expect(Object.keys(columns).sort()).toEqual(['source:orders', 'step:0', 'step:1', 'step:2'])
})

test('follows a right-hand stream whose join is unfinished, and has no left one', async () => {
  const { columns } = await check({ steps: [JOIN.replace('key: city, ', '')] }, { 'job/pipeline.yaml': 'pipeline: {}' })
  expect(columns).toEqual({ 'source:cities': 'city str, country str', 'step:0.0.0': 'city str, land str' })
})

test('checks the destination of a finished job, and opens no source that is not used', async () => {
  const job = {
    sources: { ...sources, gone: fileSource('csv', 'gone.csv') },
    to: fileTarget('csv', 'out.csv', { mode: 'append' }),
  }
  const { said, workspace } = await check(job, { 'job/out.csv': 'city\n' })
  expect(said).toEqual([expect.stringContaining('amount')])
  expect(workspace.read('job/out.csv')).toBe('city\n')
})

test('knows the columns after a script without running it', async () => {
  const script = { mode: 'row', code: 'open("ran", "w"); n = 1', outputs: { n: 'int' } }
  const { columns, workspace } = await check({ steps: [{ script }] })
  expect([columns['step:0'], workspace.exists('job/ran')]).toEqual(['city str, amount str, n int', false])
})

test('still reads the manifests when the options are wrong, and shows no secret', async () => {
  expect((await check({ steps: ['filter: {}'] }, {}, { date: 'soon' })).said).toEqual([
    expect.stringContaining('soon'),
    'filter needs expr',
  ])
  const database = { type: 'postgresql', connection: { password: 'hunter22', port: 'hunter22' } }
  expect(JSON.stringify((await check({ sources: { database } })).diagnostics)).not.toContain('hunter22')
})

test('whatever is cut out of a manifest, it answers with problems that have a place', async () => {
  const workspace = new Workspace(FILES).job({ sources, steps: [CAST, JOIN, 'union: {right: [cities, orders]}'] })
  const names = ['sources', 'transformations', 'destinations', 'pipeline']
  await holds(
    fc.asyncProperty(
      fc.constantFrom(...names, 'transformations'),
      fc.nat(999),
      fc.nat(30),
      async (cut, start, length) => {
        const manifests = names.map((name) => {
          const text = workspace.read(`job/${name}.yaml`)
          const at = start % text.length
          return [name, { file: name, text: name === cut ? text.slice(0, at) + text.slice(at + length) : text }]
        })
        const { diagnostics } = await checkLive(workspace.path('job'), { texts: Object.fromEntries(manifests) })
        expect(diagnostics.filter(({ span }) => !span)).toEqual([])
      },
    ),
    60,
  )
})
