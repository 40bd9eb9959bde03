// HTTP to HTTP and SSE to SSE: finds each request's conversation, and leaves the rest to `Forwarding`.
import { cancelledBy, methodOf, statelessVersionOf } from '../../protocol/envelope.ts'
import { MirroredHeaders } from '../../protocol/mirrored-headers.ts'
import { startSession, type ProxyContext, type Session } from '../context.ts'
import type { Upstream } from '../http/upstream.ts'
import { messagesOf, type Frame } from '../stage.ts'
import { clientKey, Conversations, newKey, sessionKey, type Conversation } from './conversations.ts'
import { Forwarding, type ForwardingOwner } from './forwarding.ts'
import { MESSAGES_PATH, refuse, type Handler, type Incoming, type ListenOptions } from './listener.ts'
import { OwnPosts } from './own-posts.ts'

/** Each holds a journal file open. */
const MOST_CONVERSATIONS = 500

class ProxiedConversation implements Conversation, ForwardingOwner {
  readonly session: Session
  readonly upstream: Upstream
  readonly mirrors: MirroredHeaders
  readonly ended: Promise<void>
  idleSince: number | undefined
  hasSessionId = false
  /** Of HTTP+SSE: the stream that carries all answers, and where the upstream takes messages. */
  connection: ForwardingOwner['connection']
  readonly #table: Conversations<ProxiedConversation>
  readonly #forwardings = new Map<number | undefined, Forwarding>()
  readonly #ownPosts = new OwnPosts(this)
  readonly #context: ProxyContext
  /** The channel of the client's last GET, which takes what Sluice says unasked. */
  #standing: number | undefined
  #onEnded = () => {}
  #closeReason: string | undefined

  constructor(
    context: ProxyContext,
    { upstream, mirrors }: Pick<ForwardingOwner, 'upstream' | 'mirrors'>,
    table: Conversations<ProxiedConversation>,
    facts: Parameters<typeof startSession>[1],
  ) {
    this.upstream = upstream
    this.mirrors = mirrors
    this.#table = table
    this.#context = context
    this.ended = new Promise((resolve) => (this.#onEnded = resolve))
    this.session = startSession(context, facts, {
      client: (frame) => {
        const channel = this.#ownPosts.has(frame.channel) ? undefined : frame.channel
        const carrier = this.#forwardings.get(channel ?? this.#standing) ?? this.connection?.stream
        carrier?.toClient(frame)
      },
      server: (frame) =>
        frame.isOwn ? this.#ownPosts.send(frame) : this.#forwardings.get(frame.channel)?.toUpstream(frame),
    })
  }

  forward(incoming: Incoming, frame: Frame): void {
    const channel = (frame.channel = this.session.recorder.nextNumber())
    const forwarding = new Forwarding(this, incoming, frame, () => {
      this.#forwardings.delete(channel)
      if (this.connection?.stream === forwarding) this.finish('The event stream closed.')
      if (this.#forwardings.size > 0) return
      this.idleSince = performance.now()
      this.#endIfClosed()
    })
    for (const id of messagesOf(frame).map(cancelledBy))
      if (id !== undefined) for (const earlier of this.#forwardings.values()) earlier.withdraw(id)
    this.#forwardings.set(channel, forwarding)
    this.#ownPosts.learnFrom(incoming)
    if (incoming.request.method === 'GET') this.#standing = channel
    this.idleSince = undefined
    if (frame.bytes.length > 0) this.session.relay.message(frame)
    else forwarding.toUpstream(frame)
  }

  warn(message: string): void {
    this.#context.log.warn(message)
  }

  sessionBegan(sessionId: string | string[]): void {
    this.hasSessionId = true
    this.#table.name(this, sessionKey(sessionId))
  }

  connected(stream: Forwarding, endpoint: URL): string {
    const path = MESSAGES_PATH + newKey()
    this.connection = { stream, endpoint }
    this.#table.name(this, path)
    return path + endpoint.search
  }

  finish(reason: string): void {
    this.#closeReason ??= reason
    void this.session.relay.drain()
    this.#table.close(this, reason)
  }

  /** When the upstream has ended the session, what is still open may run out. When we stop, it may not. */
  close(reason: string): void {
    const isOurDoing = this.#closeReason === undefined
    this.#closeReason = reason
    if (isOurDoing) for (const forwarding of this.#forwardings.values()) forwarding.stop(reason)
    this.#endIfClosed()
  }

  #endIfClosed(): void {
    if (this.#closeReason === undefined || this.#forwardings.size > 0) return
    const ending = { reason: 'closed', message: this.#closeReason } as const
    this.#ownPosts.stop()
    void this.session.relay.close().then(() => {
      this.session.recorder.end(ending)
      this.#onEnded()
    })
  }
}

export class ReverseProxy implements Handler {
  readonly #table: Conversations<ProxiedConversation>
  readonly #upstream: Upstream
  /** The client key of each conversation that was found by one. A later handshake takes the key over. */
  readonly #clients = new Map<ProxiedConversation, string>()
  readonly #create: () => ProxiedConversation
  readonly #isOldTransport: boolean

  constructor(
    context: ProxyContext,
    upstream: Upstream,
    { transport, idleMs }: ListenOptions,
    listener: string,
  ) {
    this.#table = new Conversations(idleMs, MOST_CONVERSATIONS)
    this.#upstream = upstream
    this.#isOldTransport = transport === 'sse'
    const mirrors = new MirroredHeaders()
    this.#create = () =>
      new ProxiedConversation(context, { upstream, mirrors }, this.#table, {
        transport,
        upstream: upstream.url.href,
        listener,
      })
  }

  handle(incoming: Incoming): void {
    const frame: Frame = { from: 'client', bytes: incoming.body }
    if (incoming.path.startsWith(MESSAGES_PATH)) {
      const connected = this.#table.get(incoming.path)
      return connected
        ? connected.forward(incoming, frame)
        : refuse(incoming.response, 404, 'That event stream has closed. Connect again.')
    }
    const conversation = this.#conversationFor(incoming, frame)
    if (conversation) conversation.forward(incoming, frame)
    else refuse(incoming.response, 503, `${MOST_CONVERSATIONS} sessions are busy, which is the limit.`)
  }

  async close(): Promise<void> {
    await this.#table.closeAll()
    this.#upstream.close()
  }

  #conversationFor({ request }: Incoming, frame: Frame): ProxiedConversation | undefined {
    const [first] = messagesOf(frame)
    const sessionId = statelessVersionOf(first) === null ? request.headers['mcp-session-id'] : undefined
    if (this.#isOldTransport && request.method === 'GET' && sessionId === undefined)
      return this.#table.open(this.#create)
    const key = sessionId === undefined ? clientKey(request, first) : sessionKey(sessionId)
    const known =
      methodOf(first) === 'initialize' && sessionId === undefined ? undefined : this.#table.get(key)
    if (first && cancelledBy(first) !== undefined && sessionId === undefined) {
      // The call may be held in a conversation that a client with the same key began earlier.
      for (const [earlier, own] of this.#clients)
        if (own === key && earlier !== known && !earlier.hasSessionId)
          earlier.session.relay.pass({ ...frame })
    }
    const found = known ?? this.#table.open(this.#create, key)
    if (found && !known && sessionId === undefined) {
      this.#clients.set(found, key)
      void found.ended.then(() => this.#clients.delete(found))
    }
    return found
  }
}
