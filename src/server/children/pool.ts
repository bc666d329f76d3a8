import { Semaphore } from '../../storage/semaphore.ts'
import type { Child, TaskOptions } from './child.ts'
import type { TaskInput, TaskName, TaskResult } from './messages.ts'

export interface PoolTaskOptions extends TaskOptions {
  signal: AbortSignal
  /** Called when the task's turn has come. */
  onStart?: (() => void) | undefined
}

/** Warm processes for a fixed number of tasks at a time. Any others wait in order. */
export class Pool {
  readonly #spawn: () => Child
  readonly #idle: Child[] = []
  readonly #busy = new Set<Child>()
  readonly #semaphore: Semaphore
  #isClosed = false

  constructor(size: number, spawn: () => Child) {
    this.#semaphore = new Semaphore(size)
    this.#spawn = spawn
    this.#warm()
  }

  run<Name extends TaskName>(task: Name, input: TaskInput<Name>, options: PoolTaskOptions): Promise<TaskResult<Name>> {
    const { signal, onStart } = options
    return this.#semaphore.run<TaskResult<Name>>(async () => {
      signal.throwIfAborted()
      const child = this.#take()
      this.#busy.add(child)
      try {
        onStart?.()
        return (await child.run(task, input, options)) as TaskResult<Name>
      } finally {
        this.#busy.delete(child)
        if (child.isAlive) this.#idle.push(child)
        else this.#warm()
      }
    }, signal)
  }

  close(): void {
    this.#isClosed = true
    for (const child of [...this.#idle, ...this.#busy]) child.kill()
  }

  #take(): Child {
    let child = this.#idle.pop()
    while (!child?.isAlive) child = this.#idle.pop() ?? this.#spawn()
    return child
  }

  #warm(): void {
    if (this.#isClosed || this.#idle.length > 0) return
    const child = this.#spawn()
    this.#idle.push(child)
    child.run('warm', undefined, {}).catch(() => undefined)
  }
}
