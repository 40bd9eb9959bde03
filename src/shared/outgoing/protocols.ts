const TCP_PROTOCOLS = ['redis', 'postgres', 'mysql'] as const
export type TcpProtocol = (typeof TCP_PROTOCOLS)[number]

export const PROTOCOLS = ['http', 'grpc', ...TCP_PROTOCOLS] as const
export type Protocol = (typeof PROTOCOLS)[number]

/** A database that a program reaches through a port of Sluice's. */
export interface TcpService {
  protocol: TcpProtocol
  listenPort: number
  host: string
  port: number
}

export const targetOf = ({ host, port }: Pick<TcpService, 'host' | 'port'>): string =>
  `${host.includes(':') ? `[${host}]` : host}:${port}`

export const specOf = (service: TcpService): string =>
  `${service.protocol}:${service.listenPort}:${targetOf(service)}`

const SPEC = /^([^:]*):(\d+):(?:\[([\da-f:.]+)\]|([^\s:/@[\]]+)):(\d+)$/i

/** Reads `PROTOCOL:LISTEN_PORT:HOST:PORT`, or says what is wrong. It may hold a password, so it is not quoted. */
export function readSpec(spec: string): TcpService | { problem: string } {
  const [, name, listen, address, hostName, real] = SPEC.exec(spec.trim()) ?? []
  if (name === undefined)
    return { problem: 'it must be PROTOCOL:LISTEN_PORT:HOST:PORT, such as postgres:15432:localhost:5432' }
  const protocol = TCP_PROTOCOLS.find((each) => each === name.toLowerCase())
  if (!protocol) return { problem: `its protocol must be one of ${TCP_PROTOCOLS.join(', ')}` }
  const [listenPort, host, port] = [Number(listen), address ?? hostName ?? '', Number(real)]
  if ([listenPort, port].some((each) => each < 1 || each > 65_535))
    return { problem: 'its ports must be from 1 to 65535' }
  return { protocol, listenPort, host, port }
}
