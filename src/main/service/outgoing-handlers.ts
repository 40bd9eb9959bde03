import type { Handlers } from '../../shared/api.ts'
import { specOf } from '../../shared/outgoing/protocols.ts'
import { readSwitch, writeSwitch } from '../outgoing/switches.ts'

export const outgoingHandlers = (home: string): Handlers<'outgoing.get' | 'outgoing.set'> => ({
  'outgoing.get': ({ server }) => readSwitch(home, server),
  async 'outgoing.set'({ server, enabled, tcp }) {
    const { servicesFrom } = await import('../outgoing/intercept.ts')
    writeSwitch(home, server, { enabled, tcp: servicesFrom(tcp).map(specOf) })
    return readSwitch(home, server)
  },
})
