// A loopback port in front of a database.
import { once } from 'node:events'
import { connect, createServer, type Server, type Socket } from 'node:net'
import { codeOf, messageOf, UserError } from '../../shared/errors.ts'
import { specOf, targetOf, type TcpService } from '../../shared/outgoing/protocols.ts'
import { isLoopback, listen } from '../system/addresses.ts'
import type { LineServer, Tap } from './tap.ts'

const SOCKET_OPTIONS = { noDelay: true, keepAlive: true }

/** Gives what closes the port and all its connections. */
export async function listenForDatabase(
  service: TcpService,
  serve: LineServer,
  tap: Tap,
): Promise<() => Promise<void>> {
  const { protocol, listenPort, host, port } = service
  const target = targetOf(service)
  // With the real service gone, its own port is the handiest one to stand in on.
  if (listenPort === port && isLoopback(target) && (!tap.mocks || tap.mocks.fallsBack))
    throw new UserError(`--tcp ${specOf(service)} would connect to itself. Listen on another port.`, 'usage')
  const sockets = new Set<Socket>()
  const track = (socket: Socket) => {
    sockets.add(socket)
    // Each error is followed by `close`, which is what a protocol acts on.
    return socket.on('error', () => {}).once('close', () => sockets.delete(socket))
  }

  async function reach(): Promise<Socket> {
    const socket = track(connect({ host, port, ...SOCKET_OPTIONS }))
    await once(socket, 'connect').catch((error: unknown) => {
      throw new Error(`${target} cannot be reached (${codeOf(error) || messageOf(error)}).`)
    })
    return socket
  }

  async function accept(client: Socket): Promise<void> {
    try {
      await serve({ client: track(client), service, target, tap, connect: reach })
    } catch (error) {
      tap.warn(`${protocol}: ${messageOf(error)}`)
      client.destroy()
    }
  }

  const open = async (address: string): Promise<Server> => {
    const server = createServer(SOCKET_OPTIONS, (client) => void accept(client))
    await listen(server, address, listenPort)
    return server.on('error', (error) => tap.warn(`${protocol}: ${messageOf(error)}`))
  }
  // To some clients `localhost` is only the second, which not every machine has.
  const servers = [await open('127.0.0.1'), await open('::1').catch(() => undefined)]
  return async () => {
    for (const server of servers) server?.close()
    await Promise.all(
      [...sockets].map((socket) => new Promise((closed) => socket.destroy().once('close', closed))),
    )
  }
}
