import fc from 'fast-check'

/** Checks a property with a fixed seed. To search further: FUZZ_SEED=7 FUZZ_SCALE=20 npm test */
export function holds(property, runs = 100) {
  const numRuns = runs * Number(process.env.FUZZ_SCALE ?? 1)
  return fc.assert(property, { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns })
}
