import { describe, test } from 'vitest'

/** A suite that needs a program. Without it, the suite is skipped visibly on a laptop, and fails under CI. */
export function describeWith(program, isInstalled, title, body) {
  if (isInstalled) return describe(title, body)
  describe(title, () => {
    if (!process.env.CI) return test.skip(`needs ${program}: see scripts/install-test-servers.sh`, () => {})
    test(`has ${program}`, () => {
      throw new Error(`${program} is not installed`)
    })
  })
}
