// Moves the journal into the database. Any number of processes may do so at once: each batch reads the
// session's position, and commits its rows and the new position, under the write lock.
import { copyFileSync, statSync } from 'node:fs'
import { codeOf, messageOf } from '../../shared/errors.ts'
import { JOURNAL_FORMAT, parseEvent, parseHeader, type SessionStart } from '../journal/record.ts'
import {
  listSegments,
  readSegment,
  removeSegment,
  segmentFile,
  type Segment,
  type SegmentRead,
} from '../journal/segments.ts'
import { isWholeStart } from '../journal/shapes.ts'
import type { Pairing } from '../protocol/pairing.ts'
import { isAlive, SILENCE_LIMIT_MS } from '../system/liveness.ts'
import type { Database } from './database.ts'
import { startOf, type StoredSession } from './rows.ts'
import { GAP_REASONS, loadPairing, SessionWriter } from './session-writer.ts'

const BATCH_BYTES = 1_000_000
/** How far a writer's clock may run ahead of ours. */
export const CLOCK_SLACK_MS = 100

interface Progress {
  /** More of the session can be read at once. */
  more: boolean
  /** The segments before this one are done with. */
  segment: number
  /** The time of the last record read. */
  reached: number
}

export class Ingester {
  /** The formats of the sessions that are too new to read, by session. */
  readonly newerSessions = new Map<string, number>()
  /** Why some sessions' files could not be read, by session. */
  readonly unreadable = new Map<string, string>()
  readonly #db: Database
  readonly #folder: string
  /** Valid only if no other process has moved the session on from `record`. */
  readonly #pairings = new Map<string, { key: number; record: number; pairing: Pairing }>()
  /** How each session's files looked when they were last read to their end. */
  #seen = new Map<string, string>()

  constructor(db: Database, folder: string) {
    this.#db = db
    this.#folder = folder
  }

  /**
   * Reads one batch of each session that has news, giving the caller its turn after each. Returns whether
   * anything recorded before `until` is left.
   */
  *pass(until = Infinity): Generator<void, boolean> {
    const seen = new Map<string, string>()
    let more = false
    for (const [id, segments] of this.#listBySession()) {
      const look = this.#lookOf(segments)
      if (this.#seen.get(id) !== look) {
        const progress = this.#batch(id, segments, false)
        yield
        // What seems to come from the future was recorded before the clock was set back.
        const isLater = progress.reached > until && progress.reached <= Date.now() + CLOCK_SLACK_MS
        more ||= progress.more && !isLater
        if (progress.more) continue
      }
      seen.set(id, look)
    }
    this.#seen = seen
    return more
  }

  /** Ends the sessions whose process died without saying so. */
  endLostSessions(): void {
    const live = this.#db.all<StoredSession>('SELECT * FROM sessions WHERE ending IS NULL')
    if (live.length === 0) return
    const listed = this.#listBySession()
    for (const session of live) {
      const lastSign = Math.max(session.last_at, this.#statOfLast(listed.get(session.id))?.mtimeMs ?? 0)
      if (isAlive(startOf(session).writer, lastSign)) continue
      // Listed again now that it is known to be dead, so that nothing it wrote is missed.
      const segments = this.#listBySession().get(session.id) ?? []
      while (this.#batch(session.id, segments, true).more);
    }
  }

  #listBySession(): Map<string, Segment[]> {
    const sessions = new Map<string, Segment[]>()
    for (const segment of listSegments(this.#folder)) {
      const segments = sessions.get(segment.session)
      if (segments) segments.push(segment)
      else sessions.set(segment.session, [segment])
    }
    return sessions
  }

  #statOfLast(segments: Segment[] | undefined) {
    const last = segments?.at(-1)
    return last && statSync(segmentFile(this.#folder, last), { throwIfNoEntry: false })
  }

  #lookOf(segments: Segment[]): string {
    return `${segments.at(-1)?.index} ${segments.at(-1)?.state} ${this.#statOfLast(segments)?.size}`
  }

  #batch(id: string, segments: Segment[], writerIsDead: boolean): Progress {
    try {
      const progress = this.#db.write(() => this.#readOn(id, segments, writerIsDead))
      for (const segment of segments)
        if (segment.index < progress.segment) removeSegment(this.#folder, segment)
      this.unreadable.delete(id)
      return progress
    } catch (error) {
      this.#pairings.delete(id)
      if (codeOf(error).startsWith('SQLITE')) throw error
      // Trouble with one session's files must not hide the others.
      this.unreadable.set(id, messageOf(error))
      return { more: false, segment: 0, reached: 0 }
    }
  }

  #readOn(id: string, segments: Segment[], writerIsDead: boolean): Progress {
    let session = this.#db.get<StoredSession>('SELECT * FROM sessions WHERE id = ?', id)
    const idle = { more: false, segment: session?.segment ?? 0, reached: 0 }
    const next = this.#nextRead(id, session, segments)
    if (!next) {
      if (session && !session.ending && writerIsDead)
        this.#write(session, (writer) => writer.end({ reason: 'lost' }))
      return idle
    }
    const { index, offset, read } = next
    const header = offset === 0 ? parseHeader(read.records[0]) : undefined
    if (header && header.format > JOURNAL_FORMAT) {
      this.newerSessions.set(id, header.format)
      return idle
    }
    const start = isWholeStart(header?.session) ? header?.session : undefined
    const hasLater = segments.some((segment) => segment.index > index)
    const isAbandoned = writerIsDead || (read.records.length === 0 && offset === 0 && isStale(read))
    const hasEnd = read.records.slice(-1).some((record) => parseEvent(record)?.type === 'end')
    const isComplete = read.state !== 'open' || hasLater || hasEnd || isAbandoned
    const isDamaged = read.damaged || (offset === 0 && !start && read.records.length > 0)
    const isFinished = isDamaged || (read.exhausted && isComplete)
    if (!isFinished && read.records.length === 0) return idle
    const file = segmentFile(this.#folder, { session: id, index, state: read.state })
    if (isDamaged) copyFileSync(file, `${file}.damaged`)

    session ??= start && this.#createSession({ ...start, id })
    if (!session) return { more: hasLater, segment: index + 1, reached: 0 }
    session.segment = isFinished ? index + 1 : index
    session.segment_offset = isFinished ? 0 : offset + read.consumed
    this.#write(session, (writer) => {
      for (const record of read.records) writer.record(record)
      if (isDamaged) writer.gap(GAP_REASONS.damaged)
      else if (isFinished && read.state === 'torn') writer.gap(GAP_REASONS.unwritten)
    })
    const more = isFinished ? hasLater || writerIsDead : !read.exhausted
    return { more, segment: session.segment, reached: session.last_at }
  }

  #nextRead(id: string, session: StoredSession | undefined, segments: Segment[]) {
    const attempt = (index: number, offset: number) => {
      const read = readSegment(this.#folder, { session: id, index }, offset, BATCH_BYTES)
      return read && { index, offset: read.state === 'dropped' ? 0 : offset, read }
    }
    const index = session?.segment ?? 1
    const here = attempt(index, session?.segment_offset ?? 0)
    if (here || !segments.some((segment) => segment.index > index)) return here
    // A later segment exists, so the earlier ones are no longer being renamed and a fresh listing is sure.
    const later = listSegments(this.#folder).find(
      (segment) => segment.session === id && segment.index > index,
    )
    return later && attempt(later.index, 0)
  }

  #createSession(start: SessionStart): StoredSession | undefined {
    return this.#db.get<StoredSession>(
      'INSERT INTO sessions (id, name, transport, started_at, last_at, start) VALUES (?, ?, ?, ?, ?, ?) RETURNING *',
      start.id,
      start.name,
      start.transport,
      start.startedAt,
      start.startedAt,
      JSON.stringify(start),
    )
  }

  #write(session: StoredSession, work: (writer: SessionWriter) => void): void {
    const known = this.#pairings.get(session.id)
    const isCurrent = known?.key === session.key && known.record === session.last_record && !session.ending
    const pairing = isCurrent ? known.pairing : loadPairing(this.#db, session.key)
    const writer = new SessionWriter(this.#db, session, pairing)
    work(writer)
    writer.save()
    if (session.ending) this.#pairings.delete(session.id)
    else this.#pairings.set(session.id, { key: session.key, record: session.last_record, pairing })
  }
}

const isStale = (read: SegmentRead) => Date.now() - read.modifiedAt > SILENCE_LIMIT_MS
