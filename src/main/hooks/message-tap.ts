// Shows the logs a session as its client has it: what it sent, before any stage, and what it got, after them all.
import type { Side } from '../../shared/model.ts'
import { messagesIn } from '../protocol/envelope.ts'
import type { Message } from '../protocol/message.ts'
import { messagesOf, type Emit, type Frame, type Stage, type StageEvent } from '../proxy/stage.ts'
import { Conversation, type Asked } from './conversation.ts'

export interface Sighting {
  message: Message
  text: string
  from: Side
  /** Sluice wrote it in the server's stead. */
  isOwn: boolean
  /** Of a response: what it answers. */
  asked: Asked | undefined
}

export class MessageTap implements Stage {
  readonly #conversation = new Conversation()
  readonly #logs: ((sighting: Sighting) => void)[]

  constructor(logs: ((sighting: Sighting) => void)[]) {
    this.#logs = logs
  }

  /** The server's bytes too must come as frames, to be seen at the other end. */
  watches(): boolean {
    return true
  }

  handle(event: StageEvent, emit: Emit): void {
    if (event.type !== 'frame') return
    // The answer to a call that Sluice injects never reaches the client, and the log must pair.
    if (event.frame.from === 'client' && !event.frame.isOwn) this.see(event.frame)
    emit({ type: 'forward', frame: event.frame })
  }

  see(frame: Frame): void {
    const { from, isOwn = false } = frame
    for (const message of from === 'client' ? messagesOf(frame) : messagesIn(frame.bytes, false)) {
      if (message.kind === 'request') this.#conversation.asked(message, frame)
      const asked = message.kind === 'response' ? this.#conversation.answered(message, frame) : undefined
      for (const log of this.#logs) log({ message, text: message.text.trim(), from, isOwn, asked })
    }
  }
}
