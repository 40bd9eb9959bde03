// Compares two sessions call by call. It goes in small steps, with few messages in memory at a time.
import { createHash } from 'node:crypto'
import type { CallCounts, CallDifference, CallKind, ComparedCall } from '../../shared/diff/api.ts'
import { diffJson, type JsonChange, type Mask } from '../../shared/diff/json.ts'
import { parsePath, type Pattern } from '../../shared/diff/paths.ts'
import { fingerprint, TreeReader } from '../../shared/diff/tree.ts'
import { NEVER_COMPARED } from '../../shared/diff/volatile.ts'
import { isOutgoing, type CallRow } from '../../shared/model.ts'
import { callsInOrder, idsOfCalls } from '../store/calls.ts'
import type { Database } from '../store/database.ts'
import { getSession, storedSession } from '../store/sessions.ts'
import { messagesOf, messagesOfCalls, onEqualTerms, type Messages } from './calls.ts'
import { pairCalls, type Pairable } from './pairing.ts'

export interface StoredRun {
  db: Database
  session: string
}

type Call = Pairable &
  ComparedCall &
  Pick<CallRow, 'requester' | 'method' | 'name' | 'heldMs' | 'rounds'> & {
    /** Equal for answers with the same text. */
    answer: number
  }

const BATCH_CALLS = 200
const BATCH_BYTES = 500_000
const DIGEST_FROM = 128
const SLOWER_TIMES = 2
const SLOWER_BY_MS = 250
/** These wait for the server to start, for a person or for the session's end. */
const UNTIMED = new Set(['initialize', 'server/discover', 'subscriptions/listen', 'elicitation/create'])

/** A few calls at a time, since a query for each would take most of the time. */
function* batchesOf({ db, session }: StoredRun): Generator<CallRow[]> {
  storedSession(db, session)
  const ids = idsOfCalls(db, { session, filter: '', ownOnly: true })
  for (let at = 0; at < ids.length; at += BATCH_CALLS) {
    let batch: CallRow[] = []
    let bytes = 0
    for (const row of callsInOrder(db, ids.slice(at, at + BATCH_CALLS))) {
      // Pings come by the clock, and Sluice's own and outgoing calls are no part of what the two ends said.
      if (row.method === 'ping' || row.requester === 'sluice' || isOutgoing(row)) continue
      batch.push(row)
      bytes += row.requestBytes + row.responseBytes
      if (bytes < BATCH_BYTES) continue
      yield batch
      batch = []
      bytes = 0
    }
    yield batch
  }
}

const digestOf = (text: string) =>
  text.length < DIGEST_FROM ? text : createHash('sha256').update(text).digest('base64')

function* callsOf(
  run: StoredRun,
  patterns: Pattern[],
  numberOf: (text: string) => number,
): Generator<undefined, Call[]> {
  const calls: Call[] = []
  for (const batch of batchesOf(run)) {
    const messages = messagesOfCalls(
      run.db,
      batch.map(({ id }) => id),
    )
    for (const { id, requester, method, name, summary, status, durationMs, heldMs, rounds } of batch) {
      const { request = '', response = '' } = messages.get(id) ?? {}
      const subject = numberOf(JSON.stringify([requester, method, name]))
      const meaning = numberOf(subject + digestOf(fingerprint(new TreeReader(patterns).read(request))))
      const answer = numberOf(digestOf(response))
      calls.push({
        id,
        requester,
        method,
        name,
        summary,
        // A call that is open now is unanswered in a copy made now.
        status: status === 'pending' || status === 'held' ? 'unanswered' : status,
        durationMs,
        heldMs,
        rounds,
        subject,
        meaning,
        answer,
      })
      yield
    }
  }
  return calls
}

function changesOfMessages(
  left: Messages,
  right: Messages,
  redacted: boolean[],
  ignore: string[],
  most: number,
  mask: Mask | undefined,
): JsonChange[] {
  return (['request', 'response'] as const).flatMap((part) =>
    diffJson(...onEqualTerms(left[part], right[part], redacted), ignore, most, mask),
  )
}

type Timed = Pick<Call, 'method' | 'durationMs' | 'heldMs' | 'rounds'>

export function isSlower(before: Timed, after: Timed): boolean {
  // Between rounds the client may have waited for a person.
  if (before.durationMs === null || after.durationMs === null || after.rounds > 1) return false
  const [earlier, later] = [before.durationMs - before.heldMs, after.durationMs - after.heldMs]
  return !UNTIMED.has(after.method) && later >= earlier * SLOWER_TIMES && later >= earlier + SLOWER_BY_MS
}

const changesOfCourse = (before: Call, after: Call): JsonChange[] =>
  (['status', 'rounds'] as const)
    .filter((path) => before[path] !== after[path])
    .map((path) => ({
      path,
      kind: 'changed',
      before: JSON.stringify(before[path]),
      after: JSON.stringify(after[path]),
      isSecret: false,
    }))

const compared = (call: Call | undefined): ComparedCall | null =>
  call ? { id: call.id, status: call.status, durationMs: call.durationMs } : null

export const noCalls = (): CallCounts => ({ changed: 0, missing: 0, added: 0, slower: 0, same: 0 })

/** Yields each difference in order, `same` for each pair that has none, and undefined between other steps. */
export function* compareSessions(
  before: StoredRun,
  after: StoredRun,
  given: readonly string[],
  mostChanges: number,
  mask?: Mask,
): Generator<CallDifference | 'same' | undefined> {
  const ignore = [...NEVER_COMPARED, ...given]
  const patterns = ignore.map(parsePath)
  const redacted = [before, after].map(({ db, session }) => getSession(db, session).redacted)
  const numbers = new Map<string, number>()
  const numberOf = (text: string) => numbers.get(text) ?? numbers.set(text, numbers.size).size - 1
  const earlier = yield* callsOf(before, patterns, numberOf)
  const later = yield* callsOf(after, patterns, numberOf)

  for (const [a, b] of yield* pairCalls(earlier, later)) {
    let kind: CallKind | undefined = a ? 'missing' : 'added'
    let changes: JsonChange[] = []
    if (a && b) {
      if (a.meaning !== b.meaning || a.answer !== b.answer)
        changes = changesOfMessages(
          messagesOf(before.db, a.id),
          messagesOf(after.db, b.id),
          redacted,
          ignore,
          mostChanges,
          mask,
        )
      if (changes.length === 0) changes = changesOfCourse(a, b).filter(({ path }) => !given.includes(path))
      kind = changes.length > 0 ? 'changed' : isSlower(a, b) ? 'slower' : undefined
    }
    const call = b ?? a
    if (!kind || !call) yield 'same'
    else {
      const { requester, method, name, summary } = call
      changes = changes.slice(0, mostChanges)
      yield { kind, requester, method, name, summary, before: compared(a), after: compared(b), changes }
    }
  }
}
