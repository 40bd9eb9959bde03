// Passes a connection on to the real server. Only the greeting changes, to offer neither TLS nor compression.
import type { Socket } from 'node:net'
import { messageOf } from '../../../shared/errors.ts'
import { isLoopback } from '../../system/addresses.ts'
import type { Line } from '../tap.ts'
import { CAN } from './codes.ts'
import { earlyRefusal } from './endings.ts'
import { OPAQUE, PROTOCOL_VERSION, readGreeting } from './handshake.ts'
import { unencrypted } from './notices.ts'
import type { Side } from './replies.ts'
import { Watcher } from './watcher.ts'
import { framed, joined, NOTHING } from './wire.ts'

/** After the low byte of its length, which is small, a greeting begins so. */
const GREETING_START = Buffer.of(0, 0, 0, PROTOCOL_VERSION)

/** Holds a server's first bytes while they may be the start of a greeting, and no longer. */
export class GreetingFilter {
  held: Buffer | undefined = NOTHING
  readonly #onTls: () => void

  constructor(onTls: () => void) {
    this.#onTls = onTls
  }

  pass(chunk: Buffer): Buffer {
    if (!this.held) return chunk
    const bytes = joined(this.held, chunk)
    const end = 4 + (bytes[0] ?? 0)
    const mayGreet = bytes.subarray(1, 5).every((byte, index) => byte === GREETING_START[index])
    this.held = mayGreet && bytes.length < end ? bytes : undefined
    if (this.held) return NOTHING
    if (!mayGreet) return bytes
    try {
      const { greeting, offer } = readGreeting(bytes.subarray(4, end), OPAQUE)
      if (greeting.can & CAN.tls) this.#onTls()
      offer.copy(bytes, 4)
    } catch {
      // The watcher fails on the same bytes, and says so.
    }
    return bytes
  }
}

export async function relay(line: Line): Promise<void> {
  const { client, tap, target } = line
  let server: Socket
  try {
    server = await line.connect()
  } catch (error) {
    tap.warn(`mysql: ${messageOf(error)}`)
    client.resume().end(framed([earlyRefusal(`Sluice: ${messageOf(error)}`)], 0))
    return
  }
  if (client.destroyed) return void server.destroy()
  const watcher = new Watcher(line)
  const filter = new GreetingFilter(() => isLoopback(target) || tap.warn(unencrypted(target)))
  const forward = (side: Side, from: Socket, to: Socket) => {
    from.on('data', (chunk: Buffer) => {
      watcher.see(side, chunk)
      if (!to.write(side === 'server' ? filter.pass(chunk) : chunk)) from.pause()
    })
    to.on('drain', () => from.resume())
    from.once('close', () => {
      watcher.closed(side)
      if (side === 'server' && filter.held) to.write(filter.held)
      to.destroySoon()
    })
  }
  forward('client', client, server)
  forward('server', server, client)
}
