// Opens everything that a program's outgoing calls pass through.
import { messageOf, UserError } from '../../shared/errors.ts'
import { readSpec, type TcpProtocol, type TcpService } from '../../shared/outgoing/protocols.ts'
import { openProxy, type ProxyOptions } from './http/proxy.ts'
import type { LineServer, Tap } from './tap.ts'
import { listenForDatabase } from './tcp.ts'

const LINE_SERVERS: Record<TcpProtocol, () => Promise<LineServer>> = {
  redis: async () => (await import('./redis/line.ts')).serveRedis,
  postgres: async () => (await import('./postgres/server.ts')).servePostgres,
  mysql: async () => (await import('./mysql/serve.ts')).serveMysql,
}

export interface InterceptOptions extends ProxyOptions {
  services: TcpService[]
}

export interface Interception {
  /** To set on top of the program's own. */
  env: Record<string, string>
  /** By then the witness has heard how each call ended. */
  close(): Promise<void>
}

/** Reads the values of `--tcp`. */
export function servicesFrom(specs: string[]): TcpService[] {
  const ports = new Set<number>()
  return specs.map((spec) => {
    const service = readSpec(spec)
    if ('problem' in service) throw new UserError(`--tcp cannot be used: ${service.problem}.`, 'usage')
    if (ports.has(service.listenPort))
      throw new UserError(`Two databases cannot share the port ${service.listenPort}.`, 'usage')
    ports.add(service.listenPort)
    return service
  })
}

/** One database's port alone. Gives what closes it. */
export async function interceptDatabase(service: TcpService, tap: Tap): Promise<() => Promise<void>> {
  return listenForDatabase(service, await LINE_SERVERS[service.protocol](), tap)
}

/** Rejects, with nothing left open, if a port cannot be had. */
export async function intercept(given: Tap, options: InterceptOptions): Promise<Interception> {
  const said = new Set<string>()
  const tap: Tap = {
    ...given,
    warn(message) {
      if (!said.has(message)) given.warn(message)
      said.add(message)
    },
  }
  const closers: (() => Promise<void>)[] = []
  const close = async () => {
    for (const each of closers.splice(0)) await each().catch((error: unknown) => tap.warn(messageOf(error)))
  }
  try {
    for (const service of options.services) closers.push(await interceptDatabase(service, tap))
    const proxy = await openProxy(tap, options)
    closers.push(() => proxy.close())
    return { env: proxy.env, close }
  } catch (error) {
    await close()
    throw error
  }
}
