import { statSync, utimesSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { initProject, listProject, listRuns, newRunId, validateWorkflow } from '../../src/index.ts'
import { RunRecords } from '../../src/project/run-records.ts'
import { Workspace } from '../support/workspace.ts'

describe('init', () => {
  test('the default project runs, and its run is listed', async () => {
    const workspace = new Workspace()
    await workspace.hdrctl('init', '.')
    const { stdout } = await workspace.hdrctl('workflow', 'run', 'workflows/daily.yaml', '--env', 'prod', '--json')
    expect(workspace.read('out/large_orders.csv')).toBe(
      'order_id,city,amount,order_date\n1003,Madrid,310.75,2025-03-04\n1005,Nantes,260.00,2025-03-05\n',
    )
    expect((await workspace.hdrctl('runs', JSON.parse(stdout).id)).stdout).toMatch(
      /Environment : prod.*succeeded +load .*2 rows written/s,
    )
  })

  test.each(['postgres', 'mysql', 'mongodb', 'api'])(
    'the %s template is valid, with a private .env',
    async (template) => {
      const workspace = new Workspace()
      await initProject(workspace.root, template)
      expect((await validateWorkflow(workspace.path('workflows/daily.yaml'))).steps).toEqual(['load', 'report'])
      expect(statSync(workspace.path('.env')).mode & 0o777).toBe(0o600)
    },
  )

  test('overwrites nothing, and adds to a .gitignore', async () => {
    const workspace = new Workspace({ 'a/parameters.yaml': 'mine', 'b/.gitignore': 'mine' })
    await expect(initProject(workspace.path('a'))).rejects.toThrow('already holds "parameters.yaml"')
    expect(workspace.exists('a/jobs')).toBe(false)
    await initProject(workspace.path('b'))
    expect(workspace.read('b/.gitignore')).toMatch(/^mine\n\.env\n/)
  })
})

test('list marks what is broken, and leaves archives out', async () => {
  const workspace = new Workspace({ 'jobs/old.backup/pipeline.yaml': '', 'workflows/bad.yaml': 'workflow: {steps: 1}' })
  await initProject(workspace.root)
  expect(await listProject(workspace.path('jobs'))).toMatchObject({
    jobs: [{ path: 'jobs/orders', summary: 'csv → csv, 2 steps' }],
    workflows: [{ problem: 'steps must be a list' }, { summary: 'manual, 2 steps' }],
    environments: ['prod'],
  })
})

describe('run records', () => {
  async function history(count, gap, status = 'succeeded') {
    const workspace = new Workspace()
    const records = new RunRecords(workspace.path('.hydra'))
    const ids = Array.from({ length: count }, (_, index) =>
      newRunId(new Date(Date.UTC(2025, 0, 1, 23, 50) + index * gap)),
    )
    for (const [index, id] of ids.entries())
      await records.save({ version: 1, kind: 'job', id, name: `job-${index % 2}`, status, trigger: { type: 'manual' } })
    return { root: workspace.root, records, ids: ids.reverse() }
  }

  test('pages cover every run once, across minutes, hours and days', async () => {
    const { root, ids } = await history(50, 25_000)
    for (const [name, expected] of [
      [undefined, ids],
      ['job-1', ids.filter((_, index) => index % 2 === 0)],
    ]) {
      const seen = []
      let page = {}
      do {
        page = await listRuns(root, { limit: 7, cursor: page.next, name })
        seen.push(...page.runs.map(({ id }) => id))
      } while (page.next)
      expect(seen).toEqual(expected)
    }
  })

  test('the latest 90 days that have runs are kept', async () => {
    const { root, ids } = await history(93, 7 * 86_400_000)
    expect((await listRuns(root, { limit: 100 })).runs.map(({ id }) => id)).toEqual(ids.slice(0, 90))
  })

  test('a running record that nobody touches reads interrupted', async () => {
    const {
      records,
      ids: [id],
    } = await history(1, 0, 'running')
    expect((await records.read(id)).status).toBe('running')
    utimesSync(records.path(id, 'json'), 0, 0)
    expect((await records.read(id)).status).toBe('interrupted')
  })
})
