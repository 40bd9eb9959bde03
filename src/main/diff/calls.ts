// What counts when two calls are compared.
import type { CallDiff } from '../../shared/diff/api.ts'
import { viewOfDiff } from '../../shared/diff/view.ts'
import { NEVER_COMPARED } from '../../shared/diff/volatile.ts'
import { withoutFields } from '../../shared/json-fields.ts'
import type { FrameKind } from '../../shared/model.ts'
import { REDACTED } from '../../shared/secrets.ts'
import { withRemovalsOf } from '../share/removals.ts'
import { withoutSecrets } from '../share/secrets.ts'
import { callRow } from '../store/calls.ts'
import type { Database } from '../store/database.ts'
import { exchangeIn, hideSecrets, holdsExchange } from '../store/exchange-text.ts'
import { getSession } from '../store/sessions.ts'

export interface Messages {
  request: string
  response: string
}

const NOTHING: Messages = { request: '{}', response: '{}' }

const withoutEnvelope = (message: string) => withoutFields(message, 'id', 'jsonrpc')

/** A diff masks by names in JSON, which would miss such secrets as a row's. */
function partsOfExchange(text: string): Messages {
  const exchange = exchangeIn(Buffer.from(text))
  if (!exchange) return NOTHING
  const { request, response, failure } = hideSecrets(exchange, REDACTED).exchange
  return { request: JSON.stringify(request), response: JSON.stringify({ ...response, failure }) }
}

/** Of each call's last round: the request as it arrived, and the answer as the requester got it. */
export function messagesOfCalls(db: Database, calls: number[]): Map<number, Messages> {
  const ids = JSON.stringify(calls)
  const frames = db.all<{ owner: number; kind: FrameKind; origin: string; text: string }>(
    `SELECT id, id AS owner, kind, origin, CAST(body AS TEXT) AS text FROM frames
     WHERE id IN (SELECT value FROM json_each(?))
     UNION ALL
     SELECT id, call, kind, origin, CAST(body AS TEXT) FROM frames
     WHERE call IN (SELECT value FROM json_each(?)) AND call != id AND kind != 'notification'
     ORDER BY id`,
    ids,
    ids,
  )
  const found = new Map<number, Messages>()
  for (const { owner, kind, origin, text } of frames) {
    const round = found.get(owner)
    if (holdsExchange(kind)) found.set(owner, partsOfExchange(text))
    else if (kind === 'request' || kind === 'edit')
      found.set(owner, { ...NOTHING, request: withoutEnvelope(text) })
    else if (round && kind === 'response' && (origin === 'sluice' || round.response === NOTHING.response))
      round.response = withoutEnvelope(text)
  }
  return found
}

export const messagesOf = (db: Database, call: number): Messages =>
  messagesOfCalls(db, [call]).get(call) ?? NOTHING

/** A secret that was removed from one recording is not known to differ from the other's. `redacted` is for each side. */
export function onEqualTerms(before: string, after: string, redacted: boolean[] = []): [string, string] {
  if (before === after || before.includes(REDACTED) === after.includes(REDACTED)) return [before, after]
  const [earlier, later] = [withoutSecrets(before), withoutSecrets(after)]
  // In an exact recording the word is the server's own.
  return [
    redacted[1] ? withRemovalsOf(after, earlier) : earlier,
    redacted[0] ? withRemovalsOf(before, later) : later,
  ]
}

export function diffCalls(
  db: Database,
  input: { before: number | null; after: number | null; ignore: string[]; reveal: boolean },
): CallDiff {
  const read = (id: number | null) =>
    id === null ? { row: null, ...NOTHING } : { row: callRow(db, id), ...messagesOf(db, id) }
  const [before, after] = [read(input.before), read(input.after)]
  const redacted = [before, after].map(({ row }) => row !== null && getSession(db, row.session).redacted)
  const viewOf = (part: keyof Messages) =>
    viewOfDiff(
      ...onEqualTerms(before[part], after[part], redacted),
      [...NEVER_COMPARED, ...input.ignore],
      input.reveal,
    )
  return { before: before.row, after: after.row, request: viewOf('request'), response: viewOf('response') }
}

export function previousCall(db: Database, id: number): number | null {
  const { server, method, name, requester, startedAt } = callRow(db, id)
  const previous = db.get<{ id: number }>(
    `SELECT id FROM calls INDEXED BY calls_by_time
     WHERE started_at <= ? AND (started_at < ? OR id < ?) AND method = ? AND name IS ?
       AND (requester = 'server') = ? AND session IN (SELECT key FROM sessions WHERE name = ? AND NOT hidden)
     ORDER BY started_at DESC, id DESC LIMIT 1`,
    startedAt,
    startedAt,
    id,
    method,
    name,
    Number(requester === 'server'),
    server,
  )
  return previous?.id ?? null
}
