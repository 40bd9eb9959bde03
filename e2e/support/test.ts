import { test as base } from 'vitest'
import { Sandbox } from './sandbox.ts'

/** Vitest's `test`, with a sandbox of its own as `box`. */
export const test = base.extend({
  // oxlint-disable-next-line no-empty-pattern -- Vitest reads a fixture's needs from this pattern.
  box: async ({}, provide) => {
    const box = new Sandbox()
    await provide(box)
    await box.close()
  },
})

export const isWindows = process.platform === 'win32'
