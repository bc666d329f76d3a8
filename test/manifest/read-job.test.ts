import { describe, expect, test } from 'vitest'
import { HydraError } from '../../src/core/diagnostics/diagnostic.ts'
import { formatDiagnostic } from '../../src/core/diagnostics/format.ts'
import { parseJob, readJob } from '../../src/core/manifest/read-job.ts'
import { lines, transform, Workspace } from '../support/workspace.ts'

const VALID = {
  sources: 'sources:\n  orders:\n    type: csv\n    extract: {table: in.csv}\n',
  transformations:
    'steps:\n  - cast: {mapping: {amount: float}}\n  - join:\n      right: {from: orders, steps: [{sort: {by: [id]}}]}\n      key: id\n',
  destinations: 'destinations:\n  report:\n    type: csv\n    load: {table: out.csv}\n',
  pipeline: 'version: "1.0"\npipeline: {from: orders, to: report}\n',
}
const read = (changed) =>
  readJob(
    parseJob(
      Object.fromEntries(
        Object.entries({ ...VALID, ...changed }).map(([name, text]) => [name, { file: `${name}.yaml`, text }]),
      ),
    ),
  )

function problems(changed) {
  try {
    read(changed)
    return []
  } catch (error) {
    if (!(error instanceof HydraError)) throw error
    return error.diagnostics
  }
}
const said = (changed) => problems(changed).map(formatDiagnostic).join('\n')

test('a problem is drawn with its line, a mark and the nearest name', () => {
  expect(said({ transformations: 'steps:\n  - filter:\n      expr: "uper(name) == 1"\n' })).toBe(
    [
      'error: step 1 of 1 (filter): unknown function "uper"',
      '  --> transformations.yaml:3:14',
      '  3 |       expr: "uper(name) == 1"',
      '    |              ^^^^',
      '  Did you mean "upper"?',
    ].join('\n'),
  )
})

test('every problem is reported at once, and none twice', () => {
  const found = problems({
    sources: 'sources:\n  orders: {type: csv, extract: {tabel: in.csv}}\n  more: {type: cvs}\n',
    transformations:
      'steps:\n  - sort: {by: a, ascending: maybe}\n  - join: {right: {from: order, steps: [{trim: {colums: a}}]}, key: a}\n',
    destinations: 'destinations: [',
  })
  expect(found.map(({ span, step, message }) => [`${span.file}:${span.line}`, step, message.slice(0, 32)])).toEqual([
    ['destinations.yaml:1', undefined, 'this is not valid YAML: Flow seq'],
    ['sources.yaml:2', undefined, 'unknown key "tabel" in extract'],
    ['sources.yaml:3', undefined, 'unknown type "cvs"'],
    ['transformations.yaml:2', 'step 1 of 2 (sort)', 'ascending must be true or false,'],
    ['transformations.yaml:3', 'step 2 of 2 (join)', 'there is no source "order"'],
    ['transformations.yaml:3', 'step 2 of 2 (join), right side, step 1 of 1 (trim)', 'unknown key "colums" in trim'],
  ])
})

test.each([
  ['sources', 'sources:\n  orders:\n    type: csv\n    extract:\n      table: {{ date }}\n', 'put this in quotes'],
  ['sources', 'sources:\n  orders:\n    type: csv\n    extract:\n      table: {{ date }}.csv\n', 'put this in quotes'],
  ['sources', 'sources:\n  orders: {type: csv, extract: {table: ${ENV:FILE}}}\n', 'put this in quotes'],
  ['transformations', 'steps:\n  - cast: {mapping: {a: decimal(10,2)}}\n', 'put this in quotes'],
  ['transformations', 'steps:\n  - filter:\n      expr: `Order ID` > 1\n', 'put this in quotes'],
  ['transformations', 'steps:\n  - filter:\n      expr: !flag\n', 'put this in quotes'],
  ['transformations', 'steps:\n  - filter:\n    expr: a > 1\n', 'indent it further'],
  ['transformations', 'steps:\n  - trim: {}\n    sort: {by: a}\n', 'Start the next step with "- "'],
  ['transformations', 'steps:\n  filter: {expr: a}\n', 'steps must be a list'],
  ['transformations', 'steps:\n  - filter:\n', 'filter needs expr'],
  ['transformations', 'steps:\n  - rename: {mapping: {a: b, a: c}}\n', '"a" is given twice'],
  ['transformations', 'steps: []\ntransformations: {steps: []}\n', 'both here and under transformations'],
  ['transformations', 'steps:\n\t- trim: {}\n', 'Tabs are not allowed'],
  ['sources', 'sources:\n  orders: {type: csv, extract: {table: "C:\\data\\in.csv"}}\n', 'single quotes'],
  ['sources', 'sources:\n  orders: {type: csv, extract: {table: a, limit: 1e999}}\n', 'limit must be a number'],
  ['sources', 'sources:\n  orders: {type: csv, extract: {table: a, limit: 1.5}}\n', 'limit must be a whole number'],
  ['sources', 'sources:\n  orders: {type: csv, extract: {table: "{{ parm:x }}"}}\n', 'Did you mean "param"?'],
  ['destinations', 'destinations:\n  report: {type: csv, load: {table: a, mode: upsert}}\n', 'load needs key'],
  ['destinations', 'destinations:\n  report: {type: csv, load: {table: a, mode: replce}}\n', 'Did you mean "replace"?'],
  ['pipeline', 'pipeline: {from: orders}\n', 'the pipeline has no to'],
  ['pipeline', '', 'the pipeline has no from'],
  ['pipeline', 'pipeline: {from: orders, to: [report]}\n', 'two jobs'],
  ['pipeline', 'version: 2\npipeline: {from: orders, to: report}\n', 'version must be "1.0"'],
])('%s: %j says %j', (name, text, words) => {
  expect(said({ [name]: text })).toContain(words)
})

test('a password on the line at fault is not shown', () => {
  const text = said({
    sources:
      'sources:\n  orders: {type: csv, connection: {password: hunter2, url: "x://me:hunter2@host"}, extract: {table: a}}\n',
  })
  expect(text).toContain('unknown key "password"')
  expect(text).not.toContain('hunter2')
})

test('a placeholder may stand for any scalar until it is bound', () => {
  expect(
    said({
      sources:
        'sources:\n  orders: {type: csv, connection: {header: "{{ param:h }}"}, extract: {table: a, limit: "${ENV:N}"}}\n',
    }),
  ).toBe('')
})

test('scalars keep their spelling, and keys their order', async () => {
  const steps = [
    'rename: {mapping: {no: 007, 2025: 1.10, __proto__: null}}',
    'aggregate: {agg: {b: {func: max, col: 007}, 9: {func: max, col: 1.10}, 1: {func: max, col: null}}}',
  ]
  expect(await transform({ input: lines('no,2025,__proto__', 'x,y,z'), steps })).toBe(lines('b,9,1', 'x,y,z'))
})

test('NULL is a text, and null is no setting', async () => {
  const workspace = new Workspace({ 'job/in.csv': lines('a,b', 'NULL,null') }).job({ sources: { s: {} } })
  workspace.write({
    'job/sources.yaml':
      'sources: {s: {type: csv, connection: {null_values: NULL, base_path: null}, extract: {table: in.csv}}}',
  })
  await workspace.succeeds()
  expect(workspace.read('job/out.csv')).toBe(lines('a,b', ',null'))
})

test('anchors and merge keys work', () => {
  const job = read({
    sources: 'sources:\n  orders: &base {type: CSV, extract: {table: a}}\n  more: {<<: *base, extract: {table: b}}\n',
  })
  expect(job.sources.get('more').endpoint.type).toBe('csv')
})

describe('limits', () => {
  const bomb = Array.from(
    { length: 30 },
    (_, level) => `k${level}: &a${level} ${level ? `[*a${level - 1}, *a${level - 1}]` : 'x'}`,
  ).join('\n')
  test.each([
    ['size', `# ${'x'.repeat(2_000_001)}`, 'too large'],
    ['nesting', `steps: ${'['.repeat(20_000)}${']'.repeat(20_000)}`, 'nests too deeply'],
    ['aliases', bomb, 'limit'],
    ['an alias of itself', 'steps: &a [*a]', 'nests too deeply'],
  ])('%s', (_, transformations, words) => {
    expect(said({ transformations })).toContain(words)
  })
})

describe("a job's folder", () => {
  const folder = (changed) =>
    new Workspace({
      'job/in.csv': lines('a', '1'),
      'job/sources.yml': VALID.sources,
      'job/destinations.yaml': VALID.destinations,
      'job/pipeline.yaml': `\ufeff${VALID.pipeline.replaceAll('\n', '\r\n')}`,
      ...changed,
    })

  test('may use .yml, have no transformations, and come from Windows', async () => {
    expect((await folder({}).succeeds()).rowsWritten).toBe(1)
  })

  test.each([
    [{ 'job/transformation.yaml': 'steps: []' }, 'Should transformation.yaml have that name?'],
    [{ 'job/sources.yaml': VALID.sources }, 'both sources.yaml and sources.yml'],
    [{ 'job/transformations.yaml': Buffer.from('# é', 'latin1') }, 'not UTF-8'],
  ])('is refused with %j', async (changed, words) => {
    expect(await folder(changed).fails()).toContain(words)
  })

  test('may declare a source that nothing uses, which is never opened', async () => {
    const unused = '  gone: {type: parquet, extract: {table: "${ENV:NOT_SET_ANYWHERE}"}}\n'
    expect((await folder({ 'job/sources.yml': VALID.sources + unused }).succeeds()).rowsRead).toBe(1)
  })
})

test.each([
  ['steps:\n  - sort:_{by: k}', 2, 10],
  ['steps:\n  - sort: {by:_k}', 2, 15],
  ['steps:\n  - sort:_\n      by: k', 2, 10],
  ['steps:\n  - sort:\n      by:_k\n      ascending: true', 3, 10],
  ['steps:\n  - sort:\n______by: k', 3, 1],
  ['steps:\n  -_sort: {by: k}', 2, 4],
])('a no-break space in the layout of %j is pointed at', (text, line, column) => {
  expect(problems({ transformations: text.replaceAll('_', '\u00a0') })).toMatchObject([
    { message: expect.stringContaining('U+00A0'), span: { line, column } },
  ])
})

test('a no-break space inside a name, in quotes or in a comment is text', () => {
  const text = '# note:_this\nsteps:\n  - sort: {by: [Prix_HT, "_a:_b"]}'
  expect(problems({ transformations: text.replaceAll('_', '\u00a0') })).toEqual([])
})
