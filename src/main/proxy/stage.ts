// A stage touches no transport and no journal: it takes an event and says what should happen, and the relay does it.
import type { Side } from '../../shared/model.ts'
import type { JournalEvent } from '../journal/record.ts'
import { errorResponse, messagesIn, requestsAmong } from '../protocol/envelope.ts'
import type { Message } from '../protocol/message.ts'
import type { SseEvent } from '../protocol/sse.ts'

export interface Frame {
  from: Side
  /** A line with its ending, an HTTP body, or an event's data. */
  bytes: Buffer
  /** The client's HTTP request that it came in or answers. Clients without a session share ids, but never this. */
  channel?: number
  /** It came on a stream that may answer any of the client's requests, so its channel says nothing. */
  isOnCommonStream?: boolean
  /** Sluice wrote it, in the stead of the side that it is from. */
  isOwn?: boolean
  /** The event that it came in. */
  event?: SseEvent
  /** What `bytes` holds, once something has read it. */
  messages?: Message[]
}

/** A client's frame is always read whole, since a policy must see all of it. */
export const messagesOf = (frame: Frame): Message[] =>
  (frame.messages ??= messagesIn(frame.bytes, frame.from === 'server'))

export const edited = (frame: Frame, bytes: Buffer): Frame => ({ ...frame, bytes, messages: undefined })

export type StageEvent =
  | { type: 'frame'; frame: Frame }
  /** An HTTP request of the client's has closed. `isFinal`: no answer to it can come any more, on any stream. */
  | { type: 'hang-up'; channel: number; isFinal: boolean }

export type Effect =
  /** Hands a frame to the next stage, or after the last to the other side. */
  | { type: 'forward'; frame: Frame }
  /** Sends the client a message in the server's stead, or in the place of the server's frame `instead`. */
  | { type: 'answer'; bytes: Buffer; channel: number | undefined; instead?: Frame }
  | { type: 'record'; event: JournalEvent }
  /** Writes to Sluice's own stderr. */
  | { type: 'divert'; bytes: Buffer }
  /** The server's frame in hand is dealt with later, so the session must not end before then. */
  | { type: 'defer'; until: Promise<unknown> }

/** May be called at once or later, which is how a stage holds a frame while others flow. */
export type Emit = (effect: Effect) => void

/** Answers each request in a client's frame with an error, or the frame itself if it has none. */
export function refuseFrame(frame: Frame, code: number, message: string, emit: Emit): void {
  const { channel } = frame
  const requests = requestsAmong(messagesOf(frame))
  const errors = (requests.length > 0 ? requests : [{ id: 'null' }]).map(({ id }) =>
    errorResponse(id, code, message),
  )
  // One HTTP request has one response.
  const answers = errors.length > 1 && channel !== undefined ? [Buffer.from(`[${errors.join()}]`)] : errors
  for (const bytes of answers) emit({ type: 'answer', bytes, channel })
}

/** Why a stage `withholds` a frame. */
export const UNREADABLE_LIST =
  'A list of tools was kept from the client: it is not one line of valid JSON, so it cannot be checked.'

export interface Stage {
  /** It must see every frame of the client's, so one that is too large to read may not pass. */
  readonly isStrict?: boolean
  /** Whether the client must not get a frame of the server's that cannot be read. With no frame: one too large to look at. */
  withholds?(frame?: Frame): boolean
  /** Whether it needs this side's frames just now. While no stage does, bytes pass unread. */
  watches(from: Side, frame?: Frame): boolean
  handle(event: StageEvent, emit: Emit): void
  /** The frames that it has taken, and has not yet sent on or answered. */
  held?(): Frame[]
  /** The client is gone. Resolves when the stage holds nothing any more. */
  drain?(): Promise<void>
  /** The session is over. */
  close?(): Promise<void>
}
