import { readdir, rm, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { problem } from '../../core/diagnostics/diagnostic.ts'
import type { Trigger } from '../../core/manifest/workflow-settings.ts'
import { writeAtomically } from '../../storage/atomic.ts'
import { readIfThere } from '../../storage/change-together.ts'
import { errorCode, undefinedIfMissing } from '../../storage/file-errors.ts'
import type { Times } from './times.ts'

const SCHEDULE_VERSION = 1
/** A claim lasts for one write. An older one was left by a crash. */
const ABANDONED_MILLISECONDS = 30_000

export type Schedule = Times & Pick<Trigger, 'catch_up' | 'env'>

export interface ScheduleState {
  readonly schedule: Schedule
  /** Every time up to this one has been run or recorded. */
  readonly doneUntil: string
}

const schedulesFolder = (projectRoot: string): string => join(projectRoot, '.hydra', 'state', 'schedules')

export async function rememberedSchedules(projectRoot: string): Promise<string[]> {
  return (await readdir(schedulesFolder(projectRoot)).catch(undefinedIfMissing)) ?? []
}

/** How far one workflow's schedule has come, which is how a server knows what it missed. */
export class ScheduleFile {
  readonly #folder: string

  constructor(projectRoot: string, workflow: string) {
    this.#folder = join(schedulesFolder(projectRoot), workflow)
  }

  async read(): Promise<ScheduleState | undefined> {
    const path = join(this.#folder, 'state.json')
    const text = await readIfThere(path)
    if (text === null) return undefined
    try {
      const { version, schedule, doneUntil } = JSON.parse(text)
      if (version === SCHEDULE_VERSION) return { schedule, doneUntil }
    } catch {
      // Reported below, as for any other content.
    }
    throw problem(`${path} is damaged, or was written by a later release: remove it to start afresh`)
  }

  async write(state: ScheduleState): Promise<void> {
    const text = JSON.stringify({ version: SCHEDULE_VERSION, ...state }, null, 2)
    await writeAtomically(join(this.#folder, 'state.json'), `${text}\n`)
  }

  /** Moves on to `time`. Of two servers on one folder, only one is told true. */
  async advance({ schedule, doneUntil }: ScheduleState, time: Date): Promise<boolean> {
    const claim = join(this.#folder, 'claim')
    try {
      await writeFile(claim, '', { flag: 'wx' })
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw error
      const madeAt = (await stat(claim).catch(undefinedIfMissing))?.mtimeMs ?? Date.now()
      if (Date.now() - madeAt > ABANDONED_MILLISECONDS) await rm(claim, { force: true })
      return false
    }
    try {
      if ((await this.read())?.doneUntil !== doneUntil) return false
      await this.write({ schedule, doneUntil: time.toISOString() })
      return true
    } finally {
      await rm(claim, { force: true })
    }
  }

  forget(): Promise<void> {
    return rm(this.#folder, { recursive: true, force: true })
  }
}
