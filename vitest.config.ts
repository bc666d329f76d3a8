import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // Much of the suite waits for servers, so the usual spare core is put to work too.
    maxWorkers: '100%',
    // Generous, so that only a hang fails: speed is for the benchmark to judge.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
})
