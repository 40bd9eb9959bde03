// What the app is doing while nobody looks at it.
export interface Activity {
  waiting: number
  routes: number
}

const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`

export const waitingText = (waiting: number): string =>
  waiting === 0 ? 'No calls waiting' : `${counted(waiting, 'call')} waiting`

export const routesText = (routes: number): string => `Hosting ${counted(routes, 'route')}`

/** Why closing the window must not quit the app. Undefined if it may. */
export function reasonToStay({ waiting, routes }: Activity, startsAtLogin: boolean): string | undefined {
  if (routes > 0) return `It hosts ${counted(routes, 'route')}, which would stop if it quit.`
  if (waiting > 0) return `It has ${counted(waiting, 'call')} waiting for you.`
  return startsAtLogin ? 'It is set to start at login, and tells you when a call waits.' : undefined
}
