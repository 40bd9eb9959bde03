// A stage does no I/O: it takes an event and says what should happen. The relay carries that out.
import type { Side } from '../../shared/model.ts'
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

export type StageEvent = { type: 'frame'; frame: Frame }

export type Effect =
  /** Hands a frame to the next stage, or after the last to the other side. */
  | { type: 'forward'; frame: Frame }
  /** Writes to Sluice's own stderr. */
  | { type: 'divert'; bytes: Buffer }

export interface Stage {
  /** Whether it needs this side's frames just now. While no stage does, bytes pass unread. */
  watches(from: Side): boolean
  handle(event: StageEvent): Effect[]
}
