// A check watches one session from its first frame, and reports the faults of one kind.
import type { Evidence } from '../../shared/findings.ts'
import type { Flag, FrameKind, Origin, SessionDetail } from '../../shared/model.ts'
import type { CallRow, SessionRow, Severity, Side } from '../../shared/model.ts'
import type { Message, Request } from '../protocol/message.ts'
import type { NumberedExchange } from '../store/exchanges.ts'

export interface Fault {
  code: string
  severity: Severity
  /** A few words for a list. */
  title: string
  /** What to do, unless the report knows better. */
  fix: string
}

export interface Report {
  /** What happened and why it matters, in plain words. */
  message: string
  fix?: string
  side?: Side
  /** Reports with one code and subject add up to one finding. */
  subject?: string
  /** By default the frame in hand. Secrets are masked and long texts cut when it is kept. */
  evidence?: Evidence[]
  /** The call to mark: by default that of the frame or exchange in hand. Null for a fault of the whole session. */
  call?: number | null
}

export interface SeenFrame {
  id: number
  at: number
  from: Origin
  kind: FrameKind
  flags: Flag[]
  call: number | null
  /** The batch or noisy line that this message was found in, which was seen just before. */
  parent: number | null
  /** With its line ending and its secrets. */
  text: string
  /** Of a request, a response or a notification. */
  message: Message | undefined
  /** The request that a response or a notification belongs to: of several rounds, the latest. */
  request: Request | undefined
}

/** Each exchange has a `request` and, in time, an `end`. One that got no response has no `response`. */
export type HttpPhase = 'request' | 'response' | 'end'

export interface Examined {
  /** As it stands now, which may be ahead of the frame in hand. */
  readonly session: SessionDetail
  /** What the peers speak as of the frame in hand, once that is known. */
  readonly revision: string | null
  /** Traffic is missing before the frame in hand, so nothing follows from not having seen something. */
  readonly hasGap: boolean
  /** As it stands now. This reads the store, so it is for when something already looks wrong. */
  call(id: number): CallRow | undefined
  report(fault: Fault, report: Report): void
}

/** The session once every frame so far has been seen. */
export interface Present {
  /** The present, or the session's end. */
  now: number
  /** The present, even after the session's end. */
  clock: number
  /** Those that are pending or held, oldest first. */
  openCalls(): CallRow[]
  /** What a side has written since its last line ending. */
  unfinishedLine(side: Side | 'stderr'): string
  /** The server's other sessions that began in a span. Until the span is over, even an ended session is asked again. */
  sessionsBetween(from: number, to: number): SessionRow[]
}

export interface Check {
  frame?(frame: SeenFrame): void
  /** In time order with the frames. Fields that belong to a later phase may or may not be filled. */
  http?(phase: HttpPhase, exchange: NumberedExchange): void
  /**
   * Called again and again while the session lasts, and at least once after its end. What it reports stands only until
   * the next call, so a finding such as "still unanswered" goes when the answer comes.
   */
  present?(present: Present): void
}

/** Makes a check for one session. Its memory must stay bounded however long the session is. */
export type CheckMaker = (examined: Examined) => Check
