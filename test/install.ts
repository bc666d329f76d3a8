// npm run test:install   Installs the package as a stranger would: the built dist/ from a tarball, and HEAD from Git.

import { once } from 'node:events'
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { execa } from 'execa'
import { globSync } from 'tinyglobby'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { describeWith } from './support/requires.ts'
import { condaProgram } from './support/servers/conda.ts'
import { hasPostgresql, startPostgresql } from './support/servers/postgresql.ts'

const QUIETLY = ['--prefer-offline', '--no-audit', '--no-fund']
const TSC = resolve('node_modules/.bin/tsc')
// Nothing of this checkout may be found through the environment that npm gave us.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(?:npm_|NODE_PATH)/.test(name)))

const CONSUMER = `
import { type JobRun, runJob } from 'hydra-etl'

const run: JobRun = await runJob('shop/jobs/orders', { parameters: { min_amount: 300 } })
// @ts-expect-error The types are real, and not \`any\`.
run.rowsWriten
console.log(run.rowsWritten)

export const misspelt = () =>
  // @ts-expect-error A job's settings are checked too.
  runJob({ sources: { s: { rows: [] } }, steps: [{ filter: { exp: 'a' } }], destination: { write() {} } })
`

describeWith('PostgreSQL', hasPostgresql, 'outside the checkout', () => {
  const root = mkdtempSync(join(tmpdir(), 'install-'))
  const inFolder = (name) => {
    const cwd = join(root, name)
    mkdirSync(cwd)
    return { cwd, run: execa({ cwd, env, extendEnv: false, all: true }) }
  }
  let postgresql: Awaited<ReturnType<typeof startPostgresql>>
  beforeAll(async () => {
    postgresql = await startPostgresql()
  })
  afterAll(async () => {
    await postgresql.stop()
    rmSync(root, { recursive: true })
  })

  async function use(hdrctl, { cwd, run }) {
    await run`${hdrctl} init shop`
    expect((await run`${hdrctl} workflow run shop/workflows/daily.yaml`).all).toContain('Wrote 3 rows')

    const database = await postgresql.database()
    const script = { mode: 'row', inputs: ['city'], outputs: { city: 'str' }, code: 'city = city.upper()' }
    const manifests = {
      sources: { rows: { type: 'csv', connection: { base_path: 'data' }, extract: { table: 'orders.csv' } } },
      transformations: { steps: [{ script }] },
      destinations: { table: database.target('orders') },
      pipeline: { from: 'rows', to: 'table' },
    }
    mkdirSync(join(cwd, 'shop/jobs/load'))
    for (const [name, content] of Object.entries(manifests))
      writeFileSync(join(cwd, `shop/jobs/load/${name}.yaml`), JSON.stringify({ [name]: content }))
    await run`${hdrctl} run shop/jobs/load`
    expect(await database.sql('SELECT min(city), count(*) FROM orders')).toEqual([['LYON', '5']])

    const server = run({ reject: false })`${hdrctl} serve shop --port 0 --json`
    try {
      const { url, link } = JSON.parse((await once(server.stdout, 'data'))[0])
      const files = (await (await fetch(url)).text()).match(/\/assets\/[^"]+/g)
      expect(await Promise.all(files.map(async (file) => (await fetch(url + file)).status))).toEqual(
        files.map(() => 200),
      )
      const [cookie] = (await fetch(link, { redirect: 'manual' })).headers.get('set-cookie').split(';')
      const reply = await fetch(`${url}/api/projects/shop/runs`, {
        method: 'POST',
        headers: { cookie, 'content-type': 'application/json' },
        body: JSON.stringify({ kind: 'job', name: 'orders', wait: true }),
      })
      expect(await reply.json()).toMatchObject({ status: 'succeeded', rowsWritten: 3 })
    } finally {
      server.kill()
      await server
    }
  }

  test.concurrent('from a tarball, into a TypeScript project', async () => {
    const { cwd, run } = inFolder('local')
    const [{ filename }] = JSON.parse((await execa`npm pack --ignore-scripts --json --pack-destination ${cwd}`).stdout)
    writeFileSync(join(cwd, 'package.json'), '{"type": "module"}')
    await run`npm install --engine-strict ${QUIETLY} ./${filename}`
    expect(globSync('node_modules/**/build/Makefile', { cwd }), 'packages that were compiled').toEqual([])
    expect(readFileSync(join(cwd, 'node_modules/hydra-etl/dist/licenses.md'), 'utf8')).toContain('## ssh2')
    await use(join(cwd, 'node_modules/.bin/hdrctl'), { cwd, run })

    expect(readFileSync(join(cwd, 'node_modules/hydra-etl/dist/index.d.mts'), 'utf8')).not.toMatch(/^import /m)
    writeFileSync(join(cwd, 'main.ts'), CONSUMER)
    await run`${TSC} --strict --exactOptionalPropertyTypes --module nodenext --target es2022 main.ts`
    expect((await run`node main.js`).stdout).toBe('1')

    cpSync('examples/plug-ins', join(cwd, 'rota'), { recursive: true })
    const plugins = ['rota/plugins/calendar.ts', 'rota/plugins/iso-week.ts']
    await run`${TSC} --strict --noEmit --module nodenext --target es2022 ${plugins}`
    expect((await run`node_modules/.bin/hdrctl run rota/jobs/rota`).all).toContain('Rows written: 4')
  })

  test.concurrent('from a Git URL, globally', { timeout: 600_000 }, async () => {
    const { cwd, run } = inFolder('global')
    await run`npm install --global --engine-strict ${QUIETLY} --prefix ${cwd} git+${pathToFileURL('.').href}`
    await use(join(cwd, 'bin/hdrctl'), { cwd, run })
  })
})

const newestNode = condaProgram('node', 'node')

describeWith('the newest Node', newestNode.isInstalled, 'on the newest Node, for x86', () => {
  test('a job runs', async () => {
    const cwd = mkdtempSync(join(tmpdir(), 'install-'))
    onTestFinished(() => rmSync(cwd, { recursive: true }))
    const [{ filename }] = JSON.parse((await execa`npm pack --ignore-scripts --json --pack-destination ${cwd}`).stdout)
    writeFileSync(join(cwd, 'package.json'), '{}')
    const run = execa({ cwd, env, extendEnv: false, all: true })
    await run`npm install --cpu x64 --ignore-scripts ${QUIETLY} ./${filename}`
    cpSync('examples/daily-sales', join(cwd, 'job'), { recursive: true, filter: (path) => !path.endsWith('out') })
    await run`${newestNode.command} node_modules/hydra-etl/dist/hdrctl.js run job`
    for (const file of readdirSync(join(cwd, 'job/expected')))
      expect(readFileSync(join(cwd, 'job/out', file), 'utf8')).toBe(
        readFileSync(join(cwd, 'job/expected', file), 'utf8'),
      )
  })
})
