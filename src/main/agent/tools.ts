// What the agent's tools answer. Every recorded text leaves through `shown` or `known.without`.
import type { z } from 'zod'
import { UserError } from '../../shared/errors.ts'
import { fitsPattern } from '../../shared/filter/wildcard.ts'
import { formatState } from '../../shared/format.ts'
import { isInnerCall, isOutgoing, type CallRow } from '../../shared/model.ts'
import { MASK, REDACTED } from '../../shared/secrets.ts'
import { examine } from '../diagnose/examine.ts'
import { summaryOf } from '../protocol/describe.ts'
import { readFrame } from '../protocol/message.ts'
import type { KnownSecrets } from '../share/known-secrets.ts'
import { callRow } from '../store/calls.ts'
import type { Database } from '../store/database.ts'
import { exchangeOfCall, hideSecrets } from '../store/exchange-text.ts'
import { frameBytes } from '../store/frames.ts'
import { transcriptOf } from '../store/transcript.ts'
import type * as schemas from './schemas.ts'
import * as visible from './visible.ts'

export interface Schemas {
  inputSchema: z.ZodObject
  outputSchema: z.ZodObject
}
export type Answer<Of extends Schemas> = (
  db: Database,
  input: z.output<Of['inputSchema']>,
  known: KnownSecrets,
) => Omit<z.output<Of['outputSchema']>, 'notice' | 'warnings'>

const PAGE_CHARACTERS = 20_000
const PART_CHARACTERS = 16_000
const FIELD_CHARACTERS = 300
const PROSE_CHARACTERS = 1500
const FIRST_MESSAGES = 8
const PIECES_OF_EVIDENCE = 5

function shown<Text extends string | null>(
  known: KnownSecrets,
  text: Text,
  longest = FIELD_CHARACTERS,
): string | Text {
  if (text === null) return text
  const cleaned = known.without(known.completed(text)).replaceAll(MASK, REDACTED)
  return cleaned.length > longest ? `${cleaned.slice(0, longest)}…` : cleaned
}

/** As many of the items as fit, and at least one. */
function pageOf<Item, Row>(items: Item[], limit: number, rowOf: (item: Item) => Row) {
  const rows: Row[] = []
  let room = PAGE_CHARACTERS
  for (const item of items.slice(0, limit)) {
    const row = rowOf(item)
    room -= JSON.stringify(row).length
    if (room < 0 && rows.length > 0) break
    rows.push(row)
  }
  return { rows, hasMore: rows.length < items.length }
}

const staleCursor = () => new UserError('That cursor is not one of this list. Start again without it.')

function numberIn(cursor: string): number {
  if (!/^\d{1,15}$/.test(cursor)) throw staleCursor()
  return Number(cursor)
}

function argumentsOf(db: Database, call: CallRow, known: KnownSecrets): string {
  if (isOutgoing(call)) return shown(known, call.summary)
  // The stored summary is cut short, which can keep a secret from being recognised.
  const request = readFrame(known.without(frameBytes(db, call.id).toString()))
  return request.kind === 'request' ? summaryOf(request).replaceAll(MASK, REDACTED) : ''
}

function outgoingMessages(db: Database, call: CallRow) {
  const exchange = isOutgoing(call) ? exchangeOfCall(db, call.id) : undefined
  if (!exchange) return []
  const { request, response, failure } = hideSecrets(exchange, REDACTED).exchange
  const answer = (response ?? failure) && JSON.stringify({ ...response, failure })
  return [
    { kind: 'request' as const, text: JSON.stringify(request) },
    ...(answer ? [{ kind: 'response' as const, text: answer }] : []),
  ]
}

function describeCall(db: Database, call: CallRow, known: KnownSecrets) {
  const { id, session, requester, status, durationMs, requestBytes, responseBytes } = call
  return {
    id,
    session,
    server: shown(known, call.server),
    requester,
    method: shown(known, call.method),
    name: shown(known, call.name),
    outgoing:
      call.target === undefined ? undefined : { target: shown(known, call.target), parent: call.parent },
    gatewayCall: isInnerCall(call) ? call.parent?.id : undefined,
    flags: call.flags.length > 0 ? call.flags : undefined,
    arguments: argumentsOf(db, call, known),
    status,
    problem: shown(known, call.problem),
    rule: shown(known, call.rule),
    startedAt: new Date(call.startedAt).toISOString(),
    durationMs: durationMs === null ? null : Number(durationMs.toFixed(1)),
    requestBytes,
    responseBytes,
  }
}

export const listSessions: Answer<typeof schemas.listSessions> = (
  db,
  { server = '*', limit, cursor },
  known,
) => {
  const all = visible.visibleSessions(db).filter(({ name }) => fitsPattern(known.without(name), server))
  const start = cursor === undefined ? 0 : all.findIndex(({ id }) => id === cursor) + 1
  if (cursor !== undefined && start === 0) throw staleCursor()
  const { rows, hasMore } = pageOf(all.slice(start), limit, (session) => ({
    id: session.id,
    server: shown(known, session.name),
    label: shown(known, session.label),
    client: shown(known, session.client),
    transport: session.transport,
    target: shown(known, session.upstream ?? session.command?.join(' ') ?? null),
    protocolVersion: shown(known, session.protocolVersion),
    state: shown(known, formatState(session)),
    startedAt: new Date(session.startedAt).toISOString(),
    calls: session.calls,
    errors: session.errors,
  }))
  return { sessions: rows, nextCursor: hasMore ? (rows.at(-1)?.id ?? null) : null }
}

export const searchCalls: Answer<typeof schemas.searchCalls> = (
  db,
  { filter, session, limit, cursor },
  known,
) => {
  const chosen = session && visible.visibleSession(db, session)
  const ids = visible.searchCalls(
    db,
    {
      filter,
      sessions: visible
        .visibleSessions(db)
        .flatMap(({ id, behind }) => (!chosen || id === chosen || behind === chosen ? id : [])),
      below: cursor === undefined ? Number.MAX_SAFE_INTEGER : numberIn(cursor),
      limit: limit + 1,
    },
    known,
  )
  const { rows, hasMore } = pageOf(ids, limit, (id) => describeCall(db, callRow(db, id), known))
  return { calls: rows, nextCursor: hasMore ? String(rows.at(-1)?.id) : null }
}

/** Never between the halves of a character. */
function partOf(text: string, offset: number, length: number) {
  let end = offset + length
  if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end--
  return { untrustedText: text.slice(offset, end), nextOffset: end < text.length ? end : null }
}

export const readCall: Answer<typeof schemas.readCall> = (db, { id, message, offset }, known) => {
  const transcript = transcriptOf(db, id)
  visible.visibleSession(db, transcript.session)
  const all = [
    ...outgoingMessages(db, transcript),
    ...transcript.turns.flatMap(({ request, response, replacement }) => [
      { kind: 'request' as const, text: request },
      ...(response === null ? [] : [{ kind: 'response' as const, text: response }]),
      ...(replacement === null ? [] : [{ kind: 'answer by Sluice' as const, text: replacement }]),
    ]),
    ...transcript.notifications.map(({ text }) => ({ kind: 'notification' as const, text })),
  ]
  if (message === undefined && offset > 0)
    throw new UserError('With an offset, give the index of the message.')
  const first = message ?? 0
  const chosen = all.slice(first, first + (message === undefined ? FIRST_MESSAGES : 1))
  if (chosen.length === 0) throw new UserError(`Call ${id} has the messages 0 to ${all.length - 1}.`)
  const messages = chosen.map(({ kind, text }, index) => {
    // Cleaned as a whole, so that no cut divides a secret.
    const cleaned = known.without(text)
    if (offset > cleaned.length) throw new UserError(`That message has only ${cleaned.length} characters.`)
    const part = partOf(cleaned, offset, Math.floor(PART_CHARACTERS / chosen.length))
    return { index: first + index, kind, length: cleaned.length, ...part }
  })
  return { call: describeCall(db, transcript, known), messageCount: all.length, messages }
}

export const getFindings: Answer<typeof schemas.getFindings> = (
  db,
  { session: given, limit, cursor },
  known,
) => {
  const session = visible.visibleSession(db, given)
  const start = cursor === undefined ? 0 : numberIn(cursor)
  const { rows, hasMore } = pageOf(examine(db, session, Date.now()).slice(start), limit, (finding) => ({
    code: finding.code,
    severity: finding.severity,
    title: shown(known, finding.title),
    message: shown(known, finding.message, PROSE_CHARACTERS),
    fix: shown(known, finding.fix, PROSE_CHARACTERS),
    evidence: finding.evidence.slice(0, PIECES_OF_EVIDENCE).map(({ label, text }) => ({
      label: shown(known, label),
      untrustedText: shown(known, text, PROSE_CHARACTERS),
    })),
    call: finding.call,
    count: finding.count,
  }))
  return { session, findings: rows, nextCursor: hasMore ? String(start + rows.length) : null }
}
