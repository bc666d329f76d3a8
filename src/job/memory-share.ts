import { availableParallelism, totalmem } from 'node:os'

/** What all of this machine's, or this container's, engines may use together. */
export function usableMebibytes(): number {
  return (0.8 * Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY)) / 2 ** 20
}

const LEAST_MEGABYTES_FOR_A_JOB = 512

/** How many jobs one process runs at once, and the memory for each. */
export function jobsSideBySide(): { count: number; memory: string } {
  const megabytes = usableMebibytes()
  // A running statement holds one of Node's pool threads, and files need one too.
  const poolThreads = Number(process.env.UV_THREADPOOL_SIZE) || 4
  // One job more than the cores keeps them busy while another waits for its files.
  const count = Math.max(
    1,
    Math.min(availableParallelism() + 1, poolThreads - 1, Math.floor(megabytes / LEAST_MEGABYTES_FOR_A_JOB)),
  )
  return { count, memory: `${Math.floor(megabytes / count)}MiB` }
}
