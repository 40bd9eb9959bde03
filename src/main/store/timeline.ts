// What happened inside calls, and the log around a moment. No query here grows with a call or a session.
import type { CheckedInput } from '../../shared/api.ts'
import type { CallMarks, LogPage, Moment, Relatives, Stretch } from '../../shared/timeline.ts'
import type { Call } from '../protocol/call.ts'
import { callRow, callsById } from './calls.ts'
import type { Database } from './database.ts'
import { logLine } from './frames.ts'
import { toCall, type StoredCall } from './rows.ts'
import { keysWithin } from './sessions.ts'

const PROGRESS_MARKS = 40
const FRAMES_READ_A_CALL = 2000
const LISTED_CHILDREN = 100
const NEWEST = Number.MAX_SAFE_INTEGER

/** A call's frames after its first. The partial index serves only this wording. */
export const LATER_FRAMES = 'frames INDEXED BY frames_by_call WHERE call = ? AND call != id'

export function storedCall(db: Database, id: number): Call | undefined {
  const stored = db.get<StoredCall>('SELECT * FROM calls WHERE id = ?', id)
  return stored && toCall(stored)
}

export const holdsOf = ({ holds, links }: Call): Stretch[] => [
  ...(holds ?? []),
  ...(links?.hold ? [{ from: links.hold.since, to: null }] : []),
]

/** A call's requests and responses, but for its first request. */
export const laterRounds = (db: Database, call: number) =>
  db.all<{ id: number; at: number; kind: 'request' | 'response' }>(
    `SELECT * FROM (SELECT id, at, kind FROM ${LATER_FRAMES} ORDER BY id LIMIT ?)
     WHERE kind IN ('request', 'response')`,
    call,
    FRAMES_READ_A_CALL,
  )

function turnsOf(db: Database, call: Call): Stretch[] {
  const isAsking = call.links?.retry !== undefined
  if (call.rounds === 1 && !isAsking) return []
  const frames = laterRounds(db, call.id)
  return frames.flatMap(({ kind, at }, index): Stretch[] => {
    const next = frames[index + 1]
    if (kind !== 'response') return []
    if (next) return next.kind === 'request' ? [{ from: at, to: next.at }] : []
    return isAsking ? [{ from: at, to: null }] : []
  })
}

function progressOf(db: Database, call: Call): number[] {
  if (!call.progress) return []
  const reports = (from: number, limit: number) =>
    db
      .all<{ at: number }>(
        `SELECT at FROM ${LATER_FRAMES} AND id >= ? AND kind = 'notification' AND origin != ?
         AND origin != 'sluice' ORDER BY id LIMIT ?`,
        call.id,
        from,
        call.requester,
        limit,
      )
      .map(({ at }) => at)
  const first = reports(call.id, PROGRESS_MARKS + 1)
  if (first.length <= PROGRESS_MARKS) return first
  const stride = (db.number(`SELECT max(id) FROM ${LATER_FRAMES}`, call.id) - call.id) / PROGRESS_MARKS
  const sample = Array.from({ length: PROGRESS_MARKS }, (_, index) =>
    reports(Math.floor(call.id + index * stride), 1),
  )
  return [...new Set(sample.flat())]
}

function stretchOfParent(db: Database, { parent }: Call): Stretch | undefined {
  const call = parent && storedCall(db, parent.id)
  if (!call) return undefined
  const isOpen = call.status === 'pending' || call.status === 'held'
  return { from: call.startedAt, to: isOpen ? null : call.startedAt + (call.durationMs ?? 0) }
}

export const marksOfCalls = (db: Database, ids: number[]): CallMarks[] =>
  db.read(() =>
    ids.flatMap((id) => {
      const call = storedCall(db, id)
      return call
        ? {
            id,
            holds: holdsOf(call),
            turns: turnsOf(db, call),
            progress: progressOf(db, call),
            within: stretchOfParent(db, call),
          }
        : []
    }),
  )

export const relativesOfCall = (db: Database, id: number): Relatives =>
  db.read(() => {
    const { parent } = callRow(db, id)
    const children = db.all<{ id: number }>(
      'SELECT id FROM calls WHERE parent = ? ORDER BY started_at, id LIMIT ?',
      id,
      LISTED_CHILDREN,
    )
    return {
      parent: (parent && callsById(db, [parent.id])[0]) ?? null,
      children: callsById(
        db,
        children.map((child) => child.id),
      ),
      childCount: db.number('SELECT count(*) FROM calls WHERE parent = ?', id),
    }
  })

export const sessionKey = (db: Database, session: string): number =>
  db.number('SELECT key FROM sessions WHERE id = ? AND NOT hidden', session)

/**
 * The least id from which a session's frames have reached a value, found by halving. Both columns rise with the
 * id, and an index on either would slow ingest.
 */
export function idReaching(db: Database, session: number, column: 'seq' | 'at', value: number): number {
  let low = 0
  let high = db.number('SELECT last_frame FROM counters') + 1
  while (low < high) {
    const middle = Math.floor((low + high) / 2)
    const frame = db.get<{ id: number; value: number }>(
      `SELECT id, ${column} AS value FROM frames INDEXED BY frames_by_session
       WHERE session = ? AND id >= ? ORDER BY id LIMIT 1`,
      session,
      middle,
    )
    if (!frame || frame.value >= value) high = middle
    else low = frame.id + 1
  }
  return low
}

type Line = { id: number; at: number; session: string }

/** Gives the lines before or after a moment, the nearest first. */
function lineReader(db: Database, session: string | undefined, moment: Moment, limit: number) {
  const select = (index: string) =>
    `SELECT frames.id, at, sessions.id AS session FROM frames INDEXED BY ${index}
     CROSS JOIN sessions ON sessions.key = frames.session WHERE call IS NULL AND kind != 'batch' AND NOT hidden`
  if (session === undefined)
    return (side: '<' | '>=', order: string) =>
      db.all<Line>(
        `${select('log_by_time')} AND (at, frames.id) ${side} (?, ?) ORDER BY at ${order}, frames.id ${order} LIMIT ?`,
        moment.at,
        moment.id ?? 0,
        limit,
      )
  const keys = keysWithin(db, session)
  // Ids follow time only within a session.
  const owner =
    keys.length === 1 ? keys[0] : db.number('SELECT session FROM frames WHERE id = ?', moment.id ?? 0)
  const places = keys.map((key) => ({
    key,
    id: (key === owner ? moment.id : undefined) ?? idReaching(db, key, 'at', moment.at),
  }))
  return (side: '<' | '>=', order: string) => {
    const lines = places.flatMap(({ key, id }) =>
      db.all<Line>(
        `${select('log_frames')} AND frames.session = ? AND frames.id ${side} ? ORDER BY frames.id ${order} LIMIT ?`,
        key,
        id,
        limit,
      ),
    )
    if (keys.length > 1) lines.sort((a, b) => (side === '<' ? b.at - a.at : a.at - b.at))
    return lines.slice(0, limit)
  }
}

export const logAround = (
  db: Database,
  { session, moment = { at: NEWEST, id: NEWEST }, reach, reveal }: CheckedInput<'frames.logAround'>,
): LogPage =>
  db.read(() => {
    const read = lineReader(db, session, moment, reach + 1)
    const [earlier, later] = [read('<', 'DESC'), read('>=', 'ASC')]
    return {
      lines: [...earlier.slice(0, reach).toReversed(), ...later.slice(0, reach)].map((line) => ({
        ...logLine(db, line.id, reveal),
        session: line.session,
      })),
      hasEarlier: earlier.length > reach,
      hasLater: later.length > reach,
    }
  })
