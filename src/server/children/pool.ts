import { Slots } from '../../workflow/slots.ts'
import type { Child, TaskOptions } from './child.ts'
import type { TaskInput, TaskName, TaskResult } from './messages.ts'

export interface PoolTaskOptions extends TaskOptions {
  signal: AbortSignal
  /** Called when the task's turn has come. */
  onStart?: (() => void) | undefined
}

/** Warm processes that each take one task at a time. More tasks than slots wait in order. */
export class Pool {
  readonly #spawn: () => Child
  readonly #idle: Child[] = []
  readonly #busy = new Set<Child>()
  readonly #slots: Slots
  #isClosed = false

  constructor(slots: number, spawn: () => Child) {
    this.#slots = new Slots(slots)
    this.#spawn = spawn
    this.#warm()
  }

  run<Name extends TaskName>(task: Name, input: TaskInput<Name>, options: PoolTaskOptions): Promise<TaskResult<Name>> {
    return this.#slots.run(async (): Promise<TaskResult<Name>> => {
      options.signal.throwIfAborted()
      let child = this.#idle.pop()
      while (!child?.isAlive) child = this.#idle.pop() ?? this.#spawn()
      this.#busy.add(child)
      try {
        options.onStart?.()
        return await child.run(task, input, options)
      } finally {
        this.#busy.delete(child)
        if (child.isAlive) this.#idle.push(child)
        else this.#warm()
      }
    }, options.signal)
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
}
