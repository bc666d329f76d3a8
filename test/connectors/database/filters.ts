import { beforeAll, describe, expect, test } from 'vitest'
import { lines } from '../../support/workspace.ts'
import { extract, job } from './jobs.ts'

/** No filter after it goes to the server. */
const BARRIER = { limit: { rows: 1000 } }
const cast = (mapping) => ({ cast: { mapping } })

/** The ids that a filter keeps, the filter, and the steps before it. */
const EVERYDAY = [
  [[1], "s == 'ann@x.org'"],
  [[1, 3], "s in ['ann@x.org', 'é_50%!']"],
  [[2, 4], "s not in ['ann@x.org', 'é_50%!']"],
  [[1], "startswith(s, 'ann')"],
  [[1, 2], "s.str.endswith('.org')"],
  [[3], "contains(s, '_50%!')"],
  [[3], "contains(s, '_')"],
  [[2], "code == 'bb'"],
  [[1, 2], "'2025-03-01' <= d < '2025-04-01'"],
  [[1, 2], 'year(d) == 2025'],
  [[3], 'd.dt.year <= 2024'],
  [[1, 2, 3], "d < date_add(today(), -1, 'week')"],
  [[1, 2, 3], 'd <= {{ date:-1 }}'],
  [[2], "moment > '2025-03-04 23:59'  and moment >= '2025-03-05T00:00:00Z'"],
  [[1], "date(moment) == '2025-03-04'"],
  [[2], "date(moment) > '2025-03-04'"],
  [[1, 3], "moment in ['2025-03-04', '2024-12-31']", cast({ moment: 'date' })],
  [[1], 'n == 0.1', cast({ n: 'float' })],
  [[2, 3], 'n > 0.1', cast({ n: 'decimal(20,4)', d: 'str' })],
  [[2], 'id == 2', cast({ id: 'int', n: 'float' })],
  [[3], 'amount >= 100', { rename: { mapping: { n: 'amount' } } }],
  [[3, 2], 'n > 1', { sort: { by: 's', ascending: false } }],
  [[4], 'n is null', { derive: { column: 'more', expr: 'lower(s)' } }],
]

export function filtersOnTheServer(server, types) {
  describe('a filter', () => {
    let db = null
    beforeAll(async () => {
      db = await server().database()
      await db.sql(`
        CREATE TABLE t (id int PRIMARY KEY, s ${types.text}, code char(2), n decimal(6,2), d date, moment ${types.moment});
        INSERT INTO t VALUES (1, 'ann@x.org', 'aa', 0.1, '2025-03-04', '2025-03-04 23:59:59.99'),
          (2, 'bob@x.org', 'bb', 1.5, '2025-03-31', '2025-03-05'), (3, 'é_50%!', 'cc', 100, '2024-12-31', '2024-12-31'),
          (4, NULL, NULL, NULL, NULL, NULL)`)
    })

    test('leaves an error the true values of its row, and says what its number counts', async () => {
      const steps = [{ filter: { expr: 'id > 2' } }, { check: { not_null: ['n'] } }, { select: { columns: 'd' } }]
      const renamed = [{ select: { columns: ['code', 'id', 'n', 'd'] } }, { check: { not_null: ['n'] } }, steps[2]]
      const said = (some) => job(db.source({ table: 't' }), undefined, some).fails()
      expect(await said(steps)).toContain('id = "4", s = null, n = null (t, row 2 of those fetched)')
      expect(await said(renamed)).toContain('code = null, id = "4", n = null (t, row 4)')
    })

    test.for(EVERYDAY)('has the server send only the rows %j: %s', async ([ids, expr, ...before]) => {
      const steps = [...before, { filter: { expr } }]
      const [on, off] = await Promise.all(
        [steps, [BARRIER, ...steps]].map((all) => extract(db.source({ table: 't' }), all)),
      )
      expect(on.csv).toBe(off.csv)
      expect([on.csv.match(/^\d/gm).map(Number), on.run.rowsRead, off.run.rowsRead]).toEqual([ids, ids.length, 4])
    })

    test('does not bring the order of an index to a table with no key', async () => {
      const rows = Array.from({ length: 3000 }, (_, id) => `(${(id * 7) % 3000}, '${'x'.repeat(200)}')`)
      await db.sql(`CREATE TABLE heap (n int, note text); INSERT INTO heap VALUES ${rows.reverse()};
        CREATE INDEX by_n ON heap (n)`)
      await db.sql(types.analyze)
      const steps = [{ filter: { expr: 'n < 3' } }, { select: { columns: 'n' } }]
      for (const all of [steps, [{ limit: { rows: 3000 } }, ...steps]])
        expect((await extract(db.source({ table: 'heap' }), all)).csv).toBe(lines('n', 1, 2, 0))
    })
  })
}
