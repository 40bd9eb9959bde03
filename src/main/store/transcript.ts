// Calls with their whole messages, for whatever repeats or compares them. The texts have their secrets.
import { isOutgoing, type CallRow, type FrameKind, type Origin } from '../../shared/model.ts'
import { callRow, idsOfCalls, type CallSelection } from './calls.ts'
import type { Database } from './database.ts'

export interface Round {
  /** As it reached the other side, so after any edit. */
  request: string
  /** The other side's own answer. Null if it gave none, even where Sluice answered in its stead. */
  response: string | null
  /** What Sluice told the requester instead, if anything. */
  replacement: string | null
}

export interface Transcript extends CallRow {
  /** Empty only for an outgoing call, which has no MCP message. */
  turns: Round[]
  /** Its progress, cancellation and subscription messages. */
  notifications: { at: number; from: Origin; text: string }[]
}

export function transcriptOf(db: Database, id: number): Transcript {
  const transcript: Transcript = { ...callRow(db, id), turns: [], notifications: [] }
  const frames = db.all<{ at: number; origin: Origin; kind: FrameKind; body: Buffer }>(
    'SELECT at, origin, kind, body FROM frames WHERE id = ? OR (call = ? AND call != id) ORDER BY id',
    id,
    id,
  )
  for (const { at, origin, kind, body } of frames) {
    const text = body.toString().trim()
    const round = transcript.turns.at(-1)
    if (kind === 'request') transcript.turns.push({ request: text, response: null, replacement: null })
    else if (kind === 'notification') transcript.notifications.push({ at, from: origin, text })
    else if (round && kind === 'edit') round.request = text
    else if (round && kind === 'response') round[origin === 'sluice' ? 'replacement' : 'response'] = text
  }
  return transcript
}

/** Oldest first, and one in memory at a time. Outgoing calls and a gateway's inner calls are no part of the conversation. */
export function* transcriptsOf(db: Database, selection: CallSelection): Generator<Transcript> {
  for (const id of idsOfCalls(db, { ...selection, ownOnly: true })) {
    const transcript = transcriptOf(db, id)
    if (!isOutgoing(transcript)) yield transcript
  }
}
