// What Sluice itself sends through the reverse proxy. It has no HTTP request of the client's, so it borrows the
// headers of the client's last one.
import { messageOf } from '../../../shared/errors.ts'
import { cancelledBy, statelessVersionOf } from '../../protocol/envelope.ts'
import { messageIn } from '../../protocol/sse.ts'
import { Cancellation } from '../http/cancellation.ts'
import { WORDS } from '../http/causes.ts'
import { messagesOf, type Frame } from '../stage.ts'
import { requestHeaders } from './forwarded-headers.ts'
import type { ForwardingOwner } from './forwarding.ts'
import type { Incoming } from './listener.ts'

const OF_ONE_REQUEST = /^mcp-(?:method|name|param-.*)$/

export class OwnPosts {
  readonly #owner: ForwardingOwner
  readonly #open = new Map<number | undefined, { cancellation: Cancellation; isStateless: boolean }>()
  #model = { headers: {}, query: '' }

  constructor(owner: ForwardingOwner) {
    this.#owner = owner
  }

  learnFrom({ request, query }: Incoming): void {
    if (request.method === 'POST') this.#model = { headers: request.headers, query }
  }

  has(channel: number | undefined): boolean {
    return this.#open.has(channel)
  }

  send(frame: Frame): void {
    const { channel } = frame
    const [message] = messagesOf(frame)
    const earlier = this.#open.get(channel)
    if (message && cancelledBy(message) !== undefined) {
      earlier?.cancellation.cancel()
      // From 2026-07-28 on, hanging up is the cancellation.
      if (earlier?.isStateless || !(earlier || this.#owner.connection)) return
    }
    const cancellation = new Cancellation()
    const id = message?.kind === 'request' ? message.id : undefined
    if (id) this.#open.set(channel, { cancellation, isStateless: statelessVersionOf(message) !== null })
    void this.#exchange(frame, id, cancellation)
      .catch((error: unknown) => {
        if (id && !cancellation.isCancelled) this.#owner.session.relay.fail(id, messageOf(error), channel)
      })
      .finally(() => id && this.#open.delete(channel))
  }

  stop(): void {
    for (const { cancellation } of this.#open.values()) cancellation.cancel()
  }

  async #exchange(frame: Frame, id: string | undefined, cancellation: Cancellation): Promise<void> {
    const { upstream, session, connection, mirrors } = this.#owner
    const { channel, bytes: body } = frame
    const [message] = messagesOf(frame)
    const headers = requestHeaders(this.#model.headers)
    for (const name in headers) if (OF_ONE_REQUEST.test(name)) delete headers[name]
    headers['content-type'] = 'application/json'
    if (message?.kind === 'request' && statelessVersionOf(message))
      Object.assign(headers, mirrors.headersFor(message))
    const { query } = this.#model
    const search = upstream.url.search ? `${upstream.url.search}&${query.slice(1)}` : query
    const url = connection?.endpoint ?? (query ? new URL(search, upstream.url) : undefined)
    const reply = await upstream.send(
      { method: 'POST', url, headers, body, cancellation },
      { recorder: session.recorder, ids: id ? [id] : [], channel },
    )
    if (!id || (connection && reply.isOk)) return reply.discard()
    let isAnswered = false
    const take = (bytes: Buffer | undefined) => {
      const taken: Frame | undefined = bytes && { from: 'server', bytes, channel }
      const [first] = taken ? messagesOf(taken) : []
      // An error that names no request would reach the client.
      if (!taken || !first || (first.kind === 'response' && first.id !== id)) return
      isAnswered ||= first.kind === 'response'
      session.relay.message(taken)
    }
    if (reply.isEventStream) {
      await reply.events((event) => take(messageIn(event)))
      if (!isAnswered) throw reply.complaint(WORDS.noAnswer)
    } else {
      const whole = await reply.whole()
      take(whole)
      if (!isAnswered) throw reply.refusal(whole)
    }
  }
}
