import { readFileSync } from 'node:fs'
import { test as base } from 'vitest'
import { pidExists } from '../../src/main/system/liveness.ts'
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

/** A process that has ended but has not been collected does not count. */
export function isRunning(pid) {
  if (process.platform !== 'linux') return pidExists(pid)
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
  } catch {
    return false
  }
}
