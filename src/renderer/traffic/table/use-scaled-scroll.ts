import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from 'react'
import { useStore, type StoreApi } from 'zustand'
import { lastTop, resizeCalls, scrollCalls, useCallList } from './call-list.ts'

export const ROW_HEIGHT = 24
export const HEADER_HEIGHT = 26
/** Browsers cap an element's height, at less the denser the screen. Past this, a pixel of scrolling moves further. */
const LONGEST_SCROLL = 6_000_000

interface ScrolledList {
  store: Pick<
    StoreApi<{ top: number; height: number; page: { total: number } | null }>,
    'getState' | 'getInitialState' | 'subscribe'
  >
  rowHeight: number
  resize: (height: number) => void
  scroll: (top: number) => void
}

const CALLS: ScrolledList = {
  store: useCallList,
  rowHeight: ROW_HEIGHT,
  resize: resizeCalls,
  scroll: scrollCalls,
}

/** Ties a native scrollbar to a list's position, for any number of rows. */
export function useScaledScroll({ store, rowHeight, resize, scroll } = CALLS) {
  const scroller = useRef<HTMLDivElement>(null)
  const [size, setSize] = useState({ width: 0, height: 0 })
  const top = useStore(store, (list) => list.top)
  const furthest = useStore(store, ({ page, height }) => lastTop(page?.total ?? 0, height))
  const range = Math.min(Math.round(furthest * rowHeight), LONGEST_SCROLL)
  /** The scroll offset that stands for `top`. Any other was made by the reader. */
  const mirrored = useRef(0)
  const jump = useRef<number>(undefined)
  /** The wheel's pixels that are yet to be scrolled. */
  const turned = useRef(0)

  useLayoutEffect(() => {
    const element = scroller.current
    if (!element) return undefined
    const measure = () => {
      setSize({ width: element.clientWidth, height: element.clientHeight })
      resize(Math.max(1, (element.clientHeight - HEADER_HEIGHT) / rowHeight))
    }
    const observer = new ResizeObserver(measure)
    observer.observe(element)
    measure()
    return () => observer.disconnect()
  }, [resize, rowHeight])

  useLayoutEffect(() => {
    const element = scroller.current
    if (!element) return
    const wanted = furthest === 0 ? 0 : (top / furthest) * range
    // Writing an offset that has not changed would cut a smooth scroll short.
    if (Math.abs(wanted - mirrored.current) < 1) return
    element.scrollTop = wanted
    mirrored.current = element.scrollTop
  }, [top, furthest, range])

  const onScroll = () => {
    const offset = scroller.current?.scrollTop ?? 0
    if (offset === mirrored.current) return
    mirrored.current = offset
    const wanted = offset >= range - 1 ? furthest : (offset / range) * furthest
    clearTimeout(jump.current)
    // This event is part of a frame, which has no time to render a screenful of rows as well as paint them.
    if (Math.abs(wanted - top) > store.getState().height / 2) jump.current = setTimeout(() => scroll(wanted))
    else scroll(wanted)
  }

  const onWheel = useEffectEvent((event: WheelEvent) => {
    if (event.ctrlKey || Math.abs(event.deltaX) >= Math.abs(event.deltaY)) return
    event.preventDefault()
    // This event is part of a frame too. Turns that come before the timer add up to one render.
    if (turned.current === 0)
      setTimeout(() => {
        scroll(store.getState().top + turned.current / rowHeight)
        turned.current = 0
      })
    turned.current += event.deltaY
  })
  const isScaled = range === LONGEST_SCROLL
  useEffect(() => {
    const element = scroller.current
    if (!isScaled || !element) return undefined
    // On a scaled bar the native wheel would skip rows.
    const listener = (event: WheelEvent) => onWheel(event)
    element.addEventListener('wheel', listener, { passive: false })
    return () => element.removeEventListener('wheel', listener)
  }, [isScaled])

  return { scroller, onScroll, size, range }
}
