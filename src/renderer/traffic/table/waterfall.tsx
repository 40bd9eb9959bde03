import { createContext, use, useMemo, type ReactNode } from 'react'
import { formatDuration } from '../../../shared/format.ts'
import type { CallRow } from '../../../shared/model.ts'
import { useNow } from '../../state/use-now.ts'
import { elapsed, STATUS_LOOKS, tickInterval } from '../status.tsx'
import { timeScale } from './time-scale.ts'

const Clock = createContext({ now: 0, scale: timeScale([], 0) })

export const percent = (fraction: number): string => `${(fraction * 100).toFixed(2)}%`

/** Ticks for the cells that show time passing, without rendering their rows again. */
export function ClockProvider({ calls, children }: { calls: CallRow[]; children: ReactNode }) {
  const now = useNow(tickInterval(calls))
  const clock = useMemo(() => ({ now, scale: timeScale(calls, now) }), [calls, now])
  return <Clock value={clock}>{children}</Clock>
}

export function Took({ call }: { call: CallRow }) {
  const ms = elapsed(call, use(Clock).now)
  if (ms === null) return <span className="faint">–</span>
  return <span className={ms >= 1000 ? 'strong' : 'soft'}>{formatDuration(ms)}</span>
}

export function WaterfallHeading() {
  const { spanMs } = use(Clock).scale
  return (
    <span
      className="waterfall-heading"
      title="Spans the rows on screen. Idle time is shortened; a dotted line marks a second or more."
    >
      Waterfall {spanMs > 0 && <span className="faint">{formatDuration(spanMs)}</span>}
    </span>
  )
}

export function WaterfallBar({ call }: { call: CallRow }) {
  const { now, scale } = use(Clock)
  const from = scale.place(call.startedAt)
  const to = scale.place(call.startedAt + (elapsed(call, now) ?? 0))
  const heldTo = call.status === 'held' ? to : Math.min(to, scale.place(call.startedAt + call.heldMs))
  return (
    <span className="track">
      <span
        className="span"
        data-tone={STATUS_LOOKS[call.status].tone}
        data-lasting={call.method === 'subscriptions/listen' || undefined}
        style={{ left: percent(from), width: percent(to - from) }}
      />
      {(call.heldMs > 0 || call.status === 'held') && (
        <span
          className="span"
          data-held={call.status === 'held' ? 'now' : 'before'}
          title={
            call.status === 'held'
              ? 'Waiting for a person'
              : `${formatDuration(call.heldMs)} waiting for a person`
          }
          style={{
            left: percent(from),
            width: `calc(${percent(heldTo - from)} - ${call.status === 'held' ? 0 : 3}px)`,
          }}
        />
      )}
    </span>
  )
}

export function WaterfallCuts() {
  return (
    <div className="waterfall-cuts" aria-hidden>
      <span className="track">
        {use(Clock).scale.cuts.map((cut, index) => (
          <i key={index} style={{ left: percent(cut) }} />
        ))}
      </span>
    </div>
  )
}
