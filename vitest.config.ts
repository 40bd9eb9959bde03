import { defineConfig } from 'vitest/config'
import { BaseSequencer } from 'vitest/node'

/** Started late, one of these would run on alone at the end. */
const LONG = /e2e\/(?:package|durability|http\/(?:conformance|modes))\.test/

class LongFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => (LONG.test(moduleId) ? 0 : 1)
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b))
  }
}

export default defineConfig({
  test: {
    include: ['src/**/*.test.ts', 'e2e/**/*.test.ts'],
    setupFiles: ['e2e/support/seed.ts'],
    // No test asserts a time, so these only bound a failure.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 3,
    isolate: false,
    sequence: { sequencer: LongFirst },
    expect: { poll: { timeout: 60_000, interval: 25 } },
  },
})
