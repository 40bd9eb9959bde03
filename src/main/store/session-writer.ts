// Turns one session's journal records into rows, for the length of one transaction.
import { isUtf8 } from 'node:buffer'
import { formatDuration } from '../../shared/format.ts'
import type { Ending, Flag, FrameKind, Origin, PeerInfo, Requester } from '../../shared/model.ts'
import { parseEvent, type JournalEvent, type JournalRecord, type OutgoingEvent } from '../journal/record.ts'
import { isWholeEvent } from '../journal/shapes.ts'
import { flag, type Call } from '../protocol/call.ts'
import { clientTitle, noteIntroductions, type Introductions } from '../protocol/introductions.ts'
import { readFrame, type Message, type Request } from '../protocol/message.ts'
import { Pairing } from '../protocol/pairing.ts'
import { bulkInsert } from './bulk-insert.ts'
import type { Database, SqlValue } from './database.ts'
import { beginExchange, continueExchange, shiftExchanges } from './exchanges.ts'
import { lastAnswerTo } from './frames.ts'
import { FrameAssembler, type Assembled } from './frame-assembler.ts'
import { saveMarkings, type Marking } from './inner-calls.ts'
import { recordOutgoing } from './outgoing-calls.ts'
import {
  FRAME_COLUMNS,
  fromJson,
  SESSION_TOTALS,
  toCall,
  toJson,
  touchSession,
  type StoredCall,
  type StoredSession,
} from './rows.ts'

export const GAP_REASONS = {
  dropped: 'Traffic is missing here: the journal reached its size cap before anything read it.',
  unwritten: 'Traffic is missing here: it could not be written, most likely because the disk was full.',
  damaged: 'Traffic is missing here: a journal file was damaged. It has been set aside.',
  unreadable: 'Something is missing here: a record in the journal was damaged.',
  unknown: 'Traffic is missing here: it was not recorded, or its files were removed.',
}

const CHANGING_COLUMNS =
  'status duration_ms request_bytes response_bytes rounds progress flags links problem rule held_ms'.split(
    ' ',
  )
const FIXED_COLUMNS = 'id session requester method name started_at summary'.split(' ')

interface NewFrame {
  from: Origin
  kind: FrameKind
  bytes: Buffer
  flags: Flag[]
  call?: number
  parent?: number
}

export function loadPairing(db: Database, session: number): Pairing {
  const unfinished = db.all<StoredCall>(
    'SELECT * FROM calls INDEXED BY unfinished_calls WHERE session = ? AND links IS NOT NULL ORDER BY id',
    session,
  )
  return new Pairing(unfinished.map(toCall))
}

export class SessionWriter {
  readonly #db: Database
  readonly #session: StoredSession
  readonly #pairing: Pairing
  readonly #assembler: FrameAssembler
  readonly #peers: Introductions
  /** Written once at the end, so that a call which begins and ends in this batch costs one insert. */
  readonly #changedCalls = new Set<Call>()
  readonly #newFrames: SqlValue[][] = []
  readonly #markings: Marking[] = []
  readonly #firstFrame: number
  #lastFrame: number

  /** Brings `session` up to date as it goes; `save` writes it. */
  constructor(db: Database, session: StoredSession, pairing: Pairing) {
    this.#db = db
    this.#session = session
    this.#pairing = pairing
    this.#assembler = new FrameAssembler(db, session.key)
    this.#lastFrame = db.number('SELECT last_frame FROM counters')
    this.#firstFrame = this.#lastFrame + 1
    this.#peers = {
      clientInfo: fromJson<PeerInfo>(session.client_info),
      serverInfo: fromJson<PeerInfo>(session.server_info),
      protocolVersion: session.protocol_version,
    }
  }

  record(record: JournalRecord): void {
    const session = this.#session
    if (record.number <= session.last_record) return
    const event = parseEvent(record)
    if (event?.type === 'dropped') this.gap(GAP_REASONS.dropped)
    else if (record.number > session.last_record + 1) this.gap(GAP_REASONS.unknown)
    session.last_record = record.number
    session.last_at = record.at
    // A writer that was taken for dead has spoken again.
    session.ending = session.ended_at = null
    if (event && isWholeEvent(event)) return this.#event(event)
    if (record.kind === 'event') return this.gap(GAP_REASONS.unreadable)
    session.in_gap = 0
    const { kind, from, channel, payload } = record
    if (kind === 'chunk') for (const frame of this.#assembler.chunk(from, payload)) this.#frame(frame)
    else if (kind === 'piece') this.#assembler.piece(`${from} ${channel}`, payload)
    else if (kind === 'message')
      this.#frame(this.#assembler.message(`${from} ${channel}`, payload), channel || undefined)
  }

  gap(reason: string): void {
    if (this.#session.in_gap) return
    for (const frame of this.#assembler.flush()) this.#frame(frame)
    this.#session.in_gap = 1
    this.#session.gaps++
    this.#insert({ from: 'sluice', kind: 'gap', bytes: Buffer.from(reason), flags: [] })
  }

  end(ending: Ending): void {
    for (const frame of this.#assembler.flush()) this.#frame(frame)
    if ('message' in ending) this.#note(ending.message)
    for (const call of this.#pairing.end(this.#session.last_at)) this.#changedCalls.add(call)
    this.#session.ending = toJson(ending)
    this.#session.ended_at = Math.max(this.#session.last_at, this.#session.started_at)
  }

  save(): void {
    const session = this.#session
    const { clientInfo, serverInfo, protocolVersion } = this.#peers
    this.#assembler.save()
    this.#saveFrames()
    this.#saveCalls()
    saveMarkings(this.#db, session, this.#markings.splice(0))
    const columns = {
      client: clientInfo && clientTitle(clientInfo),
      client_info: toJson(clientInfo),
      server_info: toJson(serverInfo),
      protocol_version: protocolVersion,
      ...pick(session, [...SESSION_TOTALS, 'transport', 'ended_at', 'ending', 'hidden', 'capture']),
      ...pick(session, ['in_gap', 'segment', 'segment_offset', 'last_record']),
    }
    const assignments = Object.keys(columns).map((column) => `${column} = ?`)
    this.#db.run(
      `UPDATE sessions SET ${assignments.join()} WHERE key = ?`,
      ...Object.values(columns),
      session.key,
    )
    this.#db.run('UPDATE counters SET last_frame = ?', this.#lastFrame)
    touchSession(this.#db, session.key)
  }

  #event(event: JournalEvent): void {
    const session = this.#session
    const place = { session: session.key, at: session.last_at, frame: this.#lastFrame }
    switch (event.type) {
      case 'end':
        return this.end(event.ending)
      case 'note':
        return this.#note(event.text)
      case 'transport':
        return void (session.transport = event.transport)
      case 'outcome': {
        const call = this.#pairing.find(event.id, event.channel)
        if (!call || call.status === 'cancelled') return
        this.#pairing.settle(call, event.status, event.problem, session.last_at)
        this.#changedCalls.add(call)
        if (event.status === 'error') session.errors++
        return this.#note(event.problem, call.id)
      }
      case 'withdrawn': {
        const call = this.#pairing.withdraw(event.id, session.last_at)
        if (!call) return
        this.#changedCalls.add(call)
        return this.#note('The server that asked has ended, so the client was sent a cancellation.', call.id)
      }
      case 'nested': {
        const call = this.#pairing.nest(event.id, event.within)
        if (call) this.#changedCalls.add(call)
        return
      }
      case 'intervention':
        return this.#intervention(event)
      case 'http-request':
        return beginExchange(
          this.#db,
          place,
          event,
          event.ids.flatMap((id) => this.#pairing.find(id, event.channel)?.id ?? []),
        )
      case 'http-response':
      case 'http-event':
      case 'http-end':
        return this.#note(continueExchange(this.#db, place, event))
      case 'marked':
      case 'caused': {
        // A policy may have answered before the event was written.
        const call =
          this.#pairing.find(event.id, 'channel' in event ? event.channel : undefined) ??
          this.#answeredCall(event.id)
        if (call) this.#markings.push({ type: event.type, call: call.id, mark: event.mark })
        return
      }
      case 'outgoing':
      case 'outgoing-end':
        return this.#outgoing(event)
      case 'clock':
        for (const call of this.#pairing.jump(event.byMs)) this.#changedCalls.add(call)
        shiftExchanges(this.#db, session.key, event.byMs)
        return this.#note(
          event.byMs < 0 ? `The clock was set back by ${formatDuration(-event.byMs)}.` : undefined,
        )
      case 'capture':
        return void (session.capture = toJson(event.capture))
      case 'dropped':
    }
  }

  #outgoing(event: OutgoingEvent): void {
    const session = this.#session
    const next = { frame: this.#lastFrame + 1, at: session.last_at }
    const call = recordOutgoing(this.#pairing, event, next)
    if (!call) return this.#note('An outgoing call cannot be read. A newer Sluice may have recorded it.')
    const bytes = Buffer.from(JSON.stringify(event.exchange))
    const kind = call.id === next.frame ? 'outgoing' : 'outgoing-end'
    this.#insert({ from: 'server', kind, bytes, flags: [], call: call.id })
    this.#changedCalls.add(call)
    session.in_gap = 0
    if (kind === 'outgoing') session.outgoing++
  }

  #intervention({
    kind,
    id,
    channel,
    rule,
    isAnswered,
    text,
    note,
  }: Extract<JournalEvent, { type: 'intervention' }>): void {
    const session = this.#session
    const pairing = this.#pairing
    const call = isAnswered ? this.#answeredCall(id) : pairing.find(id, channel)
    if (!call) return
    if (call.status === 'error') session.errors--
    if (isAnswered) pairing.reopen(call, id, channel)
    if (kind === 'held') pairing.hold(call, session.last_at)
    else if (kind === 'released') pairing.release(call, session.last_at)
    else if (kind !== 'denied' && kind !== 'deferred' && kind !== 'cancelled') flag(call, [kind])
    else if (call.links) call.links.verdict = kind
    // An answer that is about to be replaced no longer counts.
    if (isAnswered && kind === 'denied') call.status = 'pending'
    if (call.status === 'error') session.errors++
    call.rule = rule ?? call.rule
    this.#changedCalls.add(call)
    if (text)
      this.#insert({ from: 'sluice', kind: 'edit', bytes: Buffer.from(text), flags: [], call: call.id })
    this.#note(note, call.id)
  }

  /** The call that was lately answered under an id. Pairing has forgotten it. */
  #answeredCall(rpcId: string): Call | undefined {
    this.#saveFrames()
    const id = lastAnswerTo(this.#db, this.#session.key, rpcId)
    const stored = this.#db.get<StoredCall>('SELECT * FROM calls WHERE id = ?', id ?? 0)
    return [...this.#changedCalls].find((call) => call.id === id) ?? (stored && toCall(stored))
  }

  #note(text: string | undefined, call?: number): void {
    if (text) this.#insert({ from: 'sluice', kind: 'note', bytes: Buffer.from(text), flags: [], call })
  }

  /** A stream is named by its origin, and for HTTP also by its channel. */
  #frame({ stream, bytes, flag: oddity }: Assembled, channel?: number): void {
    const from = (stream.includes(' ') ? stream.split(' ')[0] : stream) as Origin
    const flags: Flag[] = oddity ? [oddity] : []
    const text = oddity === 'oversize' ? '' : bytes.toString()
    if (text.includes('\uFFFD') && !isUtf8(bytes)) flags.push('invalid-utf8')
    if (from === 'stderr') return void this.#insert({ from, kind: 'stderr', bytes, flags })
    const reading = readFrame(text)
    if (reading.kind !== 'batch' && reading.kind !== 'noise') {
      reading.flags.push(...flags)
      return this.#message(reading, from, bytes, channel)
    }
    if (reading.kind === 'noise') this.#session.noise++
    const parent = this.#insert({ from, kind: reading.kind, bytes, flags })
    const glued =
      reading.kind === 'noise' && reading.glued && this.#pairing.find(reading.glued.id, channel)
        ? [reading.glued]
        : []
    const inner = reading.kind === 'batch' ? reading.messages : glued
    for (const message of inner) this.#message(message, from, Buffer.from(message.text), channel, parent)
  }

  #message(
    message: Message,
    from: Requester,
    bytes: Buffer,
    channel: number | undefined,
    parent?: number,
  ): void {
    const session = this.#session
    const frame = this.#lastFrame + 1
    // The answer replaces a glued one, which has been counted.
    if (
      session.noise > 0 &&
      message.kind === 'response' &&
      from === 'server' &&
      this.#pairing.find(message.id, channel)?.status === 'error'
    )
      session.errors--
    const call = this.#pairing.accept(
      message,
      { frame, at: session.last_at, from, bytes: bytes.length, channel },
      this.#requestOf,
    )
    if (call) this.#changedCalls.add(call)
    if (call?.id === frame) session.calls++
    if (message.kind === 'response' && call?.status === 'error') session.errors++
    if (message.kind === 'response' && call?.status === 'denied') session.denied++
    if (from !== 'sluice') noteIntroductions(this.#peers, from, message, call?.method)
    this.#insert({ from, kind: message.kind, bytes, flags: message.flags, call: call?.id, parent })
  }

  #insert({ from, kind, bytes, flags, call, parent }: NewFrame): number {
    const session = this.#session
    if (parent === undefined) {
      session.last_seq++
      session.bytes += bytes.length
    }
    session.hidden = 0
    const id = ++this.#lastFrame
    const { key, last_seq: seq, last_at: at } = session
    this.#newFrames.push([id, key, seq, at, from, kind, call ?? null, parent ?? null, flags.join(' '), bytes])
    return id
  }

  #saveFrames(): void {
    bulkInsert(this.#db, 'frames', FRAME_COLUMNS, this.#newFrames.splice(0))
  }

  #saveCalls(): void {
    const added: SqlValue[][] = []
    const update = `UPDATE calls SET ${CHANGING_COLUMNS.map((column) => `${column} = ?`).join()},
      revision = (SELECT revision + 1 FROM counters) WHERE id = ?`
    for (const call of this.#changedCalls) {
      const values: SqlValue[] = [
        call.status,
        call.durationMs,
        call.requestBytes,
        call.responseBytes,
        call.rounds,
        toJson(call.progress),
        call.flags.join(' '),
        toJson(call.links && { ...call.links, jumpedMs: call.jumpedMs }),
        call.problem,
        call.rule,
        call.heldMs,
        call.id,
      ]
      if (call.id < this.#firstFrame) this.#db.run(update, ...values)
      else {
        values.push(this.#session.key, call.requester, call.method, call.name, call.startedAt, call.summary)
        added.push(values)
      }
    }
    bulkInsert(this.#db, 'calls', [...CHANGING_COLUMNS, ...FIXED_COLUMNS], added)
    // Few calls have these, and the others should not pay for more columns.
    for (const { id, requester, parent, holds, target, name, summary } of this.#changedCalls) {
      if (target !== undefined)
        this.#db.run(
          'UPDATE calls SET target = ?, name = ?, summary = ? WHERE id = ?',
          target,
          name,
          summary,
          id,
        )
      if (holds) this.#db.run('UPDATE calls SET holds = ? WHERE id = ?', toJson(holds), id)
      // An inner call's parent is set from another session, so what pairing remembers of it may be stale.
      if (parent && requester === 'server')
        this.#db.run(
          'UPDATE calls SET parent = ?, parent_basis = ? WHERE id = ?',
          parent.id,
          parent.basis,
          id,
        )
    }
  }

  #requestOf = (call: Call): Request | undefined => {
    this.#saveFrames()
    const first = this.#db.get<{ body: Buffer }>('SELECT body FROM frames WHERE id = ?', call.id)
    const reading = readFrame(first?.body.toString() ?? '')
    return reading.kind === 'request' ? reading : undefined
  }
}

const pick = <Source, Key extends keyof Source>(source: Source, keys: Key[]) =>
  Object.fromEntries(keys.map((key) => [key, source[key]])) as Pick<Source, Key>
