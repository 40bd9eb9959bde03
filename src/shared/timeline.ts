// Traffic in time: what happened inside a call, the messages of a session, and the log around a moment.
import { z } from 'zod'
import { takes } from './api-call.ts'
import type { CallRow, FrameBody, Requester } from './model.ts'

/** With no end, it still lasts. */
export interface Stretch {
  from: number
  to: number | null
}

export interface CallMarks {
  id: number
  /** Waiting for a person. */
  holds: Stretch[]
  /** The requester's turns: from an answer that asks for input to the next round. */
  turns: Stretch[]
  /** When progress was reported. Of many reports, an even sample. */
  progress: number[]
  /** Its parent's time. */
  within?: Stretch
}

export interface Relatives {
  parent: CallRow | null
  /** The first ones. */
  children: CallRow[]
  childCount: number
}

/** A frame in the sequence view. A request or a response comes without its text. */
export interface Step extends FrameBody {
  /** Where it went: to Sluice if that held or refused it, and nowhere if it is no message. */
  to: Requester | null
  /** Since the step before. */
  gapMs: number | null
  /** Of a batch: the calls of its first messages. */
  batched: number[]
  /** Of a request or response: its round, from 1. */
  round: number
}

export interface SequenceCall extends CallRow {
  /** Its last frame, or null if it has not been answered. */
  lastFrame: number | null
  holds: Stretch[]
  /** The filter lets it through. */
  matches: boolean
}

export interface SequencePage {
  total: number
  /** The position of `steps[0]`. */
  offset: number
  steps: Step[]
  /** Those that the steps belong to, their parents, and the oldest that are still open. */
  calls: SequenceCall[]
}

export interface LogPage {
  /** In order of time. */
  lines: (FrameBody & { session: string })[]
  hasEarlier: boolean
  hasLater: boolean
}

export const MOST_MARKED_CALLS = 300

const id = z.number().int()
/** A time, and among the frames of that time the one with this id. */
const moment = z.object({ at: z.number(), id: id.optional() })
export type Moment = z.output<typeof moment>

export const timelineApi = {
  /** Calls that no longer exist are left out. */
  'calls.marks': takes(z.object({ ids: z.array(id).max(MOST_MARKED_CALLS) })).gives<CallMarks[]>(),
  'calls.relatives': takes(z.object({ id })).gives<Relatives>(),
  'frames.sequence': takes(
    z.object({
      session: z.string(),
      filter: z.string().default(''),
      offset: z.union([id.min(0), z.literal('end')]),
      limit: id.min(1).max(500),
    }),
  ).gives<SequencePage>(),
  /** The position in a session's sequence of the first step at or after a moment. */
  'frames.position': takes(z.object({ session: z.string(), moment })).gives<number>(),
  /** Up to `reach` lines on each side of a moment, or else the newest. Of a session and any behind it, or else of all. */
  'frames.logAround': takes(
    z.object({
      session: z.string().optional(),
      moment: moment.optional(),
      reach: id.min(1).max(500),
      reveal: z.boolean().default(false),
    }),
  ).gives<LogPage>(),
}
