import { totalmem } from 'node:os'
import { Child } from './child.ts'
import { Pool } from './pool.ts'

const EDITOR_SLOTS = 3
const RUN_NICENESS = 5

/** The processes that do the server's work. */
export class Children {
  readonly jobs: Pool
  /** For checks and previews, which must not wait behind runs. */
  readonly editor: Pool
  /** What one job's engine may use before it spills, so that a full set of slots fits in the machine. */
  readonly memoryShare: string
  readonly #entry: string
  #actions: Child | undefined

  constructor(entry: string, slots: number) {
    this.#entry = entry
    this.jobs = new Pool(slots, () => new Child(entry, RUN_NICENESS))
    this.editor = new Pool(EDITOR_SLOTS, () => new Child(entry, 0))
    const bytes = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY)
    this.memoryShare = `${Math.max(256, Math.floor((0.8 * bytes) / slots / 2 ** 20))}MiB`
  }

  /** Actions mostly wait, so they share one process and take no slot. */
  get actions(): Child {
    if (!this.#actions?.isAlive) this.#actions = new Child(this.#entry, RUN_NICENESS)
    return this.#actions
  }

  close(): void {
    this.jobs.close()
    this.editor.close()
    this.#actions?.kill()
  }
}
