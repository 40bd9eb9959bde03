import type { IncomingHttpHeaders } from 'node:http'
import { messageOf } from '../../../shared/errors.ts'
import {
  ERROR_CODES,
  errorResponse,
  methodOf,
  requestsAmong,
  statelessVersionOf,
} from '../../protocol/envelope.ts'
import { encodeEvent, messageIn, type SseEvent } from '../../protocol/sse.ts'
import type { Session } from '../context.ts'
import { ENCODINGS, isEncoded, joinChunks } from '../http/body.ts'
import { Cancellation } from '../http/cancellation.ts'
import { endpointOf } from '../http/endpoint.ts'
import type { UpstreamReply } from '../http/upstream-reply.ts'
import type { HeaderMap, Upstream } from '../http/upstream.ts'
import { messagesOf, type Frame } from '../stage.ts'
import { ClientReply } from './client-reply.ts'
import { MESSAGES_PATH, type Incoming } from './listener.ts'

/** These describe one connection or one encoding of a body, and are set afresh for the next. */
const NOT_FORWARDED = new Set(
  'connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer transfer-encoding upgrade host expect content-length content-encoding alt-svc'.split(
    ' ',
  ),
)
/**
 * A JSON body is held back for this long, up to this size, and streamed after that. While nothing has gone out,
 * an upstream that hangs up can still be reported as a JSON-RPC error.
 */
const HOLD = { ms: 200, bytes: 256_000 }

export interface ForwardingOwner {
  readonly session: Session
  readonly upstream: Upstream
  readonly connection: { stream: Forwarding; endpoint: URL } | undefined
  warn(message: string): void
  sessionBegan(sessionId: string | string[]): void
  /** An HTTP+SSE stream has named its endpoint. Gives the one that the client should use instead. */
  connected(stream: Forwarding, endpoint: URL): string
  finish(reason: string): void
}

function forwardable(headers: IncomingHttpHeaders): HeaderMap {
  const named = headers.connection?.toLowerCase() ?? ''
  const kept: HeaderMap = {}
  for (const name in headers) {
    const value = headers[name]
    if (value !== undefined && !NOT_FORWARDED.has(name) && !named.split(/\s*,\s*/).includes(name))
      kept[name] = value
  }
  return kept
}

/** The upstream may use only the encodings that can be recorded. */
const readableEncodings = (accepted: string) =>
  accepted
    .split(/\s*,\s*/)
    .filter((item) => ENCODINGS.includes(item.split(';')[0] ?? ''))
    .join(', ') || 'identity'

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
  /** The head to send with a whole body, and that body as it came if it was compressed. */
  #head: { status: number; headers?: HeaderMap; encoded?: { plain: Buffer; raw: Buffer; encoding: string } } =
    { status: 200 }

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
      if (hungUp) this.#cancellation.cancel()
      // From 2026-07-28 on, hanging up is how a client cancels.
      if (hungUp && this.#isStateless) this.#record('cancelled', 'The client closed the connection.')
      onClose()
    })
  }

  toUpstream(frame: Frame): void {
    this.#exchange(frame).catch((error: unknown) => this.#fail(messageOf(error)))
  }

  toClient(frame: Frame): void {
    const client = this.#client
    const { bytes, event } = frame
    client.noteAnswers(frame)
    if (client.isStreaming)
      return client.write(bytes === event?.data ? event.raw : encodeEvent({ ...event, data: bytes }))
    const { status, headers, encoded } = this.#head
    if (bytes === encoded?.plain)
      client.whole(status, encoded.raw, { ...headers, 'content-encoding': encoded.encoding })
    else client.whole(status, bytes, headers)
  }

  stop(reason: string): void {
    this.#fail(reason)
    this.#cancellation.cancel()
    setImmediate(() => this.#client.abort())
  }

  async #exchange({ bytes }: Frame): Promise<void> {
    const { request, query } = this.#incoming
    const { upstream, session, connection } = this.#owner
    const { method = 'GET' } = request
    const headers = forwardable(request.headers)
    if (typeof headers['accept-encoding'] === 'string')
      headers['accept-encoding'] = readableEncodings(headers['accept-encoding'])
    const withQuery = () =>
      new URL(upstream.url.search ? `${upstream.url.search}&${query.slice(1)}` : query, upstream.url)
    const url = this.#stream ? connection?.endpoint : query ? withQuery() : undefined
    const body = bytes.length > 0 || method === 'POST' ? bytes : undefined
    const trace = { recorder: session.recorder, ids: this.#ids, channel: this.#channel }
    const reply = await upstream.send({ method, url, headers, body, cancellation: this.#cancellation }, trace)
    this.#client.source = reply
    this.#followSession(reply)
    if (reply.isEventStream) return this.#relayEvents(reply)
    const isPlainJson =
      reply.status === 200 &&
      reply.mediaType === 'application/json' &&
      !isEncoded(reply.headers['content-encoding'])
    return isPlainJson && !session.relay.watches('server') ? this.#relayJson(reply) : this.#relayWhole(reply)
  }

  #followSession({ headers, isOk, status }: UpstreamReply): void {
    const { method, headers: asked } = this.#incoming.request
    if (this.#method === 'initialize' && headers['mcp-session-id'])
      this.#owner.sessionBegan(headers['mcp-session-id'])
    if (!asked['mcp-session-id'] || this.#isStateless) return
    if (method === 'DELETE' && isOk) this.#owner.finish('The client ended the session.')
    else if (method === 'POST' && status === 404) this.#owner.finish('The upstream ended the session.')
  }

  async #relayEvents(reply: UpstreamReply): Promise<void> {
    const client = this.#client
    let isResumable = false
    const onEvent = (event: SseEvent) => {
      const bytes = messageIn(event)
      isResumable ||= Boolean(event.id) && !this.#isStateless && this.#incoming.request.method === 'POST'
      if (bytes) this.#owner.session.relay.message({ from: 'server', bytes, channel: this.#channel, event })
      else if (event.name !== 'endpoint') client.write(event.raw)
      else
        client.write(
          encodeEvent({ ...event, data: Buffer.from(this.#owner.connected(this, endpointOf(event, reply))) }),
        )
    }
    client.startStream(reply.status, forwardable(reply.headers))
    const failure = await reply.events(onEvent).then(
      () => undefined,
      (error: unknown) => error,
    )
    // With event ids the client resumes by itself, and its requests still stand.
    if (isResumable) return client.end()
    if (failure) throw failure
    if (client.waiting.size > 0) throw reply.complaint('ended its stream without an answer')
    client.end()
  }

  async #relayJson(reply: UpstreamReply): Promise<void> {
    const { recorder } = this.#owner.session
    const client = this.#client
    const length = Number(reply.headers['content-length'] ?? Infinity)
    const held: Buffer[] = []
    let size = 0
    const release = () => {
      // The chunk that completes a body waits until the message is on record as whole.
      if (size >= length || held.length === 0) return
      if (!client.hasBegun)
        client.head(reply.status, {
          ...forwardable(reply.headers),
          ...(length < Infinity && { 'content-length': length }),
        })
      for (const chunk of held) recorder.piece(chunk, this.#channel)
      client.write(held.splice(0))
    }
    let timer: NodeJS.Timeout | undefined
    await reply
      .chunks((chunk) => {
        held.push(chunk)
        size += chunk.length
        if (client.hasBegun || size > HOLD.bytes) release()
        else if (size < length) timer ??= setTimeout(release, HOLD.ms)
      })
      .finally(() => clearTimeout(timer))
    if (!client.hasBegun) return this.#relayBody(reply, joinChunks(held))
    recorder.message('server', joinChunks(held), this.#channel)
    client.waiting.clear()
    client.write(held)
    client.end()
  }

  async #relayWhole(reply: UpstreamReply): Promise<void> {
    const encoding = reply.headers['content-encoding']
    if (!isEncoded(encoding)) return this.#relayBody(reply, await reply.whole())
    const raw: Buffer[] = []
    const plain = await reply.whole((chunk) => raw.push(chunk))
    this.#relayBody(reply, plain, { plain, raw: joinChunks(raw), encoding })
  }

  #relayBody(
    reply: UpstreamReply,
    bytes: Buffer,
    encoded?: { plain: Buffer; raw: Buffer; encoding: string },
  ): void {
    const { status } = reply
    const headers = forwardable(reply.headers)
    const frame: Frame = { from: 'server', bytes, channel: this.#channel }
    const isMessage = messagesOf(frame).length > 0
    const isAccepted = reply.isOk && (this.#stream !== undefined || bytes.length === 0)
    if (!isMessage && !isAccepted && this.#ids.length > 0) {
      // A 4xx status tells a client to sign in, start again or fall back, so it stays.
      const isClientError = status >= 400 && status < 500
      if (!isClientError) throw reply.refusal(bytes)
      if (reply.mediaType === 'text/html' && !this.#stream) {
        this.#head = { status, headers: { ...headers, 'content-type': 'application/json' } }
        throw reply.refusal(bytes)
      }
    }
    this.#head = { status, headers, encoded }
    if (isMessage && !this.#stream) this.#owner.session.relay.message(frame)
    else this.toClient(frame)
    if (!reply.isOk) this.#record('error', reply.refusal(bytes).message)
  }

  /** The ids that this request leaves unanswered, which it gives up. */
  #takeWaiting(): string[] {
    const waiting = this.#stream ? this.#stream.#client.waiting : this.#client.waiting
    return (this.#stream ? this.#ids : [...waiting]).filter((id) => waiting.delete(id))
  }

  /** Settles calls that end with no JSON-RPC answer. */
  #record(status: 'error' | 'cancelled', problem: string): void {
    for (const id of this.#takeWaiting())
      this.#owner.session.recorder.event({ type: 'outcome', id, channel: this.#channel, status, problem })
  }

  #fail(cause: string): void {
    const client = this.#client
    if (!client.isOpen) return
    if (this.#ids.length > 0 || !client.hasBegun || client.waiting.size > 0) this.#owner.warn(cause)
    if (client.hasBegun && !client.isStreaming) {
      this.#record('error', cause)
      return client.abort()
    }
    const ids = this.#takeWaiting()
    if (ids.length > 1 && !this.#stream) client.startStream()
    for (const id of ids) this.#owner.session.relay.fail(id, cause, this.#channel)
    if (client.hasBegun) client.end()
    else if (ids.length > 0) client.whole(202, Buffer.alloc(0), {})
    else client.whole(502, errorResponse('null', ERROR_CODES.serverFailed, `Sluice: ${cause}`))
  }
}
