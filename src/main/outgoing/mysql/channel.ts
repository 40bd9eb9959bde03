// A socket that is read a packet at a time, and no faster than its packets are taken.
import type { Socket } from 'node:net'
import { framed, Framer, LARGEST_PACKET, type Packet } from './wire.ts'

export class Channel {
  readonly #socket: Socket
  readonly #packets: AsyncGenerator<Packet, undefined>
  #ahead: Promise<Packet | undefined> | undefined

  constructor(socket: Socket) {
    this.#socket = socket
    this.#packets = packetsOf(socket)
  }

  /** The packet that `next` will give. */
  peek(): Promise<Packet | undefined> {
    return (this.#ahead ??= this.#packets.next().then(({ value }) => value))
  }

  /** Gives nothing once the connection has ended. */
  async next(): Promise<Packet | undefined> {
    const packet = await this.peek()
    this.#ahead = undefined
    return packet
  }

  async send(payloads: Buffer[], sequence: number): Promise<void> {
    const socket = this.#socket
    const bytes = framed(payloads, sequence)
    // A write that fails ends the connection, which the next read finds.
    if (socket.writableLength + bytes.length < socket.writableHighWaterMark) socket.write(bytes)
    else await new Promise((written) => socket.write(bytes, written))
  }

  pass({ payload, sequence }: Packet): Promise<void> {
    return this.send([payload], sequence)
  }

  close(): void {
    this.#socket.destroySoon()
  }
}

async function* packetsOf(socket: Socket): AsyncGenerator<Packet, undefined> {
  const framer = new Framer(LARGEST_PACKET)
  const chunks: AsyncIterator<Buffer> = socket[Symbol.asyncIterator]()
  for (;;) {
    const chunk = await chunks.next().catch(() => undefined)
    if (!chunk || chunk.done) return undefined
    yield* framer.push(chunk.value)
  }
}
