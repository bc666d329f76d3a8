import { defineConfig } from 'vitest/config'

const SUITES: Record<string, string[]> = {
  // Installing needs the registry and a whole build.
  install: ['test/install.ts'],
  quick: [
    'test/{engine,expression,manifest,operations,studio-model}/!(script|request).test.ts',
    'test/connectors/{csv,csv-settings,json,parquet,excel-cells}.test.ts',
    'test/text/{blocks,plain-values}.test.ts',
  ],
}

export default defineConfig(({ mode }) => ({
  test: {
    include: SUITES[mode] ?? ['test/**/*.test.ts'],
    globalSetup: 'scripts/build-kernel.mjs',
    // Much of the suite waits for servers, so the usual spare core is put to work too.
    maxWorkers: '100%',
    // Generous, so that only a hang fails: speed is for the benchmark to judge.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
}))
