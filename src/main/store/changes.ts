import type { Batch } from '../../shared/api.ts'
import { callsById } from './calls.ts'
import type { Database } from './database.ts'
import { toSessionRow, type StoredSession } from './rows.ts'

interface Counters {
  revision: number
  last_frame: number
}

/** Follows what any process changes in the store. */
export class ChangeFeed {
  readonly #db: Database
  readonly #callLimit: number
  #cursor: Counters
  #known: Set<string>

  /** A batch holds the calls of the last `callLimit` frames; -1 gives them all. */
  constructor(db: Database, callLimit: number) {
    this.#db = db
    this.#callLimit = callLimit
    ;[this.#cursor, this.#known] = db.read(() => [this.#counters(), this.#visibleIds()] as const)
  }

  /** What changed since the last call, if anything did. */
  next(): Batch | undefined {
    if (this.#counters().revision === this.#cursor.revision) return undefined
    return this.#db.read(() => {
      const { revision, last_frame } = this.#cursor
      this.#cursor = this.#counters()
      const changed = this.#db.all<StoredSession>(
        'SELECT * FROM sessions WHERE revision > ? AND NOT hidden',
        revision,
      )
      const touched = this.#db.all<{ id: number }>(
        'SELECT call AS id FROM frames NOT INDEXED WHERE frames.id > ? AND call IS NOT NULL ORDER BY frames.id DESC LIMIT ?',
        last_frame,
        this.#callLimit,
      )
      // These gain or lose a parent with no frame of their own.
      const revised = this.#db.all<{ id: number }>(
        'SELECT id FROM calls INDEXED BY changed_calls WHERE revision > ? ORDER BY revision DESC LIMIT ?',
        revision,
        this.#callLimit,
      )
      const abandoned = changed.flatMap(({ key, ending }) => (ending ? this.#unanswered(key) : []))
      for (const { id } of changed) this.#known.add(id)
      return {
        sessions: changed.map(toSessionRow),
        removedSessions: this.#removed(),
        calls: callsById(this.#db, [...new Set([...touched, ...revised, ...abandoned].map(({ id }) => id))]),
      }
    })
  }

  #counters(): Counters {
    return (
      this.#db.get<Counters>('SELECT revision, last_frame FROM counters') ?? { revision: 0, last_frame: 0 }
    )
  }

  #visibleIds(): Set<string> {
    return new Set(
      this.#db.all<{ id: string }>('SELECT id FROM sessions WHERE NOT hidden').map(({ id }) => id),
    )
  }

  #unanswered(session: number): { id: number }[] {
    const sql = "SELECT id FROM calls WHERE session = ? AND status = 'unanswered' LIMIT ?"
    return this.#db.all(sql, session, this.#callLimit)
  }

  #removed(): string[] {
    if (this.#db.number('SELECT count(*) FROM sessions WHERE NOT hidden') === this.#known.size) return []
    const before = this.#known
    this.#known = this.#visibleIds()
    return [...before].filter((id) => !this.#known.has(id))
  }
}
