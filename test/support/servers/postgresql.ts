import { appendFileSync, existsSync, readdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import pg from 'pg'
import { databaseAt, findProgram, freePort, HOST, PASSWORD, ServerHome, USER } from './database.ts'

const DEBIAN = '/usr/lib/postgresql'
const installed = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin/postgres')) : []
const POSTGRES = findProgram(...installed.reverse(), 'postgres')

export const hasPostgresql = POSTGRES !== undefined
export const postgresqlProgram = (name) => (POSTGRES === 'postgres' ? name : join(dirname(POSTGRES), name))

/** Defaults that a connector must not rely on. */
const AWKWARD = [
  'timezone=Asia/Tokyo',
  'datestyle=SQL,DMY',
  'bytea_output=escape',
  'extra_float_digits=-3',
  'fsync=off',
]

/** A throwaway server on loopback. `locales` such as `de_DE` are compiled for it, in UTF-8. */
export async function startPostgresql(settings = AWKWARD, locales = []) {
  const [home, port] = [new ServerHome(), await freePort()]
  const access = ['--username=admin', '--auth-local=trust', '--auth-host=scram-sha-256']
  home.run([postgresqlProgram('initdb'), home.data, ...access, '--encoding=UTF8', '--locale=C', '--no-sync'])
  for (const name of locales) home.run(['localedef', '-i', name, '-f', 'UTF-8', join(home.folder, `${name}.UTF-8`)])
  // In the file, so that a test can turn it off.
  appendFileSync(join(home.data, 'postgresql.conf'), 'ssl = on\n')
  const all = [`ssl_cert_file=${home.certificate}`, `ssl_key_file=${home.key}`, ...settings]

  async function sql(database, text, role = USER) {
    const options = `-c role=${role} -c timezone=UTC -c datestyle=ISO -c bytea_output=hex -c extra_float_digits=1`
    const types = { getTypeParser: () => String }
    const client = new pg.Client({ host: home.folder, port, user: 'admin', database, options, types })
    await client.connect()
    return [await client.query({ text, rowMode: 'array' }).finally(() => client.end())].flat().at(-1).rows
  }

  const command = [POSTGRES, '-D', home.data, '-p', `${port}`, '-h', HOST, '-k', home.folder]
  const serve = () =>
    home.serve([...command, ...all.flatMap((setting) => ['-c', setting])], () => sql('postgres', 'SELECT', 'admin'), {
      LOCPATH: home.folder,
    })
  await serve()
  await sql('postgres', `CREATE ROLE ${USER} LOGIN CREATEDB PASSWORD '${PASSWORD}'`, 'admin')
  let count = 0
  return {
    certificate: home.certificate,
    async configure(setting) {
      for (const text of [`ALTER SYSTEM SET ${setting}`, 'SELECT pg_reload_conf()'])
        await sql('postgres', text, 'admin')
    },
    async database() {
      const name = `test_${++count}`
      await sql('postgres', `CREATE DATABASE ${name}`)
      return databaseAt('postgresql', port, name, (text) => sql(name, text))
    },
    /** Starts it again as a standby, whose primary never comes. */
    async becomeStandby() {
      await home.halt('SIGINT')
      home.run(['touch', join(home.data, 'standby.signal')])
      await serve()
    },
    stop: () => home.stop('SIGQUIT'),
  }
}
