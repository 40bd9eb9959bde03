// The switch that records a server's outgoing calls. It is read whenever that server starts.
import { z } from 'zod'
import { takes } from '../api-call.ts'

export interface OutgoingSwitch {
  enabled: boolean
  /** Each as `--tcp` takes it. They are kept while the switch is off. */
  tcp: string[]
}

/** A session's `name`. */
const server = z.string().min(1)

export const outgoingApi = {
  'outgoing.get': takes(z.object({ server })).gives<OutgoingSwitch>(),
  /** Rejects a spec that cannot be used. A running server follows at `live.restart`. */
  'outgoing.set': takes(
    z.object({ server, enabled: z.boolean(), tcp: z.array(z.string()).max(100) }),
  ).gives<OutgoingSwitch>(),
}
