import { ChevronLeft, ChevronRight } from 'lucide-react'
import { createContext, use, useEffect, useMemo, useRef, type ReactNode } from 'react'
import { formatBriefDuration, formatDuration } from '../../../shared/format.ts'
import type { CallRow } from '../../../shared/model.ts'
import type { CallMarks, Stretch } from '../../../shared/timeline.ts'
import { IconButton } from '../../components/icon-button.tsx'
import { useNow } from '../../state/use-now.ts'
import { useLayout, useReportOnScreen } from '../layout.ts'
import { elapsed, STATUS_LOOKS, tickInterval } from '../status.tsx'
import { fitToRows, toggleWide, zoomIn, zoomOut } from '../time-actions.ts'
import { percent, timeTicks } from '../time-ticks.ts'
import { useMarks } from '../use-marks.ts'
import { useWidth } from '../use-width.ts'
import { linearScale, timeScale } from './time-scale.ts'
import { useWaterfallGestures, useWaterfallZoom } from './waterfall-zoom.ts'
import './waterfall.css'

const Clock = createContext({
  now: 0,
  scale: linearScale({ from: 0, to: 1 }),
  calls: [] as CallRow[],
  marks: new Map() as ReadonlyMap<number, CallMarks>,
})

/** Ticks for the cells that show time passing, without rendering their rows again. */
export function ClockProvider({ calls, children }: { calls: CallRow[]; children: ReactNode }) {
  const now = useNow(tickInterval(calls))
  const shown = useWaterfallZoom((zoom) => zoom.shown)
  const marks = useMarks(calls)
  useReportOnScreen(useMemo(() => calls.map((call) => call.startedAt), [calls]))
  useEffect(() => useWaterfallZoom.setState({ calls }), [calls])
  const clock = useMemo(
    () => ({ now, calls, marks, scale: shown ? linearScale(shown) : timeScale(calls, now) }),
    [calls, marks, now, shown],
  )
  return <Clock value={clock}>{children}</Clock>
}

export function Took({ call }: { call: CallRow }) {
  const ms = elapsed(call, use(Clock).now)
  if (ms === null) return <span className="faint">–</span>
  return (
    <span className={ms >= 1000 ? 'strong' : 'soft'} title={formatDuration(ms)}>
      {formatBriefDuration(ms)}
    </span>
  )
}

function useTicks() {
  const [measure, width] = useWidth()
  const shown = useWaterfallZoom((zoom) => zoom.shown)
  return { measure, width, ticks: shown && timeTicks(shown, width) }
}

/** The buttons' share of the heading, and a label's. */
const CLEAR_PIXELS = 96 + 56

export function WaterfallHeading() {
  const { spanMs } = use(Clock).scale
  const isWide = useLayout((layout) => layout.wideWaterfall)
  const { measure, width, ticks } = useTicks()
  const axis = useRef<HTMLSpanElement>(null)
  useWaterfallGestures(axis)
  const labels = ticks?.filter(({ place }) => (1 - place) * width > CLEAR_PIXELS) ?? []
  return (
    <span ref={axis} className="waterfall-heading" data-zoomed={ticks ? '' : undefined}>
      <span ref={measure} className="time-axis" aria-hidden>
        {labels.map(({ place, label }, index) => (
          <span key={index} style={{ left: percent(place) }}>
            {label}
          </span>
        ))}
      </span>
      <span
        className={labels.length > 0 ? 'visually-hidden' : 'waterfall-title'}
        title={
          ticks
            ? 'Drag to move in time.'
            : 'Spans the rows on screen. Idle time is shortened; a dotted line marks a second or more.'
        }
      >
        <span className={ticks ? 'visually-hidden' : undefined}>Waterfall</span>{' '}
        {spanMs > 0 && <span className="faint">{formatBriefDuration(spanMs)}</span>}
      </span>
      <span className="waterfall-buttons">
        {ticks && <IconButton action={fitToRows} />}
        <IconButton action={zoomOut} data-optional />
        <IconButton action={zoomIn} data-optional />
        <IconButton action={toggleWide(isWide)} />
      </span>
    </span>
  )
}

export function WaterfallBar({ call }: { call: CallRow }) {
  const { now, scale, marks, calls } = use(Clock)
  const endOf = (row: CallRow) => row.startedAt + (elapsed(row, now) ?? 0)
  const end = endOf(call)
  if (scale.shown && (end < scale.shown.from || call.startedAt > scale.shown.to))
    return (
      <span className="track off-track" data-side={end < scale.shown.from ? 'earlier' : 'later'}>
        {end < scale.shown.from ? <ChevronLeft /> : <ChevronRight />}
      </span>
    )

  const { holds = [], turns = [], progress = [], within } = marks.get(call.id) ?? {}
  const isShown = ({ from, to }: Stretch) =>
    !scale.shown || (from <= scale.shown.to && (to ?? end) >= scale.shown.from)
  const across = ({ from, to }: Stretch) => ({
    left: percent(scale.place(from)),
    width: percent(scale.place(to ?? end) - scale.place(from)),
  })
  const lengthOf = ({ from, to }: Stretch) => formatDuration(Math.max(0, (to ?? end) - from))
  const parent = call.parent && calls.find(({ id }) => id === call.parent?.id)
  const around = parent ? { from: parent.startedAt, to: endOf(parent) } : within
  const rounds = [call.startedAt, ...turns.flatMap(({ to }) => to ?? [])].map((from, index) => ({
    from,
    to: turns[index]?.from ?? end,
  }))
  return (
    <span className="track">
      {around && <span className="span-within" style={across({ ...around, to: around.to ?? now })} />}
      {turns.filter(isShown).map((turn, index) => (
        <span
          key={index}
          className="span"
          data-turn
          title={`${lengthOf(turn)} waiting for the client's input`}
          style={across(turn)}
        />
      ))}
      {rounds.map(
        (round, index) =>
          isShown(round) && (
            <span
              key={index}
              className="span"
              data-tone={turns[index] ? 'ok' : STATUS_LOOKS[call.status].tone}
              data-lasting={call.method === 'subscriptions/listen' || undefined}
              title={turns.length > 0 ? `Round ${index + 1}: ${lengthOf(round)}` : undefined}
              style={across(round)}
            />
          ),
      )}
      {holds.filter(isShown).map((hold, index) => (
        <span
          key={index}
          className="span"
          data-held
          title={hold.to === null ? 'Waiting for a person' : `${lengthOf(hold)} waiting for a person`}
          style={across(hold)}
        />
      ))}
      {progress
        .filter((at) => isShown({ from: at, to: at }))
        .map((at, index) => (
          <span
            key={index}
            className="progress-mark"
            title={`Progress at ${formatDuration(at - call.startedAt)}`}
            style={{ left: percent(scale.place(at)) }}
          />
        ))}
    </span>
  )
}

/** The lines through all rows: shortened pauses or, when zoomed, the axis's ticks. */
export function WaterfallCuts() {
  const { measure, ticks } = useTicks()
  const { cuts } = use(Clock).scale
  return (
    <div className="waterfall-cuts" data-zoomed={ticks ? '' : undefined} aria-hidden>
      <span ref={measure} className="track">
        {(ticks?.map(({ place }) => place) ?? cuts).map((place, index) => (
          <i key={index} style={{ left: percent(place) }} />
        ))}
      </span>
    </div>
  )
}
