import { otherSide } from '../../shared/model.ts'
import { OpenRequests } from '../guard/open-requests.ts'
import { bytesOf } from '../protocol/envelope.ts'
import type { Message, Request, Response } from '../protocol/message.ts'
import type { Frame } from '../proxy/stage.ts'

/** A cancelled request may never be answered. */
const MOST_OPEN = 10_000

export interface Asked {
  request: Request
  at: number
}

/** A large response has only been peeked at, so its own `text` is not the whole. */
export const wholeText = (message: Message, frame: Frame): string =>
  bytesOf(message, frame.bytes).toString().trim()

/** The requests of both sides that wait for an answer. */
export class Conversation {
  readonly #open = { client: new OpenRequests<Asked>(MOST_OPEN), server: new OpenRequests<Asked>(MOST_OPEN) }

  asked(request: Request, { from, channel }: Frame): void {
    // A server's request is answered in another HTTP request than the one that carried it.
    this.#open[from].add(request.id, from === 'client' ? channel : undefined, {
      request,
      at: performance.now(),
    })
  }

  answered({ id }: Response, frame: Frame): Asked | undefined {
    const asker = otherSide(frame.from)
    return this.#open[asker].take(id, asker === 'server' ? { ...frame, channel: undefined } : frame)
  }
}
