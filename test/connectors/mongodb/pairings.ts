import { afterAll, beforeAll, expect, test } from 'vitest'
import { describeWith } from '../../support/requires.ts'
import { hasMysql, startMysql } from '../../support/servers/mysql.ts'
import { hasPostgresql, startPostgresql } from '../../support/servers/postgresql.ts'
import { fileSource, fileTarget, lines, Workspace } from '../../support/workspace.ts'
import { extract, job, loading, quotedCell } from '../database/jobs.ts'

/** At the edges of what MongoDB holds: 34 digits, and milliseconds. */
const AWKWARD = {
  id: ['int', '1', '2', '3', '4'],
  text: ['str', '', '\\N', 'a\tb\r\n"😀"\\', '$007'],
  whole: ['int', '9223372036854775807', '-9223372036854775808', '0', null],
  ratio: ['float', '0.30000000000000004', '1e+300', '5e-324', null],
  amount: ['decimal(38,10)', `${'9'.repeat(24)}.0000000001`, '-0.0000000001', '1.5', null],
  paid: ['bool', 'true', 'false', 'true', null],
  day: ['date', '0001-01-01', '9999-12-31', '1582-10-10', null],
  clock: ['time', '00:00:00', '23:59:59.999999', '12:00:00.5', null],
  wall: ['datetime', '2025-03-09 02:30:00.001', '1969-12-31 23:59:59', '2100-01-01 00:00:00', null],
  moment: ['instant', '2025-11-02 01:30:00-05:00', '1900-01-01 00:00:00Z', '2040-01-01 00:00:00.25Z', null],
  raw: ['bytes', 'AP9cCg==', 'XE4=', 'CQ==', null],
  doc: ['json', '{"a":[1,"\\n\\\\"]}', '[]', '[null,1.5,9007199254740993]', null],
}
const NAMES = Object.keys(AWKWARD)
const castTo = (more) => ({
  cast: { mapping: { ...Object.fromEntries(NAMES.map((name) => [name, AWKWARD[name][0]])), ...more } },
})
const CSV = lines(
  NAMES.join(),
  ...[1, 2, 3, 4].map((row) => NAMES.map((name) => quotedCell(AWKWARD[name][row])).join()),
)
const AS_LOADED = [
  { select: { columns: NAMES } },
  castTo({ day: 'instant', wall: 'instant' }),
  castTo(),
  { sort: { by: 'id' } },
]
const PAIRS = ['csv', 'json', 'parquet', 'excel', 'postgresql', 'mysql'].flatMap((kind) => [
  [kind, 'mongodb'],
  ['mongodb', kind],
])

export function pairs(server) {
  describeWith('PostgreSQL and MariaDB', hasPostgresql && hasMysql, 'awkward values', () => {
    const others = {}
    beforeAll(async () => Object.assign(others, { postgresql: await startPostgresql(), mysql: await startMysql() }))
    afterAll(() => Promise.all(Object.values(others).map((other) => other.stop())))

    async function fresh(kind) {
      const [it, db] = [await server.fresh(), await others[kind]?.database()]
      if (kind === 'mongodb') return { source: it.source(), target: it.destination({ mode: 'replace' }) }
      if (db) return { source: db.source({ table: 't' }), target: db.target('t') }
      const path = new Workspace().path(`rows.${kind === 'excel' ? 'xlsx' : kind}`)
      return { source: fileSource(kind, path), target: fileTarget(kind, path) }
    }

    test.each(PAIRS)('survive from %s to %s', async (...kinds) => {
      const [from, to] = await Promise.all(kinds.map(fresh))
      const original = loading(CSV, undefined, [castTo()])
      await original.succeeds()
      await loading(CSV, from.target, [castTo()]).succeeds()
      await job(from.source, to.target).succeeds()
      expect((await extract(to.source, AS_LOADED)).csv).toBe(original.read('job/out.csv'))
    })

    test.each(["'infinity'::date", "'0044-03-15 BC'::date", "'2025-03-04 10:30:00.000001Z'::timestamptz"])(
      '%s is refused by name',
      async (value) => {
        const source = (await others.postgresql.database()).source({ query: `SELECT ${value} AS odd_one` })
        expect(await job(source, (await fresh('mongodb')).target).fails()).toContain('odd_one')
      },
    )
  })
}
