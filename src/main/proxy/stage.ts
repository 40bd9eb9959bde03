// A stage touches no transport and no journal: it takes an event and says what should happen, and the relay does it.
import type { Side } from '../../shared/model.ts'
import type { JournalEvent } from '../journal/record.ts'
import { messagesIn } from '../protocol/envelope.ts'
import type { Message } from '../protocol/message.ts'
import type { SseEvent } from '../protocol/sse.ts'

export interface Frame {
  from: Side
  /** A line with its ending, an HTTP body, or an event's data. */
  bytes: Buffer
  /** The client's HTTP request that it came in or answers. Clients without a session share ids, but never this. */
  channel?: number
  /** The event that it came in. */
  event?: SseEvent
  /** What `bytes` holds, once something has read it. */
  messages?: Message[]
}

export const messagesOf = (frame: Frame): Message[] => (frame.messages ??= messagesIn(frame.bytes))

export const edited = (frame: Frame, bytes: Buffer): Frame => ({ ...frame, bytes, messages: undefined })

export type StageEvent =
  | { type: 'frame'; frame: Frame }
  /** The client has closed an HTTP request that was not yet answered. */
  | { type: 'hang-up'; channel: number }

export type Effect =
  /** Hands a frame to the next stage, or after the last to the other side. */
  | { type: 'forward'; frame: Frame }
  /** Sends the client a message in the server's stead. */
  | { type: 'answer'; bytes: Buffer; channel: number | undefined }
  | { type: 'record'; event: JournalEvent }
  /** Writes to Sluice's own stderr. */
  | { type: 'divert'; bytes: Buffer }
  /** The server's frame in hand is dealt with later, so the session must not end before then. */
  | { type: 'defer'; until: Promise<unknown> }

/** May be called at once or later, which is how a stage holds a frame while others flow. */
export type Emit = (effect: Effect) => void

export interface Stage {
  /** It must see every frame of the client's, so one that is too large to read may not pass. */
  readonly isStrict?: boolean
  /** Whether it needs this side's frames just now. While no stage does, bytes pass unread. */
  watches(from: Side): boolean
  handle(event: StageEvent, emit: Emit): void
  /** The client is gone. Resolves when the stage holds nothing any more. */
  drain?(): Promise<void>
  /** The session is over. */
  close?(): Promise<void>
}
