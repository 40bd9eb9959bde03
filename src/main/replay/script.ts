// What a replay sends, read from the store. Whole messages are read again when their turn comes.
import { UserError } from '../../shared/errors.ts'
import { entriesOf, withoutFields } from '../../shared/json-fields.ts'
import { isObject, scalarText, textAt, tryParse } from '../../shared/json-text.ts'
import { isOutgoing, type SessionDetail } from '../../shared/model.ts'
import type { ManyCalls, OneCall, PlannedCall, Subject } from '../../shared/replay.ts'
import { REDACTED } from '../../shared/secrets.ts'
import { DENIED, PENDING } from '../guard/replies.ts'
import { subjectOf } from '../protocol/describe.ts'
import { statelessVersionOf } from '../protocol/envelope.ts'
import { readFrame, type Request } from '../protocol/message.ts'
import { toolsIn } from '../protocol/tools.ts'
import { callRow, idsOfCalls } from '../store/calls.ts'
import type { Database } from '../store/database.ts'
import { latestListing } from '../store/listings.ts'
import { provenanceOf } from '../store/rows.ts'
import { getSession, listSessions, storedSession } from '../store/sessions.ts'
import { transcriptOf, type Transcript } from '../store/transcript.ts'
import { unmasked } from './blanks.ts'
import { paramsOf, requestText, withValue } from './text.ts'

export interface Step extends PlannedCall {
  /** Round one, as it is to be sent. */
  request: string
  /** The tool that it runs. */
  tool: string | null
  /** It names its revision, and so needs no handshake. */
  isStateless: boolean
  /** The user wrote it, so it may lack the `_meta` that its revision wants. */
  isComposed: boolean
  startedAt: number
  /** Later calls wait for it only if they did in the recording. */
  endedAt: number
  /** Why it is not sent. */
  skip: string | null
  /** The client's notifications since the step before. */
  notices: string[]
}

export interface Script {
  session: SessionDetail
  /** The user picked this one call, so it is sent and waited for, however it ended before. */
  isSingle: boolean
  steps: Step[]
  /** The client's `initialize` that the server accepted. */
  handshake: string | undefined
  /** The `_meta` of a request of the client's, if it spoke a revision without a handshake. */
  meta: string | undefined
  /** The server's requests that the client answered. */
  questions: { method: string; request: string; response: string; parent: number | null }[]
  /** The texts with blanks that may be sent, each with its tool or method. */
  blanks: [text: string, owner: string][]
}

const callsOf = (db: Database, session: string, where: string, limit = -1) =>
  db
    .all<{ id: number }>(
      `SELECT id FROM calls WHERE session = ? AND target IS NULL AND ${where} ORDER BY id LIMIT ?`,
      storedSession(db, session).key,
      limit,
    )
    .map(({ id }) => id)

function requestIn(text: string): Request | undefined {
  const reading = readFrame(text)
  return reading.kind === 'request' ? reading : undefined
}

/** Parsers disagree on which of two equal keys counts, and Go's takes `Name` for `name`. */
const isAmbiguous = (message: string) =>
  [message, paramsOf(message)]
    .map((object) => entriesOf(object).flatMap(([key]) => /^(?:method|params|name)$/iu.exec(key) ?? []))
    .some((keys) => new Set(keys.map((key) => key.toUpperCase())).size < keys.length)

// What is sent besides the steps is not asked about. A file says what each of its messages is, and may be wrong.
const isHandshake = (text: string) => requestIn(text)?.method === 'initialize' && !isAmbiguous(text)
const isAnswer = (text: string) =>
  readFrame(text).kind === 'response' && !entriesOf(text).some(([key]) => key.toLowerCase() === 'method')

/** Another server's listing, or a file's, must not vouch for a tool of the user's own. */
function readOnlyTools(db: Database, { id, name }: SessionDetail): Set<string> {
  const isListedIn = (session: string) =>
    callsOf(db, session, `method = 'tools/list' AND status = 'ok' AND requester != 'server'`, 1).length > 0
  const session = isListedIn(id)
    ? id
    : listSessions(db).find(
        (other) => other.name === name && !other.imported && !other.replayOf && isListedIn(other.id),
      )?.id
  const listing = session === undefined ? null : latestListing(db, [storedSession(db, session).key], 'tools')
  const tools = toolsIn(`[${listing?.items.map(({ definition }) => definition).join() ?? ''}]`)
  const others = new Set(tools.filter(({ readOnly }) => !readOnly).map((tool) => tool.name))
  return new Set(tools.map((tool) => tool.name).filter((tool) => !others.has(tool)))
}

function stepOf(text: string, readOnly: Set<string>, recorded?: Transcript): Step {
  const request = requestIn(text)
  const { method = recorded?.method ?? '', params = {} } = request ?? {}
  const tool = method === 'tools/call' ? scalarText(params.name) : null
  const { startedAt = 0, durationMs = null } = recorded ?? {}
  const isEndless = durationMs === null || method === 'subscriptions/listen'
  return {
    call: recorded?.id ?? null,
    method,
    name: request ? subjectOf(request) : null,
    asks: tool !== null && !readOnly.has(tool),
    request: text,
    tool,
    isStateless: statelessVersionOf(request) !== null,
    isComposed: false,
    startedAt,
    endedAt: method === 'initialize' ? -Infinity : isEndless ? Infinity : startedAt + durationMs,
    skip: !request ? 'Its request cannot be read.' : isAmbiguous(text) ? 'Its request repeats a key.' : null,
    notices: [],
  }
}

/** A recording may begin in the middle of a call, with a state that only the old server knew. */
function roundOne({ turns: [first] }: Transcript): string {
  const text = first?.request ?? ''
  return textAt(text, ['params', 'requestState']) === undefined
    ? text
    : withValue(text, ['params'], withoutFields(paramsOf(text), 'requestState', 'inputResponses'))
}

/** What did not run then must not run now, only because the rule that stopped it is gone. */
function reasonToSkip({ turns, status, heldMs }: Transcript): string | null {
  if (turns.some(({ response }) => response !== null)) return null
  if (status === 'denied') return 'It was denied when recorded, and never reached the server.'
  if (status === 'held' || heldMs > 0) return 'It was held when recorded, and the server never answered it.'
  return turns[0]?.replacement ? 'Sluice answered it when recorded, not the server.' : null
}

/** A log does not say who answered, so only Sluice's own words tell. */
const reasonInLog = ({ problem }: Transcript): string | null =>
  [DENIED, PENDING].some((mark) => problem?.startsWith(mark))
    ? 'A policy stopped it when recorded, and it never reached the server.'
    : null

/** The same for a call to a gateway, which has answered it even if a policy stopped the inner call. */
function reasonWithin(db: Database, { id }: Transcript): string | null {
  const stopped = db
    .numbers('SELECT id AS value FROM calls WHERE parent = ? AND rule IS NOT NULL', id)
    .map((inner) => transcriptOf(db, inner))
    .find((inner) => reasonToSkip(inner) !== null)
  return stopped
    ? `Its call of ${stopped.name ?? stopped.method} was stopped when recorded, and never reached ${stopped.server}.`
    : null
}

function addNotices(db: Database, session: string, steps: Step[]): void {
  const frames = db.all<{ at: number; body: Buffer }>(
    `SELECT at, body FROM frames WHERE session = ? AND call IS NULL AND origin = 'client' AND kind = 'notification' ORDER BY id`,
    storedSession(db, session).key,
  )
  let next = 0
  for (const { at, body } of frames) {
    const notice = readFrame(body.toString().trim())
    const isOwnMatter =
      notice.kind === 'notification' &&
      /^notifications\/(?!(?:initialized|cancelled|progress)$)/.test(notice.method) &&
      !isAmbiguous(notice.text)
    while ((steps[next]?.startedAt ?? Infinity) < at) next++
    if (isOwnMatter) steps[next]?.notices.push(notice.text)
  }
}

function checkedParams(params: string): string {
  if (isObject(tryParse(params))) return params.trim()
  throw new UserError('The parameters must be a JSON object.', 'usage')
}

function sessionFor(db: Database, subject: Subject): SessionDetail {
  if (subject.kind === 'call') return getSession(db, callRow(db, subject.call).session)
  if (subject.kind === 'session') return getSession(db, subject.session)
  if (subject.session !== undefined) return getSession(db, subject.session)
  const all = listSessions(db).filter(({ name }) => name === subject.server)
  const own = all.filter(({ imported, replayOf }) => !imported && !replayOf)
  const latest = own.find(({ ending }) => !ending) ?? own[0] ?? all[0]
  if (!latest) throw new UserError(`No session of "${subject.server}" says how to reach it.`, 'not-found')
  return getSession(db, latest.id)
}

type See = (transcript: Transcript) => void

function oneStep(db: Database, subject: OneCall, readOnly: Set<string>, see: See): Step {
  if (subject.kind === 'new') {
    const text = unmasked(requestText(subject.method, checkedParams(subject.params)), '{}')
    return { ...stepOf(text, readOnly), isComposed: true }
  }
  const recorded = transcriptOf(db, subject.call)
  if (isOutgoing(recorded))
    throw new UserError(
      'This is an outgoing call, which only its server can make. Replay the call that caused it.',
      'usage',
    )
  if (recorded.requester === 'server')
    throw new UserError("This is the server's request to its client, so no server can be sent it.", 'usage')
  see(recorded)
  const text = roundOne(recorded)
  if (subject.params === undefined) return stepOf(text, readOnly, recorded)
  const edited = unmasked(withValue(text, ['params'], checkedParams(subject.params)), text)
  return { ...stepOf(edited, readOnly, recorded), isComposed: true }
}

function manySteps(db: Database, subject: ManyCalls, readOnly: Set<string>, see: See): Step[] {
  const { session, calls, filter = '' } = subject
  // Calls that Sluice injected are no part of the client's conversation, unless the user picks them.
  const sent = new Set(callsOf(db, session, calls ? `requester != 'server'` : `requester = 'client'`))
  const isLog = provenanceOf(storedSession(db, session))?.rebuilt
  const steps = idsOfCalls(db, { session, filter, ownOnly: true }, -1, calls)
    .filter((id) => sent.has(id))
    .map((id) => {
      const recorded = transcriptOf(db, id)
      const step = stepOf(roundOne(recorded), readOnly, recorded)
      const skip =
        step.skip ??
        reasonToSkip(recorded) ??
        reasonWithin(db, recorded) ??
        (isLog ? reasonInLog(recorded) : null)
      if (skip === null) see(recorded)
      return { ...step, skip, asks: step.asks && skip === null }
    })
  if (!calls && filter.trim() === '') addNotices(db, session, steps)
  return steps
}

export const readScript = (db: Database, subject: Subject): Script =>
  db.read(() => {
    const session = sessionFor(db, subject)
    const transcripts = (where: string, limit?: number) =>
      callsOf(db, session.id, where, limit).map((id) => transcriptOf(db, id))
    const blanks: Script['blanks'] = []
    const note = (text: string, owner: string) => hasBlanks(session, text) && blanks.push([text, owner])
    const see: See = ({ turns, name, method }) => {
      for (const { request } of turns) note(inputOf(request), name ?? method)
    }
    const readOnly = readOnlyTools(db, session)
    const isSingle = subject.kind !== 'session'
    const steps = isSingle ? [oneStep(db, subject, readOnly, see)] : manySteps(db, subject, readOnly, see)
    const picked = new Set(steps.map(({ call }) => call))
    const firstOk = (where: string) =>
      transcripts(`requester = 'client' AND status = 'ok' AND ${where}`, 1)[0]?.turns[0]?.request
    const opening = firstOk(`method = 'initialize'`)
    const handshake = opening !== undefined && isHandshake(opening) ? opening : undefined
    const sample = handshake === undefined ? firstOk('TRUE') : undefined
    const questions = transcripts(`requester = 'server' AND method != 'ping'`).flatMap(
      ({ method, parent, turns: [turn] }) =>
        turn?.response && isAnswer(turn.response)
          ? { method, request: turn.request, response: turn.response, parent: parent?.id ?? null }
          : [],
    )
    const wanted = questions.filter(
      ({ method, parent }) => method === 'roots/list' || parent === null || picked.has(parent),
    )
    for (const { request, notices, name, method, skip } of steps) {
      if (skip === null) note(request, name ?? method)
      for (const notice of notices) note(notice, 'notification')
    }
    for (const { response, method } of wanted) note(response, method)
    note(handshake ?? '', 'initialize')
    const isStateless = sample !== undefined && statelessVersionOf(requestIn(sample)) !== null
    const meta = isStateless ? textAt(sample, ['params', '_meta']) : undefined
    return { session, isSingle, steps, handshake, meta, questions: wanted, blanks }
  })

/** A round's input, at the place that it has in a request. */
export const inputOf = (request: string): string =>
  `{"params":{"inputResponses":${textAt(request, ['params', 'inputResponses']) ?? '{}'}}}`

/** In an exact recording the word is the client's own. Only payments are ever left out of one. */
export const hasBlanks = ({ redacted, imported }: SessionDetail, text: string): boolean =>
  text.includes(REDACTED) && (redacted || imported || text.includes('paymentauth'))
