import { execFileSync, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, chownSync, mkdtempSync, rmSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'

export const HOST = '127.0.0.1'
export const USER = 'etl'
export const PASSWORD = 'p@ss:w/rd#%?é "x"'

export async function freePort() {
  const server = createServer().listen(0, HOST)
  await once(server, 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return port
}

/** A temporary folder in which a server runs, with a certificate for `HOST`. Under root it belongs to `nobody`. */
export class ServerHome {
  folder = mkdtempSync(join(tmpdir(), 'server-'))
  certificate = join(this.folder, 'certificate.pem')
  key = join(this.folder, 'key.pem')
  data = join(this.folder, 'data')
  #options = { cwd: this.folder, ...(process.getuid() === 0 && { uid: 65534, gid: 65534 }) }
  #child
  #log = ''

  constructor() {
    if (this.#options.uid) chownSync(this.folder, this.#options.uid, this.#options.gid)
    const subject = ['-subj', '/CN=test', '-addext', `subjectAltName=IP:${HOST}`]
    const files = ['-nodes', '-out', this.certificate, '-keyout', this.key]
    this.run(['openssl', 'req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', ...subject, ...files])
    chmodSync(this.key, 0o600)
  }

  run([program, ...args]) {
    execFileSync(program, args, { ...this.#options, stdio: 'pipe' })
  }

  /** Starts the server, and tries `signIn` until it works. */
  async serve([program, ...args], signIn, variables = {}) {
    const env = { ...process.env, ...variables }
    this.#child = spawn(program, args, { ...this.#options, env, stdio: ['ignore', 'ignore', 'pipe'] })
    this.#child.stderr.on('data', (text) => {
      this.#log = (this.#log + text).slice(-4000)
    })
    for (;;) {
      try {
        return await signIn()
      } catch (error) {
        if (this.#child.exitCode !== null) throw new Error(`${program} stopped:\n${this.#log}`, { cause: error })
        await sleep(100)
      }
    }
  }

  /** Ends the server and keeps its files. */
  async halt(signal) {
    if (this.#child?.kill(signal)) await once(this.#child, 'exit')
  }

  async stop(signal) {
    await this.halt(signal)
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 })
  }
}

/** The first of these paths or names that runs. */
export const findProgram = (...candidates) => candidates.find((one) => spawnSync(one, ['--version']).status === 0)

/** One database: `sql` runs statements and gives the last one's rows as text; the rest make manifest entries. */
export function databaseAt(type, port, database, sql) {
  // Without TLS, so that a relay can see what passes.
  const connection = { host: HOST, port, database, user: USER, password: PASSWORD, ssl: false }
  return {
    connection,
    sql,
    source: (extract, more) => ({ type, connection: { ...connection, ...more }, extract }),
    target: (table, load, more) => ({ type, connection: { ...connection, ...more }, load: { table, ...load } }),
  }
}
