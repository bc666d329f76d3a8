import { cpSync } from 'node:fs'
import { Decimal128 } from 'mongodb'
import { describe, expect, test } from 'vitest'
import { freePort, HOST, PASSWORD, USER } from '../../support/servers/database.ts'
import { lines, Workspace } from '../../support/workspace.ts'
import { extract, job } from '../database/jobs.ts'

export function connects(server) {
  describe('connecting', () => {
    const uri = (signIn) => `mongodb://${signIn}@${HOST}:${server.connection.port}/shop?authSource=admin`

    test('by URI, by a user of the database itself, and over TLS', async () => {
      const it = await server.fresh([{ _id: 1 }])
      await server.db.command({ createUser: 'reader', pwd: 'sesame', roles: ['read'] })
      for (const source of [
        { ...it.source(), connection: { uri: uri(`${USER}:${encodeURIComponent(PASSWORD)}`) } },
        { ...it.source(), connection: { uri: uri(USER), password: PASSWORD } },
        it.source({}, { user: undefined, username: 'reader', password: 'sesame' }),
        it.source({}, { ssl_ca: server.certificate }),
      ])
        expect((await extract(source)).csv).toBe(lines('_id', 1))
    })

    test('a failure names the server, and never the password', async () => {
      const it = await server.fresh([{ _id: 1 }])
      const faults = [
        [{ port: await freePort() }, 'could not reach'],
        [{ password: 'wrong-one' }, 'refused the user or the password'],
        [{ ssl: true }, 'self-signed'],
      ]
      const check = async ([more, reason]) => {
        const said = await job(it.source({}, more)).fails()
        expect(said).toContain(`${HOST}:${more.port ?? server.connection.port}`)
        expect(said).toContain(reason)
        expect(said).not.toContain(more.password ?? PASSWORD)
      }
      await Promise.all(faults.map(check))
    })

    test('the example runs', async () => {
      const workspace = new Workspace()
      cpSync('examples/mongodb-customers', workspace.path('job'), { recursive: true })
      workspace.env = { MONGODB_URI: uri(`${USER}:${encodeURIComponent(PASSWORD)}`) }
      for (const _time of [1, 2]) expect(await workspace.hdrctl('run', 'job')).toMatchObject({ code: 0 })
      expect(await server.db.collection('customers').find().toArray()).toMatchObject([
        { name: 'Ana', balance: Decimal128.fromString('120.50'), joined: new Date('2025-03-04') },
        { name: 'Bo', address: { city: 'Oslo', postcode: '0150' } },
      ])
    })
  })
}
