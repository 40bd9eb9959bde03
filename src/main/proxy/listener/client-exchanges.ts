// The HTTP side of one child's session: which of the client's open responses each message goes out on.
import { ExchangeLog } from '../../journal/exchange-log.ts'
import type { Recorder } from '../../journal/recorder.ts'
import { bytesOf, ERROR_CODES, errorCodeOf, methodOf, requestsAmong } from '../../protocol/envelope.ts'
import type { Message, Response } from '../../protocol/message.ts'
import { messagesOf, type Frame } from '../stage.ts'
import { ClientReply, type Pausable } from './client-reply.ts'
import { MESSAGES_PATH, type Incoming } from './listener.ts'

/** `session` and `sse` serve one client each. `stateless` serves 2026-07-28 requests, which may be several clients'. */
export type SessionKind = 'session' | 'sse' | 'stateless'

const STATELESS_STATUSES = new Map<unknown, number>([
  [ERROR_CODES.headerMismatch, 400],
  [ERROR_CODES.missingCapability, 400],
  [ERROR_CODES.unsupportedVersion, 400],
  [ERROR_CODES.unknownMethod, 404],
])
/** What a server says while the client has no stream open waits for one, up to this many messages. */
const MOST_UNDELIVERED = 1000

export interface ExchangePorts {
  recorder: Recorder
  /** The listener's URL. */
  url: string
  server: Pausable
  /** The client closed a response before its end. `ids` are the requests that it had still to answer. */
  hungUp(channel: number, ids: string[]): void
}

interface Exchange {
  channel: number
  reply: ClientReply
  /** It may carry more than its answers. */
  canStream: boolean
  /** The first message that it brought. A GET has none. */
  first: Message | undefined
  /** Answers kept back until they can go out as one body. */
  gathered: Buffer[]
}

const asArray = (items: Buffer[]) =>
  Buffer.concat([...items.flatMap((item, index) => [Buffer.from(index ? ',' : '['), item]), Buffer.from(']')])

export class ClientExchanges {
  idleSince: number | undefined
  readonly #kind: SessionKind
  readonly #ports: ExchangePorts
  readonly #open = new Set<Exchange>()
  /** Those with unanswered requests, by channel. Their responses may have closed. */
  readonly #waiting = new Map<number | undefined, Exchange>()
  #standing: Exchange | undefined
  readonly #undelivered: Buffer[] = []

  constructor(kind: SessionKind, ports: ExchangePorts) {
    this.#kind = kind
    this.#ports = ports
  }

  /** Every request that the client still wants answered. */
  get unanswered(): { id: string; channel: number }[] {
    return [...this.#waiting.values()].flatMap(({ reply, channel }) =>
      [...reply.waiting].map((id) => ({ id, channel })),
    )
  }

  isWaiting(channel: number | undefined): boolean {
    return this.#waiting.has(channel)
  }

  post(incoming: Incoming, channel: number, messages: Message[], sessionId?: string): void {
    const exchange = this.#begin(incoming, channel, messages)
    const { reply, canStream, first } = exchange
    if (reply.waiting.size > 0) this.#waiting.set(channel, exchange)
    if (reply.waiting.size === 0 || this.#kind === 'sse') return reply.whole(202, Buffer.alloc(0), {})
    if (sessionId) reply.headers['mcp-session-id'] = sessionId
    // A probe's status tells the client which era to speak, so it must not be sent ahead of the answer.
    if (!canStream || methodOf(first) === 'server/discover') return
    reply.keepAlive()
    this.#catchUp(exchange)
  }

  /** Opens the standing stream, in place of any earlier one. */
  listen(incoming: Incoming, channel: number, endpoint?: string): void {
    this.#standing?.reply.end()
    const standing = (this.#standing = this.#begin(incoming, channel, []))
    standing.reply.startStream()
    if (endpoint) standing.reply.event({ name: 'endpoint', data: Buffer.from(endpoint) })
    this.#catchUp(standing)
  }

  /** A cancelled request gets no answer, so its response must not stay open for one. */
  withdraw(id: string, channel?: number): void {
    const exchange = this.#waiting.get(channel) ?? this.#askerOf(id)
    if (exchange && this.#crossOff(exchange, id)) this.#finish(exchange)
  }

  deliver(frame: Frame): void {
    for (const message of messagesOf(frame)) {
      const bytes = bytesOf(message, frame.bytes)
      if (message.kind === 'response') this.#answer(message, bytes, frame.channel)
      else this.#tell(message, bytes, frame.channel)
    }
  }

  endAll(): void {
    this.#waiting.clear()
    for (const exchange of this.#open) {
      this.#finish(exchange)
      exchange.reply.log?.end()
    }
  }

  #begin({ request, response }: Incoming, channel: number, messages: Message[]): Exchange {
    const { recorder, url, server } = this.#ports
    const ids = requestsAmong(messages).map(({ id }) => id)
    const reply = new ClientReply(response, ids, (hungUp) => {
      this.#open.delete(exchange)
      if (this.#open.size === 0) this.idleSince = performance.now()
      if (hungUp) this.#ports.hungUp(channel, [...reply.waiting])
    })
    // The rest of an HTTP+SSE message path is as secret as a session id.
    const path = request.url?.startsWith(MESSAGES_PATH) ? MESSAGES_PATH.slice(0, -1) : request.url
    reply.log = new ExchangeLog(
      { recorder, ids, channel },
      request.method ?? '',
      new URL(url).origin + path,
      request.headers,
    )
    reply.source = server
    const canStream =
      messages.length === 0 || /text\/event-stream|\*\/\*/.test(request.headers.accept ?? '*/*')
    const exchange: Exchange = { channel, reply, canStream, first: messages[0], gathered: [] }
    this.#open.add(exchange)
    this.idleSince = undefined
    return exchange
  }

  #askerOf(id: string): Exchange | undefined {
    if (this.#kind === 'stateless') return undefined
    return [...this.#waiting.values()].find(({ reply }) => reply.waiting.has(id))
  }

  /** Gives whether that was its last request. A sole request is crossed off even if its id came back changed. */
  #crossOff({ reply: { waiting }, channel }: Exchange, id: string): boolean {
    if (waiting.size > 1) waiting.delete(id)
    else waiting.clear()
    return waiting.size === 0 && this.#waiting.delete(channel)
  }

  #answer(answer: Response, data: Buffer, channel: number | undefined): void {
    const exchange = channel === undefined ? this.#askerOf(answer.id) : this.#waiting.get(channel)
    const isLast = exchange !== undefined && this.#crossOff(exchange, answer.id)
    if (this.#kind === 'sse') return this.#standing?.reply.event({ data })
    if (!exchange?.reply.isOpen) return
    if (exchange.reply.hasBegun || (exchange.canStream && !isLast)) exchange.reply.event({ data })
    else exchange.gathered.push(data)
    if (isLast) this.#finish(exchange, errorCodeOf(answer))
  }

  #tell(message: Message, data: Buffer, channel: number | undefined): void {
    const own = this.#waiting.get(channel)
    const exchange = own && isStreamable(own) ? own : this.#streamFor(message)
    exchange?.reply.event({ data })
    if (!exchange && this.#kind === 'session' && this.#undelivered.push(data) > MOST_UNDELIVERED)
      this.#undelivered.shift()
    // It is how a server ends a subscription.
    if (own && this.#kind === 'stateless' && methodOf(message) === 'notifications/cancelled')
      for (const id of own.reply.waiting) this.withdraw(id, channel)
  }

  #finish({ reply, gathered, first }: Exchange, errorCode?: unknown): void {
    const [answer] = gathered
    if (!answer) {
      reply.startStream()
      return reply.end()
    }
    const isError = errorCode !== undefined
    if (isError) delete reply.headers['mcp-session-id']
    const usual = isError && methodOf(first) === 'server/discover' ? 400 : 200
    const status = this.#kind === 'stateless' ? (STATELESS_STATUSES.get(errorCode) ?? usual) : 200
    reply.whole(status, first?.flags.includes('batched') ? asArray(gathered) : answer)
  }

  /** For a message that names no request. Requests and logs most likely belong to the newest call. */
  #streamFor(message: Message): Exchange | undefined {
    if (this.#kind === 'stateless') return undefined
    const standing = this.#standing?.reply.isOpen ? this.#standing : undefined
    const newestCall = [...this.#waiting.values()].findLast(isStreamable)
    const isAboutCall = message.kind === 'request' || methodOf(message) === 'notifications/message'
    return isAboutCall ? (newestCall ?? standing) : (standing ?? newestCall)
  }

  #catchUp({ reply }: Exchange): void {
    if (reply.isOpen) for (const data of this.#undelivered.splice(0)) reply.event({ data })
  }
}

const isStreamable = ({ reply, canStream }: Exchange) => reply.isOpen && canStream
