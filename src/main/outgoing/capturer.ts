// Decides, whenever a server starts, whether its outgoing calls are recorded. This part is on the wrapper's start-up
// path. What records is loaded only for a yes.
import { messageOf } from '../../shared/errors.ts'
import type { Capturer, ProxyContext } from '../proxy/context.ts'
import { readSwitch } from './switches.ts'

type Place = Pick<ProxyContext, 'home' | 'name' | 'log'>

function switchedOn({ home, name, log }: Place): string[] | undefined {
  try {
    const { enabled, tcp } = readSwitch(home, name)
    return enabled ? tcp : undefined
  } catch (error) {
    log.warn(messageOf(error))
    return undefined
  }
}

/** `flagged` has the values of `--tcp`, if a flag asked for recording. */
export const capturerFor =
  (place: Place, flagged?: string[]): Capturer =>
  (recorderOf) => {
    let wasOn = false
    return (server) => {
      const switched = switchedOn(place)
      if (!flagged && !switched) {
        if (wasOn) recorderOf().event({ type: 'capture', capture: null })
        wasOn = false
        return undefined
      }
      wasOn = true
      const [byFlag, tcp] = [flagged !== undefined, [...(flagged ?? []), ...(switched ?? [])]]
      return import('./capture.ts')
        .then(({ startCapture }) => startCapture({ ...place, byFlag, tcp }, server, recorderOf()))
        .catch((error: unknown) => {
          const problem = `Outgoing calls are not recorded: ${messageOf(error)}`
          place.log.warn(problem)
          recorderOf().note(problem)
          recorderOf().event({ type: 'capture', capture: { byFlag, tcp: [], problem } })
          return undefined
        })
    }
  }
