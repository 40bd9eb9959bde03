// The index for searching bodies. It is built behind ingest; a search reads whatever it lacks.
import { searchText } from '../../shared/filter/match.ts'
import type { Database } from './database.ts'

const LONGEST_INDEXED = 256_000
const STEP_FRAMES = 500
const STEP_MS = 15

/**
 * How to look a pattern up, if the index can: it knows runs of three characters, so it takes the longest fixed
 * part. Unless that is the whole pattern, what it finds must still be read.
 */
export function lookupOf(pattern: string): { phrase: string; isExact: boolean } | undefined {
  const parts = pattern.toLowerCase().split('*').filter(Boolean)
  const longest = parts.toSorted((a, b) => b.length - a.length)[0] ?? ''
  if (Array.from(longest).length < 3 || longest.includes('\0')) return undefined
  return { phrase: `"${longest.replaceAll('"', '""')}"`, isExact: parts.length === 1 }
}

const FIRST_HITS = 200
const STEP_HITS = 4000
/** A phrase is common where it is in one of so many frames. */
const COMMON_FRAMES = 200

/**
 * The frames up to `last` that hold a phrase, in short stretches above `low` and up to `high`, the newest first.
 * The frames of a stretch ascend.
 * Reading the index backwards is slow to find its place again. Reading it forwards is not, but runs past the
 * stretch to the next hit, so it suits only a common phrase.
 */
export function* hitsOf(
  db: Database,
  phrase: string,
  last: number,
): Generator<{ found: number[]; low: number; high: number }> {
  const upTo = 'SELECT rowid AS value FROM frame_text(?) WHERE rowid <= CAST(? AS INTEGER)'
  let spacing = Infinity
  for (let high = last, low = 0; high > 0; high = low) {
    let found: number[]
    if (spacing < COMMON_FRAMES) {
      low = high - Math.ceil(spacing * STEP_HITS)
      found = db.numbers(`${upTo} AND rowid > CAST(? AS INTEGER) ORDER BY rowid`, phrase, high, low)
    } else {
      const limit = high === last ? FIRST_HITS : STEP_HITS
      found = db.numbers(`${upTo} ORDER BY rowid DESC LIMIT ?`, phrase, high, limit).reverse()
      low = found.length < limit ? 0 : (found[0] ?? 0) - 1
    }
    spacing = (high - low) / found.length
    yield { found, low, high }
  }
}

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
