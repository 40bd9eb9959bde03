import { useEffect, useState } from 'react'

/** The time, renewed at an interval. With null it stands still. */
export function useNow(intervalMs: number | null): number {
  const [now, setNow] = useState(Date.now)
  useEffect(() => {
    if (intervalMs === null) return undefined
    const tick = () => setNow(Date.now())
    const first = requestAnimationFrame(tick)
    const timer = setInterval(tick, intervalMs)
    return () => {
      cancelAnimationFrame(first)
      clearInterval(timer)
    }
  }, [intervalMs])
  return now
}
