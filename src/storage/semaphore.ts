/** Lets a fixed number of tasks run at once. The others wait in order. */
export class Semaphore {
  readonly #waiting = new Set<() => void>()
  #free: number

  constructor(count: number) {
    this.#free = count
  }

  /** Once `signal` is aborted, a task waits no longer: it is expected to see that, and end at once. */
  async run<Result>(task: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    if (this.#free <= 0 && !signal?.aborted) await this.#turn(signal)
    else this.#free--
    try {
      return await task()
    } finally {
      this.#free++
      if (this.#free > 0) this.#waiting.values().next().value?.()
    }
  }

  #turn(signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve) => {
      const start = (): void => {
        this.#free--
        this.#waiting.delete(start)
        signal?.removeEventListener('abort', start)
        resolve()
      }
      this.#waiting.add(start)
      signal?.addEventListener('abort', start)
    })
  }
}
