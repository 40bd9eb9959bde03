import { randomUUID } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import { formatDuration } from '../../../shared/format.ts'
import { META_KEYS, metaOf, objectOr, stringOr, type Message } from '../../protocol/message.ts'

/** One client's dealings with a listener, which is what Sluice records as a session. */
export interface Conversation {
  /** Since when it has had nothing open, on the clock of `performance.now`. Undefined while it has. */
  readonly idleSince: number | undefined
  /** Resolves once it is over, for whatever reason. */
  readonly ended: Promise<void>
  close(reason: string): void
}

/** What tells one client from another when there is no session id. It is never stored. */
export function clientKey({ headers, socket }: IncomingMessage, message: Message | undefined): string {
  const info = objectOr(metaOf(message?.value.params)[META_KEYS.clientInfo])
  return `client ${JSON.stringify([socket.remoteAddress, headers['user-agent'], headers.authorization, stringOr(info.name)])}`
}

export const sessionKey = (sessionId: string | string[]): string => `session ${String(sessionId)}`

/** A key that cannot be guessed. */
export const newKey = (): string => randomUUID()

/** A listener's conversations. Idle ones are closed in time, or sooner to make room. */
export class Conversations<C extends Conversation> {
  readonly #most: number
  readonly #all = new Set<C>()
  readonly #byKey = new Map<string, C>()
  readonly #closing = new Set<C>()
  readonly #sweeper: NodeJS.Timeout

  constructor(idleMs: number, most: number) {
    this.#most = most
    const sweep = () => {
      for (const conversation of this.#all)
        if (performance.now() - (conversation.idleSince ?? Infinity) >= idleMs)
          this.close(conversation, `Nothing was open for ${formatDuration(idleMs)}.`)
    }
    this.#sweeper = setInterval(sweep, Math.min(idleMs / 4, 30_000)).unref()
  }

  get(key: string): C | undefined {
    return this.#byKey.get(key)
  }

  /** Undefined if the limit is reached and all are busy. */
  open(create: () => C, key?: string): C | undefined {
    if (this.#all.size >= this.#most) {
      const idle = [...this.#all].filter(({ idleSince }) => idleSince !== undefined)
      const [oldest] = idle.toSorted((a, b) => (a.idleSince ?? 0) - (b.idleSince ?? 0))
      if (!oldest) return undefined
      this.close(oldest, `It was the longest idle of ${this.#most} sessions, and made room for another.`)
    }
    const conversation = create()
    this.#all.add(conversation)
    if (key !== undefined) this.name(conversation, key)
    void conversation.ended.then(() => {
      this.#forget(conversation)
      this.#closing.delete(conversation)
    })
    return conversation
  }

  /** Lets it be found under a key, in place of any other. */
  name(conversation: C, key: string): void {
    if (this.#all.has(conversation)) this.#byKey.set(key, conversation)
  }

  close(conversation: C, reason: string): void {
    if (!this.#all.has(conversation)) return
    this.#forget(conversation)
    this.#closing.add(conversation)
    conversation.close(reason)
  }

  async closeAll(): Promise<void> {
    clearInterval(this.#sweeper)
    for (const conversation of this.#all) this.close(conversation, 'Sluice stopped listening.')
    await Promise.all([...this.#closing].map(({ ended }) => ended))
  }

  #forget(conversation: C): void {
    this.#all.delete(conversation)
    for (const [key, named] of this.#byKey) if (named === conversation) this.#byKey.delete(key)
  }
}
