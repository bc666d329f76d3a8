import { type ChildProcess, fork } from 'node:child_process'
import { getPriority, setPriority } from 'node:os'
import type { RunEvent } from '../../core/api/events.ts'
import { HydraError } from '../../core/diagnostics/diagnostic.ts'
import { HAS_PROCESS_GROUPS, killGroup } from '../../engine/kill-group.ts'
import { Scratch } from '../../storage/scratch.ts'
import { DESERTION, type FromChild, type TaskInput, type TaskName, type TaskResult, type ToChild } from './messages.ts'

/** How long a cancelled task has to stop by itself. */
const GRACE_MILLISECONDS = 1200

export interface TaskOptions {
  signal?: AbortSignal | undefined
  onEvent?: ((event: RunEvent) => void) | undefined
  /** Called just before a job changes its destination. Throwing leaves it as it was. */
  beforeCommit?: (() => Promise<void>) | undefined
}

export class ChildDied extends Error {
  override readonly name = 'ChildDied'
  /** Set if it ended itself because its parent stood still. */
  readonly wasDeserted: boolean

  constructor(message: string, wasDeserted: boolean) {
    super(message)
    this.wasDeserted = wasDeserted
  }
}

/** One child process, as the server sees it. */
export class Child {
  readonly #process: ChildProcess
  readonly #tasks = new Map<number, (message: FromChild | ChildDied) => void>()
  readonly #pulses: NodeJS.Timeout | undefined
  #count = 0
  #isAlive = true

  /**
   * `niceness` is how far it stands behind the server when the cores are busy. With a `lease`, it gives up its work
   * if this process stands still for that many milliseconds.
   */
  constructor(entry: string, niceness: number, lease?: number) {
    const pulse = lease && lease / DESERTION.pulses
    // In a group of its own, it does not get the terminal's Ctrl-C, and can be killed with all that it started.
    this.#process = fork(entry, pulse ? [String(pulse)] : [], {
      detached: HAS_PROCESS_GROUPS,
      execArgv: [],
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    })
    if (pulse) this.#pulses = setInterval(() => this.#send({ id: 0, kind: 'pulse' }), pulse).unref()
    this.#process.on('message', (message: FromChild) => this.#tasks.get(message.id)?.(message))
    this.#process.on('error', ({ message }) => this.#died(`could not be started: ${message}`))
    this.#process.on('exit', (code, signal) =>
      this.#died(signal === 'SIGKILL' ? 'was killed, perhaps for lack of memory' : `crashed (${signal ?? code})`),
    )
    this.#process.on('exit', () => void Scratch.clearAbandoned())
    if (this.#process.pid) setPriority(this.#process.pid, Math.min(19, getPriority() + niceness))
  }

  get isAlive(): boolean {
    return this.#isAlive
  }

  /** Throws a `HydraError` if the task fails, and a `ChildDied` if the process does. */
  run<Name extends TaskName>(
    task: Name,
    input: TaskInput<Name>,
    { signal, onEvent, beforeCommit }: TaskOptions,
  ): Promise<TaskResult<Name>> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted()
      const id = ++this.#count
      let deadline: NodeJS.Timeout | undefined
      const abort = (): void => {
        this.#send({ id, kind: 'abort' })
        deadline = setTimeout(() => (this.#tasks.size === 1 ? this.kill() : deadline?.refresh()), GRACE_MILLISECONDS)
      }
      signal?.addEventListener('abort', abort)
      this.#tasks.set(id, (message) => {
        if (!(message instanceof ChildDied)) {
          if (message.kind === 'event') return onEvent?.(message.event)
          if (message.kind === 'claim') {
            if (signal?.aborted) return
            signal?.removeEventListener('abort', abort)
            return void Promise.resolve(beforeCommit?.()).then(() => this.#send({ id, kind: 'commit' }), abort)
          }
        }
        this.#tasks.delete(id)
        clearTimeout(deadline)
        signal?.removeEventListener('abort', abort)
        if (message instanceof ChildDied) return reject(message)
        if (message.isSpent && this.#tasks.size === 0) this.kill()
        if (message.kind === 'done') resolve(message.result as TaskResult<Name>)
        else reject(new HydraError(message.diagnostics))
      })
      if (this.#isAlive) this.#send({ id, kind: 'start', task, input })
      else this.#died('has ended')
    })
  }

  kill(): void {
    if (this.#isAlive) killGroup(this.#process)
    this.#isAlive = false
    clearInterval(this.#pulses)
  }

  #send(message: ToChild): void {
    // A failure to send means that the process is ending, which is reported when it has.
    this.#process.send(message, () => undefined)
  }

  #died(how: string): void {
    this.kill()
    const wasDeserted = this.#process.signalCode === DESERTION.signal
    for (const report of [...this.#tasks.values()])
      report(new ChildDied(`the process that did the work ${how}`, wasDeserted))
  }
}
