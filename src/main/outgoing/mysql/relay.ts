// Passes a connection on to the real server. Only the greeting changes, to offer neither TLS nor compression.
import { Transform } from 'node:stream'
import { isLoopback } from '../../system/addresses.ts'
import { reachServer, relay } from '../relay.ts'
import type { Line } from '../tap.ts'
import { CAN } from './codes.ts'
import { earlyRefusal } from './endings.ts'
import { OPAQUE, PROTOCOL_VERSION, readGreeting } from './handshake.ts'
import { unencrypted } from './notices.ts'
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

export async function watch(line: Line): Promise<void> {
  const { tap, target } = line
  const server = await reachServer(line, (why) => framed([earlyRefusal(`Sluice: ${why}`)], 0))
  if (!server) return
  const filter = new GreetingFilter(() => isLoopback(target) || tap.warn(unencrypted(target)))
  const output = new Transform({
    transform: (chunk: Buffer, _, done) => done(null, filter.pass(chunk)),
    flush: (done) => done(null, filter.held),
  })
  relay(line, server, new Watcher(line), output)
}
