// How the Traffic screen is arranged, and what its parts tell each other about time.
import { useEffect } from 'react'
import { create } from 'zustand'
import { persist } from 'zustand/middleware'

interface Layout {
  sequence: boolean
  log: boolean
  wideWaterfall: boolean
}

export const useLayout = create<Layout>()(
  persist((): Layout => ({ sequence: false, log: false, wideWaterfall: false }), {
    name: 'sluice.layout',
    // The window opens on all traffic, which has no sequence.
    partialize: ({ log, wideWaterfall }) => ({ log, wideWaterfall }),
  }),
)

/** The times of the rows on screen, in the table or the sequence. */
export const useOnScreen = create<{ times: number[] }>(() => ({ times: [] }))

export function useReportOnScreen(times: number[]): void {
  useEffect(() => {
    useOnScreen.setState({ times })
    return () => useOnScreen.setState({ times: [] })
  }, [times])
}
