import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['src/**/*.test.ts', 'e2e/**/*.test.ts'],
    setupFiles: ['e2e/support/seed.ts'],
    testTimeout: 120_000,
    maxWorkers: 3,
    isolate: false,
    expect: { poll: { timeout: 40_000, interval: 25 } },
  },
})
