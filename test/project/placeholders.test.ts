import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { quoted } from '../../src/core/diagnostics/wording.ts'
import { formatDate } from '../../src/core/placeholders/dates.ts'
import { Secrets } from '../../src/core/placeholders/secrets.ts'
import { holds } from '../support/property.ts'
import { fileSource, Workspace } from '../support/workspace.ts'

function project(expr, files = {}) {
  return new Workspace({ '.hydra/project.json': { version: 1 }, 'job/in.csv': 'n\n1\n', ...files }).job({
    sources: { main: fileSource('csv', 'in.csv') },
    steps: [{ derive: { column: 'n', expr } }],
  })
}
const valueIn = async (workspace, options) => (await workspace.preview('job', options)).rows[0][0]

describe('parameters', () => {
  test.each([
    ['str', '007', '007'],
    ['int', '+007', '7'],
    ['float', '100', '100.0'],
    ['decimal(5,2)', '1.5', '1.50'],
    ['bool', 'yes', 'true'],
    ['datetime', '2025-03-04T10:30', '2025-03-04 10:30:00'],
    ['instant', '2025-03-04T00:30:00+01:00', expect.stringMatching(/^2025-03-03 23:30:00\+00/)],
  ])('a %s', async (type, v, expected) => {
    const workspace = project('{{ param:v }}', { 'parameters.yaml': { parameters: { v: { type } } } })
    expect(await valueIn(workspace, { parameters: { v } })).toEqual(expected)
  })

  test.each([
    ['int', '1.5'],
    ['int', '9223372036854775808'],
    ['decimal(5,2)', '1.005'],
    ['date', '2025-02-30'],
    ['float', '1e999'],
    ['float', '1e-999'],
    ['float', '9007199254740993'],
    ['bool', ''],
  ])('no %s is %j', async (type, v) => {
    const workspace = project('1', { 'parameters.yaml': { parameters: { v: { type } } } })
    expect(await workspace.fails('job', { parameters: { v } })).toContain(`must be of type ${type}`)
  })

  test("a job's own default wins over the project's, and an environment over both", async () => {
    const workspace = project('{{ param:v }}', {
      'parameters.yaml': 'parameters: {v: {default: project}}',
      'job/parameters.yaml': 'parameters: {v: {default: "own {{ date:%Y }}"}}',
      'jobs/other/parameters.yaml': 'parameters: {theirs: str}',
      'environments/prod.yaml': 'parameters: {v: prod, theirs: x}',
      'environments/typo.yaml': 'parameters: {vv: prod}',
    })
    expect(await valueIn(workspace, { date: '2025-03-04' })).toBe('own 2025')
    expect(await workspace.succeeds('job', { env: 'prod' })).toMatchObject({
      environment: 'prod',
      parameters: { v: 'prod' },
    })
    expect(await workspace.fails('job', { env: 'typo' })).toMatch(/no parameter "vv"\n.*typo.yaml:1/)
  })
})

test("an environment's .env wins over the shared one, and nothing in it is expanded", async () => {
  const workspace = project("'${ENV:A}|${ENV:B}|${ENV:C}'", {
    '.env': 'A=root\nB=root\r\n# note\nexport C="a#b $A "\n',
    'job/.env': 'A=job\nB=job',
    '.env.prod': 'A=prod',
  })
  expect(await valueIn(workspace, { env: 'prod' })).toBe('prod|job|a#b $A ')
})

test('dates shift and format', () => {
  expect(formatDate('2024-03-01', -1)).toBe('2024-02-29')
  expect(formatDate('2024-12-30', 0, '%G-W%V %a %-d %b %j%%')).toBe('2025-W01 Mon 30 Dec 365%')
  expect(() => formatDate('2024-03-01', 0, '%H')).toThrow('"%H" is not a part of a date')
})

test('a named connection is used, and its mistakes are shown in its own file', async () => {
  const workspace = new Workspace({ '.hydra/project.json': { version: 1 }, 'data/in.csv': 'n\n1\n' }).job({
    sources: { main: fileSource('csv', 'in.csv', 'inbox') },
  })
  const using = (text) => workspace.write({ 'connections.yaml': `connections:\n  ${text}\n` })
  expect((await using('inbox: {type: CSV, base_path: data}').succeeds()).rowsWritten).toBe(1)
  expect(await using('inbox: {base_pth: data}').fails()).toContain('connections.yaml:2:11')
  expect(await using('inbx: {}').fails()).toMatch(/sources.yaml.*Did you mean "inbx"/s)
  expect(await using('inbox: {type: json}').fails()).toContain('is of type json, not csv')
})

describe('secrets', () => {
  test('are masked however they are spelled, and wherever a message cuts them', () =>
    holds(
      fc.property(
        fc.string({ unit: fc.constantFrom(...'é"\\\' &/%+\t'), maxLength: 6 }),
        fc.nat(75),
        (middle, padding) => {
          const secret = `Zq9x${middle}Wk7v`
          const secrets = new Secrets()
          secrets.add(secret)
          const forms = [
            secret,
            JSON.stringify(secret),
            encodeURIComponent(secret),
            `${new URLSearchParams({ secret })}`,
            quoted('-'.repeat(padding) + secret),
          ]
          for (const form of forms) expect(secrets.mask(form)).not.toMatch(/Zq9x|Wk7v/)
        },
      ),
      300,
    ))

  test('a short one is masked as a word, and a password in any URL', () => {
    const secrets = new Secrets()
    secrets.add('a')
    expect(secrets.mask('bad a at postgres://me:p%40ss@host/db')).toBe('bad [MASKED] at postgres://me:[MASKED]@host/db')
  })

  test('reach the rows, but not the plan, an error, a trace or a record', async () => {
    const workspace = project("'${SECRET:db.pin}'", { '.env': "DB_PIN=open'sesame" })
    expect(await valueIn(workspace)).toBe("open'sesame")
    const explained = await workspace.hdrctl('explain', 'job')
    workspace.job({ sources: { main: fileSource('csv', '${SECRET:db.pin}.csv') } })
    const failed = await workspace.hdrctl('run', 'job', '--verbose', '--json')
    const listed = await workspace.hdrctl('runs', '--json')
    for (const { stdout, stderr } of [explained, failed, listed]) {
      expect(stdout).toContain('[MASKED]')
      expect(stdout + stderr).not.toContain('sesame')
    }
  })
})

test("unsaved manifests are used in place of the folder's", async () => {
  const workspace = project('1')
  const text = (name) => ({ file: `${name}.yaml`, text: workspace.read(`job/${name}.yaml`) })
  const transformations = { file: 'transformations.yaml', text: 'steps: [derive: {column: n, expr: "2"}]' }
  expect(
    await valueIn(workspace, {
      texts: {
        sources: text('sources'),
        destinations: text('destinations'),
        pipeline: text('pipeline'),
        transformations,
      },
    }),
  ).toBe('2')
})
