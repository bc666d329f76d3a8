import { readFileSync } from 'node:fs'
import { Ajv } from 'ajv'
import { globSync } from 'tinyglobby'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { readWorkflow } from '../../src/core/manifest/read-workflow.ts'
import { templateFiles } from '../../src/project/templates.ts'

const read = (path) => readFileSync(path, 'utf8')
const fits = new Ajv({ strict: false }).compile(JSON.parse(read('schemas/workflow.json')))

test.each([
  ...globSync('examples/*/workflows/*.yaml').map((path) => [path, read(path)]),
  ['the template', templateFiles('csv')['workflows/daily.yaml']],
  ['the manual', /```yaml\n(.*?)```/s.exec(read('docs/workflows.md'))[1]],
])('%s fits the schema', (_, text) => {
  expect(fits(parse(text)), JSON.stringify(fits.errors)).toBe(true)
})

test.each([
  [true, '{name: a, job: j, retry: 2, depends_on: [], timeout: "{{ param:t }}", params: {n: 1}}'],
  [true, '{name: a, action: webhook, params: {url: "http://x", body: [1, {a: b}]}, for_each: {values: [{a: 1}]}}'],
  [false, '{name: a}'],
  [false, '{name: a, job: j, action: log, params: {message: m}}'],
  [false, '{name: a, job: j, retry: {maxx: 1}}'],
  [false, '{name: a, job: j, params: {n: [1]}}'],
  [false, '{name: a, action: lag, params: {message: m}}'],
  [false, '{name: a, action: log}'],
  [false, '{name: a, action: log, params: {mesage: m}}'],
  [false, '{name: a, action: ssh, params: {command: ls}}'],
])('the schema and the reader both say %s of %s', (isValid, step) => {
  const text = `workflow: {steps: [${step}]}`
  expect([fits(parse(text)), readWorkflow({ file: 'w.yaml', text }).diagnostics.length === 0]).toEqual([
    isValid,
    isValid,
  ])
})
