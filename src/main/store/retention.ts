// Deleting traffic: by hand, by age and by size. A session is marked at once and purged in short steps.
import type { FrameKind } from '../../shared/model.ts'
import { MEGABYTE, type Settings } from '../../shared/settings.ts'
import type { Database } from './database.ts'
import { removeFindings } from './findings.ts'
import { unlinkCalls } from './inner-calls.ts'
import { touchSession, type StoredSession } from './rows.ts'
import { sessionsBehind, storedSession } from './sessions.ts'

const DAY_MS = 86_400_000
const STEP_FRAMES = 2000
const TRIMMED = 'Earlier traffic is missing here: it was deleted to keep the store under its size limit.'

/** A star or a note on a call keeps its session, as a pin does. A gateway's and those behind it are kept together. */
const IS_KEPT = `(coalesce(behind, id) IN (SELECT coalesce(behind, id) FROM sessions
  WHERE pinned OR key IN (SELECT session FROM annotations CROSS JOIN calls ON calls.id = call)))`

/** An imported session ages from its arrival. */
const AGE = 'coalesce(imported_at, ended_at)'

/** The sessions behind a gateway's go with it, unless they are pinned. */
function markDeleted(db: Database, key: number): void {
  db.run(
    'UPDATE sessions SET hidden = 1, pinned = 0, in_gap = 0, purge_through = (SELECT last_frame FROM counters) WHERE key = ?',
    key,
  )
  touchSession(db, key)
  for (const inner of sessionsBehind(db, key)) if (!inner.pinned) markDeleted(db, inner.key)
}

export function deleteSession(db: Database, id: string): void {
  db.write(() => markDeleted(db, storedSession(db, id).key))
}

/** Removes the frames up to an id, and all that is derived from them. */
function removeFrames(db: Database, session: number, through: number): void {
  const frames = 'frames INDEXED BY frames_by_session WHERE session = ? AND id <= ?'
  const run = (sql: string) => db.run(sql, session, through)
  run(`DELETE FROM frame_text WHERE rowid IN (SELECT id FROM ${frames} AND call IS NOT NULL)`)
  run(`DELETE FROM unindexed_frames WHERE id IN (SELECT id FROM ${frames})`)
  run(`DELETE FROM call_findings WHERE call IN (SELECT id FROM ${frames})`)
  run(`DELETE FROM annotations WHERE call IN (SELECT id FROM ${frames})`)
  removeFindings(db, session, through)
  const rows = db.all<{ status: string; target: string | null }>(
    `DELETE FROM calls WHERE id IN (SELECT id FROM ${frames}) RETURNING status, target`,
    session,
    through,
  )
  const calls = rows.filter(({ target }) => target === null)
  unlinkCalls(db, `SELECT id FROM ${frames} AND call = id`, session, through)
  const removed = db.all<{ kind: FrameKind; bytes: number }>(
    `SELECT kind, length(body) AS bytes FROM ${frames} AND parent IS NULL`,
    session,
    through,
  )
  run(`DELETE FROM ${frames}`)
  run('DELETE FROM exchanges WHERE session = ? AND frame <= ?')
  db.run(
    `UPDATE sessions SET calls = calls - ?, outgoing = outgoing - ?, errors = errors - ?, denied = denied - ?,
       noise = noise - ?, gaps = gaps - ?, bytes = bytes - ? WHERE key = ?`,
    calls.length,
    rows.length - calls.length,
    calls.filter(({ status }) => status === 'error').length,
    calls.filter(({ status }) => status === 'denied').length,
    removed.filter(({ kind }) => kind === 'noise').length,
    removed.filter(({ kind }) => kind === 'gap').length,
    removed.reduce((sum, { bytes }) => sum + bytes, 0),
    session,
  )
  touchSession(db, session)
}

const oldestFrames = (db: Database, session: number, through: number) =>
  db.all<{ id: number; seq: number; at: number; kind: FrameKind; bytes: number }>(
    `SELECT id, seq, at, kind, length(body) AS bytes FROM frames INDEXED BY frames_by_session
     WHERE session = ? AND id <= ? ORDER BY id LIMIT ?`,
    session,
    through,
    STEP_FRAMES,
  )

/** Purges a little of what is marked as deleted. Gives whether there was anything to do. */
export function purgeSome(db: Database): boolean {
  // A live session's row stays, hidden, because it holds the position in the journal.
  const due = 'FROM sessions WHERE purge_through IS NOT NULL OR (hidden AND ending IS NOT NULL) LIMIT 1'
  if (!db.number(`SELECT key ${due}`)) return false
  db.write(() => {
    const session = db.get<StoredSession>(`SELECT * ${due}`)
    if (!session) return
    const last = oldestFrames(db, session.key, session.purge_through ?? 0).at(-1)
    if (last) removeFrames(db, session.key, last.id)
    else {
      removeFrames(db, session.key, session.purge_through ?? Number.MAX_SAFE_INTEGER)
      if (session.hidden && session.ending) db.run('DELETE FROM sessions WHERE key = ?', session.key)
      else db.run('UPDATE sessions SET purge_through = NULL WHERE key = ?', session.key)
    }
    db.pragma('incremental_vacuum')
  })
  return true
}

/** Deletes about `bytes` from the start of a session that still runs, and leaves a gap in their place. */
function trim(db: Database, session: number, bytes: number): boolean {
  let freed = 0
  const oldest = oldestFrames(db, session, Number.MAX_SAFE_INTEGER)
  const last = oldest.find((frame, index) => (freed += frame.bytes) >= bytes && index > 0) ?? oldest.at(-1)
  if (!last || (oldest.length === 1 && last.kind === 'gap')) return false
  removeFrames(db, session, last.id)
  const body = Buffer.from(TRIMMED)
  db.run(
    "INSERT INTO frames (id, session, seq, at, origin, kind, flags, body) VALUES (?, ?, ?, ?, 'sluice', 'gap', '', ?)",
    last.id,
    session,
    last.seq,
    last.at,
    body,
  )
  db.run('UPDATE sessions SET gaps = gaps + 1, bytes = bytes + ? WHERE key = ?', body.length, session)
  return true
}

/** Frames count with their share of rows and index, so that the limit is close to the size of the file. */
const storedBytes = (db: Database) =>
  (db.number('PRAGMA page_count') - db.number('PRAGMA freelist_count')) * db.number('PRAGMA page_size')

/** The index only marks what is deleted; merging gives the space back. Gives whether there was any to merge. */
function mergeIndex(db: Database): boolean {
  const before = db.number('SELECT total_changes()')
  db.run("INSERT INTO frame_text (frame_text, rank) VALUES ('merge', 200)")
  return db.number('SELECT total_changes()') - before > 1
}

/** Takes one short step towards the limits, which kept sessions do not count against. Gives whether to call again. */
export function pruneSome(db: Database, settings: Settings, now: number): boolean {
  if (purgeSome(db)) return true
  const candidates = `SELECT key FROM sessions WHERE NOT ${IS_KEPT} AND NOT hidden`
  const oldestEnded = (before: number) =>
    db.number(`${candidates} AND ${AGE} < ? ORDER BY ${AGE} LIMIT 1`, before)
  const expiry = now - settings.retentionDays * DAY_MS
  const keptShare = db.number(`SELECT total(bytes * ${IS_KEPT}) / total(bytes) FROM sessions`)
  const excess = storedBytes(db) * (1 - keptShare) - settings.retentionMegabytes * MEGABYTE
  if (excess <= 0 && !oldestEnded(expiry)) return false
  return db.write(() => {
    if (excess > 0 && mergeIndex(db)) return true
    const ended = oldestEnded(excess > 0 ? Infinity : expiry)
    if (ended) markDeleted(db, ended)
    if (ended || excess <= 0) return ended > 0
    const largest = db.number(`${candidates} ORDER BY bytes DESC LIMIT 1`)
    return largest > 0 && trim(db, largest, excess)
  })
}
