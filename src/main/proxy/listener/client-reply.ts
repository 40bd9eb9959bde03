import type { OutgoingHttpHeaders, ServerResponse } from 'node:http'
import type { ExchangeLog } from '../../journal/exchange-log.ts'
import { encodeEvent, type SseFields } from '../../protocol/sse.ts'
import { messagesOf, type Frame } from '../stage.ts'

const KEEP_ALIVE_MS = 15_000
const KEEP_ALIVE = [Buffer.from(': keep-alive\n\n')]
const STREAM_HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache',
  'x-accel-buffering': 'no',
}

export interface Pausable {
  pause(): void
  resume(): void
}

/** The response to one of a client's HTTP requests: one body, or an event stream. */
export class ClientReply {
  /** The ids of the client's requests that it has still to answer. */
  readonly waiting: Set<string>
  /** Go out with the head, whatever its kind. */
  readonly headers: OutgoingHttpHeaders = {}
  /** Is held back while the client reads too slowly. */
  source: Pausable | undefined
  /** Records the exchange, where it is the client's that is recorded and not an upstream's. */
  log: ExchangeLog | undefined
  readonly #response: ServerResponse
  #isStreaming = false
  #isHoldingBack = false
  #keepAlive: NodeJS.Timeout | undefined

  /** `onClose` learns whether it was the client that hung up. */
  constructor(response: ServerResponse, ids: string[], onClose: (hungUp: boolean) => void) {
    this.#response = response
    this.waiting = new Set(ids)
    const closed = () => {
      clearTimeout(this.#keepAlive)
      this.#release()
      this.log?.end(
        response.writableEnded
          ? undefined
          : this.waiting.size > 0
            ? 'The client closed the connection.'
            : undefined,
      )
      onClose(!response.writableEnded)
    }
    if (response.destroyed) queueMicrotask(closed)
    else response.once('close', closed)
  }

  get isOpen(): boolean {
    return !this.#response.writableEnded && !this.#response.destroyed
  }

  get hasBegun(): boolean {
    return this.#response.headersSent
  }

  get isStreaming(): boolean {
    return this.#isStreaming
  }

  /** Crosses off the requests that a frame answers. Gives whether it answered any. */
  noteAnswers(frame: Frame): boolean {
    const before = this.waiting.size
    if (before > 0)
      for (const message of messagesOf(frame))
        if (message.kind === 'response') this.waiting.delete(message.id)
    return this.waiting.size < before
  }

  head(status: number, headers?: OutgoingHttpHeaders): void {
    const all = { ...this.headers, ...headers }
    this.log?.response(status, all)
    this.#response.writeHead(status, all)
  }

  /** The whole response at once. */
  whole(
    status: number,
    body: Buffer,
    headers: OutgoingHttpHeaders = { 'content-type': 'application/json' },
  ): void {
    if (!this.isOpen) return
    this.head(
      status,
      status === 204 || status === 304 ? headers : { ...headers, 'content-length': body.length },
    )
    this.#response.end(body)
  }

  startStream(status = 200, headers: OutgoingHttpHeaders = STREAM_HEADERS): void {
    if (this.hasBegun || !this.isOpen) return
    this.#isStreaming = true
    this.head(status, headers)
    // Corked for this turn, so that the head shares a packet with an event that follows at once.
    // It is the socket that is corked: a corked response that ends in the same turn loses what was written.
    const { socket } = this.#response
    socket?.cork()
    this.#response.flushHeaders()
    process.nextTick(() => socket?.uncork())
    this.keepAlive()
  }

  /** Sends a comment whenever it has been silent for a while, starting a stream for that if need be. */
  keepAlive(): void {
    this.#keepAlive ??= setTimeout(() => {
      this.startStream()
      this.write(KEEP_ALIVE)
    }, KEEP_ALIVE_MS).unref()
  }

  event(fields: SseFields): void {
    this.startStream()
    this.log?.event(fields)
    this.write(encodeEvent(fields))
  }

  write(pieces: Buffer[]): void {
    if (!this.isOpen) return
    let hasRoom = true
    for (const piece of pieces) hasRoom = this.#response.write(piece)
    this.#keepAlive?.refresh()
    if (hasRoom || this.#isHoldingBack) return
    this.#isHoldingBack = true
    this.source?.pause()
    this.#response.once('drain', () => this.#release())
  }

  end(): void {
    if (!this.isOpen) return
    this.#response.end()
    this.#release()
  }

  /** Breaks the connection, which is all that can be said once part of a body has gone out. */
  abort(): void {
    this.#response.destroy()
  }

  #release(): void {
    if (this.#isHoldingBack) this.source?.resume()
    this.#isHoldingBack = false
  }
}
