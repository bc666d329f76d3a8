import { expect, test } from 'vitest'
import { jobFiles, jobTexts, sharedServer } from '../server/served.ts'

const served = sharedServer()

test('the API checks, previews and counts unsaved texts, and runs no query unasked', async () => {
  const { call, refused, exists } = served.project(jobFiles('cities'))
  const steps = [{ filter: { expr: "city == 'Lyon'" } }, { sql: { query: 'SELECT count(*) AS n FROM input' } }]
  const texts = jobTexts({ steps })
  const ask = (name, body) => call(name, { job: 'cities', body: { texts, ...body } })

  const { diagnostics, columns } = await ask('checkJob')
  expect([diagnostics, columns['step:1']]).toEqual([[], [{ name: 'n', type: 'int' }]])
  expect(await ask('previewJob', { node: 'step:0', profile: true })).toMatchObject({
    rows: [['8', 'Lyon']],
    columns: [{ suggestedType: 'int' }, { profile: { distinct: 1 } }],
    profiled: { rows: 1, isWhole: true },
  })
  expect(await ask('previewJob', { node: 'step:1' })).toMatchObject({ rows: [], waitsFor: 'the sql step' })
  expect(await ask('countRows')).toEqual({ rows: {}, waitsFor: 'the sql step' })
  expect((await ask('countRows', { runsCode: true })).rows).toEqual({ 'source:main': 2, 'step:0': 1, 'step:1': 1 })
  expect(await refused('testConnection', { job: 'cities', body: { node: 'source:main' } })).toMatchObject({
    status: 422,
  })
  expect(exists('out.csv')).toBe(false)
})
