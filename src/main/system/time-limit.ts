const LONGEST_TIMER_MS = 2 ** 31 - 1

/** A signal that aborts with `outer`, or once the clock has run for `ms` in all. The clock starts stopped. */
export function timeLimit(ms: number, reason: string, outer: AbortSignal) {
  const controller = new AbortController()
  const expire = () => controller.abort(new Error(reason))
  const follow = () => controller.abort(outer.reason)
  if (outer.aborted) follow()
  outer.addEventListener('abort', follow)
  let timer: NodeJS.Timeout | undefined
  let [left, since] = [Math.min(ms, LONGEST_TIMER_MS), 0]
  const onClock = (isRunning: boolean) => {
    if (timer) left -= performance.now() - since
    clearTimeout(timer)
    since = performance.now()
    timer = isRunning ? setTimeout(expire, Math.max(0, left)) : undefined
  }
  const end = () => {
    onClock(false)
    outer.removeEventListener('abort', follow)
  }
  return { signal: controller.signal, onClock, expire, end }
}
