import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { findProgram, freePort, HOST } from './database.ts'

export const hasRedis = findProgram('redis-server') !== undefined
export const REDIS_PASSWORD = 'the-password-of-redis'

/** A throwaway server on loopback. It keeps its data over a restart only if it is `durable`. */
export async function startRedis({ durable = false } = {}) {
  const [folder, port] = [mkdtempSync(join(tmpdir(), 'redis-')), await freePort()]
  const settings = { bind: HOST, port, dir: folder, requirepass: REDIS_PASSWORD, save: '', databases: 256 }
  const flags = Object.entries({ ...settings, appendonly: durable ? 'yes' : 'no' })
  let child = null
  let count = 0
  const redis = {
    /** Of a database that nothing has used yet. */
    url: (lease?: number) => `redis://:${REDIS_PASSWORD}@${HOST}:${port}/${count++}${lease ? `?lease=${lease}` : ''}`,
    async start() {
      const args = flags.flatMap(([name, value]) => [`--${name}`, String(value)])
      child = spawn('redis-server', args, { stdio: ['ignore', 'pipe', 'inherit'] })
      for await (const line of createInterface({ input: child.stdout }))
        if (line.includes('Ready to accept connections')) return void child.stdout.resume()
      throw new Error('redis-server stopped')
    },
    async kill() {
      if (child.kill('SIGKILL')) await once(child, 'exit')
    },
    async stop() {
      await redis.kill()
      rmSync(folder, { recursive: true, force: true })
    },
  }
  await redis.start()
  return redis
}
