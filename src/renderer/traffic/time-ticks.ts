import type { TimeRange } from '../../shared/api.ts'
import { formatDate, formatTime } from '../../shared/format.ts'

const MINUTE = 60_000
const HOUR = 60 * MINUTE
const DAY = 24 * HOUR
const STEPS = [
  ...[1, 2, 5].flatMap((count) => [count, count * 10, count * 100]),
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * 1000, count * MINUTE]),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
].toSorted((a, b) => a - b)
const LABEL_PIXELS = 96

export const percent = (fraction: number): string => `${(fraction * 100).toFixed(2)}%`

/** A time with the digits that tell apart moments `stepMs` from each other. */
function timeLabel(at: number, stepMs: number): string {
  const clock = formatTime(at)
  if (stepMs >= DAY || (stepMs >= HOUR && clock.startsWith('00:00'))) return formatDate(at)
  return clock.slice(0, stepMs >= MINUTE ? 5 : stepMs >= 1000 ? 8 : stepMs >= 100 ? 10 : 12)
}

/** Round local times for an axis, each with its place from 0 to 1. */
export function timeTicks({ from, to }: TimeRange, pixels: number): { place: number; label: string }[] {
  const least = ((to - from) * LABEL_PIXELS) / Math.max(pixels, LABEL_PIXELS)
  const step = STEPS.find((each) => each >= least) ?? Math.ceil(least / DAY) * DAY
  const zone = new Date(from).getTimezoneOffset() * MINUTE
  const ticks = []
  for (let at = Math.ceil((from - zone) / step) * step + zone; at < to; at += step)
    ticks.push({ place: (at - from) / (to - from), label: timeLabel(at, step) })
  return ticks
}
