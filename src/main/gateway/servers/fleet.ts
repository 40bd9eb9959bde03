// The servers behind one gateway.
import type { GatewayServer } from '../../../shared/gateway-config.ts'
import { Control } from '../../control/control.ts'
import type { Fleet } from './backend.ts'
import { ServerBackend } from './server-backend.ts'
import { SharedServer, type FleetOptions } from './shared-server.ts'

export type { FleetOptions }

/** Rejects if a policy cannot be read. */
export async function openFleet(configs: GatewayServer[], options: FleetOptions): Promise<Fleet> {
  const control = new Control(options.home, options.log)
  // One policy file is read for each server, and says so once.
  let lastSaid: string | undefined
  const info = (message: string) => {
    if (message !== lastSaid) options.log.info(message)
    lastSaid = message
  }
  const shared = { ...options, log: { ...options.log, info } }
  const servers = configs.map((config) => new SharedServer(config, shared, control))
  /** Each client's, in the order of `servers`. */
  const clients = new Set<ServerBackend[]>()
  let isClosed = false

  const release = async (backends: ServerBackend[]) => {
    await Promise.all(backends.map((backend) => backend.close()))
    clients.delete(backends)
  }
  const close = async () => {
    isClosed = true
    await Promise.all([...clients].map(release))
    control.close()
    await Promise.all(servers.map((server) => server.close()))
  }

  try {
    for (const [index, { guard }] of servers.entries()) {
      guard.onReloaded = () => clients.forEach((backends) => backends[index]?.policyChanged())
      await guard.start()
    }
  } catch (error) {
    await close()
    throw error
  }
  return {
    backendsFor(owner) {
      const backends = servers.map((server) => new ServerBackend(server, owner))
      clients.add(backends)
      if (isClosed) void release(backends)
      return { backends, close: () => release(backends) }
    },
    hasPolicy: () => servers.some(({ guard }) => guard.hasPolicy()),
    close,
  }
}
