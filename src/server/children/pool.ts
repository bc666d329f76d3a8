import { Slots } from '../../job/slots.ts'
import type { Child, TaskOptions } from './child.ts'
import type { TaskInput, TaskName, TaskResult } from './messages.ts'

export interface PoolTaskOptions extends TaskOptions {
  signal: AbortSignal
  /** Tasks of one owner all go to one process, which does no other work, and may keep files in memory for them. */
  owner?: string | undefined
  /** Called when the task's turn has come. */
  onStart?: (() => void) | undefined
}

interface Owned {
  readonly child: Child
  tasks: number
  expiry?: NodeJS.Timeout
}

/** How long an owner's process is kept with nothing to do. */
const OWNED_IDLE_MILLISECONDS = 300_000

/** Warm processes for a fixed number of tasks at a time. More tasks than slots wait in order. */
export class Pool {
  readonly #spawn: () => Child
  readonly #idle: Child[] = []
  readonly #busy = new Set<Child>()
  /** No more than the slots, and the least recently used first. */
  readonly #owned = new Map<string, Owned>()
  readonly #slots: Slots
  readonly #slotCount: number
  #isClosed = false

  constructor(slots: number, spawn: () => Child) {
    this.#slots = new Slots(slots)
    this.#slotCount = slots
    this.#spawn = spawn
    this.#warm()
  }

  run<Name extends TaskName>(task: Name, input: TaskInput<Name>, options: PoolTaskOptions): Promise<TaskResult<Name>> {
    const { owner, signal, onStart } = options
    const work = (child: Child): Promise<TaskResult<Name>> => {
      onStart?.()
      return child.run(task, input, options)
    }
    return this.#slots.run(async () => {
      signal.throwIfAborted()
      return owner === undefined ? this.#inAny(work) : this.#inOwned(owner, work)
    }, signal)
  }

  /** Ends an owner's process, and with it all that it kept. */
  release(owner: string): void {
    const owned = this.#owned.get(owner)
    this.#owned.delete(owner)
    clearTimeout(owned?.expiry)
    owned?.child.kill()
    this.#warm()
  }

  close(): void {
    this.#isClosed = true
    for (const child of [...this.#idle, ...this.#busy]) child.kill()
    for (const owner of this.#owned.keys()) this.release(owner)
  }

  async #inAny<Result>(work: (child: Child) => Promise<Result>): Promise<Result> {
    const child = this.#take()
    this.#busy.add(child)
    try {
      return await work(child)
    } finally {
      this.#busy.delete(child)
      if (child.isAlive) this.#idle.push(child)
      else this.#warm()
    }
  }

  async #inOwned<Result>(owner: string, work: (child: Child) => Promise<Result>): Promise<Result> {
    const known = this.#owned.get(owner)
    const owned = known?.child.isAlive ? known : { child: this.#take(), tasks: 0 }
    clearTimeout(known?.expiry)
    this.#owned.delete(owner)
    const [unused] = [...this.#owned].find(([, { tasks }]) => tasks === 0) ?? []
    if (unused !== undefined && this.#owned.size >= this.#slotCount) this.release(unused)
    this.#owned.set(owner, owned)
    owned.tasks++
    try {
      return await work(owned.child)
    } finally {
      if (--owned.tasks === 0 && this.#owned.get(owner) === owned)
        owned.expiry = setTimeout(() => this.release(owner), OWNED_IDLE_MILLISECONDS).unref()
      if (!owned.child.isAlive) this.#warm()
    }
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
