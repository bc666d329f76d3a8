import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parseJob, readJob } from '../../src/core/manifest/read-job.ts'
import { planJob } from '../../src/core/plan/plan-job.ts'
import { demandsOf } from '../../src/core/plan/pushdown.ts'
import { DataNeeded } from '../../src/core/relation/request.ts'
import { columnsJob } from '../support/columns.ts'
import { holds } from '../support/property.ts'
import { fileSource, fileTarget, Workspace } from '../support/workspace.ts'

const FIELDS = Object.entries({ n: 'int', s: 'str', d: 'date', x: 'float' }).map(([name, kind]) => ({
  name,
  type: { kind },
}))

/** What a job with these steps asks of its source. */
function demand(...steps) {
  const manifests = {
    sources: { sources: { t: fileSource('csv', 'x') } },
    transformations: { steps },
    destinations: { destinations: { out: fileTarget('csv', 'y') } },
    pipeline: { pipeline: { from: 't', to: 'out' } },
  }
  const job = readJob(
    parseJob(
      Object.fromEntries(
        Object.entries(manifests).map(([file, content]) => [file, { file, text: JSON.stringify(content) }]),
      ),
    ),
  )
  const planning = planJob(job, { from: 't', steps: job.steps }, { bindings: {}, notify() {} })
  let step = planning.next()
  while (!step.done) {
    const { kind } = step.value
    step =
      kind === 'query'
        ? planning.throw(new DataNeeded())
        : planning.next(kind === 'source' ? { fields: FIELDS, size: 1 } : true)
  }
  return demandsOf(step.value, {}).get('t')
}
const filter = (expr) => ({ filter: { expr } })

test('only the columns in use are asked for', () => {
  expect(demand(filter('n > 1'), { select: { columns: 's' } }).columns).toEqual(new Set(['n', 's']))
})

test('a column that only a check uses is asked for', () => {
  expect(demand({ cast: { mapping: { s: 'int' } } }, { select: { columns: 'n' } }).columns).toEqual(new Set(['n', 's']))
})

test('every column is asked for when rows may be rejected, or a step must see the data first', () => {
  expect(
    demand({ cast: { mapping: { s: 'int' }, on_error: 'reject' } }, { select: { columns: 'n' } }).columns,
  ).toBeUndefined()
  expect(demand({ pivot: { index: 'n', column: 's', values: 'd' } }).columns).toBeUndefined()
})

test("a filter is pushed under the source's own names", () => {
  expect(demand({ rename: { mapping: { d: 'day' } } }, filter("'2025-03-04' < day")).filter).toEqual({
    kind: 'compare',
    column: 'd',
    operator: '>',
    value: { type: { kind: 'date' }, text: '2025-03-04' },
  })
})

test.each([
  ['after a step that can fail', { cast: { mapping: { s: 'int' } } }, filter('n > 1')],
  ['that can fail itself', filter('n > 1 and int(s) > 0')],
  ['after a step that looks at other rows', { deduplicate: { columns: 's' } }, filter('n > 1')],
  ['on a column that has changed', { trim: { columns: 's' } }, filter("s == 'a'")],
  ['that keeps NaN', filter('not x > 1')],
  ['on the order of text', filter("s > 'a'")],
  ['with an alternative that the server cannot judge', filter('n > 1 or length(s) > 1')],
  ['on the opposite of a year, which infinity has none of', filter('not year(d) > 2025')],
  ['after a cast that may lose digits', { cast: { mapping: { n: 'float' } } }, filter('n > 1')],
  ['on a source that is used twice', filter('n > 1'), { union: { right: 't' } }],
])('a filter %s is not pushed', (_, ...steps) => {
  expect(demand(...steps)?.filter).toBeUndefined()
})

test('order is given up only when the result cannot show it', () => {
  const grouped = (func) => demand({ aggregate: { by: 's', agg: { n: func } } }).isUnordered
  expect([grouped('sum'), grouped('last'), demand({ sort: { by: 'n' } }).isUnordered]).toEqual([true, false, false])
})

test('a pushed predicate keeps every row that the filter keeps', async () => {
  const rows = [null, 0, 1, 2].flatMap((n) => [null, 'a', 'b'].map((s) => ({ n, s })))
  const { expr } = fc.letrec((tie) => ({
    expr: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(
        'n > 0',
        '1 >= n',
        'n == 1',
        'n != 1',
        'n is null',
        "s != 'a'",
        "s in ['a']",
        'n not in (1, 2)',
        "s < 'b'",
        'n not in (1, null)',
        's != null',
      ),
      tie('expr').map((inner) => `not (${inner})`),
      fc.tuple(tie('expr'), fc.constantFrom('and', 'or'), tie('expr')).map((parts) => `(${parts.join(' ')})`),
    ),
  }))
  const keeps = (predicate, row) => {
    if (!predicate) return true
    const { kind, operands, column, operator, value, values } = predicate
    if (operands) return operands[kind === 'and' ? 'every' : 'some']((operand) => keeps(operand, row))
    if (row[column] === null || kind === 'null') return row[column] === null && kind === 'null'
    if (kind !== 'compare') return kind === 'not-null' || values.some(({ text }) => text === `${row[column]}`)
    return { '==': [0], '!=': [-1, 1], '<': [-1], '<=': [-1, 0], '>': [1], '>=': [0, 1] }[operator].includes(
      `${row[column]}`.localeCompare(value.text),
    )
  }
  const workspace = new Workspace()
  await holds(
    fc.asyncProperty(expr, async (text) => {
      const columns = { n: rows.map(({ n }) => n), s: rows.map(({ s }) => s) }
      const kept = (await columnsJob(columns, ['cast: {mapping: {n: int}}', filter(text)], workspace).preview()).rows
      expect(kept.filter(([row]) => !keeps(demand(filter(text)).filter, rows[row]))).toEqual([])
    }),
    80,
  )
})
