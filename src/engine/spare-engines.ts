import { existsSync } from 'node:fs'
import { literal, sql } from '../core/sql/sql.ts'
import { Engine, type EngineOptions } from './engine.ts'

/** A longer job gains nothing from a warm engine, and should give its memory back. */
const SHORT_JOB_MILLISECONDS = 1000
const IDLE_MILLISECONDS = 2000
const ENDING_MILLISECONDS = 100

export interface EngineLoan {
  readonly engine: Engine
  /** After a failure nobody knows what state the engine is in, so it is closed. */
  giveBack(isSound: boolean): Promise<void>
}

const spares = new Set<{ readonly engine: Engine; readonly limits: string }>()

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

/**
 * For one of many small jobs, since starting an engine takes about as long as such a job. Each works in a database of
 * its own, which is dropped before the next job gets the engine.
 */
export async function spareEngine(options: EngineOptions): Promise<EngineLoan> {
  const limits = `${options.threads} ${options.memory}`
  const spare = [...spares].find((one) => one.limits === limits)
  if (spare) spares.delete(spare)
  const engine = spare?.engine ?? (await Engine.open(options))
  try {
    await engine.run(
      sql`SET temp_directory = ${literal(options.spillFolder)}; ATTACH ':memory:' AS job; USE job`.render(),
    )
  } catch {
    // An engine that has spilled cannot move to another folder.
    await engine.close()
    return newEngine(options)
  }
  const lentAt = performance.now()
  return {
    engine,
    async giveBack(isSound) {
      const isWorthKeeping = isSound && performance.now() - lentAt < SHORT_JOB_MILLISECONDS
      const isEmpty =
        isWorthKeeping &&
        (await engine.run('USE memory; DETACH job').then(
          () => true,
          () => false,
        ))
      if (!isEmpty) return engine.close()
      engine.forgetFeeds()
      const idle = { engine, limits }
      spares.add(idle)
      setTimeout(() => spares.delete(idle) && engine.close(), IDLE_MILLISECONDS).unref()
    },
  }
}
