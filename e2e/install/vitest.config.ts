import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['e2e/install/*.check.ts'],
    reporters: ['verbose'],
    testTimeout: 900_000,
    hookTimeout: 600_000,
    expect: { poll: { timeout: 60_000, interval: 25 } },
  },
})
