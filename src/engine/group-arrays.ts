import type { Engine } from './engine.ts'

/** Has the engine keep groups in an array if the types of their keys take up to 20 bits, as a group's code does. */
export async function withGroupArrays<Result>(engine: Engine, work: () => Promise<Result>): Promise<Result> {
  await engine.run('SET perfect_ht_threshold = 20')
  try {
    return await work()
  } finally {
    await engine.run('RESET perfect_ht_threshold')
  }
}
