// The bridge's conversation with the upstream: which transport it speaks, and the session, if there is one.
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../../shared/errors.ts'
import type { Recorder } from '../../journal/recorder.ts'
import { failureOf } from '../../protocol/describe.ts'
import {
  ERROR_CODES,
  errorCodeOf,
  INITIALIZED,
  messagesIn,
  statelessVersionOf,
} from '../../protocol/envelope.ts'
import { objectOr, stringOr, type Message, type Response } from '../../protocol/message.ts'
import { MirroredHeaders } from '../../protocol/mirrored-headers.ts'
import { VERSION } from '../../system/version.ts'
import { ENCODINGS } from '../http/body.ts'
import { Cancellation } from '../http/cancellation.ts'
import { UpstreamError, WORDS } from '../http/causes.ts'
import type { UpstreamReply } from '../http/upstream-reply.ts'
import type { HeaderMap, Upstream } from '../http/upstream.ts'
import type { Post } from './post.ts'
import { SpeaksSse, Streams } from './streams.ts'
import { UNREADABLE_LIST } from '../stage.ts'
import { listTools } from './tool-list.ts'

const COMMON_HEADERS = { 'accept-encoding': ENCODINGS.join(', '), 'user-agent': `sluice/${VERSION}` }
const POST_HEADERS = {
  accept: 'application/json, text/event-stream',
  'content-type': 'application/json',
  ...COMMON_HEADERS,
}
const OPENING_MS = 1000
const GOODBYE_MS = 1500
const MOST_LISTEN_RETRIES = 10

/** These say that the server read the request, so it knew the session. */
const ABOUT_THE_REQUEST = new Set<unknown>([ERROR_CODES.unknownMethod, ERROR_CODES.invalidParams, -32_603])

/** Some servers answer 400, not 404, for a session that they do not know. */
const isSessionUnknown = (status: number, body: Buffer, error: Message | undefined) =>
  !ABOUT_THE_REQUEST.has(errorCodeOf(error)) &&
  (status === 404 || (status === 400 && /session/i.test(body.toString('utf8', 0, 1000))))

export interface LinkPorts {
  /** `carrier` is the post on whose response the message came. */
  receive(bytes: Buffer, carrier: Post | undefined): void
  /** Whether a stage would keep this body from the client, so that no error may quote it. */
  withholds(bytes: Buffer): boolean
  /** Takes an error that names no request. */
  refuse(post: Post, error: Response): void
  /** Sends a message of Sluice's own. */
  ask(body: Buffer): Promise<Response | undefined>
  /** Nothing that has been sent will be answered. */
  lose(cause: unknown): void
}

export class Link {
  readonly mirrors = new MirroredHeaders()
  readonly streams: Streams
  /** The client's latest request named its own revision. */
  isStateless = false
  /** A new session has taken the place of one that the upstream forgot. */
  onRenewed = (): void => {}
  readonly #upstream: Upstream
  readonly #recorder: Recorder
  readonly #ports: LinkPorts
  #transport: 'http' | 'sse' | undefined
  #version: string | undefined
  #statelessVersion: string | null = null
  #sessionId: string | undefined
  /** The client's `initialize`, for starting again when the upstream has forgotten the session. */
  #handshake: Buffer | undefined
  #isExpired = false
  #renewal: Promise<void> | undefined
  #endpoint: Promise<URL> | undefined
  /** Ends the standing stream: the optional one, or that of HTTP+SSE. */
  #standing: Cancellation | undefined
  /** Resolves when the optional stream is given up. */
  #listening: Promise<void> | undefined
  #shouldListen = false
  #listenRetries = 0

  constructor(upstream: Upstream, recorder: Recorder, ports: LinkPorts) {
    this.#upstream = upstream
    this.#recorder = recorder
    this.#ports = ports
    this.streams = new Streams({
      receive: (bytes, carrier) => ports.receive(bytes, carrier),
      get: (lastEventId, cancellation, ids, isOptional) => {
        const resuming = lastEventId
          ? { 'last-event-id': Buffer.from(lastEventId).toString('latin1') }
          : undefined
        const headers = {
          accept: 'text/event-stream',
          ...COMMON_HEADERS,
          ...this.#sessionHeaders(),
          ...resuming,
        }
        return upstream.send({ method: 'GET', headers, cancellation, isOptional }, { recorder, ids })
      },
    })
  }

  get hasSession(): boolean {
    return this.#sessionId !== undefined || this.#transport === 'sse'
  }

  /** Resolves when the post is answered, or will be on a standing stream. Rejects with why it will not. */
  async deliver(post: Post, isRetry = false): Promise<void> {
    if (post.requests.length > 0 && !post.isOwn) this.isStateless = post.isStateless
    if (post.method === 'initialize' && !post.isOwn) this.#beginSession(post.body)
    else if (this.#isExpired && !post.isOwn && !post.isStateless && post.method)
      await post.cancellation.race(this.#renew())

    const sessionId = this.#sessionId
    const isSse = this.#transport === 'sse' || this.#upstream.isSse
    const url = isSse ? await post.cancellation.race(this.#connect()) : undefined
    const { body, cancellation } = post
    const trace = { recorder: this.#recorder, ids: [...post.waiting] }
    const reply = await this.#upstream.send(
      { method: 'POST', url, headers: this.#headersFor(post), body, cancellation },
      trace,
    )
    if (!reply.isOk) return this.#refused(post, reply, sessionId, isRetry)
    if (url) return reply.discard()

    const isFirst = !this.#transport && post.method === 'initialize'
    this.#transport = 'http'
    if (post.method === 'initialize') this.#sessionId = reply.headers['mcp-session-id']?.toString()
    const opening =
      post.method === 'notifications/initialized' || this.#shouldListen ? this.#listen() : undefined
    if (post.requests.length === 0) {
      reply.discard()
      // A server drops what it would send on the optional stream while that is not open, so calls wait for it.
      return opening && Promise.race([opening, sleep(OPENING_MS, undefined, { ref: false })])
    }
    if (reply.isEventStream)
      return isFirst ? this.#followFirst(post, reply) : this.streams.follow(post, reply)
    const answer = await reply.whole()
    // Some servers accept a request, and answer it on the optional stream.
    if (answer.length === 0 && reply.status === 202) await Promise.race([post.settled, this.#listening])
    this.#take(post, reply, answer)
  }

  handshakeAnswered(response: Response): void {
    const version = stringOr(objectOr(response.value.result).protocolVersion)
    this.#version = version && /^[!-~]+$/.test(version) ? version : undefined
  }

  /** Ends the session, if the upstream keeps one. */
  async close(): Promise<void> {
    this.#endStanding()
    if (this.#sessionId === undefined) return
    const request = {
      method: 'DELETE',
      isOptional: true,
      headers: { ...COMMON_HEADERS, ...this.#sessionHeaders() },
    }
    const goodbye = this.#upstream
      .send(request, { recorder: this.#recorder, ids: [] })
      .then((reply) => reply.discard())
    await Promise.race([goodbye.catch(() => {}), sleep(GOODBYE_MS, undefined, { ref: false })])
  }

  #beginSession(handshake: Buffer): void {
    this.#handshake = handshake
    this.#isExpired = false
    this.#sessionId = this.#version = undefined
  }

  #sessionHeaders(): HeaderMap {
    return {
      ...(this.#sessionId !== undefined && { 'mcp-session-id': this.#sessionId }),
      ...(this.#version !== undefined && { 'mcp-protocol-version': this.#version }),
    }
  }

  #headersFor({ isStateless, requests: [request], messages: [first], method }: Post): HeaderMap {
    if (isStateless && request) {
      this.#statelessVersion = statelessVersionOf(request)
      return { ...POST_HEADERS, ...this.mirrors.headersFor(request) }
    }
    const version = statelessVersionOf(first) ?? (this.isStateless ? this.#statelessVersion : null)
    if (version && method) return { ...POST_HEADERS, 'mcp-protocol-version': version, 'mcp-method': method }
    return method === 'initialize' ? POST_HEADERS : { ...POST_HEADERS, ...this.#sessionHeaders() }
  }

  /** Some HTTP+SSE servers open their stream whatever the method, and never read the message. */
  async #followFirst(post: Post, reply: UpstreamReply): Promise<void> {
    try {
      await this.streams.follow(post, reply, ({ name }) => {
        if (name === 'endpoint' && post.waiting.size > 0) throw new SpeaksSse('The upstream speaks HTTP+SSE.')
      })
    } catch (error) {
      if (!(error instanceof SpeaksSse)) throw error
      this.#transport = this.#sessionId = undefined
      await post.cancellation.race(this.#connect())
      await this.deliver(post, true)
    }
  }

  /** Hands on a whole body, which should answer the post. */
  #take(post: Post, reply: UpstreamReply, body: Buffer): void {
    const [first] = !reply.isOk || body.length < 4096 ? messagesIn(body) : []
    const isStrayError =
      first?.kind === 'response' && errorCodeOf(first) !== undefined && !post.waiting.has(first.id)
    if (reply.signInProblem) throw reply.refusal(body)
    if (isStrayError) return this.#ports.refuse(post, first)
    // A page is not recorded, since it may repeat the request's credentials.
    const isMessage =
      first ?? (reply.isOk && body.length > 0 && (reply.mediaType.includes('json') || messagesIn(body)[0]))
    if (isMessage) this.#ports.receive(body, post)
    if (post.waiting.size > 0 && this.#ports.withholds(body)) throw new UpstreamError(UNREADABLE_LIST)
    if (post.waiting.size > 0 || (!reply.isOk && post.requests.length === 0)) throw reply.refusal(body)
  }

  async #refused(
    post: Post,
    reply: UpstreamReply,
    sessionId: string | undefined,
    isRetry: boolean,
  ): Promise<void> {
    const body = await reply.whole()
    const [error] = messagesIn(body)
    const { status } = reply
    const [request] = post.requests
    if (isRetry || post.isOwn) return this.#take(post, reply, body)

    if (
      sessionId !== undefined &&
      !post.isStateless &&
      post.method &&
      isSessionUnknown(status, body, error)
    ) {
      if (this.#sessionId === sessionId) this.#expire()
      this.#recorder.note(
        `The upstream has forgotten the session, and refused ${post.method}. It is sent again in a new one.`,
      )
      return this.deliver(post, true)
    }
    if (
      post.isStateless &&
      request?.method === 'tools/call' &&
      errorCodeOf(error) === ERROR_CODES.headerMismatch
    ) {
      this.#recorder.note(
        `The upstream refused the call's headers. It is sent again after listing the tools.`,
      )
      await post.cancellation.race(listTools(request, (list) => this.#ports.ask(list)))
      return this.deliver(post, true)
    }
    const isWrongDoor = status === 404 || status === 405 || (status === 400 && post.method === 'initialize')
    if (!this.#transport && !post.isStateless && isWrongDoor) {
      const failure = await this.#connect().then(() => undefined, messageOf)
      if (failure === undefined) return this.deliver(post, true)
      const { message } = reply.refusal(body)
      const second = failure === message ? ', with the same answer.' : `. ${failure}`
      if (!error) throw new UpstreamError(`${message} HTTP+SSE was tried too${second}`)
    }
    this.#take(post, reply, body)
  }

  #expire(): void {
    this.#isExpired = this.#handshake !== undefined
    this.#sessionId = undefined
    this.#endStanding()
  }

  /** Repeats the client's handshake, once for all that wait. The client sees none of it. */
  #renew(): Promise<void> {
    const repeat = async (handshake: Buffer) => {
      const answer = await this.#ports.ask(handshake)
      const failure = answer && failureOf(answer)
      if (failure !== undefined)
        throw new UpstreamError(`${WORDS.sessionEnded}, and refused a new one: ${failure}`)
      await this.#ports.ask(Buffer.from(INITIALIZED))
      this.#isExpired = false
      this.onRenewed()
    }
    if (this.#handshake) this.#renewal ??= repeat(this.#handshake).finally(() => (this.#renewal = undefined))
    return this.#renewal ?? Promise.resolve()
  }

  /** Resolves when the upstream has answered the first attempt. */
  #listen(): Promise<void> {
    let onAnswered = () => {}
    const answered = new Promise<void>((resolve) => (onAnswered = resolve))
    this.#endStanding()
    const standing = (this.#standing = new Cancellation())
    this.#listening = this.streams.listen(standing, onAnswered).then((isWorthRetrying) => {
      if (this.#standing !== standing) return
      this.#standing = undefined
      // The next answer from the upstream shows that it is back.
      this.#shouldListen = isWorthRetrying && ++this.#listenRetries <= MOST_LISTEN_RETRIES
    })
    return answered
  }

  #connect(): Promise<URL> {
    if (this.#endpoint) return this.#endpoint
    const standing = (this.#standing = new Cancellation())
    const onEnd = (cause: unknown) => {
      if (this.#standing !== standing) return
      this.#expire()
      this.#ports.lose(cause)
    }
    this.#endpoint = this.streams.connect(standing, onEnd).then(
      (endpoint) => {
        if (!this.#transport) this.#recorder.event({ type: 'transport', transport: 'sse' })
        this.#transport = 'sse'
        return endpoint
      },
      (error: unknown) => {
        this.#endStanding()
        throw error
      },
    )
    return this.#endpoint
  }

  #endStanding(): void {
    const standing = this.#standing
    this.#standing = this.#endpoint = undefined
    this.#shouldListen = false
    standing?.cancel()
  }
}
