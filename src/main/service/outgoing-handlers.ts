import type { Handlers } from '../../shared/api.ts'
import { specOf } from '../../shared/outgoing/protocols.ts'
import { servicesFrom } from '../outgoing/intercept.ts'
import { readSwitch, writeSwitch } from '../outgoing/switches.ts'

export const outgoingHandlers = (home: string): Handlers<'outgoing.get' | 'outgoing.set'> => ({
  'outgoing.get': ({ server }) => readSwitch(home, server),
  'outgoing.set'({ server, enabled, tcp }) {
    writeSwitch(home, server, { enabled, tcp: servicesFrom(tcp).map(specOf) })
    return readSwitch(home, server)
  },
})
