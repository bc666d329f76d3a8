/**
 * The threads that work on blocks of text. The engine asks for rows through a callback that cannot wait for a promise,
 * so a result is waited for by blocking. That is brief: a task takes milliseconds, and is handed out well ahead.
 */
import { existsSync } from 'node:fs'
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker as Thread } from 'node:worker_threads'
import { kernelModule, ownKernel } from './kernel.ts'
import { TaskRunner } from './task-runner.ts'
import type { Results, Task } from './tasks.ts'
import type { Order, Reply, ThreadData } from './text-thread.ts'

/** The build puts it beside this code. Run from its source, as in tests, Hydra has no threads. */
const PROGRAM = new URL('text-thread.cjs', import.meta.url)
const MOST_THREADS = 16
/** Starting a thread takes about as long as scanning this many bytes. */
const BYTES_PER_THREAD = 12 << 20
/** With this many tasks waiting, a thread has enough to do until the calling one next hands some out. */
const FULL_BACKLOG = 3
const MOST_SPARES = 32
const IDLE_MILLISECONDS = 3000

/** A task that has been handed out. */
export interface Ticket<Result> {
  isDone(): boolean
  /** Blocks until the task is done. */
  wait(): { readonly result: Result; readonly buffer: ArrayBuffer }
  /** Gives the result's buffer back for a later task, since allocating a new one costs more than filling it. */
  recycle(): void
}

const spares: ArrayBuffer[] = []

/** A buffer of at least this size, with any bytes in it. */
export function spareBuffer(bytes = 0): ArrayBuffer {
  const spare = spares.pop()
  return spare && spare.byteLength >= bytes ? spare : Buffer.allocUnsafeSlow(bytes + (bytes >>> 3)).buffer
}

export abstract class Worker {
  abstract get isReady(): boolean

  /** The task takes `buffer` away. */
  post<Kind extends Task['kind']>(task: Task & { kind: Kind }, buffer = spareBuffer()): Ticket<Results[Kind]> {
    const receive = this.send({ task, buffer })
    let reply: Reply | undefined
    return {
      isDone() {
        reply ??= receive(false)
        return reply !== undefined
      },
      wait() {
        reply ??= receive(true) as Reply
        if ('error' in reply) throw Object.assign(new Error(), reply.error)
        return reply as { result: Results[Kind]; buffer: ArrayBuffer }
      },
      recycle() {
        if (reply && 'buffer' in reply && spares.length < MOST_SPARES) spares.push(reply.buffer)
      },
    }
  }

  /** Gives a function that fetches the reply, or undefined if it is not there and `waits` is false. */
  protected abstract send(order: Order): (waits: boolean) => Reply | undefined
}

/** Does a task at once, on the calling thread. */
class OwnWorker extends Worker {
  readonly isReady = true
  #runner: TaskRunner | undefined

  protected send({ task, buffer }: Order): () => Reply {
    this.#runner ??= new TaskRunner(ownKernel())
    this.#runner.buffer = buffer
    const reply = { result: this.#runner.run(task), buffer: this.#runner.buffer }
    return () => reply
  }
}

class ThreadWorker extends Worker {
  readonly #state = new Int32Array(new SharedArrayBuffer(4))
  readonly #port: MessagePort
  /** Replies come in the order of their tasks. */
  readonly #awaited: { reply?: Reply }[] = []
  readonly #idleTimer: NodeJS.Timeout
  #isRetired = false
  #sent = 0

  constructor() {
    super()
    const { port1, port2 } = new MessageChannel()
    this.#port = port1
    const workerData: ThreadData = { module: kernelModule(), port: port2, state: this.#state }
    const thread = new Thread(PROGRAM, { workerData, transferList: [port2], execArgv: [], env: {} })
    // One that cannot start is never ready, and one that fails later says so in its state.
    thread.on('error', () => undefined).unref()
    this.#idleTimer = setTimeout(() => {
      while (this.#receive());
      if (this.#awaited.length > 0) return void this.#idleTimer.refresh()
      this.#isRetired = true
      void thread.terminate()
    }, IDLE_MILLISECONDS).unref()
  }

  get isRetired(): boolean {
    return this.#isRetired || Atomics.load(this.#state, 0) < 0
  }

  get isReady(): boolean {
    return !this.#isRetired && Atomics.load(this.#state, 0) > 0
  }

  /** How many of its tasks it has not finished. */
  get backlog(): number {
    return this.#sent + 1 - Atomics.load(this.#state, 0)
  }

  protected send(order: Order): (waits: boolean) => Reply | undefined {
    const awaited: { reply?: Reply } = {}
    this.#awaited.push(awaited)
    this.#sent++
    this.#port.postMessage(order, [order.buffer])
    this.#idleTimer.refresh()
    return (waits) => {
      while (!awaited.reply) {
        const state = Atomics.load(this.#state, 0)
        if (this.#receive()) continue
        if (state < 0) throw new Error('a thread that reads text has ended')
        if (!waits) break
        Atomics.wait(this.#state, 0, state)
      }
      return awaited.reply
    }
  }

  #receive(): boolean {
    const received = receiveMessageOnPort(this.#port)
    if (received) Object.assign(this.#awaited.shift() ?? {}, { reply: received.message })
    return received !== undefined
  }
}

export const OWN_WORKER: Worker = new OwnWorker()
const threads: ThreadWorker[] = []

/** How many threads are worth their start for this much text, beside the calling one, in a job that may use `most`. */
export function threadsFor(bytes: number, most: number): number {
  return Math.min(most - 1, Math.floor(bytes / BYTES_PER_THREAD), MOST_THREADS)
}

/** Starts threads until there are this many. All the jobs of a process share them. */
export function startThreads(count: number): void {
  for (let index = 0; index < count; index++)
    if ((threads[index]?.isRetired ?? true) && existsSync(PROGRAM)) threads[index] = new ThreadWorker()
}

/** Of the first `count` threads, the one with the least to do, unless all have enough or are still starting. */
export function idleThread(count: number): Worker | undefined {
  let idlest: ThreadWorker | undefined
  for (const thread of threads.slice(0, count))
    if (thread.isReady && thread.backlog < (idlest?.backlog ?? FULL_BACKLOG)) idlest = thread
  return idlest
}
