import { messageOf } from '../../../shared/errors.ts'
import {
  ERROR_CODES,
  errorResponse,
  methodOf,
  requestsAmong,
  statelessVersionOf,
} from '../../protocol/envelope.ts'
import { readFrame } from '../../protocol/message.ts'
import type { MirroredHeaders } from '../../protocol/mirrored-headers.ts'
import { encodeEvent, messageIn, type SseEvent } from '../../protocol/sse.ts'
import type { Session } from '../context.ts'
import { WORDS } from '../http/causes.ts'
import { isEncoded, joinChunks } from '../http/body.ts'
import { Cancellation } from '../http/cancellation.ts'
import { endpointOf } from '../http/endpoint.ts'
import type { UpstreamReply } from '../http/upstream-reply.ts'
import type { HeaderMap, Upstream } from '../http/upstream.ts'
import { messagesOf, UNREADABLE_LIST, type Frame } from '../stage.ts'
import { ClientReply } from './client-reply.ts'
import { forwardable, mirrorEdit, requestHeaders } from './forwarded-headers.ts'
import { streamIfLong } from './json-body.ts'
import { MESSAGES_PATH, type Incoming } from './listener.ts'

/**
 * Node's `fetch` gives up on a response that has not begun in five minutes. Before that, a silent call's response
 * begins as a stream, at the price of the status and headers that the upstream may yet send.
 */
const HEADLESS_MS = 240_000
const EMPTY = Buffer.alloc(0)

export interface ForwardingOwner {
  readonly session: Session
  readonly upstream: Upstream
  readonly mirrors: MirroredHeaders
  readonly connection: { stream: Forwarding; endpoint: URL } | undefined
  warn(message: string): void
  sessionBegan(sessionId: string | string[]): void
  /** An HTTP+SSE stream has named its endpoint. Gives the one that the client should use instead. */
  connected(stream: Forwarding, endpoint: URL): string
  finish(reason: string): void
}

/** A compressed body, which goes on as it came unless a stage changes it. */
interface Encoded {
  plain: Buffer
  raw: Buffer
  encoding: string
}

/** One request of a client's on its way through the reverse proxy, and the response on its way back. */
export class Forwarding {
  readonly #owner: ForwardingOwner
  readonly #incoming: Incoming
  readonly #client: ClientReply
  readonly #channel: number | undefined
  readonly #ids: string[]
  readonly #method: string | undefined
  readonly #isStateless: boolean
  /** Of an HTTP+SSE message: the stream on which it is answered. */
  readonly #stream: Forwarding | undefined
  readonly #cancellation = new Cancellation()
  /** The requests whose answers have come from the upstream. A stage may still hold those. */
  readonly #answered = new Set<string>()
  /** The head to send with the upstream's body, once that has come whole. */
  #head: { status: number; headers?: HeaderMap; encoded?: Encoded } | undefined
  #isReadingEvents = false
  #isResumable = false
  #headless: NodeJS.Timeout | undefined

  constructor(owner: ForwardingOwner, incoming: Incoming, frame: Frame, onClose: () => void) {
    const messages = messagesOf(frame)
    this.#owner = owner
    this.#incoming = incoming
    this.#channel = frame.channel
    this.#ids = requestsAmong(messages).map(({ id }) => id)
    this.#method = methodOf(messages[0])
    this.#isStateless = statelessVersionOf(messages[0]) !== null
    this.#stream = incoming.path.startsWith(MESSAGES_PATH) ? owner.connection?.stream : undefined
    if (this.#stream) for (const id of this.#ids) this.#stream.#client.waiting.add(id)
    this.#client = new ClientReply(incoming.response, this.#stream ? [] : this.#ids, (hungUp) => {
      clearTimeout(this.#headless)
      if (hungUp) this.#cancellation.cancel()
      if (frame.channel !== undefined && (hungUp || !this.#stream))
        owner.session.relay.hangUp(frame.channel, !this.#stream && !this.#isResumable)
      // From 2026-07-28 on, hanging up is how a client cancels.
      if (hungUp && this.#isStateless) this.#record('cancelled', 'The client closed the connection.')
      onClose()
    })
    if (this.#client.waiting.size > 0 && this.#method !== 'initialize' && this.#acceptsStream)
      this.#headless = setTimeout(() => this.#client.startStream(), HEADLESS_MS).unref()
  }

  toUpstream(frame: Frame): void {
    this.#exchange(frame).catch((error: unknown) => this.#fail(messageOf(error)))
  }

  /** Takes a frame of the upstream's or of Sluice's own, at any time. */
  toClient(frame: Frame): void {
    const client = this.#client
    if (this.#stream) {
      this.#stream.toClient(frame)
      const { waiting } = this.#stream.#client
      if (!this.#ids.some((id) => waiting.has(id))) client.whole(202, EMPTY, {})
      return
    }
    const { bytes, event } = frame
    const isAnswer = client.noteAnswers(frame)
    for (const id of this.#answered) if (!client.waiting.has(id)) this.#answered.delete(id)
    const isLast = client.waiting.size === 0
    // The upstream's body is its last word, even if it answers nothing, as with an error that names no request.
    const isWhole = this.#head ? isAnswer || this.#answered.size === 0 : isAnswer && isLast
    if (!client.hasBegun && isWhole) return this.#sendWhole(bytes)
    if (!client.hasBegun && !this.#acceptsStream) return isAnswer ? this.#sendWhole(bytes) : undefined
    client.startStream()
    if (!client.isStreaming) return
    client.write(bytes === event?.data ? event.raw : encodeEvent({ ...event, data: bytes }))
    if (isLast && !this.#isReadingEvents) client.end()
  }

  /** A cancelled request is owed no answer. From 2026-07-28 on, the id could be another client's. */
  withdraw(id: string): void {
    if (!this.#isStateless) this.#client.waiting.delete(id)
  }

  stop(reason: string): void {
    this.#fail(reason)
    this.#cancellation.cancel()
    setImmediate(() => this.#client.abort())
  }

  get #acceptsStream(): boolean {
    return /text\/event-stream|\*\/\*/.test(this.#incoming.request.headers.accept ?? '*/*')
  }

  #sendWhole(bytes: Buffer): void {
    const { status = 200, headers, encoded } = this.#head ?? {}
    if (bytes === encoded?.plain)
      this.#client.whole(status, encoded.raw, { ...headers, 'content-encoding': encoded.encoding })
    else this.#client.whole(status, bytes, headers)
  }

  async #exchange({ bytes }: Frame): Promise<void> {
    const { request, query, body: original } = this.#incoming
    const { upstream, session, connection, mirrors } = this.#owner
    const { method = 'GET' } = request
    const headers = requestHeaders(request.headers)
    // Another type or charset would have the upstream read other text than was judged.
    if (bytes.length > 0 && session.relay.isStrict) headers['content-type'] = 'application/json'
    if (bytes !== original) mirrorEdit(headers, mirrors, original, bytes)
    const withQuery = () =>
      new URL(upstream.url.search ? `${upstream.url.search}&${query.slice(1)}` : query, upstream.url)
    const url = this.#stream ? connection?.endpoint : query ? withQuery() : undefined
    const body = bytes.length > 0 || method === 'POST' ? bytes : undefined
    const trace = { recorder: session.recorder, ids: this.#ids, channel: this.#channel }
    const isOptional =
      method !== 'POST' && headers['mcp-session-id'] !== undefined && !headers['last-event-id']
    const reply = await upstream.send(
      { method, url, headers, body, cancellation: this.#cancellation, isOptional },
      trace,
    )
    if (reply.signInProblem && this.#client.isOpen) this.#owner.warn(reply.signInProblem)
    this.#client.source = reply
    this.#followSession(reply)
    if (reply.isEventStream) return this.#relayEvents(reply)
    const isPlainJson =
      reply.status === 200 &&
      reply.mediaType === 'application/json' &&
      !isEncoded(reply.headers['content-encoding'])
    const isRead = session.relay.watches('server') || this.#teachesHeaders
    if (!isPlainJson || isRead) return this.#relayWhole(reply)
    const short = await streamIfLong(reply, this.#client, trace)
    if (short) this.#relayBody(reply, short)
  }

  get #teachesHeaders(): boolean {
    return this.#isStateless && this.#method === 'tools/list'
  }

  #fromUpstream(frame: Frame): void {
    const { waiting } = this.#client
    if (waiting.size > 0)
      for (const message of messagesOf(frame))
        if (message.kind === 'response' && waiting.has(message.id)) this.#answered.add(message.id)
    const list = this.#teachesHeaders ? readFrame(frame.bytes.toString()) : undefined
    if (list?.kind === 'response') this.#owner.mirrors.learn(list.value.result)
    frame.isOnCommonStream = this.#incoming.request.method === 'GET'
    this.#owner.session.relay.message(frame)
  }

  #followSession({ headers, isOk, status }: UpstreamReply): void {
    const { method, headers: asked } = this.#incoming.request
    if (this.#method === 'initialize' && headers['mcp-session-id'])
      this.#owner.sessionBegan(headers['mcp-session-id'])
    if (!asked['mcp-session-id'] || this.#isStateless) return
    if (method === 'DELETE' && isOk) this.#owner.finish('The client ended the session.')
    else if (method === 'POST' && status === 404) this.#owner.finish(`${WORDS.sessionEnded}.`)
  }

  async #relayEvents(reply: UpstreamReply): Promise<void> {
    const client = this.#client
    const onEvent = (event: SseEvent) => {
      const bytes = messageIn(event)
      this.#isResumable ||=
        Boolean(event.id) && !this.#isStateless && this.#incoming.request.method === 'POST'
      if (bytes) this.#fromUpstream({ from: 'server', bytes, channel: this.#channel, event })
      else if (event.name !== 'endpoint') client.write(event.raw)
      else
        client.write(
          encodeEvent({ ...event, data: Buffer.from(this.#owner.connected(this, endpointOf(event, reply))) }),
        )
    }
    client.startStream(reply.status, forwardable(reply.headers))
    this.#isReadingEvents = true
    const failure = await reply.events(onEvent).then(
      () => undefined,
      (error: unknown) => error,
    )
    this.#isReadingEvents = false
    // With event ids the client resumes by itself, and its requests still stand.
    if (this.#isResumable && this.#answered.size === 0) return client.end()
    if (this.#isResumable) for (const id of this.#unanswered()) client.waiting.delete(id)
    else if (failure) throw failure
    if (this.#unanswered().length > 0) throw reply.complaint(WORDS.noAnswer)
    if (client.waiting.size === 0) client.end()
  }

  async #relayWhole(reply: UpstreamReply): Promise<void> {
    const encoding = reply.headers['content-encoding']
    if (!isEncoded(encoding)) return this.#relayBody(reply, await reply.whole())
    const raw: Buffer[] = []
    const plain = await reply.whole((chunk) => raw.push(chunk))
    this.#relayBody(reply, plain, { plain, raw: joinChunks(raw), encoding })
  }

  #relayBody(reply: UpstreamReply, bytes: Buffer, encoded?: Encoded): void {
    const { status } = reply
    const headers = forwardable(reply.headers)
    const frame: Frame = { from: 'server', bytes, channel: this.#channel }
    const isMessage = messagesOf(frame).length > 0
    if (!isMessage && this.#owner.session.relay.withholds(frame)) throw new Error(UNREADABLE_LIST)
    const isAccepted = reply.isOk && (this.#stream !== undefined || status === 202)
    // A 4xx status tells a client to sign in, start again or fall back, so it stays.
    const isClientError = status >= 400 && status < 500
    if (this.#client.isStreaming) {
      if (isMessage) this.#fromUpstream(frame)
      if (this.#unanswered().length > 0) throw reply.refusal(bytes)
      return
    }
    if (!isMessage && !isAccepted && this.#ids.length > 0) {
      if (!isClientError) throw reply.refusal(bytes)
      if (reply.mediaType === 'text/html' && !this.#stream) {
        this.#head = { status, headers: { ...headers, 'content-type': 'application/json' } }
        throw reply.refusal(bytes)
      }
    }
    this.#head = { status, headers, encoded }
    if (isMessage && !this.#stream) this.#fromUpstream(frame)
    else this.#sendWhole(bytes)
    if (!reply.isOk) this.#record('error', reply.refusal(bytes).message)
  }

  get #waiting(): Set<string> {
    return (this.#stream ?? this).#client.waiting
  }

  /** The ids that wait for an answer which has not come from the upstream. */
  #unanswered(): string[] {
    const ids = this.#stream ? this.#ids : [...this.#waiting]
    return ids.filter((id) => this.#waiting.has(id) && !this.#answered.has(id))
  }

  /** Settles calls that end with no JSON-RPC answer. */
  #record(status: 'error' | 'cancelled', problem: string): void {
    for (const id of this.#unanswered()) {
      this.#waiting.delete(id)
      this.#owner.session.recorder.event({ type: 'outcome', id, channel: this.#channel, status, problem })
    }
  }

  #fail(cause: string): void {
    const client = this.#client
    if (!client.isOpen) return
    if (this.#ids.length > 0 || !client.hasBegun || client.waiting.size > 0) this.#owner.warn(cause)
    if (client.hasBegun && !client.isStreaming) {
      this.#record('error', cause)
      return client.abort()
    }
    const ids = this.#unanswered()
    if (ids.length > 1 && !this.#stream) client.startStream()
    for (const id of ids) this.#owner.session.relay.fail(id, cause, this.#channel)
    // What still waits is with a stage, and ends the response when it comes.
    if (client.waiting.size > 0) return
    if (client.hasBegun) client.end()
    else if (ids.length > 0) client.whole(202, EMPTY, {})
    else client.whole(502, errorResponse('null', ERROR_CODES.serverFailed, `Sluice: ${cause}`))
  }
}
