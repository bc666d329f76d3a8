import { join } from 'node:path'
import { identifier, sql } from '../../core/sql/sql.ts'
import { Engine, type EngineOptions } from '../../engine/engine.ts'
import type { EngineLoan } from '../../engine/spare-engines.ts'
import { Scratch } from '../../storage/scratch.ts'
import { KeptTable } from './kept-table.ts'

/** A table takes about twice the bytes of its text, and the jobs need room to work in. */
const SHARE_OF_MEMORY = 1 / 4

export interface Entry {
  readonly stamp: string
  /** Absent if the files could not be kept, so that nobody tries again. */
  readonly table?: KeptTable
  readonly bytes: number
}

interface Opened {
  readonly engine: Engine
  readonly scratch: Scratch
  readonly limits: string
}

/** An engine that outlives the jobs that borrow it, with the tables that it keeps for them. For one job at a time. */
export class Shelf {
  readonly #mostBytes: number
  /** The least recently used first. */
  readonly #entries = new Map<string, Entry>()
  #opened: Opened | undefined
  #tableCount = 0

  constructor(mostBytes: number) {
    this.#mostBytes = mostBytes
  }

  get isEmpty(): boolean {
    return this.#entries.size === 0
  }

  /** The job works in a database of its own, which is dropped when it gives the engine back. */
  readonly lend = async (options: EngineOptions): Promise<EngineLoan> => {
    const limits = `${options.threads} ${options.memory}`
    if (this.#opened?.limits !== limits) await this.close()
    this.#opened ??= await open(options, limits)
    const { engine } = this.#opened
    await engine.run("ATTACH ':memory:' AS job; USE job")
    return { engine, giveBack: async () => void (await engine.run('USE memory; DETACH job').catch(() => this.close())) }
  }

  /** What is kept of the files in that state. Rows of any other state are dropped. */
  async find(key: string, stamp: string): Promise<Entry | undefined> {
    const entry = this.#entries.get(key)
    if (entry?.stamp !== stamp) return void (await this.#remove(key))
    this.put(key, entry)
    return entry
  }

  put(key: string, entry: Entry): void {
    this.#entries.delete(key)
    this.#entries.set(key, entry)
  }

  /** An empty table to take the place of `key`'s, if there is room for it once tables that are not `inUse` have gone. */
  async makeRoom(key: string, bytes: number, inUse: readonly string[]): Promise<KeptTable | undefined> {
    const limit = await this.#opened?.engine.run("SELECT parse_formatted_bytes(current_setting('memory_limit'))")
    let room = Math.min(this.#mostBytes, (limit ?? 0) * SHARE_OF_MEMORY) - bytes
    const others = [...this.#entries].filter(([other]) => other !== key).reverse()
    for (const [other, entry] of others) if (inUse.includes(other)) room -= entry.bytes
    if (room < 0) return undefined
    for (const [other, entry] of others.filter(([other]) => !inUse.includes(other))) {
      room -= entry.bytes
      if (room < 0) await this.#remove(other)
    }
    const earlier = this.#entries.get(key)?.table
    await this.#remove(key)
    return new KeptTable(sql`memory.main.${identifier(`kept_${++this.#tableCount}`)}`, earlier)
  }

  async drop({ name }: KeptTable): Promise<void> {
    await this.#opened?.engine.run(sql`DROP TABLE IF EXISTS ${name}`.render())
  }

  async close(): Promise<void> {
    const opened = this.#opened
    this.#opened = undefined
    this.#entries.clear()
    await opened?.engine.close()
    await opened?.scratch.remove()
  }

  async #remove(key: string): Promise<void> {
    const table = this.#entries.get(key)?.table
    this.#entries.delete(key)
    if (table) await this.drop(table)
  }
}

async function open(options: EngineOptions, limits: string): Promise<Opened> {
  const scratch = await Scratch.create()
  try {
    return { engine: await Engine.open({ ...options, spillFolder: join(scratch.folder, 'spill') }), scratch, limits }
  } catch (error) {
    await scratch.remove()
    throw error
  }
}
