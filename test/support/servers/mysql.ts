import { join } from 'node:path'
import mysql from 'mysql2/promise'
import { databaseAt, findProgram, freePort, HOST, PASSWORD, ServerHome, USER } from './database.ts'

/** A conda environment that holds Oracle's MySQL for x86, to test against instead of MariaDB. */
const ORACLE = process.env.TEST_MYSQL_PREFIX
const MARIADB = findProgram('mariadbd', '/usr/sbin/mariadbd')

export const isOracle = ORACLE !== undefined
export const hasMysql = isOracle || MARIADB !== undefined

/** Defaults that a connector must not rely on. */
const AWKWARD = [
  '--default-time-zone=+09:00',
  '--sql-mode=NO_BACKSLASH_ESCAPES',
  '--character-set-server=latin1',
  '--innodb-flush-log-at-trx-commit=0',
]

function prepare(home) {
  const common = ['--no-defaults', `--datadir=${home.data}`]
  if (!isOracle) {
    home.run(['mariadb-install-db', ...common, '--auth-root-authentication-method=normal', '--skip-test-db'])
    return [MARIADB, ...common]
  }
  const emulator =
    process.arch === 'x64' ? [] : ['qemu-x86_64', '-cpu', 'max', '-L', join(ORACLE, 'x86_64-conda-linux-gnu/sysroot')]
  const command = [...emulator, join(ORACLE, 'bin/mysqld'), ...common, '--innodb-use-native-aio=0']
  home.run([...command, '--initialize-insecure'])
  return [...command, '--mysqlx=off']
}

/** A throwaway server on loopback. */
export async function startMysql(settings = AWKWARD) {
  const [home, port] = [new ServerHome(), await freePort()]
  const socketPath = join(home.folder, 'socket')

  async function sql(database, text) {
    const typeCast = (field) => field.string('utf8')
    const options = { socketPath, user: 'root', database, multipleStatements: true, rowsAsArray: true, typeCast }
    const connection = await mysql.createConnection(options)
    const [results] = await connection
      .query(`SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = ''; ${text}`)
      .finally(() => connection.end())
    return Array.isArray(results.at(-1)) ? results.at(-1) : []
  }

  const listening = [`--socket=${socketPath}`, `--bind-address=${HOST}`, `--port=${port}`]
  const tls = [`--ssl-cert=${home.certificate}`, `--ssl-key=${home.key}`]
  await home.serve([...prepare(home), ...listening, ...tls, ...settings], () => sql('mysql', 'SELECT 1'))
  await sql('mysql', `CREATE USER ${USER}@'${HOST}' IDENTIFIED BY '${PASSWORD}'`)
  let count = 0
  return {
    certificate: home.certificate,
    async database() {
      const name = `test_${++count}`
      await sql('mysql', `CREATE DATABASE ${name}; GRANT ALL ON ${name}.* TO ${USER}@'${HOST}'`)
      return databaseAt('mysql', port, name, (text) => sql(name, text))
    },
    stop: () => home.stop('SIGKILL'),
  }
}
