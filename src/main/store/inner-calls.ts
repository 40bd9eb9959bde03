// Joins a gateway's call and the inner calls that it caused. They are in different sessions, so either half may be
// ingested first. A mark means something only within one gateway session.
import type { Database } from './database.ts'
import { touchSession, type StoredSession } from './rows.ts'

export interface Marking {
  type: 'marked' | 'caused'
  call: number
  mark: string
}

const NEXT_REVISION = 'revision = (SELECT revision + 1 FROM counters)'

function touchEach(db: Database, changed: { session: number }[]): void {
  for (const key of new Set(changed.map(({ session }) => session))) touchSession(db, key)
}

function adoptOrphans(db: Database, gateway: string, mark: string): { session: number }[] {
  const parent = db.number('SELECT call FROM marked_calls WHERE gateway = ? AND mark = ?', gateway, mark)
  if (!parent) return []
  const orphans = 'orphan_calls WHERE gateway = ? AND mark = ?'
  const adopted = db.all<{ session: number }>(
    `UPDATE calls SET parent = ?, parent_basis = 'exact', ${NEXT_REVISION}
     WHERE id IN (SELECT call FROM ${orphans}) RETURNING session`,
    parent,
    gateway,
    mark,
  )
  db.run(`DELETE FROM ${orphans}`, gateway, mark)
  return adopted
}

/** Their calls must be stored. Later rounds repeat a marking, and the first one holds. */
export function saveMarkings(db: Database, { id, behind }: StoredSession, markings: Marking[]): void {
  const adopted = markings.flatMap(({ type, call, mark }) => {
    const gateway = type === 'marked' ? id : behind
    if (gateway === null) return []
    db.run(
      type === 'marked'
        ? 'INSERT OR IGNORE INTO marked_calls (gateway, mark, call) SELECT ?, ?, id FROM calls WHERE id = ?'
        : 'INSERT OR IGNORE INTO orphan_calls (gateway, mark, call) SELECT ?, ?, id FROM calls WHERE id = ? AND parent IS NULL',
      gateway,
      mark,
      call,
    )
    return adoptOrphans(db, gateway, mark)
  })
  touchEach(db, adopted)
}

/** Removes every reference to the calls that `ids` selects, which are being deleted. */
export function unlinkCalls(db: Database, ids: string, ...values: number[]): void {
  db.run(`DELETE FROM marked_calls WHERE call IN (${ids})`, ...values)
  db.run(`DELETE FROM orphan_calls WHERE call IN (${ids})`, ...values)
  const bereft = db.all<{ session: number }>(
    `UPDATE calls SET parent = NULL, parent_basis = NULL, ${NEXT_REVISION} WHERE parent IN (${ids}) RETURNING session`,
    ...values,
  )
  touchEach(db, bereft)
}
