// Sessions written frame by frame on a clock of the test's own, and what the checks find in them.
import { vi } from 'vitest'
import { CHECKS } from '../../src/main/diagnose/checks/index.ts'
import { examine } from '../../src/main/diagnose/examine.ts'
import { VIOLATIONS } from '../../src/main/diagnose/violations/index.ts'
import { listSessions } from '../../src/main/store/sessions.ts'
import { INITIALIZE_RESULT } from './mock-upstream.ts'
import { openStore, record } from './recording.ts'

const FAULT_CHECKS = CHECKS.filter((check) => !VIOLATIONS.includes(check))

export const INITIALIZE = { id: 0, method: 'initialize', params: { protocolVersion: '2025-11-25' } }
export const codesOf = (findings) => findings.map(({ code }) => code)

/** Gives a function that lists the findings of all sessions, or of one server's, violations aside. */
export function faultsIn(box) {
  const { read } = openStore(box)
  return ({ server, after = 0 } = {}) =>
    read((db) =>
      listSessions(db)
        .filter(({ name }) => name === (server ?? name))
        .toReversed()
        .flatMap(({ id }) => examine(db, id, Date.now() + after, FAULT_CHECKS)),
    )
}

/** Stops the clock until the sandbox closes, so not for concurrent tests. */
export function stage(box) {
  vi.useFakeTimers({ toFake: ['Date'] })
  // The recorder's fine clock would run ahead of a stopped one, and then be set back between two frames.
  let uptime = process.uptime()
  const fineClock = vi.spyOn(process, 'uptime').mockImplementation(() => (uptime += 1e-6))
  box.defer(() => {
    vi.useRealTimers()
    fineClock.mockRestore()
  })
  const faults = faultsIn(box)
  const pass = (seconds) => {
    uptime += seconds
    vi.setSystemTime(Date.now() + seconds * 1000)
  }
  let sessions = 0

  function begin({ name = `server${++sessions}`, ...facts } = {}) {
    pass(0.05)
    const recording = record(box, name, undefined, facts)
    const { say, recorder } = recording
    return {
      ...recording,
      write: (from, text) => recorder.chunk(from, Buffer.from(text)),
      exit: (exitCode, stoppedBy = null, signal = null) =>
        recorder.end({ reason: 'exited', exitCode, signal, stoppedBy }),
      faults: () => faults({ server: name }),
      codes: () => codesOf(faults({ server: name })),
      ask: (id, tool, more) => say('client', { id, method: 'tools/call', params: { name: tool, ...more } }),
      greet() {
        say('client', INITIALIZE)
        say('server', { id: 0, result: INITIALIZE_RESULT })
        say('client', { method: 'notifications/initialized' })
        return this
      },
    }
  }
  return { begin, pass }
}
