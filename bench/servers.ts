import { hasMysql, startMysql } from '../test/support/servers/mysql.ts'
import { hasPostgresql, postgresqlProgram, startPostgresql } from '../test/support/servers/postgresql.ts'

export type Database = Awaited<ReturnType<Awaited<ReturnType<typeof startPostgresql>>['database']>>

/** With their default settings, so that every commit is flushed, whoever makes it. */
const SERVERS = {
  PostgreSQL: { isInstalled: hasPostgresql, start: () => startPostgresql([]) },
  MariaDB: { isInstalled: hasMysql, start: () => startMysql(['--character-set-server=utf8mb4']) },
}

/** Runs `work` on a new database of a throwaway server, if that is installed. */
export async function withServer(title: keyof typeof SERVERS, work: (db: Database) => Promise<void>): Promise<void> {
  const { isInstalled, start } = SERVERS[title]
  if (!isInstalled) return console.log(`\n${title} is not installed: see scripts/install-test-servers.sh`)
  const server = await start()
  try {
    await work(await server.database())
  } finally {
    await server.stop()
  }
}

export function psql({ connection }: Database, ...statements: string[]): string[] {
  const { host, port, user, password, database } = connection
  return [
    ...['env', `PGPASSWORD=${password}`, 'PGSSLMODE=disable', postgresqlProgram('psql'), '-X', '-v', 'ON_ERROR_STOP=1'],
    ...['-h', host, '-p', `${port}`, '-U', user, database, ...statements.flatMap((statement) => ['-c', statement])],
  ]
}

export function mariadb({ connection }: Database, statement: string): string[] {
  const { host, port, user, password, database } = connection
  return [
    ...['mariadb', '--no-defaults', '--skip-ssl', '--default-character-set=utf8mb4', '--local-infile', '--quick'],
    ...['-h', host, '-P', `${port}`, '-u', user, `-p${password}`, database, '-e', statement],
  ]
}

export const shellWords = (command: readonly string[]): string =>
  command.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' ')

export const inShell = (line: string): string[] => ['bash', '-e', '-o', 'pipefail', '-c', line]
