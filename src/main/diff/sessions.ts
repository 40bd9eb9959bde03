// Compares two sessions call by call. It goes in small steps, with one pair of messages in memory at a time.
import { createHash } from 'node:crypto'
import type { CallCounts, CallDifference, CallKind, ComparedCall } from '../../shared/diff/api.ts'
import { diffJson, type JsonChange } from '../../shared/diff/json.ts'
import { parsePath, type Pattern } from '../../shared/diff/paths.ts'
import { fingerprint, TreeReader } from '../../shared/diff/tree.ts'
import { NEVER_COMPARED } from '../../shared/diff/volatile.ts'
import type { CallRow } from '../../shared/model.ts'
import { callsById, idsOfCalls } from '../store/calls.ts'
import type { Database } from '../store/database.ts'
import { frameBytes } from '../store/frames.ts'
import { storedSession } from '../store/sessions.ts'
import { messagesOf, onEqualTerms } from './calls.ts'
import { pairCalls, type Pairable } from './pairing.ts'

export interface StoredRun {
  db: Database
  session: string
}

type Call = Pairable & ComparedCall & Pick<CallRow, 'requester' | 'method' | 'name' | 'heldMs' | 'rounds'>

const PAGE_CALLS = 250
const SLOWER_TIMES = 2
const SLOWER_BY_MS = 250
/** These wait for the server to start, for a person or for the session's end. */
const UNTIMED = new Set(['initialize', 'server/discover', 'subscriptions/listen', 'elicitation/create'])

function* callsOf(
  { db, session }: StoredRun,
  patterns: Pattern[],
  numberOf: (text: string) => number,
): Generator<undefined, Call[]> {
  storedSession(db, session)
  const ids = idsOfCalls(db, { session, filter: '' })
  const calls: Call[] = []
  for (let at = 0; at < ids.length; at += PAGE_CALLS)
    for (const row of callsById(db, ids.slice(at, at + PAGE_CALLS))) {
      const { id, requester, method, name, summary, status, durationMs, heldMs, rounds } = row
      // Pings come by the clock, and Sluice's own calls are no part of what the two ends did.
      if (method === 'ping' || requester === 'sluice') continue
      const subject = numberOf(JSON.stringify([requester, method, name]))
      const request = fingerprint(new TreeReader(patterns).read(frameBytes(db, id).toString()))
      const meaning = numberOf(subject + createHash('sha256').update(request).digest('base64'))
      calls.push({
        id,
        requester,
        method,
        name,
        summary,
        status,
        durationMs,
        heldMs,
        rounds,
        subject,
        meaning,
      })
      yield
    }
  return calls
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
): Generator<CallDifference | 'same' | undefined> {
  const ignore = [...NEVER_COMPARED, ...given]
  const patterns = ['id', 'jsonrpc', ...ignore].map(parsePath)
  const numbers = new Map<string, number>()
  const numberOf = (text: string) => numbers.get(text) ?? numbers.set(text, numbers.size).size - 1
  const earlier = yield* callsOf(before, patterns, numberOf)
  const later = yield* callsOf(after, patterns, numberOf)

  for (const [a, b] of yield* pairCalls(earlier, later)) {
    let kind: CallKind | undefined = a ? 'missing' : 'added'
    let changes: JsonChange[] = []
    if (a && b) {
      const [left, right] = [messagesOf(before.db, a.id), messagesOf(after.db, b.id)]
      changes = (['request', 'response'] as const).flatMap((part) =>
        left[part] === right[part]
          ? []
          : diffJson(...onEqualTerms(left[part], right[part]), ignore, mostChanges),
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
