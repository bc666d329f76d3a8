/** A partition's file holds what a filter on its values would leave of the rows, however it was written. */
import { readdirSync, readFileSync, rmSync } from 'node:fs'
import { dirname } from 'node:path'
import fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { literal } from '../../src/core/sql/sql.ts'
import { Engine } from '../../src/engine/engine.ts'
import { Spools } from '../../src/files/spool.ts'
import { valuesOf } from '../../src/load/partitions/folder-names.ts'
import { casting, Files, quotedCell } from '../connectors/files-support.ts'
import { holds } from '../support/property.ts'
import { fileSource, fileTarget } from '../support/workspace.ts'

async function openEngine(files) {
  const engine = await Engine.open({ threads: 1, spillFolder: files.path('spill') })
  onTestFinished(() => engine.close())
  return (query) => engine.rows(query.replace(/@(\S+)/g, (_, name) => literal(files.path(name)).render()))
}

/** Writes a job into a partitioned folder, and gives the job's folder. */
function partitioning(files, from, to, partition_by, { steps, mode = 'replace', connection } = {}) {
  const [fromType, toType] = [from, to].map((name) => name.split('.').at(-1))
  const source = fileSource(fromType, files.path(from), fromType === 'csv' ? { header: true, skip_footer: 0 } : {})
  files.job({ sources: { source }, steps, to: fileTarget(toType, files.path(to), { mode, partition_by }, connection) })
  return 'job'
}

const labelsIn = (files, folder) =>
  readdirSync(files.path(folder), { recursive: true })
    .filter((name) => /part-0\.\w+$/.test(name))
    .sort()

const text = fc.string({ unit: fc.constantFrom(...'aAé日 ",\n\t\\N/=%(.'), minLength: 1, maxLength: 20 })
const pool = (value) => fc.array(fc.option(value), { minLength: 1, maxLength: 9 })
const tables = fc.record({
  count: fc.constantFrom(0, 1, 9, 300, 5000),
  words: pool(fc.oneof(text, fc.constantFrom('\\N', '', 'thirteen long'))),
  numbers: pool(fc.integer({ min: -3, max: 3 }).map(String)),
  notes: pool(fc.oneof(text, fc.constant('x'.repeat(400)))),
  by: fc.constantFrom(['word'], ['number'], ['number', 'word']),
  from: fc.constantFrom('in.csv', 'in.parquet'),
  format: fc.constantFrom('csv', 'parquet'),
  isSorted: fc.boolean(),
  loads: fc.constantFrom(1, 1, 2),
})

test('each partition has its own rows, in their order', async () => {
  const files = new Files()
  const query = await openEngine(files)
  const property = fc.asyncProperty(tables, async (table) => {
    const { count, words, numbers, notes, by, from, format, isSorted, loads } = table
    const rows = Array.from({ length: count }, (_, n) => ({
      id: n % 50 === 7 ? 'bad' : String(n),
      word: words[n % words.length],
      number: numbers[(n >> 1) % numbers.length],
      note: notes[(n % 11) % notes.length],
    }))
    const lines = rows.map((row) => Object.values(row).map(quotedCell))
    files.write({ 'in.csv': ['id,word,number,note', ...lines, ''].join('\n') })
    if (from === 'in.parquet')
      await files.copy('in.csv', from, { connection: { header: true, skip_footer: 0 }, load: { mode: 'replace' } })
    const steps = [
      { cast: { mapping: { id: 'int', number: 'int' }, on_error: 'reject', max_rejected: '100%' } },
      ...(isSorted ? [{ sort: { by: 'id', ascending: false } }] : []),
    ]
    const to = `lake.${format}`
    rmSync(files.path(to), { recursive: true, force: true })
    const job = partitioning(files, from, to, by, {
      steps,
      mode: 'append',
      connection: format === 'csv' ? { for_spreadsheet: false } : {},
    })
    for (let load = 0; load < loads; load++) await files.succeeds(job)

    const good = rows.filter(({ id }) => id !== 'bad')
    const wanted = {}
    for (const row of Array(loads)
      .fill(isSorted ? good.toReversed() : good)
      .flat()) {
      const key = JSON.stringify(by.map((name) => row[name]))
      wanted[key] ??= []
      wanted[key].push(Object.keys(row).flatMap((name) => (by.includes(name) ? [] : [row[name]])))
    }
    const found = {}
    const options =
      format === 'csv'
        ? `, all_varchar = true, header = true, delim = ',', quote = '"', escape = '"', allow_quoted_nulls = false`
        : ''
    for (const label of count > 0 ? labelsIn(files, to) : []) {
      files.write({ one: readFileSync(files.path(`${to}/${label}`)) })
      found[JSON.stringify(valuesOf(label))] = await query(`FROM read_${format}(@one ${options})`)
    }
    expect(found).toEqual(wanted)
  })
  await holds(property, 10)
})

/** Each is a value of `n`, which is null in one row of seven. */
const TYPED = {
  tiny: '(n % 250 - 125)::TINYINT',
  int: '(n * 40009 - 2000000000)::INTEGER',
  unsigned: '(hash(n) >> 32)::UINTEGER',
  wide: 'if(n IS NULL, NULL, hash(n))',
  small: '(n % 9)::UBIGINT',
  single: "if(n = 5, 'nan', (n - 99) / 7)::FLOAT",
  narrow: '(-n / 7)::FLOAT',
  double: "['0.0', '-0.0', '1e300', 'nan', '0.00001'][1 + n % 5]::DOUBLE",
  flag: 'n % 3 = 0',
  cents: '(n % 4 / 8 - 0.25)::DECIMAL(3, 3)',
  day: "['2025-01-01', '0044-03-15 (BC)', 'infinity'][1 + n % 3]::DATE",
  zoned: "['2025-01-01 10:00:00.25+02', 'infinity', '-infinity', '1901-01-01'][1 + n % 4]::TIMESTAMPTZ",
  nanos: "if(n = 3, '-infinity', make_timestamp_ns(n * 1000000007 - 5))",
}

test("the engine's own types are written, and name their folders, as the engine has them", async () => {
  const files = new Files()
  const query = await openEngine(files)
  const values = Object.entries(TYPED).map(([name, value]) => `${value} AS "${name}"`)
  await query(`COPY (SELECT ${values} FROM (SELECT nullif(i, i - i % 7) AS n FROM range(20000) t(i))) TO @in.parquet`)
  for (const by of [['double', 'flag'], ['cents'], ['day'], ['zoned'], ['small']]) {
    const written = {}
    for (const [compression, writer] of Object.entries({ snappy: 'Hydra', zstd: 'DuckDB' })) {
      await files.succeeds(partitioning(files, 'in.parquet', 'lake.parquet', by, { connection: { compression } }))
      const all = '@lake.parquet/*=*/**/*.parquet '
      expect(await query(`SELECT DISTINCT split_part(created_by, ' ', 1) FROM parquet_file_metadata(${all})`)).toEqual([
        [writer],
      ])
      const rows = `read_parquet(${all}, hive_partitioning = false)`
      const bounds = await query(
        `SELECT file_name, path_in_schema, stats_null_count, stats_min_value, stats_max_value FROM parquet_metadata(${all})
         WHERE path_in_schema IN ('tiny', 'int', 'small', 'narrow') ORDER BY ALL`,
      )
      written[compression] = [
        labelsIn(files, 'lake.parquet').map(dirname),
        await query(`FROM parquet_schema(${all})`),
        await query(
          `SELECT sum(hash(*COLUMNS(*))) FROM (SELECT row_number() OVER () AS n, COLUMNS(*)::VARCHAR FROM ${rows})`,
        ),
        // A reader that trusted wrong bounds would skip these.
        await query(
          `SELECT count(*) FROM ${rows} WHERE wide < 1e18::UBIGINT UNION ALL SELECT count(*) FROM ${rows} WHERE unsigned > 4e9::UINTEGER`,
        ),
        bounds,
      ]
    }
    expect(written.snappy).toEqual(written.zstd)
  }
})

test('a text that only may be a formula is written, and one that is stops the load', async () => {
  const files = new Files({ 'in.csv': 'day,id,note\n=f(x),1,-(3)\nmon,2,b\n' })
  await files.succeeds(partitioning(files, 'in.csv', 'lake.csv', ['day']))
  expect(files.read('lake.csv/day=%3Df(x)/part-0.csv')).toBe('id,note\n1,-(3)\n')
  expect(await files.write({ 'in.csv': 'day,id,note\nmon,1,=SUM(A1)\n' }).fails()).toContain('formula')
})

test.each([true, false])(
  'an append to a CSV adds the lines of a first load, with for_spreadsheet %s',
  async (for_spreadsheet) => {
    const files = new Files()
    const query = await openEngine(files)
    const rows = `(NULL, NULL), (' ', NULL), ('', -5), ('a', '-inf'::DOUBLE), ('=1', -1e20), ('''=1', 1), ('Total', 1), (NULL, NULL)`
    await query(`COPY (SELECT 'd' AS day, a, b::DOUBLE AS b FROM (VALUES ${rows}) t(a, b)) TO @in.parquet`)
    const connection = { for_spreadsheet, delimiter: ';' }
    const job = partitioning(files, 'in.parquet', 'lake.csv', ['day'], { mode: 'append', connection })
    const first = await files.succeeds(job).then(() => files.read('lake.csv/day=d/part-0.csv'))
    await files.succeeds(job)
    expect(files.read('lake.csv/day=d/part-0.csv')).toBe(first + first.slice(first.indexOf('\n') + 1))
  },
)

test('spools give back their bytes, in parts that end with a row, wherever they have spilled', () => {
  const files = new Files()
  let count = 0
  const scratch = { file: () => files.path(`spool${count++}`) }
  const slice = fc.tuple(fc.constantFrom('a', 'b'), fc.constantFrom(1, 70, 5000, 900_000, 2_500_000))
  const blocks = fc.array(fc.array(slice, { maxLength: 3 }), { maxLength: 6 })
  const property = fc.property(blocks, fc.constantFrom(6000, 3e6, 9e6), (all, mostBytes) => {
    const [spools, wanted] = [new Spools(scratch, mostBytes), { a: [], b: [] }]
    for (const block of all) {
      const rows = block.map(([, length]) => Buffer.alloc(length, `${count++}, and so on`))
      for (const [at, [key]] of block.entries()) wanted[key].push(rows[at])
      const [keys, lengths] = [0, 1].map((part) => block.map((one) => one[part]))
      spools.add([{ keys: keys.join('\n'), lengths, rows: rows.map(() => 1) }], Buffer.concat(rows))
    }
    for (const [key, spool] of spools.byKey)
      for (const { rows, buffer } of spool.read((length) => new ArrayBuffer(length)))
        expect(Buffer.concat(wanted[key].splice(0, rows)).equals(Buffer.from(buffer))).toBe(true)
    expect(wanted).toEqual({ a: [], b: [] })
    spools.discard()
    expect(readdirSync(files.path('.')).filter((name) => name.startsWith('spool'))).toEqual([])
  })
  holds(property, 30)
})

test('the files have the same bytes on 1, 2 and 8 threads, also when a bet is lost far down the source', async () => {
  const line = (n) => `${n},${n % 2 ? 'large' : n % 300},${n === 299_000 ? ' 1e3' : n % 50},${'x'.repeat(n % 150)}`
  const files = new Files({
    'in.csv': `id,key,qty,pad\n${Array.from({ length: 300_000 }, (_, n) => line(n)).join('\n')}`,
  })
  const query = await openEngine(files)
  const job = partitioning(files, 'in.csv', 'lake.parquet', ['key'], { steps: casting({ id: 'int', qty: 'float' }) })
  const digests = new Set()
  for (const threads of ['1', '2', '8']) {
    expect((await files.hdrctl('run', job, '--threads', threads)).stderr).toBe('')
    digests.add(String(await query('SELECT md5(content) FROM read_blob(@lake.parquet/key*/* ) ORDER BY filename')))
  }
  expect(digests.size).toBe(1)
  const steps =
    'SELECT id - lag(id) OVER (PARTITION BY key ORDER BY n) AS step FROM (SELECT *, row_number() OVER () AS n FROM @lake.parquet/key*/*.parquet )'
  expect(await query(`SELECT step, count(*) FROM (${steps}) GROUP BY ALL ORDER BY ALL`)).toEqual([
    ['2', '149999'],
    ['300', '149850'],
    [null, '151'],
  ])
})
