// The server's side of `sluice --upstream URL`: keeps each request from a stdio client until it has an answer,
// be that the upstream's or an error that says why there is none.
import { messageOf } from '../../../shared/errors.ts'
import { keepItems, setAt } from '../../protocol/edit.ts'
import { messagesIn } from '../../protocol/envelope.ts'
import { lineEndingOf } from '../../protocol/line-framer.ts'
import { idAt, objectOr, readFrame, type Message, type Response } from '../../protocol/message.ts'
import type { Log } from '../../system/log.ts'
import type { Session } from '../context.ts'
import { UpstreamError, WORDS } from '../http/causes.ts'
import type { Upstream } from '../http/upstream.ts'
import { messagesOf, type Frame } from '../stage.ts'
import { Link } from './link.ts'
import { Post } from './post.ts'

/** Each takes a connection, so further requests wait their turn. */
const MOST_AT_ONCE = 256
const HANDSHAKE = new Set<unknown>(['initialize', 'notifications/initialized'])

export class Bridge {
  readonly link: Link
  readonly #session: Session
  readonly #log: Log
  readonly #open = new Set<Post>()
  readonly #queue: Post[] = []
  /** The handshake step that the queue waits for. */
  #blocker: Post | undefined
  #sending = 0
  #ownRequests = 0

  constructor(upstream: Upstream, session: Session, log: Log) {
    this.#session = session
    this.#log = log
    this.link = new Link(upstream, session.recorder, {
      receive: (bytes, post) => this.#receive(bytes, post),
      withholds: (bytes) => session.relay.withholds({ from: 'server', bytes }),
      refuse: (post, error) => this.#refuse(post, error),
      ask: (body) => this.#ask(body),
      lose: (cause) => {
        for (const post of this.#open) if (!this.#queue.includes(post)) this.#fail(post, cause)
      },
    })
  }

  send(frame: Frame): void {
    const body = frame.bytes.subarray(0, frame.bytes.length - lineEndingOf(frame.bytes).length)
    const post = new Post(body, messagesOf(frame))
    if (post.messages.length === 0 && body.toString().trim() === '') return
    if (post.method === 'notifications/cancelled' && !this.#cancel(post.messages[0])) return
    this.#open.add(post)
    // An answer or a cancellation must never queue behind the calls that wait for it.
    const isUrgent =
      post.method === undefined ||
      (post.requests.length === 0 && !this.#blocker && !HANDSHAKE.has(post.method))
    if (isUrgent) return void this.#deliver(post)
    this.#queue.push(post)
    this.#advance()
  }

  /** Resolves when nothing waits but subscriptions, which never end by themselves. */
  async idle(): Promise<void> {
    await Promise.all(
      [...this.#open].filter(({ method }) => method !== 'subscriptions/listen').map(({ settled }) => settled),
    )
  }

  /** Gives up on all that still waits. */
  abandon(): void {
    this.#queue.length = 0
    for (const post of this.#open) {
      post.waiting.clear()
      post.cancellation.cancel()
    }
  }

  #advance(): void {
    while (!this.#blocker && this.#sending < MOST_AT_ONCE) {
      const post = this.#queue.shift()
      if (!post) return
      if (HANDSHAKE.has(post.method)) this.#blocker = post
      this.#sending++
      void post.settled.then(() => {
        this.#sending--
        if (this.#blocker === post) this.#blocker = undefined
        this.#advance()
      })
      void this.#deliver(post)
    }
  }

  async #deliver(post: Post): Promise<void> {
    try {
      await this.link.deliver(post)
      if (post.waiting.size === 0) this.#settle(post)
    } catch (error) {
      this.#fail(post, error)
    }
  }

  /** Gives whether the notification itself should still be sent. */
  #cancel(notification: Message | undefined): boolean {
    const id = notification && idAt(notification, 'params', 'requestId')
    const post = [...this.#open].find(({ waiting }) => id !== undefined && waiting.has(id))
    if (!post || id === undefined) return !this.link.isStateless
    post.waiting.delete(id)
    if (post.waiting.size > 0) return true
    const place = this.#queue.indexOf(post)
    if (place >= 0) this.#queue.splice(place, 1)
    // From 2026-07-28 on, closing the response is the cancellation. Before, it only frees the connection.
    post.cancellation.cancel()
    this.#settle(post)
    return place < 0 && !post.isStateless
  }

  #receive(bytes: Buffer, carrier: Post | undefined): void {
    const { recorder, relay } = this.#session
    const frame: Frame = { from: 'server', bytes, messages: messagesIn(bytes) }
    recorder.message('server', bytes)
    let isForClient = messagesOf(frame).length > 0
    for (const message of messagesOf(frame)) {
      const [within, another] = message.kind === 'request' && carrier ? carrier.waiting : []
      if (message.kind === 'request' && within !== undefined && another === undefined)
        recorder.event({ type: 'nested', id: message.id, within })
      const post = message.kind === 'response' ? this.#askerOf(message, carrier) : undefined
      if (!post || message.kind !== 'response') continue
      post.waiting.delete(message.id)
      if (post.isStateless && post.method === 'tools/list') this.#learnTools(frame, post)
      else post.outcome = message
      if (post.method === 'initialize') this.link.handshakeAnswered(message)
      if (post.isOwn) isForClient = false
      if (post.waiting.size === 0) this.#settle(post)
    }
    if (isForClient) relay.pass(frame)
  }

  #askerOf({ id }: Response, carrier: Post | undefined): Post | undefined {
    if (carrier?.waiting.has(id)) return carrier
    for (const post of this.#open) if (post.waiting.has(id)) return post
    return undefined
  }

  /** As the HTTP client, the bridge must hide a tool whose headers it could not write. */
  #learnTools(frame: Frame, post: Post): void {
    const whole = readFrame(frame.bytes.toString())
    if (whole.kind !== 'response') return
    post.outcome = whole
    const invalid = this.link.mirrors.learn(whole.value.result)
    if (invalid.size === 0 || post.isOwn) return
    for (const problem of invalid.values())
      this.#session.recorder.note(`${problem} It was left out of the list.`)
    frame.bytes = keepItems(frame.bytes, ['result', 'tools'], (index) => !invalid.has(index))
    frame.messages = undefined
  }

  /** The upstream's error names no request, so each that waits gets it under its own id. */
  #refuse(post: Post, error: Response): void {
    if (post.isOwn || post.waiting.size === 0)
      throw new UpstreamError(`${WORDS.refused} ${JSON.stringify(objectOr(error.value.error).message)}.`)
    for (const id of post.waiting) this.#session.relay.answer(setAt(Buffer.from(error.text), ['id'], id))
    post.waiting.clear()
  }

  #fail(post: Post, error: unknown): void {
    const isNews = this.#open.has(post) && !post.cancellation.isCancelled
    const ids = [...post.waiting]
    post.waiting.clear()
    if (isNews && post.isOwn) {
      post.outcome = new UpstreamError(messageOf(error))
      for (const id of ids)
        this.#session.recorder.event({ type: 'outcome', id, status: 'error', problem: messageOf(error) })
    } else if (isNews) {
      this.#log.warn(messageOf(error))
      for (const id of ids) this.#session.relay.fail(id, messageOf(error))
      if (ids.length === 0) this.#session.recorder.note(`${WORDS.undelivered} ${messageOf(error)}`)
    }
    post.cancellation.cancel()
    this.#settle(post)
  }

  #settle(post: Post): void {
    this.#open.delete(post)
    post.settle()
  }

  /** Sends a message of Sluice's own, under an id of its own if it is a request. */
  async #ask(template: Buffer): Promise<Response | undefined> {
    const isRequest = messagesIn(template)[0]?.kind === 'request'
    const body = isRequest ? setAt(template, ['id'], `"sluice-${++this.#ownRequests}"`) : template
    const post = new Post(body, messagesIn(body), true)
    this.#session.recorder.message('sluice', body)
    this.#open.add(post)
    void this.#deliver(post)
    await post.settled
    if (post.outcome instanceof Error) throw post.outcome
    return post.outcome
  }
}
