// A plug-in runs in a process that starts from dist/, so these need a build.
import { cpSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { testJob, validateJob } from '../../src/index.ts'
import { fileSource, fileTarget, lines, Workspace } from '../support/workspace.ts'

const IMPORTS = "import { defineDestination, defineSource, defineStep, defineStore, z } from 'hydra-etl/plugin'\n"
const people = { people: fileSource('csv', 'in.csv') }

function project(files) {
  const plugins = Object.entries(files).map(([name, code]) => [
    `plugins/${name}`,
    code.includes('hydra-etl') ? code : IMPORTS + code,
  ])
  return new Workspace({
    '.hydra/project.json': { version: 1 },
    'job/in.csv': lines('id,Full Name', '007,Ada', '008,Bo', '009,Cy'),
    'job/out.csv': 'old\n',
    ...Object.fromEntries(plugins),
  })
}

const step = (body, more = '') =>
  `export default defineStep({ name: 'probe', summary: 'A test.', adds: { n: 'int' }, ${more}\nrow(row: any): any { if (row.id === '008') { ${body} } return { n: 1 } } })`

test('the example runs, previews, and is tested without being read', async () => {
  const workspace = new Workspace()
  cpSync('examples/plug-ins', workspace.root, { recursive: true })
  await workspace.succeeds('jobs/rota')
  expect(workspace.read('jobs/rota/out/rota.csv')).toBe(workspace.read('jobs/rota/expected/rota.csv'))
  expect((await workspace.preview('jobs/rota', { limit: 1 })).rows).toEqual([['2024-12-28', 'true', '2024-W52']])

  const options = { workingFolder: workspace.root }
  workspace.write({ 'jobs/rota/transformations.yaml': 'steps: [iso_week: {column: day}, sort: {by: weak}]' })
  await expect(testJob('jobs/rota', options)).rejects.toThrow(/step 2 of 2 \(sort\).*"weak"/)
  workspace.write({ 'jobs/rota/sources.yaml': 'sources: {days: {type: calendar, extract: {strat: x, days: 0}}}' })
  await expect(validateJob('jobs/rota', options)).rejects.toThrow(/unknown key "strat"[\s\S]*cannot be less than 1/)
})

test('a step may be asynchronous, replace a column, and come from a listed package', async () => {
  const workspace = project({ 'broken.ts': 'export default {' }).write({
    'plugins.yaml': 'plugins: [shouting]',
    'node_modules/shouting/package.json': { type: 'module', exports: { import: './main.js' } },
    'node_modules/shouting/main.js': `${IMPORTS}export default defineStep({
      name: 'shout', summary: 'A test.', adds: { id: 'int', loud: 'str' },
      settings: z.object({ column: z.string().meta({ widget: 'column' }), marks: z.int().default(2) }),
      row: async (row, { column, marks }) => ({ id: row.id, loud: row[column] + '!'.repeat(marks) }),
    })`,
  })
  workspace.job({ sources: people, steps: ['sort: {by: id, ascending: false}', 'shout: {column: full_name}'] })
  await workspace.succeeds()
  expect(workspace.read('job/out.csv')).toBe(lines('id,Full Name,loud', '9,Cy,Cy!!', '8,Bo,Bo!!', '7,Ada,Ada!!'))
  // The broken one is blamed only by a job that may have wanted it.
  expect(await workspace.job({ sources: people, steps: ['other: {}'] }).fails()).toMatch(
    /plugins\/broken.ts cannot be loaded/,
  )
})

test('rows can be filtered and sorted after a step whose results are converted', async () => {
  const steps = ['probe: {}', 'filter: {expr: n > 0}', 'sort: {by: n, ascending: false}']
  const workspace = project({ 'probe.ts': step("return { n: '2' }") }).job({ sources: people, steps })
  await workspace.succeeds()
  expect(workspace.read('job/out.csv')).toBe(lines('id,Full Name,n', '008,Bo,2', '007,Ada,1', '009,Cy,1'))
})

test.each([
  [
    'throws',
    "throw new Error('no such person')",
    /probe failed at row 2 \(.*in.csv, line 3\): no such person[\s\S]*probe.ts, line 3/,
  ],
  ['loops', 'for (;;);', /at row 2 .*got no further for 3 seconds/, 'timeout: 3,'],
  ['exits', 'process.exit(0)', /probe failed: it ended its own process/],
  [
    'floods its log',
    "return (async () => { for (;;) await new Promise((go) => process.stdout.write('x'.repeat(1e5), go)) })()",
    /more than 32 MB/,
  ],
  ['gives another column', 'return { m: 1 }', /row 2.*"m", which adds does not list/],
  ['gives another type', 'return { n: 1.5 }', /"1.5" .*line 3.* cannot become int/],
])('a step that %s fails the run, and changes nothing', async (_, body, message, more = '') => {
  const workspace = project({ 'probe.ts': step(body, more) }).job({ sources: people, steps: ['probe: {}'] })
  expect(await workspace.fails()).toMatch(message)
  expect(workspace.read('job/out.csv')).toBe('old\n')
})

test("a source's secret is masked in its log and its error", async () => {
  const workspace = project({
    'crm.js': `export default defineSource({
      name: 'crm', summary: 'A test.', connection: z.object({ token: z.string() }),
      async *read(_, { connection }) { console.log('using', connection.token); yield [{ a: 1 }]; throw new Error(connection.token + ' is refused') },
    })`,
  })
  workspace.write({ 'connections.yaml': { connections: { main: { type: 'crm', token: 'hunter22' } } } })
  const events = []
  workspace.job({ sources: { s: { type: 'crm', connection: 'main' } } })
  const said = await workspace.fails('job', { onEvent: (event) => events.push(event.text) })
  expect(said).toMatch(/crm failed at row 2: \S+ is refused/)
  expect(events.join()).toContain('using')
  expect(said + events.join()).not.toContain('hunter22')
  expect(workspace.read('job/out.csv')).toBe('old\n')
})

test('a destination has its rows lined up, and is read back', async () => {
  const workspace = project({ 'shelf.js': readFileSync('test/plugins/shelf.mjs', 'utf8') })
  const to = { type: 'shelf', load: { table: 'people.json', mode: 'upsert', key: 'id' } }
  await workspace.job({ sources: people, steps: ['cast: {mapping: {id: int}}'], to }).succeeds()
  await workspace
    .write({ 'job/in.csv': lines('full_name,id', 'Bea,8') })
    .job({ sources: people, to })
    .succeeds()
  const sources = { s: { type: 'shelf', extract: { table: 'people.json' } } }
  await workspace.job({ sources, to: fileTarget('csv', 'out.csv') }).succeeds()
  expect(workspace.read('job/out.csv')).toBe(lines('id,Full Name', '7,Ada', '8,Bea', '9,Cy'))
})

test.each([
  ['write() { throw new Error("full") }, commit() {}', /sink failed: full/, true],
  ['write() {}, commit() { process.exit(3) }', /exited with code 3[\s\S]*may have taken place/, false],
])('a destination that fails is aborted, or left in doubt: %#', async (writer, message, isAborted) => {
  const workspace = project({
    'sink.ts': `import { writeFileSync } from 'node:fs'
    export default defineDestination({ name: 'sink', summary: 'A test.', open: () => ({ ${writer}, abort: () => writeFileSync('aborted', '') }) })`,
  })
  expect(await workspace.job({ sources: people, to: { type: 'sink' } }).fails()).toMatch(message)
  expect(workspace.exists('aborted')).toBe(isAborted)
  expect(await workspace.job({ sources: people, to: { type: 'sink', load: { mode: 'replace' } } }).fails()).toContain(
    'not a choice',
  )
})

test('a store gives and takes files of any format', async () => {
  const workspace = project({
    'vault.ts': `import * as fs from 'node:fs'
    const pathOf = (address: string) => address.replace('vault://', 'vault/')
    export default defineStore({
      name: 'vault', summary: 'A test.',
      stat(address) { const info = fs.statSync(pathOf(address), { throwIfNoEntry: false }); return info && { size: info.size, modifiedAt: info.mtime } },
      read: (address) => fs.createReadStream(pathOf(address)),
      list: (folder) => fs.readdirSync(pathOf(folder)),
      write: (address, path) => fs.copyFileSync(path, pathOf(address)),
    })`,
  }).write({
    'vault/a/1.csv': lines('id', 1),
    'vault/a/2.csv': lines('id', 2),
    'vault/a/all.jsonl': lines('{"id":"0"}'),
  })
  const to = fileTarget('json', 'vault://a/all.jsonl', { mode: 'append' })
  await workspace.job({ sources: { s: fileSource('csv', 'vault://a/*.csv') }, to }).succeeds()
  expect(workspace.read('vault/a/all.jsonl')).toBe(lines('{"id":"0"}', '{"id":"1"}', '{"id":"2"}'))
})
