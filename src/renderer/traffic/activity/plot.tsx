import { useState, type KeyboardEvent, type PointerEvent } from 'react'
import type { Activity, TimeRange } from '../../../shared/api.ts'
import { clamp } from '../../../shared/clamp.ts'
import { formatDate, formatDuration, formatTime, plural } from '../../../shared/format.ts'
import { useLayout, useOnScreen } from '../layout.ts'
import { ACTIVITY_ID } from '../time-actions.ts'
import { percent, timeTicks } from '../time-ticks.ts'
import { useView } from '../view.ts'
import { Bars } from './bars.tsx'
import { zoomBack, zoomTo } from './zoom.ts'

/** Bars, by number. While some are being chosen the plot stands still, or they would slide away. */
interface Choice {
  cursor: number
  anchor?: number
  frozen?: Activity
}

const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0)

export function rangeLabel({ from, to }: TimeRange): string {
  const day = formatDate(from) === formatDate(Date.now()) ? '' : `${formatDate(from)} `
  return `${day}${formatTime(from).slice(0, to - from < 10_000 ? 12 : 8)} + ${formatDuration(to - from)}`
}

function chosenOf({ from, to, calls, errors }: Activity, { cursor, anchor = cursor }: Choice) {
  const [first, end] = [Math.min(cursor, anchor), Math.max(cursor, anchor) + 1]
  // The last bar ends at `to` exactly, since a call may have begun just then.
  const edge = (bar: number) => (bar >= calls.length ? to : from + ((to - from) * bar) / calls.length)
  const range = { from: edge(first), to: edge(end) }
  const failed = sum(errors.slice(first, end))
  const count = sum(calls.slice(first, end))
  return {
    range,
    count,
    start: first / calls.length,
    end: end / calls.length,
    text: `${plural(count, 'call')}${failed ? `, ${plural(failed, 'error')}` : ''} · ${rangeLabel(range)}`,
  }
}

/** The round times that have room for a label or, as for a single call, the start. */
function axisLabels(range: TimeRange, width: number) {
  const ticks = timeTicks(range, width).filter(({ place }) => (1 - place) * width > 3 + 6 * 12)
  return ticks.length > 0 ? ticks : [{ place: 0, label: formatTime(range.from) }]
}

function OnScreen({ from, to }: TimeRange) {
  const times = useOnScreen((state) => state.times)
  const isSequence = useLayout((layout) => layout.sequence)
  const isInOrder = useView(({ query }) => query.sort === 'time') || isSequence
  if (times.length === 0) return null
  const place = (at: number) => clamp((at - from) / Math.max(1, to - from), 0, 1)
  const stretches = isInOrder
    ? [{ from: Math.min(...times), to: Math.max(...times) }]
    : times.map((at) => ({ from: at, to: at }))
  return stretches.map((stretch, index) => (
    <i
      key={index}
      className="activity-on-screen"
      style={{ left: percent(place(stretch.from)), width: percent(place(stretch.to) - place(stretch.from)) }}
    />
  ))
}

export function Plot({ activity: latest, width }: { activity: Activity; width: number }) {
  const [choice, setChoice] = useState<Choice | null>(null)
  const activity = choice?.frozen ?? latest
  const last = activity.calls.length - 1
  const chosen = choice && chosenOf(activity, choice)

  const barAt = ({ clientX, currentTarget }: PointerEvent) =>
    clamp(Math.floor(((clientX - currentTarget.getBoundingClientRect().left) / width) * (last + 1)), 0, last)
  const zoom = () => {
    // A stray click on an empty bar should not empty the table.
    if (chosen && chosen.count > 0) zoomTo(chosen.range)
    setChoice(null)
  }

  const onKeyDown = (event: KeyboardEvent) => {
    const cursor = choice?.cursor ?? last
    const busy = activity.calls.flatMap((count, bar) => (count > 0 ? bar : []))
    const moves: Record<string, number> = {
      ArrowLeft: busy.findLast((bar) => bar < cursor) ?? cursor,
      ArrowRight: busy.find((bar) => bar > cursor) ?? cursor,
      PageUp: cursor - 10,
      PageDown: cursor + 10,
      Home: 0,
      End: last,
    }
    const target = moves[event.key]
    if (target !== undefined) {
      const extent = event.shiftKey && { anchor: choice?.anchor ?? cursor, frozen: activity }
      setChoice({ cursor: clamp(target, 0, last), ...extent })
    } else if (event.key === 'Enter') zoom()
    else if (event.key === 'Backspace') zoomBack()
    else if (event.key === 'Escape' && choice) setChoice(null)
    else return
    event.preventDefault()
  }

  return (
    <div
      id={ACTIVITY_ID}
      className="activity-plot"
      role="slider"
      tabIndex={0}
      aria-label="Activity over time"
      aria-description="Arrows move, Shift extends, Enter zooms in, Backspace zooms out."
      aria-valuemin={0}
      aria-valuemax={last}
      aria-valuenow={choice?.cursor ?? last}
      aria-valuetext={(chosen ?? chosenOf(activity, { anchor: 0, cursor: last })).text}
      onKeyDown={onKeyDown}
      onFocus={() => setChoice((before) => before ?? { cursor: last })}
      onBlur={() => setChoice(null)}
      onPointerDown={(event) => {
        if (event.button !== 0) return
        event.currentTarget.setPointerCapture(event.pointerId)
        setChoice({ cursor: barAt(event), anchor: barAt(event), frozen: activity })
      }}
      onPointerMove={(event) => setChoice({ ...(event.buttons === 1 && choice), cursor: barAt(event) })}
      onPointerUp={() => choice?.frozen && zoom()}
      onPointerLeave={() => setChoice(null)}
    >
      <Bars activity={activity} width={width} />
      <OnScreen from={activity.from} to={activity.to} />
      <div className="time-axis" aria-hidden>
        {axisLabels(activity, width).map(({ place, label }, index) => (
          <span key={index} style={{ left: percent(place) }}>
            {label}
          </span>
        ))}
      </div>
      {chosen && (
        <>
          <i
            className="activity-choice"
            style={{ left: percent(chosen.start), width: percent(chosen.end - chosen.start) }}
          />
          <span
            className="activity-readout"
            style={{ left: percent(chosen.start), translate: `-${percent(chosen.start)}` }}
          >
            {chosen.text}
            <span className="faint">{choice.frozen ? '' : 'Drag, or press Enter, to zoom'}</span>
          </span>
        </>
      )}
    </div>
  )
}
