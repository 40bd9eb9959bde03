// The waterfall's axis. It spans the rows on screen and shortens the stretches in which nothing ran,
// so that calls minutes apart still show their lengths and overlaps.
import type { TimeRange } from '../../../shared/api.ts'
import { clamp } from '../../../shared/clamp.ts'
import type { CallRow } from '../../../shared/model.ts'
import { elapsed, isOpen } from '../status.tsx'

/** All idle stretches together get at most this much room, against 1 for the busy ones. */
const IDLE_SHARE = 0.3
/** An open call counts as busy for this long, or one that hangs would flatten the rest. */
const LONGEST_OPEN_MS = 10_000
const SHORTEST_MARKED_MS = 1000

export interface TimeScale {
  /** Where a time falls, from 0 to 1. */
  place: (at: number) => number
  /** Where long idle stretches were shortened, from 0 to 1. */
  cuts: number[]
  spanMs: number
  /** Set if the axis is this time exactly, whatever the rows. */
  shown?: TimeRange
}

export interface FittedScale extends TimeScale {
  /** The span after shortening. */
  drawnMs: number
  timeAt: (place: number) => number
}

interface Stretch {
  start: number
  end: number
}

const ranMs = (call: CallRow, now: number): number =>
  call.method === 'subscriptions/listen' ? 0 : (elapsed(call, now) ?? 0)

const busyMs = (call: CallRow, now: number): number =>
  Math.min(ranMs(call, now), isOpen(call) ? LONGEST_OPEN_MS : Infinity)

export const linearScale = (shown: TimeRange): TimeScale => ({
  place: (at) => clamp((at - shown.from) / (shown.to - shown.from), 0, 1),
  cuts: [],
  spanMs: shown.to - shown.from,
  shown,
})

export function timeScale(calls: readonly CallRow[], now: number): FittedScale {
  const ordered = calls.toSorted((a, b) => a.startedAt - b.startedAt)
  const start = ordered[0]?.startedAt ?? now
  const idle: Stretch[] = []
  let end = start
  for (const call of ordered) {
    if (call.startedAt > end) idle.push({ start: end, end: call.startedAt })
    end = Math.max(end, call.startedAt + busyMs(call, now))
  }

  const lengthOf = (stretch: Stretch) => stretch.end - stretch.start
  const busy = Math.max(1, end - start - idle.reduce((sum, stretch) => sum + lengthOf(stretch), 0))
  const longestIdle = (busy * IDLE_SHARE) / Math.max(3, idle.length)
  const shortened = idle.filter((stretch) => lengthOf(stretch) > longestIdle)
  const distance = (at: number) =>
    shortened.reduce(
      (sum, stretch) =>
        sum - clamp((at - stretch.start) / lengthOf(stretch), 0, 1) * (lengthOf(stretch) - longestIdle),
      at - start,
    )
  const whole = Math.max(1, distance(end))
  const place = (at: number) => clamp(distance(at) / whole, 0, 1)

  return {
    place,
    cuts: shortened
      .filter((stretch) => lengthOf(stretch) >= SHORTEST_MARKED_MS)
      .map((stretch) => place((stretch.start + stretch.end) / 2)),
    spanMs: Math.max(end, ...calls.map((call) => call.startedAt + ranMs(call, now))) - start,
    drawnMs: whole,
    timeAt: (wanted) =>
      shortened.reduce(
        (at, stretch) =>
          at +
          clamp((wanted * whole - distance(stretch.start)) / longestIdle, 0, 1) *
            (lengthOf(stretch) - longestIdle),
        start + wanted * whole,
      ),
  }
}
