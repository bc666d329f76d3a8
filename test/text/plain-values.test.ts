/** The kernel parses and prints plain values when rows go from CSV to CSV. By way of Parquet, SQL does it all. */
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Files, quotedCell } from '../connectors/files-support.ts'
import { fileSource, fileTarget } from '../support/workspace.ts'

const sample = (arbitrary, count = 3000) =>
  fc.sample(arbitrary, {
    numRuns: count * Number(process.env.FUZZ_SCALE ?? 1),
    seed: Number(process.env.FUZZ_SEED ?? 1),
  })
const digits = (most) => fc.string({ unit: fc.constantFrom(...'00123456789'), maxLength: most, size: 'max' })
const parts = (...arbitraries) => fc.tuple(...arbitraries).map((all) => all.join(''))
const mostly = (usual, ...others) => fc.oneof({ weight: 12, arbitrary: usual }, fc.constantFrom(...others))
const padded = (most, length = 2) => fc.nat(most).map((number) => String(number).padStart(length, '0'))

const number = parts(
  mostly(fc.constantFrom('', '-'), '+', ' ', '--'),
  fc.oneof(digits(4), digits(20)),
  fc.oneof(fc.constant(''), parts(fc.constant('.'), digits(2)), parts(fc.constant('.'), digits(18))),
  mostly(fc.constant(''), 'e2', '.', '.5', ' ', ':', '/', 'é'),
)
const dash = mostly(fc.constant('-'), '_', '')
const day = parts(
  mostly(padded(9999, 4), '1900', '2000', '2024', '20x4'),
  dash,
  padded(13),
  dash,
  mostly(padded(32), '29', '3'),
)
const colon = mostly(fc.constant(':'), '_')
const moment = parts(
  ...[day, fc.constantFrom(' ', 'T'), padded(24), colon, padded(60), colon, padded(60)],
  fc.oneof(fc.constant(''), parts(fc.constant('.'), digits(8)), fc.constant('.1.1')),
  fc.constantFrom('', '', 'Z', '+00', '+00:00', '+02:00', '-00'),
)

const quotedIfNeeded = (text) => (/^$|[",\r\n]/.test(text ?? 'null') ? quotedCell(text) : (text ?? ''))

async function byBothWays(texts, steps) {
  const files = new Files({
    'in.csv': `n,v\n${texts.map((text, n) => `${n},${(n % 2 ? quotedCell : quotedIfNeeded)(text)}\n`).join('')}`,
  })
  const [connection, target] = [{ header: true, skip_footer: 0 }, { for_spreadsheet: false }]
  await files.copy('in.csv', 'kernel.csv', { connection, steps, target })
  await files.copy('in.csv', 'texts.parquet', { connection })
  await files.copy('texts.parquet', 'engine.csv', { steps, target })
  const lines = files.read('kernel.csv').split('\n')
  expect(lines).toEqual(files.read('engine.csv').split('\n'))
  return lines.slice(1, -1)
}

test.each([
  ['int', number],
  ['float', number],
  ['decimal(38,2)', number],
  ['decimal(6,2)', number],
  ['decimal(18,18)', number],
  ['date', day],
  ['datetime', moment],
  ['instant', moment],
])('the kernel reads a %s as SQL does, or leaves it to SQL', async (type, text) => {
  const texts = sample(fc.option(text, { freq: 50 }))
  const lines = await byBothWays(texts, [{ cast: { mapping: { v: type }, on_error: 'set_null' } }])
  expect(lines.filter((line) => !line.endsWith(',')).length).toBeGreaterThan(100)
})

test.each([
  [{ type: 'float', decimal: '.' }, number, true],
  [{ type: 'decimal(12,3)', thousands: ',', strip: '€' }, number, true],
  [{ type: 'date', format: '%Y-%m-%d' }, day, true],
  [{ type: 'float', thousands: '.' }, number, false],
  [{ type: 'int', strip: '-' }, number, false],
])('a stated spelling leaves plain values to the kernel only if it reads them alike: %j', async (v, text, isLeft) => {
  const steps = [{ cast: { mapping: { v }, on_error: 'set_null' } }]
  const lines = await byBothWays(sample(text), steps)
  expect(lines.filter((line) => !line.endsWith(',')).length).toBeGreaterThan(100)
  const files = new Files({ 'in.csv': 'n,v\n1,\n' })
  const { stdout } = await files.hdrctl('explain', files.copying('in.csv', 'out.csv', { steps }))
  expect(stdout.includes('plain_value(')).toBe(isLeft)
})

test('the kernel prints any float as SQL does', async () => {
  const powers = Array.from({ length: 80 }, (_, index) => 2 ** (index - 20))
  const floats = fc.oneof(
    fc.double({ noNaN: true, noDefaultInfinity: true }),
    fc
      .tuple(fc.integer(), fc.integer(), fc.integer({ min: -3, max: 16 }))
      .map(([a, b, power]) => (a / (b || 1)) * 10 ** power),
    fc.tuple(fc.maxSafeInteger(), fc.constantFrom(8, 16, 64, 100, 1000)).map(([a, b]) => a / b),
    fc.integer().map((cents) => cents / 100),
  )
  const edges = [...powers, 1e-4, 0.01, 1e6, 1e7, 1e15, 1e16].flatMap((x) => [
    x,
    x * (1 + 2 ** -52),
    x * (1 - 2 ** -53),
  ])
  const texts = ['-0.0', ...[...edges, ...sample(floats, 20_000)].map((x) => x.toExponential())]
  const lines = await byBothWays(texts, [{ cast: { mapping: { v: 'float' } } }])
  expect(lines.map((line) => Number(line.split(',')[1]))).toEqual(texts.map(Number))
})

test('the kernel prints any int, date and text as SQL does', async () => {
  const ints = [
    ...sample(fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n })),
    -(2n ** 63n),
    10n ** 8n,
    10n ** 16n,
  ].map(String)
  expect(await byBothWays(ints, [{ cast: { mapping: { v: 'int' } } }])).toEqual(ints.map((int, n) => `${n},${int}`))

  const dates = fc.date({ min: new Date('0001-01-01'), max: new Date('9999-12-31'), noInvalidDate: true })
  const days = sample(dates).map((date) => date.toISOString().slice(0, 10))
  expect(await byBothWays(days, [{ cast: { mapping: { v: 'date' } } }])).toEqual(days.map((date, n) => `${n},${date}`))

  const texts = sample(
    fc.option(fc.string({ unit: fc.constantFrom(...'abc€ ,;"#\t\r\n\0\\'), maxLength: 40, size: 'max' })),
  )
  await byBothWays(texts, [{ derive: { column: 'w', expr: 'upper(v)' } }])
})

test('the kernel prints the rarest floats and dates as SQL does', async () => {
  const query = `SELECT CAST(unnest(['nan', '-nan', 'inf', '-inf', '1e-7', '0.0001', '-1e300', '5e-324']) AS DOUBLE) AS f,
    CAST(unnest(['infinity', '-infinity', '0001-12-31 (BC)', '5000000-02-29', '0999-12-31', '10000-01-01', '4714-11-24 (BC)', NULL]) AS DATE) AS d`
  const files = new Files({ 'in.csv': 'a\n1\n' })
  await files.copy('in.csv', 'out.parquet', { steps: [{ sql: { query } }] })
  await files.copy('out.parquet', 'engine.csv')
  const steps = [{ derive: { column: 'a', expr: "'1'" } }]
  await files.copy('out.parquet', 'keyed.parquet', { steps })
  const sources = {
    rows: fileSource('csv', files.path('in.csv')),
    rare: fileSource('parquet', files.path('keyed.parquet')),
  }
  const joining = [{ join: { right: 'rare', key: 'a' } }, { select: { columns: ['f', 'd'] } }]
  files.job({ sources, steps: joining, to: fileTarget('csv', files.path('kernel.csv')) }, 'joined')
  await files.succeeds('joined')
  expect(files.read('kernel.csv')).toBe(files.read('engine.csv'))
  expect(files.read('kernel.csv')).toContain('1e-07,0999-12-31\n')
})
