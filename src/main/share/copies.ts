// What the store already has of a recording.
import { REDACTED } from '../../shared/secrets.ts'
import type { Database } from '../store/database.ts'
import { provenanceOf, startOf, touchSession, type StoredSession } from '../store/rows.ts'
import type { Header } from './recording-format.ts'

export interface Holding {
  filter: string
  redacted: boolean
  frames: number
  isWhole: boolean
}

/** The original, and every import of it. */
export const copiesOf = (db: Database, { id, startedAt }: Header['session']): StoredSession[] =>
  db.all(
    `SELECT * FROM sessions WHERE NOT hidden AND started_at = ? AND coalesce(provenance ->> 'source', id) = ?
     ORDER BY key`,
    startedAt,
    id,
  )

export function holdingOf(stored: StoredSession): Holding {
  const provenance = provenanceOf(stored)
  return provenance
    ? { ...provenance, redacted: startOf(stored).redacted }
    : { filter: '', redacted: false, frames: Infinity, isWhole: true }
}

/** Whether one copy has everything that another has. */
export const covers = (one: Holding, other: Holding): boolean =>
  other.frames === 0 ||
  (((one.filter === '' && one.isWhole) || one.filter === other.filter) &&
    (!one.redacted || other.redacted) &&
    one.frames >= other.frames)

/** Logs have no id, and two may begin alike. This is given each message of one in turn, and says if a copy differs. */
export function comparer(db: Database, { key }: StoredSession): (body: Buffer) => boolean {
  let last = 0
  return (body) => {
    const frame = db.get<{ id: number; body: Buffer }>(
      `SELECT id, body FROM frames INDEXED BY frames_by_session
       WHERE session = ? AND id > ? AND origin != 'sluice' ORDER BY id LIMIT 1`,
      key,
      last,
    )
    last = frame?.id ?? last
    return (
      frame !== undefined &&
      !frame.body.equals(body) &&
      frame.body.includes(REDACTED) === body.includes(REDACTED)
    )
  }
}

/** Gives a fuller copy what the user added to the one that it replaces. */
export function inherit(db: Database, heir: number, old: StoredSession): void {
  const calls = `SELECT id, seq, row_number() OVER (PARTITION BY seq ORDER BY id) AS place
    FROM frames WHERE session = ? AND call = id`
  db.run(
    `INSERT INTO annotations SELECT later.id, starred, note
     FROM (${calls}) AS earlier JOIN annotations ON call = earlier.id JOIN (${calls}) AS later USING (seq, place) WHERE TRUE
     ON CONFLICT DO UPDATE SET starred = max(starred, excluded.starred),
       note = iif(instr(excluded.note, ?) AND note IS NOT NULL, note, coalesce(excluded.note, note))`,
    old.key,
    heir,
    REDACTED,
  )
  const label = old.label?.includes(REDACTED) ? null : old.label
  db.run(
    'UPDATE sessions SET label = coalesce(?, label), pinned = max(?, pinned) WHERE key = ?',
    label,
    old.pinned,
    heir,
  )
  touchSession(db, heir)
}
