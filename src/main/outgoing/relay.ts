// Passes a database connection on, while a protocol reads along.
import type { Socket } from 'node:net'
import type { Transform } from 'node:stream'
import { messageOf } from '../../shared/errors.ts'
import type { Line } from './tap.ts'

export type Side = 'client' | 'server'

/** Hears of bytes before they are passed on. Whatever it throws only ends the recording of this connection. */
export interface Follower {
  see(side: Side, chunk: Buffer): void
  /** The client will send no more, but may still read. */
  clientEnded?(): void
  /** Told once, of the side that left first. */
  closed(side: Side): void
}

/** Undefined if the client has gone, or if the server cannot be reached, which `refusal` puts in the protocol's way. */
export async function reachServer(
  line: Line,
  refusal?: (why: string) => Buffer,
): Promise<Socket | undefined> {
  const { client, tap, service } = line
  // A client may close its side and still read its answers.
  client.allowHalfOpen = true
  try {
    const server = await line.connect()
    if (!client.destroyed) return server
    server.destroy()
  } catch (error) {
    tap.warn(`${service.protocol}: ${messageOf(error)}`)
    if (refusal) client.resume().end(refusal(messageOf(error)))
    else client.destroy()
  }
  return undefined
}

/** The server's bytes go through `filter`, if there is one. */
export function relay(line: Line, server: Socket, given: Follower | undefined, filter?: Transform): void {
  const { client, tap, service, target } = line
  const output = filter ?? server
  let follower = given
  let hasClientEnded = client.readableEnded
  const tell = (news: (follower: Follower) => void) => {
    try {
      if (follower) news(follower)
    } catch (error) {
      follower = undefined
      tap.warn(
        `${service.protocol}: A connection to ${target} is passed on but not recorded: ${messageOf(error)}.`,
      )
    }
  }
  const closed = (side: Side) => {
    tell((each) => each.closed(side))
    follower = undefined
  }
  // Before the pipes, so that the witness hears first.
  client.on('data', (chunk: Buffer) => tell((each) => each.see('client', chunk)))
  server.on('data', (chunk: Buffer) => tell((each) => each.see('server', chunk)))
  client.once('end', () => {
    hasClientEnded = true
    tell((each) => each.clientEnded?.())
  })
  client.once('close', () => {
    closed('client')
    output.unpipe(client).resume()
    // What the client has sent still reaches the server.
    server.end(() => server.destroy())
  })
  server.once('close', () => {
    closed(hasClientEnded || client.destroyed ? 'client' : 'server')
    client.unpipe(server).resume()
    if (filter) filter.end()
    else client.end()
  })
  client.pipe(server)
  if (filter) server.pipe(filter)
  output.pipe(client)
}
