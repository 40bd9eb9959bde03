import { methodOf, requestsAmong, statelessVersionOf } from '../../protocol/envelope.ts'
import type { Message, Request, Response } from '../../protocol/message.ts'
import { Cancellation } from '../http/cancellation.ts'

/** One frame on its way to the upstream, until each request in it is answered. */
export class Post {
  readonly body: Buffer
  readonly messages: Message[]
  readonly requests: Request[]
  /** The ids that still wait for an answer. */
  readonly waiting: Set<string>
  readonly cancellation = new Cancellation()
  /** Of its first message. */
  readonly method: string | undefined
  /** It names its own revision, as from 2026-07-28 on, and so belongs to no session. */
  readonly isStateless: boolean
  /** Sluice sent it for its own needs, so the client never sees the answer. */
  readonly isOwn: boolean
  /** Resolves once it needs nothing more. */
  readonly settled: Promise<void>
  /** Of an own post: the answer, or why there is none. */
  outcome: Response | Error | undefined
  settle: () => void = () => {}

  constructor(body: Buffer, messages: Message[], isOwn = false) {
    this.body = body
    this.messages = messages
    this.requests = requestsAmong(messages)
    this.waiting = new Set(this.requests.map(({ id }) => id))
    this.method = methodOf(messages[0])
    this.isStateless = statelessVersionOf(messages[0]) !== null
    this.isOwn = isOwn
    this.settled = new Promise((resolve) => (this.settle = resolve))
  }
}
