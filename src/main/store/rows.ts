// Between the tables' columns and the types that the rest of Sluice uses.
import type {
  CallRow,
  CallStatus,
  Capture,
  Ending,
  Flag,
  Parent,
  PeerInfo,
  Requester,
} from '../../shared/model.ts'
import { SEVERITIES, type SessionDetail, type SessionRow, type Transport } from '../../shared/model.ts'
import type { SessionStart } from '../journal/record.ts'
import { summaryOf } from '../protocol/describe.ts'
import { readFrame } from '../protocol/message.ts'
import type { Call, Links } from '../protocol/call.ts'
import type { Database } from './database.ts'

export const FRAME_COLUMNS = 'id session seq at origin kind call parent flags body'.split(' ')

/** The columns of a session that follow from its frames and calls. */
export const SESSION_TOTALS = [
  'calls',
  'outgoing',
  'errors',
  'denied',
  'noise',
  'gaps',
  'bytes',
  'last_seq',
  'last_at',
] as const

export interface StoredSession {
  key: number
  id: string
  name: string
  transport: Transport
  started_at: number
  start: string
  label: string | null
  pinned: number
  client: string | null
  client_info: string | null
  server_info: string | null
  protocol_version: string | null
  ended_at: number | null
  ending: string | null
  calls: number
  errors: number
  denied: number
  noise: number
  gaps: number
  bytes: number
  last_seq: number
  last_at: number
  in_gap: number
  segment: number
  segment_offset: number
  last_record: number
  hidden: number
  purge_through: number | null
  checks_version: number
  checked_record: number
  error_findings: number
  warning_findings: number
  imported_at: number | null
  provenance: string | null
  behind: string | null
  capture: string | null
  outgoing: number
}

export interface StoredCall {
  id: number
  requester: Requester
  method: string
  name: string | null
  started_at: number
  status: CallStatus
  duration_ms: number | null
  request_bytes: number
  response_bytes: number
  rounds: number
  progress: string | null
  flags: string
  links: string | null
  problem: string | null
  rule: string | null
  held_ms: number
  holds: string | null
  parent: number | null
  parent_basis: Parent['basis']
  summary: string | null
  target: string | null
}

export const fromJson = <Value>(text: string | null): Value | null =>
  text === null ? null : (JSON.parse(text) as Value)
export const toJson = (value: object | null): string | null => value && JSON.stringify(value)
export const flagsFrom = (text: string): Flag[] => (text ? (text.split(' ') as Flag[]) : [])
export const startOf = (stored: Pick<StoredSession, 'start'>): SessionStart =>
  JSON.parse(stored.start) as SessionStart

/** What an imported session is a copy of, and how much of that it holds. */
export interface Provenance {
  source: string
  filter: string
  /** Those read from the file. Zero until the import is complete. */
  frames: number
  /** No line of the file was cut or damaged. */
  isWhole: boolean
  /** Its messages were rebuilt from a log. */
  rebuilt?: true
}

export const provenanceOf = (stored: StoredSession): Provenance | null => fromJson(stored.provenance)

/** Marks a session as changed, for every process that watches the store. */
export function touchSession(db: Database, key: number): void {
  const revision = db.number('UPDATE counters SET revision = revision + 1 RETURNING revision')
  db.run('UPDATE sessions SET revision = ? WHERE key = ?', revision, key)
}

export const toSessionRow = (stored: StoredSession): SessionRow => ({
  id: stored.id,
  name: stored.name,
  label: stored.label,
  client: stored.client,
  transport: stored.transport,
  protocolVersion: stored.protocol_version,
  startedAt: stored.started_at,
  endedAt: stored.ended_at,
  ending: fromJson<Ending>(stored.ending),
  pinned: stored.pinned === 1,
  imported: stored.imported_at !== null,
  replayOf: startOf(stored).replayOf,
  policyFile: startOf(stored).policyFile,
  behind: stored.behind ?? undefined,
  capture: fromJson<Capture>(stored.capture) ?? undefined,
  calls: stored.calls,
  outgoing: stored.outgoing,
  errors: stored.errors,
  denied: stored.denied,
  noise: stored.noise,
  gaps: stored.gaps,
  bytes: stored.bytes,
  findings: { error: stored.error_findings, warning: stored.warning_findings },
})

export function toSessionDetail(stored: StoredSession): SessionDetail {
  const { command, cwd, path, upstream, listener, redacted, filtersStdout, isGateway, writer } =
    startOf(stored)
  return {
    ...toSessionRow(stored),
    command,
    cwd,
    path,
    upstream,
    listener,
    redacted,
    filtersStdout,
    isGateway,
    pid: writer.pid,
    clientInfo: fromJson<PeerInfo>(stored.client_info),
    serverInfo: fromJson<PeerInfo>(stored.server_info),
  }
}

const callFields = (stored: StoredCall): Omit<Call, 'links' | 'holds'> => ({
  id: stored.id,
  requester: stored.requester,
  method: stored.method,
  name: stored.name,
  target: stored.target ?? undefined,
  summary: stored.summary,
  status: stored.status,
  problem: stored.problem,
  rule: stored.rule,
  heldMs: stored.held_ms,
  parent: stored.parent === null ? null : { id: stored.parent, basis: stored.parent_basis },
  startedAt: stored.started_at,
  durationMs: stored.duration_ms,
  requestBytes: stored.request_bytes,
  responseBytes: stored.response_bytes,
  rounds: stored.rounds,
  progress: fromJson<Call['progress']>(stored.progress),
  flags: flagsFrom(stored.flags),
})

export function toCall(stored: StoredCall): Call {
  const links = fromJson<Links & Pick<Call, 'jumpedMs'>>(stored.links)
  return {
    ...callFields(stored),
    links,
    holds: fromJson<Call['holds']>(stored.holds),
    jumpedMs: links?.jumpedMs,
  }
}

function summarise(request: Buffer | null): string {
  const reading = readFrame(request?.toString() ?? '')
  return reading.kind === 'request' ? summaryOf(reading) : ''
}

interface JoinedCall extends StoredCall {
  session_id: string
  server: string
  request: Buffer | null
  rank: number | null
  starred: number | null
  note: string | null
}

/** `rest` continues `SELECT … FROM calls`, joined with their sessions. */
export const selectCallRows = (db: Database, rest: string, ...values: (string | number)[]): CallRow[] =>
  db
    .all<JoinedCall>(
      `SELECT calls.*, sessions.id AS session_id, sessions.name AS server, starred, note,
         iif(summary IS NULL, (SELECT body FROM frames WHERE frames.id = calls.id), NULL) AS request,
         (SELECT min(rank) FROM call_findings JOIN findings ON findings.id = finding
          WHERE call_findings.call = calls.id) AS rank
       FROM calls CROSS JOIN sessions ON sessions.key = calls.session
         LEFT JOIN annotations ON annotations.call = calls.id ${rest}`,
      ...values,
    )
    .map((stored) => ({
      ...callFields(stored),
      session: stored.session_id,
      server: stored.server,
      summary: stored.summary ?? summarise(stored.request),
      severity: SEVERITIES[stored.rank ?? -1] ?? null,
      starred: stored.starred === 1,
      note: stored.note,
    }))
