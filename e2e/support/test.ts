import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { test as base, vi } from 'vitest'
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

/** Waits until `look` gives something, for as long as `expect.poll` would. */
export const eventually = (look) => vi.waitUntil(look, { timeout: 60_000, interval: 10 })

/** Rate limits count by the clock, so a test that ran across the turn of a window would rightly see more pass. */
export async function awayFromTurnOf(window) {
  const length = { hour: 3_600_000, day: 86_400_000 }[window]
  const left = () => length - (Date.now() % length)
  while (left() < 30_000) await sleep(left())
}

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
