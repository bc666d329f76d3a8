import { expect, onTestFinished, test } from 'vitest'
import { describeWith } from '../support/requires.ts'
import { reply, startHttp } from '../support/servers/http.ts'
import { hasMongodb, startMongodb } from '../support/servers/mongodb.ts'
import { hasMysql, startMysql } from '../support/servers/mysql.ts'
import { hasPostgresql, startPostgresql } from '../support/servers/postgresql.ts'
import { Workspace } from '../support/workspace.ts'

const ORDERS = [
  { id: 1, amount: 120.5 },
  { id: 2, amount: 38.9 },
]
const SERVER_TIMEOUT = 300_000

/** What a newcomer does: makes the project, fills in the lines of its `.env`, and runs its workflow. */
async function outputOf(template, variables) {
  const workspace = new Workspace()
  await workspace.hdrctl('init', '.', '--template', template)
  workspace.write({ '.env': workspace.read('.env').replace(/^(\w+)=.*/gm, (_, name) => `${name}=${variables[name]}`) })
  const { code, stderr } = await workspace.hdrctl('workflow', 'run', 'workflows/daily.yaml')
  expect(code, stderr).toBe(0)
  return workspace.read('out/large_orders.csv')
}

const variablesOf = ({ host, port, database, user, password }) => ({
  DB_HOST: host,
  DB_PORT: port,
  DB_NAME: database,
  DB_USER: user,
  DB_PASSWORD: password,
})

for (const [template, isThere, start] of [
  ['postgres', hasPostgresql, startPostgresql],
  ['mysql', hasMysql, startMysql],
])
  describeWith(template, isThere, `the ${template} template`, () => {
    test('loads the large orders', { timeout: SERVER_TIMEOUT }, async () => {
      const server = await start()
      onTestFinished(server.stop)
      const { sql, connection } = await server.database()
      await sql('CREATE TABLE orders (id int, amount decimal(8,2)); INSERT INTO orders VALUES (1, 120.5), (2, 38.9)')
      expect(await outputOf(template, variablesOf(connection))).toBe('id,amount\n1,120.50\n')
    })
  })

describeWith('mongodb', hasMongodb, 'the mongodb template', () => {
  test('loads the large orders', { timeout: SERVER_TIMEOUT }, async () => {
    const { db, connection, stop } = await startMongodb()
    onTestFinished(stop)
    await db.collection('orders').insertMany(ORDERS.map(({ id, amount }) => ({ _id: id, amount })))
    expect(await outputOf('mongodb', variablesOf(connection))).toBe('_id,amount\n1,120.50\n')
  })
})

test('the api template loads the large orders', async () => {
  const { url } = await startHttp(({ path, headers }) =>
    path === '/v1/orders' && headers.authorization === 'Bearer sesame' ? ORDERS : reply(401),
  )
  expect(await outputOf('api', { API_URL: `${url}/v1`, API_TOKEN: 'sesame' })).toBe('id,amount\n1,120.50\n')
})
