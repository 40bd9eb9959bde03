// What calls are filtered and sorted by, in memory: about 70 bytes a call. A call's index in the columns is its
// slot. Slots are in order of id, and a deleted call keeps its slot.
import type { Database } from '../database.ts'
import { Dictionary } from './dictionary.ts'

const CHUNK_CALLS = 2000
/** The status code of a deleted call. */
export const GONE = 0
export const NO_DURATION = -Infinity
/** The duration of a call that is still open, which sorts as the longest. */
export const STILL_OPEN = Infinity
/** How many calls may begin between a request and its answer for the two to be linked without the database. */
const NEARBY_CALLS = 128

/** Names are put in order so many at a time while loading, since sorting them all at once would take long. */
const UNRANKED_NAMES = 3000

// A text costs far more than a null to bring out of SQLite, so the usual ones come as null.
const USUAL = { requester: 'client', method: 'tools/call', status: 'ok' }
const SELECT = `SELECT id, session, nullif(requester, '${USUAL.requester}'), nullif(method, '${USUAL.method}'), name,
  nullif(status, '${USUAL.status}'), started_at, duration_ms, request_bytes + response_bytes, target FROM calls`
const LAST_FRAME = 'SELECT max(id) FROM frames WHERE call = ? AND call != id'
type Text = string | null
type Row = [number, number, Text, Text, Text, Text, number, number | null, number, Text]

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
  lastFrame = new Float64Array(0)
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
  #revision = -1
  #changesAfter = 0
  readonly #db: Database
  readonly #onChange: (slot: number, previousLastFrame: number) => void

  constructor(db: Database, onChange: (slot: number, previousLastFrame: number) => void) {
    this.#db = db
    this.#onChange = onChange
  }

  /** It has got to the end at least once. */
  get isLoaded(): boolean {
    return this.#revision >= 0
  }

  /** Follows what any process has changed, until the deadline. Gives whether it got to the end. Needs a transaction. */
  catchUp(deadline: number): boolean {
    const revision = this.#db.number('SELECT revision FROM counters')
    if (revision === this.#revision) return true
    // Calls are loaded as they are now, so earlier changes are no news.
    if (this.length === 0) {
      this.#changesAfter = revision
      this.#makeRoom(this.#db.number('SELECT sum(calls) FROM sessions'))
    }
    while (this.#loadChunk()) {
      if (performance.now() < deadline) continue
      if (this.texts.name.unranked > UNRANKED_NAMES) this.texts.name.ranks()
      return false
    }
    for (const row of this.#rows('WHERE revision > ?', this.#changesAfter)) {
      const slot = this.slotOf(row[0])
      const previous = this.lastFrame[slot] ?? 0
      this.#set(slot, row)
      this.lastFrame[slot] = this.#db.number(LAST_FRAME, row[0]) || row[0]
      if (this.lastFrame[slot] !== previous) this.#onChange(slot, previous)
    }
    this.#followSessions()
    this.#revision = this.#changesAfter = revision
    return true
  }

  /** The first slot whose id is not less. */
  slotFrom(id: number): number {
    const ids = this.id
    let low = 0
    for (let high = this.length; low < high;) {
      const middle = (low + high) >>> 1
      if ((ids[middle] ?? 0) < id) low = middle + 1
      else high = middle
    }
    return low
  }

  /** -1 if there never was such a call. */
  slotOf(id: number): number {
    const slot = this.slotFrom(id)
    return this.id[slot] === id ? slot : -1
  }

  /** The slots of the calls that these frames belong to, or -1. The frames ascend, so one walk finds them all. */
  slotsOfFrames(frames: number[]): number[] {
    const { id: ids, length } = this
    let next = this.slotFrom(frames[0] ?? 0)
    return frames.map((frame) => {
      let slot = next
      while (slot < length && (ids[slot] ?? 0) < frame) slot++
      next = slot
      return this.#slotOfFrame(frame, slot)
    })
  }

  /** `next` is the first slot whose id is not less. */
  #slotOfFrame(frame: number, next: number): number {
    if (this.id[next] === frame) return next
    for (let slot = next - 1; slot >= next - NEARBY_CALLS && slot >= 0; slot--)
      if (this.lastFrame[slot] === frame) return slot
    return this.slotOf(this.#db.number('SELECT call FROM frames WHERE id = ?', frame) || -1)
  }

  #rows(rest: string, ...values: number[]): Row[] {
    return this.#db.prepare(`${SELECT} ${rest}`).raw().all(values) as Row[]
  }

  /** Gives whether there may be more. */
  #loadChunk(): boolean {
    const rows = this.#rows('WHERE id > ? ORDER BY id LIMIT ?', this.id[this.length - 1] ?? 0, CHUNK_CALLS)
    if (rows.length === 0) return false
    const first = this.length
    this.#makeRoom(first + rows.length)
    for (const row of rows) {
      this.#set(this.length++, row)
      this.#sessionAt(row[1]).loaded++
    }
    this.#findLastFrames(first, this.length - 1)
    return rows.length === CHUNK_CALLS
  }

  #makeRoom(length: number): void {
    for (const key of ['id', 'start', 'duration', 'size', 'lastFrame'] as const)
      this[key] = grown(this[key], length)
    for (const key of ['session', 'requester', 'method', 'name', 'status', 'target'] as const)
      this[key] = grown(this[key], length)
  }

  #set(slot: number, row: Row): void {
    const [id, session, requester, method, name, status, start, duration, size, target] = row
    this.id[slot] = this.lastFrame[slot] = id
    this.session[slot] = session
    this.requester[slot] = this.texts.requester.codeOf(requester ?? USUAL.requester)
    this.method[slot] = this.texts.method.codeOf(method ?? USUAL.method)
    this.name[slot] = this.texts.name.codeOf(name)
    this.status[slot] = this.texts.status.codeOf(status ?? USUAL.status)
    this.target[slot] = this.texts.target.codeOf(target)
    this.start[slot] = start
    this.duration[slot] = duration ?? (status === 'pending' || status === 'held' ? STILL_OPEN : NO_DURATION)
    this.size[slot] = size
  }

  /** One pass over the index for a run of slots is much quicker than a look-up for each. */
  #findLastFrames(first: number, last: number): void {
    const lists = this.#db
      .prepare(
        `SELECT json_group_array(call), json_group_array(id) FROM frames INDEXED BY frames_by_call
         WHERE call BETWEEN ? AND ? AND call != id`,
      )
      .raw()
      .get(this.id[first], this.id[last]) as string[]
    const [calls = [], frames = []] = lists.map((list) => JSON.parse(list) as number[])
    for (let at = 0, slot = first; at < calls.length; at++) {
      while ((this.id[slot] ?? Infinity) < (calls[at] ?? 0)) slot++
      if (this.id[slot] === calls[at]) this.lastFrame[slot] = frames[at] ?? 0
    }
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
