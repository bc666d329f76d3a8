import type { Child, TaskOptions } from './child.ts'
import type { TaskInput, TaskName, TaskResult } from './messages.ts'

export interface PoolTaskOptions extends TaskOptions {
  /** Called when the task's turn has come. */
  onStart?: (() => void) | undefined
}

/** Warm processes that each take one task at a time. More tasks than slots wait in order. */
export class Pool {
  readonly #spawn: () => Child
  readonly #idle: Child[] = []
  readonly #busy = new Set<Child>()
  readonly #waiting = new Set<() => void>()
  #freeSlots: number
  #isClosed = false

  constructor(slots: number, spawn: () => Child) {
    this.#freeSlots = slots
    this.#spawn = spawn
    this.#warm()
  }

  async run<Name extends TaskName>(
    task: Name,
    input: TaskInput<Name>,
    options: PoolTaskOptions = {},
  ): Promise<TaskResult<Name>> {
    await this.#slot(options.signal)
    let child: Child | undefined
    try {
      do child = this.#idle.pop() ?? this.#spawn()
      while (!child.isAlive)
      this.#busy.add(child)
      options.onStart?.()
      return await child.run(task, input, options)
    } finally {
      if (child && this.#busy.delete(child) && child.isAlive) this.#idle.push(child)
      else this.#warm()
      const [next] = this.#waiting
      if (next) next()
      else this.#freeSlots++
    }
  }

  close(): void {
    this.#isClosed = true
    for (const child of [...this.#idle, ...this.#busy]) child.kill()
  }

  #warm(): void {
    if (this.#isClosed || this.#idle.length > 0) return
    const child = this.#spawn()
    this.#idle.push(child)
    child.run('warm', undefined, {}).catch(() => undefined)
  }

  async #slot(signal: AbortSignal | undefined): Promise<void> {
    signal?.throwIfAborted()
    if (this.#freeSlots > 0) return void this.#freeSlots--
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.#waiting.delete(leave)
        signal?.removeEventListener('abort', leave)
        if (signal?.aborted) reject(signal.reason)
        else resolve()
      }
      this.#waiting.add(leave)
      signal?.addEventListener('abort', leave)
    })
  }
}
