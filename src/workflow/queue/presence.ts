import type { Redis } from 'ioredis'
import type { WorkerState } from '../../core/api/routes/queue.ts'
import { PREFIX } from './messages.ts'

const ALL = `${PREFIX}:workers`
const keyOf = (id: string): string => `${PREFIX}:worker:${id}`

/** Lists a worker for so many milliseconds. This is for people to read: no step depends on it. */
export async function announce(redis: Redis, worker: WorkerState, milliseconds: number): Promise<void> {
  const key = keyOf(worker.id)
  await redis.multi().set(key, JSON.stringify(worker), 'PX', milliseconds).sadd(ALL, key).exec()
}

export async function withdraw(redis: Redis, id: string): Promise<void> {
  await redis.multi().del(keyOf(id)).srem(ALL, keyOf(id)).exec()
}

export async function listWorkers(redis: Redis): Promise<WorkerState[]> {
  const keys = await redis.smembers(ALL)
  const texts = keys.length > 0 ? await redis.mget(keys) : []
  const gone = keys.filter((_, index) => !texts[index])
  if (gone.length > 0) await redis.srem(ALL, gone)
  return texts
    .flatMap((text): WorkerState[] => (text ? [JSON.parse(text)] : []))
    .sort((a, b) => a.startedAt.localeCompare(b.startedAt))
}
