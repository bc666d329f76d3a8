import { existsSync } from 'node:fs'
import { literal, sql } from '../core/sql/sql.ts'
import { Engine, type EngineOptions } from './engine.ts'

const IDLE_MILLISECONDS = 2000
const ENDING_MILLISECONDS = 100

export interface EngineLoan {
  readonly engine: Engine
  /** After a failure nobody knows what state the engine is in, so it is closed. */
  giveBack(isSound: boolean): Promise<void>
}

type Limits = Pick<EngineOptions, 'threads' | 'memory'>

const spares = new Set<Limits & { readonly engine: Promise<Engine> }>()

function keepSpare(engine: Promise<Engine>, { threads, memory }: Limits): void {
  const spare = { engine, threads, memory }
  spares.add(spare)
  engine.then(
    (opened) => setTimeout(() => spares.delete(spare) && opened.close(), IDLE_MILLISECONDS).unref(),
    () => spares.delete(spare),
  )
}

/** An engine of its own, closed at the end. */
export async function newEngine(options: EngineOptions): Promise<EngineLoan> {
  const engine = await Engine.open(options)
  return { engine, giveBack: () => engine.close() }
}

/** Starts an engine at once, on another thread, for a command that has yet to read its job. It has the default limits. */
export function earlyEngine(): (options: EngineOptions) => Promise<EngineLoan> {
  const opening = newEngine({ spillFolder: '' })
  opening.catch(() => undefined)
  return async ({ spillFolder }) => {
    const { engine } = await opening
    await engine.run(sql`SET temp_directory = ${literal(spillFolder)}`.render())
    return {
      engine,
      async giveBack(isSound) {
        if (!isSound || existsSync(spillFolder)) return engine.close()
        // The command is most likely about to end, and the system then frees the memory sooner than the engine would.
        setTimeout(() => engine.close(), ENDING_MILLISECONDS).unref()
      },
    }
  }
}

/** As `earlyEngine`, for the first job that asks for a spare one with these limits. */
export function earlySpareEngine(limits: Limits): void {
  keepSpare(Engine.open({ ...limits, spillFolder: '' }), limits)
}

/**
 * For one of many jobs, since starting an engine takes about as long as a small one. Each works in a database of its
 * own, which is dropped before the next job gets the engine.
 */
export async function spareEngine(options: EngineOptions): Promise<EngineLoan> {
  const spare = [...spares].find(({ threads, memory }) => threads === options.threads && memory === options.memory)
  if (spare) spares.delete(spare)
  const engine = await (spare?.engine ?? Engine.open(options))
  try {
    await engine.run(
      sql`SET temp_directory = ${literal(options.spillFolder)}; ATTACH ':memory:' AS job; USE job`.render(),
    )
  } catch {
    // An engine that has spilled cannot move to another folder.
    await engine.close()
    return newEngine(options)
  }
  return {
    engine,
    async giveBack(isSound) {
      const isEmpty =
        isSound &&
        !existsSync(options.spillFolder) &&
        (await engine.run('USE memory; DETACH job').then(
          () => true,
          () => false,
        ))
      if (!isEmpty) return engine.close()
      engine.forgetFeeds()
      keepSpare(Promise.resolve(engine), options)
    },
  }
}
