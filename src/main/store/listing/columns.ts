// What calls are filtered and sorted by, in memory: about 70 bytes a call. A call's index in the columns is its
// slot. Slots are in order of id, and a deleted call keeps its slot.
import type { Database } from '../database.ts'
import { Dictionary, firstNotBefore } from './dictionary.ts'

const CHUNK_CALLS = 2000
/** The status code of a deleted call. */
export const GONE = 0
export const NO_DURATION = -Infinity
/** The duration of a call that is still open, which sorts as the longest. */
export const STILL_OPEN = Infinity
/** How many calls may begin between a request and its answer for the two to be linked without the database. */
const NEARBY_CALLS = 128

const SELECT = `SELECT id, session, requester, method, name, status, started_at, duration_ms, request_bytes + response_bytes,
  (SELECT max(id) FROM frames WHERE call = calls.id AND call != frames.id), target FROM calls`
type Row = [
  number,
  number,
  string,
  string,
  string | null,
  string,
  number,
  number | null,
  number,
  number | null,
  string | null,
]

export interface KnownSession {
  id: string
  name: string
  client: string | null
  /** How many of its calls are in the columns. */
  loaded: number
}

export function grown<Column extends Uint8Array | Uint32Array | Float64Array>(
  column: Column,
  length: number,
): Column {
  if (column.length >= length) return column
  const larger = new (column.constructor as new (length: number) => Column)(Math.ceil(length * 1.25))
  larger.set(column)
  return larger
}

export class Columns {
  length = 0
  deleted = 0
  id = new Float64Array(0)
  session = new Uint32Array(0)
  requester = new Uint32Array(0)
  method = new Uint32Array(0)
  name = new Uint32Array(0)
  status = new Uint32Array(0)
  target = new Uint32Array(0)
  start = new Float64Array(0)
  duration = new Float64Array(0)
  size = new Float64Array(0)
  readonly texts = {
    requester: new Dictionary(),
    method: new Dictionary(),
    name: new Dictionary(),
    status: new Dictionary(),
    target: new Dictionary(),
  }
  /** By key. */
  readonly sessions = new Map<number, KnownSession>()
  lastSessionKey = 0
  #lastFrames = new Float64Array(0)
  #revision = -1
  #changesAfter = 0
  readonly #db: Database
  readonly #onChange: (slot: number, previousLastFrame: number) => void

  constructor(db: Database, onChange: (slot: number, previousLastFrame: number) => void) {
    this.#db = db
    this.#onChange = onChange
  }

  /** Follows what any process has changed, until the deadline. Gives whether it got to the end. Needs a transaction. */
  catchUp(deadline: number): boolean {
    const revision = this.#db.number('SELECT revision FROM counters')
    if (revision === this.#revision) return true
    // Calls are loaded as they are now, so earlier changes are no news.
    if (this.length === 0) this.#changesAfter = revision
    while (this.#loadChunk()) {
      if (performance.now() < deadline) continue
      // A little at a time, since sorting every name at once would take long.
      this.texts.name.ranks()
      return false
    }
    for (const row of this.#rows('WHERE revision > ?', this.#changesAfter)) {
      const slot = this.slotOf(row[0])
      const previous = this.#lastFrames[slot] ?? 0
      this.#set(slot, row)
      if (this.#lastFrames[slot] !== previous) this.#onChange(slot, previous)
    }
    this.#followSessions()
    this.#revision = this.#changesAfter = revision
    return true
  }

  /** The first slot whose id is not less. */
  slotFrom(id: number): number {
    const ids = this.id
    return firstNotBefore(this.length, (slot) => (ids[slot] ?? 0) < id)
  }

  /** -1 if there never was such a call. */
  slotOf(id: number): number {
    const slot = this.slotFrom(id)
    return this.id[slot] === id ? slot : -1
  }

  /** The slot of the call that a frame belongs to, or -1. */
  slotOfFrame(frame: number): number {
    const next = this.slotFrom(frame)
    if (this.id[next] === frame) return next
    for (let slot = next - 1; slot >= next - NEARBY_CALLS && slot >= 0; slot--)
      if (this.#lastFrames[slot] === frame) return slot
    return this.slotOf(this.#db.number('SELECT call FROM frames WHERE id = ?', frame) || -1)
  }

  lastFrameOf(slot: number): number {
    return this.#lastFrames[slot] ?? 0
  }

  #rows(rest: string, ...values: number[]): Row[] {
    return this.#db.prepare(`${SELECT} ${rest}`).raw().all(values) as Row[]
  }

  /** Gives whether there may be more. */
  #loadChunk(): boolean {
    const rows = this.#rows('WHERE id > ? ORDER BY id LIMIT ?', this.id[this.length - 1] ?? 0, CHUNK_CALLS)
    const length = this.length + rows.length
    for (const key of ['id', 'start', 'duration', 'size'] as const) this[key] = grown(this[key], length)
    for (const key of ['session', 'requester', 'method', 'name', 'status', 'target'] as const)
      this[key] = grown(this[key], length)
    this.#lastFrames = grown(this.#lastFrames, length)
    for (const row of rows) {
      this.#set(this.length++, row)
      this.#sessionAt(row[1]).loaded++
    }
    return rows.length === CHUNK_CALLS
  }

  #set(slot: number, row: Row): void {
    const [id, session, requester, method, name, status, start, duration, size, last, target] = row
    this.id[slot] = id
    this.session[slot] = session
    this.requester[slot] = this.texts.requester.codeOf(requester)
    this.method[slot] = this.texts.method.codeOf(method)
    this.name[slot] = this.texts.name.codeOf(name)
    this.status[slot] = this.texts.status.codeOf(status)
    this.target[slot] = this.texts.target.codeOf(target)
    this.start[slot] = start
    this.duration[slot] = duration ?? (status === 'pending' || status === 'held' ? STILL_OPEN : NO_DURATION)
    this.size[slot] = size
    this.#lastFrames[slot] = last ?? id
  }

  #sessionAt(key: number): KnownSession {
    this.lastSessionKey = Math.max(this.lastSessionKey, key)
    let session = this.sessions.get(key)
    if (!session) this.sessions.set(key, (session = { id: '', name: '', client: null, loaded: 0 }))
    return session
  }

  /** A session loses its oldest calls first, so its count and its first call tell which are gone. */
  #followSessions(): void {
    const db = this.#db
    const firstKept = new Map<number, number>()
    const changed = db.all<Omit<KnownSession, 'loaded'> & { key: number; calls: number }>(
      'SELECT key, id, name, client, calls FROM sessions WHERE revision > ?',
      this.#revision,
    )
    for (const { key, calls, ...facts } of changed) {
      if (Object.assign(this.#sessionAt(key), facts).loaded === calls) continue
      const first =
        'SELECT id FROM frames INDEXED BY frames_by_session WHERE session = ? AND call = id LIMIT 1'
      firstKept.set(key, db.number(first, key) || Infinity)
    }
    const removed = new Set<number>()
    if (db.number('SELECT count(*) FROM sessions') !== this.sessions.size) {
      for (const key of this.sessions.keys()) removed.add(key)
      for (const { key } of db.all<{ key: number }>('SELECT key FROM sessions')) removed.delete(key)
    }
    for (const key of removed) firstKept.set(key, Infinity)
    if (firstKept.size > 0) this.#forget(firstKept)
    for (const key of removed) this.sessions.delete(key)
  }

  #forget(firstKept: Map<number, number>): void {
    for (let slot = 0; slot < this.length; slot++) {
      const session = this.session[slot] ?? 0
      if (this.status[slot] === GONE || (this.id[slot] ?? 0) >= (firstKept.get(session) ?? 0)) continue
      this.status[slot] = GONE
      this.#sessionAt(session).loaded--
      this.deleted++
    }
  }
}
