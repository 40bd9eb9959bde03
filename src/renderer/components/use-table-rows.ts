import { useVirtualizer } from '@tanstack/react-virtual'
import type { RefObject } from 'react'

export const ROW_HEIGHT = 24
const HEAD_HEIGHT = 26

/** Which rows of a long table are in sight below its head. */
export function useTableRows(count: number, scroller: RefObject<HTMLElement | null>) {
  // oxlint-disable-next-line react/incompatible-library -- Nothing here is compiled, so nothing is memoised wrongly.
  return useVirtualizer({
    count,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 12,
    paddingStart: HEAD_HEIGHT,
    scrollPaddingStart: HEAD_HEIGHT,
  })
}
