// A family is a check of related violations. The families of one session share a `Conversation`.
import type { Notification, Request, Response } from '../../protocol/message.ts'
import type { NumberedExchange } from '../../store/exchanges.ts'
import type { CheckMaker, Examined, HttpPhase, Present, SeenFrame } from '../check.ts'
import { Conversation, type Turn } from './conversation.ts'

/** The first three get only what a peer sent: a message of Sluice's is nobody's fault. */
interface Watcher {
  request?(turn: Turn<Request>): void
  response?(turn: Turn<Response>): void
  notification?(turn: Turn<Notification>): void
  /** Any frame of Sluice's own. */
  own?(frame: SeenFrame): void
  http?(phase: HttpPhase, exchange: NumberedExchange): void
  present?(present: Present): void
  /** Before a new handshake, and at a gap. */
  restart?(): void
}

export type Family = (talk: Conversation) => Watcher

const conversations = new WeakMap<Examined, Conversation>()

function conversationOf(examined: Examined): Conversation {
  const talk = conversations.get(examined) ?? new Conversation(examined)
  conversations.set(examined, talk)
  return talk
}

const following: CheckMaker = (examined) => {
  const talk = conversationOf(examined)
  return { frame: (frame) => talk.see(frame), http: (phase, exchange) => talk.seeHttp(phase, exchange) }
}

const checkOf =
  (family: Family): CheckMaker =>
  (examined) => {
    const talk = conversationOf(examined)
    const watcher = family(talk)
    return {
      frame(frame) {
        const { turn } = talk
        if (talk.isRestart) watcher.restart?.()
        if (frame.from === 'sluice') watcher.own?.(frame)
        else if (turn?.message.kind === 'request') watcher.request?.(turn as Turn<Request>)
        else if (turn?.message.kind === 'response') watcher.response?.(turn as Turn<Response>)
        else if (turn) watcher.notification?.(turn as Turn<Notification>)
      },
      http: (phase, exchange) => watcher.http?.(phase, exchange),
      present: (present) => watcher.present?.(present),
    }
  }

/** Each family is a check of its own, so one that fails stops alone. */
export const checksOf = (families: Family[]): CheckMaker[] => [following, ...families.map(checkOf)]
