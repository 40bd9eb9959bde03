// The index for searching bodies. It is built behind ingest; a search reads whatever it lacks.
import { searchText } from '../../shared/filter/match.ts'
import type { Database } from './database.ts'

const LONGEST_INDEXED = 256_000
const STEP_FRAMES = 500
const STEP_MS = 15

/** Indexes a few more frames. Gives whether any are left. */
export function indexSome(db: Database): boolean {
  if (!db.number('SELECT indexed_frame < last_frame FROM counters')) return false
  return db.write(() => {
    const deadline = performance.now() + STEP_MS
    const frames = db.all<{ id: number; call: number | null }>(
      'SELECT id, call FROM frames WHERE id > (SELECT indexed_frame FROM counters) ORDER BY id LIMIT ?',
      STEP_FRAMES,
    )
    let reached: number | null = null
    for (const { id, call } of frames) {
      const body =
        call === null ? undefined : db.get<{ body: Buffer }>('SELECT body FROM frames WHERE id = ?', id)?.body
      const text = body && searchText(body.toString())
      if (text && text.length > LONGEST_INDEXED) db.run('INSERT INTO unindexed_frames VALUES (?)', id)
      else if (text) db.run('INSERT INTO frame_text (rowid, text) VALUES (CAST(? AS INTEGER), ?)', id, text)
      reached = id
      if (performance.now() > deadline) break
    }
    db.run('UPDATE counters SET indexed_frame = coalesce(?, last_frame)', reached)
    return reached !== null
  })
}
