// The time that the waterfall shows once it no longer fits itself to the rows.
import { useEffect, type RefObject } from 'react'
import { create } from 'zustand'
import type { TimeRange } from '../../../shared/api.ts'
import { clamp } from '../../../shared/clamp.ts'
import type { CallRow } from '../../../shared/model.ts'
import { elapsed } from '../status.tsx'
import { useView } from '../view.ts'
import { timeScale } from './time-scale.ts'

const SHORTEST_MS = 2
const LONGEST_MS = 366 * 86_400_000
/** A notch of a mouse wheel counts as this much, and a pinch sends far less. */
const LARGEST_WHEEL_STEP = 40

export const useWaterfallZoom = create<{ shown: TimeRange | null; calls: readonly CallRow[] }>(() => ({
  shown: null,
  calls: [],
}))

export const fitWaterfall = () => useWaterfallZoom.setState({ shown: null })

/** The moment to hold still, and its place from 0 to 1. */
function pivotOf(place: number | undefined): { at: number; place: number; spanMs: number } | undefined {
  const { shown, calls } = useWaterfallZoom.getState()
  const selected = calls.find(({ id }) => id === useView.getState().selected?.id)
  if (shown) {
    const spanMs = shown.to - shown.from
    const own = selected ? (selected.startedAt - shown.from) / spanMs : -1
    const held = place ?? (own >= 0 && own <= 1 ? own : 0.5)
    return { at: shown.from + held * spanMs, place: held, spanMs }
  }
  const call = selected ?? calls[Math.floor(calls.length / 2)]
  if (!call) return undefined
  const scale = timeScale(calls, Date.now())
  const at = place === undefined ? call.startedAt : scale.timeAt(place)
  return { at, place: place ?? clamp(scale.place(at), 0.05, 0.9), spanMs: scale.drawnMs }
}

/** Multiplies the time shown, around a place or else around the selected call. */
export function zoomWaterfall(factor: number, place?: number): void {
  const pivot = pivotOf(place)
  if (!pivot) return
  const spanMs = clamp(pivot.spanMs * factor, SHORTEST_MS, LONGEST_MS)
  const from = pivot.at - pivot.place * spanMs
  useWaterfallZoom.setState({ shown: { from, to: from + spanMs } })
}

/** By a share of the width. */
export function panWaterfall(share: number): void {
  const { shown } = useWaterfallZoom.getState()
  if (!shown) return
  const ms = (shown.to - shown.from) * share
  useWaterfallZoom.setState({ shown: { from: shown.from + ms, to: shown.to + ms } })
}

function bringIntoView(call: CallRow): void {
  const { shown } = useWaterfallZoom.getState()
  const end = call.startedAt + (elapsed(call, Date.now()) ?? 0)
  if (shown && (end < shown.from || call.startedAt > shown.to))
    panWaterfall((call.startedAt - shown.from) / (shown.to - shown.from) - 0.1)
}

useView.subscribe(({ query, selected }, before) => {
  if (query.session !== before.query.session || query.range !== before.query.range) fitWaterfall()
  else if (selected && selected.id !== before.selected?.id) bringIntoView(selected)
})

/** Over the column of `axis`: Ctrl or Cmd with the wheel zooms, as does a pinch; dragging or a sideways wheel pans. */
export function useWaterfallGestures(axis: RefObject<HTMLElement | null>): void {
  useEffect(() => {
    const table = axis.current?.closest<HTMLElement>('.call-viewport')
    if (!table) return undefined
    const boxUnder = ({ target }: Event) =>
      target instanceof Element && target.closest('[data-column="waterfall"]')
        ? axis.current?.getBoundingClientRect()
        : undefined
    const onWheel = (event: WheelEvent) => {
      const box = boxUnder(event)
      if (!box) return
      const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX
      const step = clamp(event.deltaY, -LARGEST_WHEEL_STEP, LARGEST_WHEEL_STEP)
      if (event.ctrlKey || event.metaKey)
        zoomWaterfall(Math.exp(step / 100), clamp((event.clientX - box.left) / box.width, 0, 1))
      else if (useWaterfallZoom.getState().shown && Math.abs(sideways) >= Math.abs(event.deltaY))
        panWaterfall(sideways / box.width)
      else return
      event.preventDefault()
      event.stopPropagation()
    }
    let drag: { x: number; width: number } | undefined
    const onDown = (event: PointerEvent) => {
      const box = boxUnder(event)
      drag = box && { x: event.clientX, width: box.width }
    }
    const onMove = ({ clientX, buttons }: PointerEvent) => {
      if (buttons !== 1) drag = undefined
      if (!drag) return
      panWaterfall((drag.x - clientX) / drag.width)
      drag.x = clientX
    }
    const stop = new AbortController()
    table.addEventListener('wheel', onWheel, { passive: false, signal: stop.signal })
    table.addEventListener('pointerdown', onDown, { signal: stop.signal })
    addEventListener('pointermove', onMove, { signal: stop.signal })
    return () => stop.abort()
  }, [axis])
}
