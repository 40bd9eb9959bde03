// A segment is a run of records, each a fixed head and a payload. docs/formats.md has the layout.
import { isObject, tryParse } from '../../shared/json-text.ts'
import type { Ending, Origin, Transport } from '../../shared/model.ts'
import type { ProcessIdentity } from '../system/liveness.ts'

export const JOURNAL_FORMAT = 1
export const HEAD_BYTES = 24
const MARK = 0xa5

/** `header` opens each segment, `chunk` is a piece of a stream of lines, and `event` is a `JournalEvent`. */
const KINDS = ['header', 'chunk', 'event'] as const
export type RecordKind = (typeof KINDS)[number]
const ORIGINS = ['sluice', 'client', 'server', 'stderr'] as const satisfies Origin[]

export interface RecordHead {
  kind: RecordKind
  from: Origin
  /** Counts from 1 through a session, so a skipped number is a gap. Headers have 0. */
  number: number
  at: number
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
  redacted: boolean
  writer: ProcessIdentity
}

/** Every segment repeats the session's start, so that it can be read without the ones before. */
export interface SegmentHeader {
  format: number
  session: SessionStart
}

export type JournalEvent =
  | { type: 'end'; ending: Ending }
  /** Stands in for the records that the size cap dropped, under the number of the last. */
  | { type: 'dropped' }

export function writeHead(
  target: Buffer,
  { kind, from, number, at }: RecordHead,
  payloadBytes: number,
): void {
  target[0] = MARK
  target[1] = KINDS.indexOf(kind)
  target[2] = ORIGINS.indexOf(from)
  target[3] = 0
  target.writeUInt32LE(payloadBytes, 4)
  target.writeDoubleLE(number, 8)
  target.writeDoubleLE(at, 16)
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

export function decodeRecords(bytes: Buffer): Decoded {
  const records: JournalRecord[] = []
  let consumed = 0
  while (consumed + HEAD_BYTES <= bytes.length) {
    const kind = KINDS[bytes.readUInt8(consumed + 1)]
    const from = ORIGINS[bytes.readUInt8(consumed + 2)]
    const size = HEAD_BYTES + bytes.readUInt32LE(consumed + 4)
    const number = bytes.readDoubleLE(consumed + 8)
    const at = bytes.readDoubleLE(consumed + 16)
    if (bytes[consumed] !== MARK || !kind || !from || !Number.isSafeInteger(number) || !Number.isFinite(at))
      return { records, consumed, nextBytes: undefined, damaged: true }
    if (consumed + size > bytes.length) return { records, consumed, nextBytes: size, damaged: false }
    records.push({ kind, from, number, at, payload: bytes.subarray(consumed + HEAD_BYTES, consumed + size) })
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
    typeof session.startedAt === 'number' &&
    isObject(session.writer)
  return isWhole || value.format > JOURNAL_FORMAT ? (value as unknown as SegmentHeader) : undefined
}

export function parseEvent(record: JournalRecord): JournalEvent | undefined {
  const value = record.kind === 'event' ? tryParse(record.payload.toString()) : undefined
  return isObject(value) && typeof value.type === 'string' ? (value as JournalEvent) : undefined
}
