// Stores a recording's entries. Calls come from the file, since holds and verdicts cannot be derived from frames.
import { maskSecrets } from '../../shared/secrets.ts'
import { summaryOf } from '../protocol/describe.ts'
import { readFrame } from '../protocol/message.ts'
import { bulkInsert } from '../store/bulk-insert.ts'
import type { Database, SqlValue } from '../store/database.ts'
import { FRAME_COLUMNS, SESSION_TOTALS, toJson, type StoredSession } from '../store/rows.ts'
import type { Arrival } from './arrival.ts'
import type { CallFacts, ExchangeLine, FrameLine } from './recording-format.ts'
import type { Entry } from './recording-reader.ts'

const CALL_COLUMNS =
  `id session requester method name started_at status duration_ms request_bytes response_bytes
  rounds progress flags problem rule held_ms summary parent parent_basis holds target`.split(/\s+/)
const SHORT_REQUEST_BYTES = 4000

export class RowWriter {
  readonly #db: Database
  readonly #arrival: Arrival
  readonly #gateway: RowWriter | undefined
  /** The ids that this batch gave to the file's calls and batches. Earlier ones are in a temporary table. */
  readonly #ids = new Map<number, number>()
  readonly #frames: SqlValue[][] = []
  readonly #calls: SqlValue[][] = []
  #lastFrame = 0

  /** `gateway` must not be finished before this one, whose calls name its calls as parents. */
  constructor(db: Database, arrival: Arrival, gateway?: RowWriter) {
    this.#gateway = gateway
    this.#db = db
    this.#arrival = arrival
    db.run(
      'CREATE TEMP TABLE IF NOT EXISTS imported_ids (session, given, id, PRIMARY KEY (session, given)) WITHOUT ROWID',
    )
  }

  write(entries: Entry[]): void {
    const db = this.#db
    this.#arrival.write((session) => {
      this.#lastFrame = db.number('SELECT last_frame FROM counters')
      for (const entry of entries) {
        if (entry.type === 'frame') this.#frame(session, entry)
        else if (entry.type === 'exchange') this.#exchange(session.key, entry)
        else if (entry.type === 'gap') this.#gap(session, entry.line)
      }
      bulkInsert(db, 'frames', FRAME_COLUMNS, this.#frames.splice(0))
      bulkInsert(db, 'calls', CALL_COLUMNS, this.#calls.splice(0))
      const ids = [...this.#ids].map(([given, id]) => [session.key, given, id])
      bulkInsert(db, 'imported_ids', ['session', 'given', 'id'], ids)
      this.#ids.clear()
      db.run('UPDATE counters SET last_frame = ?', this.#lastFrame)
      db.run(
        `UPDATE sessions SET ${SESSION_TOTALS.map((total) => `${total} = ?`).join()} WHERE key = ?`,
        ...SESSION_TOTALS.map((total) => session[total]),
        session.key,
      )
    })
  }

  /** A call whose answer was lost with a part of the file must not pass for answered. */
  finish(isDamaged: boolean): void {
    const db = this.#db
    this.#arrival.write(({ key }) => {
      db.run('DELETE FROM imported_ids WHERE session = ?', key)
      if (!isDamaged) return
      db.run(
        `UPDATE calls SET status = 'unanswered', duration_ms = NULL, problem = NULL,
           revision = (SELECT revision + 1 FROM counters)
         WHERE session = ? AND status IN ('ok', 'error') AND response_bytes > 0 AND rounds >
           (SELECT count(*) FROM frames WHERE call = calls.id AND call != frames.id AND kind IN ('response', 'outgoing-end'))`,
        key,
      )
      db.run(
        "UPDATE sessions SET errors = (SELECT count(*) FROM calls WHERE session = key AND status = 'error' AND target IS NULL) WHERE key = ?",
        key,
      )
    })
  }

  #idOf(session: number, given: number | undefined): number | null {
    if (given === undefined) return null
    const earlier = 'SELECT id FROM imported_ids WHERE session = ? AND given = ?'
    return this.#ids.get(given) ?? (this.#db.number(earlier, session, given) || null)
  }

  #gap(session: StoredSession, line: number): void {
    const body = Buffer.from(
      `Traffic may be missing here: the imported file is cut or damaged at line ${line}.`,
    )
    const place = { id: 0, seq: session.last_seq + 1, at: session.last_at }
    this.#frame(session, { type: 'frame', ...place, from: 'sluice', kind: 'gap', flags: [], body })
  }

  #frame(session: StoredSession, frame: FrameLine & { body: Buffer }): void {
    const { seq, at, from, kind, flags, body, begins } = frame
    const id = ++this.#lastFrame
    // A frame can only belong to a call, and only lie in a batch or in noise. The sign keeps the two apart.
    const parent = this.#idOf(session.key, frame.parent === undefined ? undefined : -frame.parent - 1)
    const isFirst = begins && (kind === 'request' || kind === 'outgoing')
    if (isFirst) this.#call(session, id, frame, begins)
    else if (kind === 'batch' || kind === 'noise') this.#ids.set(-frame.id - 1, id)
    const call = isFirst ? id : this.#idOf(session.key, frame.call)
    this.#frames.push([id, session.key, seq, at, from, kind, call, parent, flags.join(' '), body])
    session.last_seq = Math.max(session.last_seq, seq)
    session.last_at = at
    if (parent === null) session.bytes += body.length
    if (kind === 'noise') session.noise++
    if (kind === 'gap') session.gaps++
  }

  #call(session: StoredSession, id: number, frame: FrameLine & { body: Buffer }, call: CallFacts): void {
    const owner = call.requester === 'server' ? this : this.#gateway
    const parent = owner ? owner.#idOf(owner.#arrival.key, call.parent?.id) : null
    const request = frame.body.length > SHORT_REQUEST_BYTES ? readFrame(frame.body.toString()) : undefined
    const isOutgoing = frame.kind === 'outgoing'
    const summary = request?.kind === 'request' ? summaryOf(request) : null
    const status = call.isDeferred ? 'deferred' : call.status
    this.#ids.set(frame.id, id)
    this.#calls.push([
      id,
      session.key,
      isOutgoing ? 'server' : call.requester,
      call.method,
      call.name && maskSecrets(call.name),
      frame.at,
      status === 'pending' || status === 'held' ? 'unanswered' : status,
      call.durationMs,
      call.requestBytes,
      call.responseBytes,
      call.rounds,
      toJson(call.progress),
      call.flags.join(' '),
      call.problem && maskSecrets(call.problem),
      call.rule,
      call.heldMs,
      isOutgoing ? maskSecrets(call.summary ?? '') : summary,
      parent,
      parent && (call.parent?.basis ?? null),
      toJson(call.holds),
      isOutgoing ? maskSecrets(call.target ?? '') : null,
    ])
    if (call.starred || call.note)
      this.#db.run('INSERT INTO annotations VALUES (?, ?, ?)', id, Number(call.starred), call.note)
    session[isOutgoing ? 'outgoing' : 'calls']++
    if (status === 'error' && !isOutgoing) session.errors++
    if (status === 'denied') session.denied++
  }

  #exchange(session: number, exchange: ExchangeLine): void {
    const calls = exchange.calls.flatMap((call) => this.#idOf(session, call) ?? [])
    for (const call of calls.length > 0 ? calls : [null])
      this.#db.run(
        `INSERT INTO exchanges (session, number, frame, call, at, method, url, request_headers, status,
           response_headers, first_byte_ms, duration_ms, events, event_count, error)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
        session,
        exchange.number,
        this.#lastFrame,
        call,
        exchange.startedAt,
        exchange.method,
        exchange.url,
        toJson(exchange.requestHeaders),
        exchange.status,
        toJson(exchange.responseHeaders),
        exchange.firstByteMs,
        exchange.durationMs,
        toJson(exchange.events),
        exchange.eventCount,
        exchange.error,
      )
  }
}
