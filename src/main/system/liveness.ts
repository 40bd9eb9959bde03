// Whether another process still runs. A pid alone can mislead: pids are reused, and containers have their own.
import { readFileSync, readlinkSync } from 'node:fs'
import { uptime } from 'node:os'
import { codeOf } from '../../shared/errors.ts'

export interface ProcessIdentity {
  pid: number
  /** Where the system tells them (Linux), these single a process out for good. */
  exact?: { boot: string; namespace: string; started: string }
  /** A worker thread, which may end before its process. */
  thread?: number
}

/** How often a process gives a sign of life. */
export const HEARTBEAT_MS = 60_000
/** A process in another container, whose pid says nothing here, counts as dead after this long without a sign of life. */
export const SILENCE_LIMIT_MS = 10 * 60_000

function procStat(pid: number | 'self'): { state: string; started: string } {
  const stat = readFileSync(`/proc/${pid}/stat`, 'latin1')
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
  return { state: fields[0] ?? '', started: fields[19] ?? '' }
}

function identify(): ProcessIdentity {
  if (process.platform !== 'linux') return { pid: process.pid }
  try {
    const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim()
    const namespace = readlinkSync('/proc/self/ns/pid')
    return { pid: process.pid, exact: { boot, namespace, started: procStat('self').started } }
  } catch {
    return { pid: process.pid }
  }
}

let own: ProcessIdentity | undefined
export const ownIdentity = (): ProcessIdentity => (own ??= identify())

/** For a worker thread that records sessions. */
export function identifyThread(thread: number): void {
  own = { ...ownIdentity(), thread }
}

/** Of this process, as far as this thread has been told. */
export const endedThreads = new Set<number>()

/** A negative pid asks about a process group. */
export function pidExists(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return codeOf(error) === 'EPERM'
  }
}

let lastLook = { wall: Date.now(), awake: process.uptime(), wokeAt: -Infinity }

/** A process's own clock stands still while the machine sleeps, and a silence in sleep says nothing. */
function hasJustWoken(): boolean {
  const [wall, awake] = [Date.now(), process.uptime()]
  const hasSlept = wall - lastLook.wall - (awake - lastLook.awake) * 1000 > HEARTBEAT_MS
  lastLook = { wall, awake, wokeAt: hasSlept ? awake : lastLook.wokeAt }
  return (awake - lastLook.wokeAt) * 1000 < 2 * HEARTBEAT_MS
}

export const isSinceBoot = (time: number): boolean => time > Date.now() - uptime() * 1000 - HEARTBEAT_MS

export function isAlive({ pid, exact, thread }: ProcessIdentity, lastSignAt: number): boolean {
  const here = ownIdentity().exact
  // A clock that has just leapt ahead has moved the time of boot with it.
  const isFromThisBoot = hasJustWoken() || isSinceBoot(lastSignAt)
  if (exact && (exact.boot !== here?.boot || exact.namespace !== here.namespace))
    return isFromThisBoot && (hasJustWoken() || Date.now() - lastSignAt < SILENCE_LIMIT_MS)
  if (!pidExists(pid) || (pid === process.pid && thread !== undefined && endedThreads.has(thread)))
    return false
  if (!exact) return isFromThisBoot
  try {
    const { state, started } = procStat(pid)
    return started === exact.started && state !== 'Z'
  } catch {
    return pidExists(pid)
  }
}
