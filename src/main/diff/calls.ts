// What counts when two calls are compared.
import type { CallDiff } from '../../shared/diff/api.ts'
import { viewOfDiff } from '../../shared/diff/view.ts'
import { NEVER_COMPARED } from '../../shared/diff/volatile.ts'
import { membersOf } from '../../shared/json-text.ts'
import { REDACTED } from '../../shared/secrets.ts'
import { withoutSecrets } from '../share/secrets.ts'
import { callRow } from '../store/calls.ts'
import type { Database } from '../store/database.ts'

export interface Messages {
  request: string
  response: string
}

const NOTHING: Messages = { request: '{}', response: '{}' }

export function withoutEnvelope(message: string): string {
  const members = membersOf(message).filter(({ key }) => key !== 'id' && key !== 'jsonrpc')
  return `{${members.map(({ key, start, end }) => `${JSON.stringify(key)}:${message.slice(start, end)}`).join()}}`
}

/** Of the last round: the request as it arrived, and the answer as the requester got it. */
export function messagesOf(db: Database, call: number): Messages {
  const frames = db.all<{ kind: string; origin: string; body: Buffer }>(
    `SELECT kind, origin, body FROM frames
     WHERE id = ? OR (call = ? AND call != id AND kind != 'notification') ORDER BY id`,
    call,
    call,
  )
  const asked = frames.findLastIndex(({ kind }) => kind === 'request' || kind === 'edit')
  const answers = frames.slice(asked + 1).filter(({ kind }) => kind === 'response')
  const answer = answers.findLast(({ origin }) => origin === 'sluice') ?? answers.at(-1)
  const textOf = (frame: { body: Buffer } | undefined) => withoutEnvelope(frame?.body.toString() ?? '')
  return { request: textOf(frames[asked]), response: textOf(answer) }
}

/** A secret that was removed from one recording is not known to differ from the other's. */
export function onEqualTerms(before: string, after: string): [string, string] {
  return before !== after && before.includes(REDACTED) !== after.includes(REDACTED)
    ? [withoutSecrets(before), withoutSecrets(after)]
    : [before, after]
}

export function diffCalls(
  db: Database,
  input: { before: number | null; after: number | null; ignore: string[]; reveal: boolean },
): CallDiff {
  const read = (id: number | null) =>
    id === null ? { row: null, ...NOTHING } : { row: callRow(db, id), ...messagesOf(db, id) }
  const [before, after] = [read(input.before), read(input.after)]
  const viewOf = (part: keyof Messages) =>
    viewOfDiff(...onEqualTerms(before[part], after[part]), [...NEVER_COMPARED, ...input.ignore], input.reveal)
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
