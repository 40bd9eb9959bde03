// Wall time finer than a millisecond. The fine clock stands still while the machine sleeps, so it is
// set again whenever it strays from the system's.
const TOLERANCE_MS = 25

let origin = Date.now() - process.uptime() * 1000

/** Changes by as much as the system's clock jumps, as `now` finds it. */
export const clockOrigin = (): number => origin

export function now(): number {
  const fine = origin + process.uptime() * 1000
  const wall = Date.now()
  if (Math.abs(fine - wall) < TOLERANCE_MS) return fine
  origin += wall - fine
  return wall
}
