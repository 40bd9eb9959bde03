// A segment is a run of records, each a fixed head and a payload. docs/reference/storage.md has the layout.
import { isObject, tryParse } from '../../shared/json-text.ts'
import type { CallStatus, Capture, Ending, HeaderList, Origin, Transport } from '../../shared/model.ts'
import type { Exchange } from '../../shared/outgoing/exchange.ts'
import type { ProcessIdentity } from '../system/liveness.ts'

export const JOURNAL_FORMAT = 1
export const HEAD_BYTES = 28
const MARK = 0xa5

/**
 * `header` opens each segment, `chunk` is a piece of a stream of lines, and `event` is a `JournalEvent`.
 * A `message` is a whole frame, or the last part of one whose earlier parts came as `piece`s on its channel.
 */
const KINDS = ['header', 'chunk', 'event', 'message', 'piece'] as const
export type RecordKind = (typeof KINDS)[number]
const ORIGINS = ['sluice', 'client', 'server', 'stderr'] as const satisfies Origin[]

export interface RecordHead {
  kind: RecordKind
  from: Origin
  /** Counts from 1 through a session, so a skipped number is a gap. Headers have 0. */
  number: number
  at: number
  /** The client's HTTP request that a message came in or answers, else 0. */
  channel: number
}
export interface JournalRecord extends RecordHead {
  payload: Buffer
}

export interface SessionStart {
  id: string
  name: string
  transport: Transport
  startedAt: number
  command: string[] | null
  cwd: string | null
  path: string | null
  upstream: string | null
  listener: string | null
  redacted: boolean
  filtersStdout?: true
  policyFile?: string
  replayOf?: string
  /** The id of the gateway's session for whose client this one was opened. */
  behind?: string
  /** The server is Sluice's gateway. */
  isGateway?: true
  writer: ProcessIdentity
}

/** Every segment repeats the session's start, so that it can be read without the ones before. */
export interface SegmentHeader {
  format: number
  session: SessionStart
}

/** `exchange` numbers the HTTP requests of a session, and `ids` are the JSON-RPC requests that one is about. */
export type HttpEvent =
  | {
      type: 'http-request'
      exchange: number
      ids: string[]
      channel?: number
      method: string
      url: string
      headers: HeaderList
    }
  | { type: 'http-response'; exchange: number; status: number; headers: HeaderList }
  | { type: 'http-event'; exchange: number; name?: string; id?: string; retry?: number; bytes: number }
  | { type: 'http-end'; exchange: number; events: number; error?: string }

/** What a policy, a hook or a person did to a call. */
export interface Intervention {
  kind:
    | 'held'
    | 'released'
    | 'denied'
    | 'deferred'
    | 'shadow-denied'
    | 'reused'
    | 'edited'
    | 'cancelled'
    | 'hooked'
    | 'overridden'
    | 'delayed'
  rule?: string
  /** The server's answer is already on record, and it is that which is held or replaced. */
  isAnswered?: boolean
  /** Of an edit: the request as it went on. A changed answer follows as a message of Sluice's. */
  text?: string
  note?: string
}

/** An outgoing call begins, with as much as is known, or ends, with the whole. `number` joins the two. */
export interface OutgoingEvent {
  type: 'outgoing' | 'outgoing-end'
  number: number
  exchange: Exchange
  /** Another copy of the server shares the port, and may have made it. */
  isGuess?: true
}

export type JournalEvent =
  | OutgoingEvent
  /** How outgoing calls are recorded from here on. */
  | { type: 'capture'; capture: Capture | null }
  | ({ type: 'intervention'; id: string; channel?: number } & Intervention)
  | HttpEvent
  | { type: 'note'; text: string }
  /** The server's request just recorded came in the HTTP response to the request `within`. */
  | { type: 'nested'; id: string; within: string }
  /** The client's open call `id` may cause calls in other sessions, which will name it by `mark`. */
  | { type: 'marked'; id: string; channel?: number; mark: string }
  /** The client's open call `id` was made for the call, in another session, that has this mark. */
  | { type: 'caused'; id: string; mark: string }
  /** The upstream's transport has been detected. */
  | { type: 'transport'; transport: Transport }
  /** A call ended with no JSON-RPC answer. */
  | { type: 'outcome'; id: string; channel?: number; status: CallStatus; problem: string }
  /** The server's own request is void, because its process has been replaced. */
  | { type: 'withdrawn'; id: string }
  /** Since the record before, the clock was set by this much, or the machine slept. */
  | { type: 'clock'; byMs: number }
  | { type: 'end'; ending: Ending }
  /** Stands in for the records that the size cap dropped, under the number of the last. */
  | { type: 'dropped' }

export function writeHead(
  target: Buffer,
  { kind, from, number, at, channel }: RecordHead,
  payloadBytes: number,
): void {
  target[0] = MARK
  target[1] = KINDS.indexOf(kind)
  target[2] = ORIGINS.indexOf(from)
  target[3] = 0
  target.writeUInt32LE(payloadBytes, 4)
  target.writeDoubleLE(number, 8)
  target.writeDoubleLE(at, 16)
  target.writeUInt32LE(channel >>> 0, 24)
}

export function encodeRecord(head: RecordHead, payload: Buffer): Buffer {
  const record = Buffer.concat([Buffer.alloc(HEAD_BYTES), payload])
  writeHead(record, head, payload.length)
  return record
}

export const jsonPayload = (value: SegmentHeader | JournalEvent): Buffer => Buffer.from(JSON.stringify(value))

export interface Decoded {
  records: JournalRecord[]
  /** How many bytes the whole records take. */
  consumed: number
  /** The size of the record that follows them in part, if its head is there. */
  nextBytes: number | undefined
  /** What follows them is no record. */
  damaged: boolean
}

/** Up to the year 9999. */
const isTime = (value: unknown) => typeof value === 'number' && Math.abs(value) < 2.534e14

export function decodeRecords(bytes: Buffer): Decoded {
  const records: JournalRecord[] = []
  let consumed = 0
  while (consumed + HEAD_BYTES <= bytes.length) {
    const kind = KINDS[bytes.readUInt8(consumed + 1)]
    const from = ORIGINS[bytes.readUInt8(consumed + 2)]
    const size = HEAD_BYTES + bytes.readUInt32LE(consumed + 4)
    const number = bytes.readDoubleLE(consumed + 8)
    const at = bytes.readDoubleLE(consumed + 16)
    if (bytes[consumed] !== MARK || !kind || !from || !Number.isSafeInteger(number) || !isTime(at))
      return { records, consumed, nextBytes: undefined, damaged: true }
    if (consumed + size > bytes.length) return { records, consumed, nextBytes: size, damaged: false }
    const channel = bytes.readUInt32LE(consumed + 24)
    records.push({
      kind,
      from,
      number,
      at,
      channel,
      payload: bytes.subarray(consumed + HEAD_BYTES, consumed + size),
    })
    consumed += size
  }
  return { records, consumed, nextBytes: undefined, damaged: false }
}

/** Of a header in a newer format, only `format` can be relied on. */
export function parseHeader(record: JournalRecord | undefined): SegmentHeader | undefined {
  const value = record?.kind === 'header' ? tryParse(record.payload.toString()) : undefined
  if (!isObject(value) || typeof value.format !== 'number') return undefined
  const { session } = value
  const isWhole =
    isObject(session) &&
    [session.id, session.name, session.transport].every((field) => typeof field === 'string') &&
    isTime(session.startedAt) &&
    isObject(session.writer)
  return isWhole || value.format > JOURNAL_FORMAT ? (value as unknown as SegmentHeader) : undefined
}

export function parseEvent(record: JournalRecord): JournalEvent | undefined {
  const value = record.kind === 'event' ? tryParse(record.payload.toString()) : undefined
  return isObject(value) && typeof value.type === 'string' ? (value as JournalEvent) : undefined
}
