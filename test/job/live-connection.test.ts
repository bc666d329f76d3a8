import { expect, onTestFinished, test } from 'vitest'
import { testConnection } from '../../src/job/test-connection.ts'
import { describeWith } from '../support/requires.ts'
import { hasMongodb, startMongodb } from '../support/servers/mongodb.ts'
import { hasMysql, startMysql } from '../support/servers/mysql.ts'
import { hasPostgresql, startPostgresql } from '../support/servers/postgresql.ts'
import { fileSource, Workspace } from '../support/workspace.ts'

/** Neither end has a table yet. */
function connecting(type, connection, node = 'source:main') {
  const workspace = new Workspace().job({ sources: { main: { type, connection } }, to: { type, connection } })
  return testConnection(workspace.path('job'), { node })
}

async function expectRefusal(type, connection) {
  const error = await connecting(type, { ...connection, password: 'not-the-one' }).catch((error) => error)
  expect(error.diagnostics).toMatchObject([{ message: expect.stringMatching(/password|denied/i), span: { line: 1 } }])
  expect(JSON.stringify(error.diagnostics)).not.toContain('not-the-one')
}

for (const [type, isInstalled, start, dotted] of [
  ['postgresql', hasPostgresql, startPostgresql, '"v1.2"'],
  ['mysql', hasMysql, startMysql, '`v1.2`'],
]) {
  describeWith(type, isInstalled, `a connection to ${type}`, () => {
    test('lists tables and views under names that can be read, or says why it is refused', async () => {
      const server = await start()
      onTestFinished(() => server.stop())
      const { sql, connection, source } = await server.database()
      await sql(`CREATE TABLE orders (id int); CREATE VIEW ${dotted} AS SELECT 7 AS id`)
      for (const node of ['source:main', 'destination:out'])
        expect(await connecting(type, connection, node)).toEqual({ tables: ['orders', dotted] })
      expect((await new Workspace().job({ sources: { main: source({ table: dotted }) } }).preview()).rows).toEqual([
        ['7'],
      ])
      await expectRefusal(type, connection)

      await sql(`INSERT INTO orders VALUES ${Array.from({ length: 2500 }, (_, id) => `(${id})`)}`)
      const large = (expr) =>
        new Workspace().job({ sources: { main: source({ table: 'orders' }) }, steps: [{ filter: { expr } }] })
      expect(await large('id >= 0').preview()).toMatchObject({ sampledRows: 2000, hasMore: true })
      expect(await large('id == 2499').preview()).toMatchObject({ rows: [['2499']], hasMore: false })
    })
  })
}

describeWith('MongoDB', hasMongodb, 'a connection to MongoDB', () => {
  test('lists collections, or says why it is refused', async () => {
    const server = await startMongodb()
    onTestFinished(() => server.stop())
    const { name } = await server.fresh([{ a: 1 }])
    expect(await connecting('mongodb', server.connection)).toEqual({ tables: [name] })
    await expectRefusal('mongodb', server.connection)
  })
})

test('says what a connection lacks, and that a file has none', async () => {
  await expect(connecting('postgresql', { host: '127.0.0.1' })).rejects.toThrow('needs database, user')
  await expect(connecting('csv', fileSource('csv', 'a').connection)).rejects.toThrow('CSV has no connection to test')
})
