// Reading frames. Every text for a person leaves through `toBody`, which masks secrets unless asked not to.
import type { CheckedInput, Output } from '../../shared/api.ts'
import { UserError } from '../../shared/errors.ts'
import { textAt, tryParse } from '../../shared/json-text.ts'
import type { CallDetail, Flag, FrameBody, FrameKind, Origin, OutgoingDetail } from '../../shared/model.ts'
import { findSecrets, MASK, replaceSpans } from '../../shared/secrets.ts'
import { messagesIn } from '../protocol/envelope.ts'
import { lineEndingOf } from '../protocol/line-framer.ts'
import { stringOr } from '../protocol/message.ts'
import type { Database, SqlValue } from './database.ts'
import { exchangeIn, hideSecrets, holdsExchange, shownExchange } from './exchange-text.ts'
import { flagsFrom } from './rows.ts'

const LOG_TEXT_BYTES = 16_000
const CALL_TEXT_BYTES = 256_000
const FRAME_TEXT_BYTES = 32_000_000
const CALL_NOTIFICATIONS = 500
/** Read beyond a cut, so that a secret which straddles it is still recognised. */
const LOOKAHEAD_BYTES = 32_000

interface StoredFrame {
  id: number
  seq: number
  at: number
  origin: Origin
  kind: FrameKind
  call: number | null
  flags: string
  body: Buffer
}

const select = (db: Database, rest: string, ...values: SqlValue[]) =>
  db.all<StoredFrame>(`SELECT id, seq, at, origin, kind, call, flags, body FROM frames ${rest}`, ...values)

function maskedExchange({ kind, body }: StoredFrame, limit: number): OutgoingDetail | undefined {
  const exact = holdsExchange(kind) ? exchangeIn(body) : undefined
  if (!exact || limit <= CALL_TEXT_BYTES) return exact && shownExchange(exact)
  const { exchange, removed } = hideSecrets(exact)
  return { exchange, truncated: false, secrets: removed.length }
}

function toBody(stored: StoredFrame, reveal: boolean, limit: number): FrameBody {
  const { id, seq, at, origin, kind, call, flags } = stored
  const hidden = maskedExchange(stored, limit)
  const body = hidden && !reveal ? Buffer.from(JSON.stringify(hidden.exchange)) : stored.body
  const lineEnding = lineEndingOf(body)
  const length = body.length - lineEnding.length
  const read = body.toString('utf8', 0, Math.min(length, limit + LOOKAHEAD_BYTES))
  const isCut = length > limit + LOOKAHEAD_BYTES
  const shown = isCut ? body.toString('utf8', 0, limit).replace(/\uFFFD$/, '') : read
  const secrets = hidden ? [] : findSecrets(read).filter(({ start }) => start < shown.length)
  return {
    id,
    seq,
    at,
    from: origin,
    kind,
    method:
      kind === 'request' || kind === 'notification'
        ? stringOr(tryParse(textAt(read, ['method']) ?? ''))
        : null,
    call,
    bytes: stored.body.length,
    flags: flagsFrom(flags),
    text: reveal ? shown : replaceSpans(shown, secrets, MASK),
    truncated: isCut || (!reveal && hidden?.truncated === true),
    secrets: hidden?.secrets ?? secrets.length,
    lineEnding,
  }
}

function storedFrame(db: Database, id: number): StoredFrame {
  const [frame] = select(db, 'WHERE id = ?', id)
  if (!frame) throw new UserError(`There is no frame ${id}. It may have been deleted.`, 'not-found')
  return frame
}

export const getFrame = (db: Database, id: number, reveal: boolean): FrameBody =>
  toBody(storedFrame(db, id), reveal, FRAME_TEXT_BYTES)

export const logLine = (db: Database, id: number, reveal: boolean): FrameBody =>
  toBody(storedFrame(db, id), reveal, LOG_TEXT_BYTES)

export const frameBytes = (db: Database, id: number): Buffer => storedFrame(db, id).body

const byId = (a: StoredFrame, b: StoredFrame) => a.id - b.id

export function framesOfCall(db: Database, call: number, reveal: boolean): Omit<CallDetail, 'call' | 'http'> {
  const isNotification = "call = ? AND call != id AND kind = 'notification'"
  const rounds = select(
    db,
    "WHERE id = ? OR (call = ? AND call != id AND kind != 'notification')",
    call,
    call,
  )
  const notifications = select(
    db,
    `WHERE ${isNotification} ORDER BY id DESC LIMIT ?`,
    call,
    CALL_NOTIFICATIONS,
  )
  return {
    rpcIds: rounds
      .toSorted(byId)
      .flatMap(({ kind, body }) => (kind === 'request' ? (textAt(body.toString(), ['id']) ?? []) : [])),
    frames: [...rounds, ...notifications]
      .toSorted(byId)
      .map((frame) =>
        toBody(frame, reveal, frame.kind === 'notification' ? LOG_TEXT_BYTES : CALL_TEXT_BYTES),
      ),
    omittedFrames:
      db.number(`SELECT count(*) FROM frames WHERE ${isNotification}`, call) - notifications.length,
  }
}

const RECENT_ANSWERS = 1000

/** The call that one of a session's latest answers, with this JSON-RPC id, belongs to. */
export function lastAnswerTo(db: Database, session: number, rpcId: string): number | undefined {
  const recent = db.all<{ id: number; call: number }>(
    `SELECT id, call FROM frames INDEXED BY frames_by_session
     WHERE session = ? AND kind = 'response' AND call IS NOT NULL ORDER BY id DESC LIMIT ?`,
    session,
    RECENT_ANSWERS,
  )
  return recent.find(({ id }) =>
    messagesIn(frameBytes(db, id)).some((answer) => answer.kind === 'response' && answer.id === rpcId),
  )?.call
}

export function logOfSession(db: Database, input: CheckedInput<'frames.log'>): Output<'frames.log'> {
  const {
    session,
    since = -Infinity,
    until = Infinity,
    before = Number.MAX_SAFE_INTEGER,
    limit,
    reveal,
  } = input
  const ids = db.all<{ id: number }>(
    `SELECT id FROM frames INDEXED BY log_frames
     WHERE session = (SELECT key FROM sessions WHERE id = ?) AND call IS NULL AND kind != 'batch'
       AND id < ? AND at BETWEEN ? AND ?
     ORDER BY id DESC LIMIT ?`,
    session,
    before,
    since,
    until,
    limit + 1,
  )
  const frames = ids.slice(0, limit).map(({ id }) => logLine(db, id, reveal))
  return { frames: frames.toReversed(), hasEarlier: ids.length > limit }
}

/** Every frame of a session as it passed, whole, holding one in memory at a time. */
export function* framesOfSession(db: Database, session: string, reveal: boolean): Generator<FrameBody> {
  const key = db.number('SELECT key FROM sessions WHERE id = ?', session)
  const after = (id: number) =>
    select(
      db,
      'INDEXED BY frames_by_session WHERE session = ? AND id > ? AND parent IS NULL ORDER BY id LIMIT 1',
      key,
      id,
    )
  for (let [frame] = after(0); frame; [frame] = after(frame.id)) yield toBody(frame, reveal, Infinity)
}

/** A frame for Sluice's own reading, secrets and all. */
export interface RawFrame extends Omit<StoredFrame, 'origin' | 'flags'> {
  from: Origin
  flags: Flag[]
  parent: number | null
}

const STEP_BYTES = 1_000_000
const UNFINISHED_BYTES = 1_000_000

/** A session's next frames: `limit` at most, and fewer if they are large. */
export function rawFramesAfter(
  db: Database,
  session: number,
  after: number,
  limit: number,
): { frames: RawFrame[]; isLast: boolean } {
  const frames: RawFrame[] = []
  let bytes = 0
  const rows = db
    .prepare(
      `SELECT id, seq, at, origin AS "from", kind, call, parent, flags, body FROM frames INDEXED BY frames_by_session
       WHERE session = ? AND id > ? ORDER BY id`,
    )
    .iterate(session, after) as Iterable<Omit<RawFrame, 'flags'> & { flags: string }>
  for (const row of rows) {
    frames.push({ ...row, flags: flagsFrom(row.flags) })
    bytes += row.body.length
    if (frames.length === limit || bytes > STEP_BYTES) return { frames, isLast: false }
  }
  return { frames, isLast: true }
}

/** What a stream holds after its last line ending, or nothing if that is very long. */
export function unfinishedLineOf(db: Database, session: number, stream: string): string {
  const pieces = 'FROM partial_frames WHERE session = ? AND stream = ?'
  if (db.number(`SELECT total(length(body)) ${pieces}`, session, stream) > UNFINISHED_BYTES) return ''
  const bodies = db.all<{ body: Buffer }>(`SELECT body ${pieces} ORDER BY id`, session, stream)
  return Buffer.concat(bodies.map(({ body }) => body)).toString()
}
