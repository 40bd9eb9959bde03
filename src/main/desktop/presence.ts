// What the app is doing while nobody looks at it.
import { plural } from '../../shared/format.ts'

export interface Activity {
  waiting: number
  routes: number
  hostsGateway: boolean
}

export const waitingText = (waiting: number): string =>
  waiting === 0 ? 'No calls waiting' : `${plural(waiting, 'call')} waiting`

/** What would stop if the app quit. Empty if nothing would. */
export const hostedText = ({ routes, hostsGateway }: Activity): string =>
  [hostsGateway && 'the gateway', routes > 0 && plural(routes, 'route')].filter(Boolean).join(' and ')

/** Why closing the window must not quit the app. Undefined if it may. */
export function reasonToStay(activity: Activity, startsAtLogin: boolean): string | undefined {
  const [{ waiting }, hosted] = [activity, hostedText(activity)]
  if (hosted) return `It hosts ${hosted}, which would stop if it quit.`
  if (waiting > 0) return `It has ${plural(waiting, 'call')} waiting for you.`
  return startsAtLogin ? 'It is set to start at login, and tells you when a call waits.' : undefined
}
