// How figures and outcomes are worded, in the window and on the command line alike.
import type { SessionRow } from './model.ts'

const rounded = (value: number) => (value < 9.95 ? value.toFixed(1) : value.toFixed(0))

export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${rounded(ms)} ms`
  if (ms < 59_500) return `${rounded(ms / 1000)} s`
  const seconds = Math.round(ms / 1000)
  const minutes = Math.floor(seconds / 60)
  return minutes < 60
    ? `${minutes} min ${seconds % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`
}

/** In one unit, for a narrow column. */
export function formatBriefDuration(ms: number): string {
  if (ms < 59_500) return formatDuration(ms)
  return ms < 59.5 * 60_000 ? `${rounded(ms / 60_000)} min` : `${rounded(ms / 3_600_000)} h`
}

const TIME_UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }

/** Milliseconds from a time as people type it: `250ms`, `90s`, `1h30m`. A unit is required. */
export function parseDuration(text: string): number | undefined {
  const part = /(\d+(?:\.\d+)?) ?(ms|[smhd])/g
  if (text.trim() === '' || text.replaceAll(part, '').trim() !== '') return undefined
  return [...text.matchAll(part)].reduce(
    (sum, [, amount, unit = '']) => sum + Number(amount) * (TIME_UNITS[unit] ?? 0),
    0,
  )
}

export function formatBytes(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`
  if (bytes < 999_500) return `${rounded(bytes / 1e3)} kB`
  return bytes < 999_500_000 ? `${rounded(bytes / 1e6)} MB` : `${rounded(bytes / 1e9)} GB`
}

const padded = (value: number, width = 2) => String(value).padStart(width, '0')

/** Local time, as `14:03:07.250`. */
export function formatTime(at: number): string {
  const date = new Date(at)
  const clock = [date.getHours(), date.getMinutes(), date.getSeconds()].map((part) => padded(part))
  return `${clock.join(':')}.${padded(date.getMilliseconds(), 3)}`
}

/** Local date, as `2026-03-09`. */
export function formatDate(at: number): string {
  const date = new Date(at)
  return `${date.getFullYear()}-${padded(date.getMonth() + 1)}-${padded(date.getDate())}`
}

/** Local time, as `14:03:07`. */
export const formatClock = (at: number): string => formatTime(at).slice(0, 8)

/** Local date and time, as `2026-03-09 14:03:07`. */
export const formatMoment = (at: number): string => `${formatDate(at)} ${formatClock(at)}`

/** A word or two for how a session stands. */
export function formatState({ ending }: Pick<SessionRow, 'ending'>): string {
  switch (ending?.reason) {
    case undefined:
      return 'live'
    case 'exited':
      return ending.signal ?? `exit ${ending.exitCode}`
    case 'spawn-failed':
      return 'did not start'
    case 'closed':
      return 'closed'
    case 'lost':
      return 'killed'
  }
}

export const formatCount = (count: number): string => Math.round(count).toLocaleString('en-US')

export const plural = (count: number, noun: string): string =>
  `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`

/** From microdollars, with no digit lost. */
export const formatMoney = (micros: number): string => `$${(micros / 1e6).toFixed(6).replace(/0{1,4}$/, '')}`

/** One folder a line. A Windows PATH has colons inside its folders. */
export const pathLines = (path: string): string =>
  path.split(/;|^[a-z]:\\/i.test(path) ? ';' : ':').join('\n')
