// A stage does no I/O: it takes an event and says what should happen. The relay carries that out.
import type { Side } from '../../shared/model.ts'

export interface Frame {
  from: Side
  /** With its line ending, if it had one. */
  bytes: Buffer
}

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
