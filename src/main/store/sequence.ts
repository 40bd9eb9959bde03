// A session's frames as the steps of a sequence diagram, a page at a time.
import { isInnerCall } from '../../shared/model.ts'
import type { CheckedInput } from '../../shared/api.ts'
import type { FrameKind, Origin, Requester } from '../../shared/model.ts'
import type { SequenceCall, SequencePage, Step } from '../../shared/timeline.ts'
import { callsById, idsOfCalls } from './calls.ts'
import type { Database } from './database.ts'
import { holdsExchange } from './exchange-text.ts'
import { logLine } from './frames.ts'
import { flagsFrom } from './rows.ts'
import { holdsOf, idReaching, LATER_FRAMES, laterRounds, sessionKey, storedCall } from './timeline.ts'

const LISTED_OF_A_BATCH = 8
const OPEN_CALLS = 8
const SESSION_FRAMES = 'frames INDEXED BY frames_by_session WHERE session = ?'

interface Head {
  id: number
  seq: number
  at: number
  origin: Origin
  kind: FrameKind
  call: number | null
  flags: string
  bytes: number
}

/** Retention may have taken a session's first frames. */
const firstSeq = (db: Database, key: number) =>
  db.number(`SELECT seq FROM ${SESSION_FRAMES} ORDER BY id LIMIT 1`, key)
const lastSeq = (db: Database, key: number) =>
  db.number(`SELECT seq FROM ${SESSION_FRAMES} ORDER BY id DESC LIMIT 1`, key)

export const positionOfMoment = (
  db: Database,
  { session, moment }: CheckedInput<'frames.position'>,
): number =>
  db.read(() => {
    const key = sessionKey(db, session)
    const id = moment.id ?? idReaching(db, key, 'at', moment.at)
    const seq = db.number(`SELECT seq FROM ${SESSION_FRAMES} AND id >= ? ORDER BY id LIMIT 1`, key, id)
    return (seq || lastSeq(db, key)) - firstSeq(db, key)
  })

function callsOf(db: Database, key: number, ids: number[], filter: string): SequenceCall[] {
  const open = db.all<{ id: number }>(
    `SELECT id FROM calls INDEXED BY unfinished_calls
     WHERE session = ? AND links IS NOT NULL AND status IN ('pending', 'held') LIMIT ?`,
    key,
    OPEN_CALLS,
  )
  const own = new Set([...ids, ...open.map(({ id }) => id)])
  const rows = callsById(db, [...own])
  const parents = rows.flatMap((row) =>
    row.parent && !isInnerCall(row) && !own.has(row.parent.id) ? row.parent.id : [],
  )
  const matching = filter ? new Set(idsOfCalls(db, { filter }, -1, [...own, ...parents])) : undefined
  return [...callsById(db, parents), ...rows].map((row) => {
    const held = (row.heldMs > 0 || row.status === 'held') && storedCall(db, row.id)
    return {
      ...row,
      lastFrame:
        row.durationMs === null ? null : db.number(`SELECT max(id) FROM ${LATER_FRAMES}`, row.id) || row.id,
      holds: held ? holdsOf(held) : [],
      matches: matching?.has(row.id) ?? true,
    }
  })
}

/** Sluice held the message, or answered in its place. */
function stopsAtSluice(db: Database, { id }: Head, call: SequenceCall): boolean {
  const wasAnswered =
    call.status === 'denied' || call.flags.some((flag) => ['reused', 'overridden', 'hooked'].includes(flag))
  if (call.holds.length === 0 && !wasAnswered) return false
  const next = db.get<Pick<Head, 'at' | 'origin' | 'kind'>>(
    `SELECT at, origin, kind FROM ${LATER_FRAMES} AND id > ? AND kind != 'notification' ORDER BY id LIMIT 1`,
    call.id,
    id,
  )
  if (next?.origin !== 'sluice') return false
  return wasAnswered || call.holds.some(({ from }) => from === next.at)
}

function destinationOf(db: Database, head: Head, call: SequenceCall | undefined): Requester | null {
  const { kind, origin } = head
  if (kind === 'stderr' || kind === 'gap' || holdsExchange(kind)) return null
  if (kind === 'note') {
    // The note that ends a hold stands for the message going on.
    if (!call?.holds.some(({ to }) => to === head.at)) return null
    const held = laterRounds(db, call.id).findLast(({ id }) => id < head.id)
    return held?.kind === 'response' ? 'client' : 'server'
  }
  if (origin === 'sluice') {
    const isCancelling = kind === 'notification' && call?.status === 'cancelled' && call.lastFrame === head.id
    if (kind === 'response') return call?.requester === 'server' ? 'server' : 'client'
    return kind !== 'notification' || isCancelling || !call ? 'server' : 'client'
  }
  if (call && kind !== 'notification' && stopsAtSluice(db, head, call)) return 'sluice'
  return origin === 'client' ? 'server' : call?.requester === 'sluice' ? 'sluice' : 'client'
}

const batchedCalls = (db: Database, { id, kind }: Head): number[] =>
  kind === 'batch' || kind === 'noise'
    ? db
        .all<{ call: number }>(
          'SELECT call FROM frames WHERE id > ? AND id <= ? AND parent = ? AND call IS NOT NULL',
          id,
          id + LISTED_OF_A_BATCH,
          id,
        )
        .map(({ call }) => call)
    : []

function bodyOf(db: Database, { origin, flags, ...head }: Head) {
  if (!['request', 'response', 'edit', 'batch'].includes(head.kind) && !holdsExchange(head.kind))
    return logLine(db, head.id, false)
  const noText = { method: null, text: '', truncated: true, secrets: 0, lineEnding: '' as const }
  return { ...head, ...noText, from: origin, flags: flagsFrom(flags) }
}

const roundOf = (db: Database, head: Head, call: SequenceCall | undefined) =>
  call && call.rounds > 1 && (head.kind === 'request' || head.kind === 'response')
    ? 1 + laterRounds(db, call.id).filter(({ id, kind }) => kind === 'request' && id <= head.id).length
    : 1

export const pageOfSequence = (db: Database, input: CheckedInput<'frames.sequence'>): SequencePage =>
  db.read(() => {
    const key = sessionKey(db, input.session)
    const first = firstSeq(db, key)
    const total = first && lastSeq(db, key) - first + 1
    const offset = Math.max(0, Math.min(input.offset === 'end' ? total - input.limit : input.offset, total))
    // One step more, for the gap before the first.
    const lead = offset > 0 ? 1 : 0
    const heads = db.all<Head>(
      `SELECT id, seq, at, origin, kind, call, flags, length(body) AS bytes FROM ${SESSION_FRAMES}
       AND id >= ? AND parent IS NULL ORDER BY id LIMIT ?`,
      key,
      idReaching(db, key, 'seq', first + offset - lead),
      input.limit + lead,
    )
    const batched = heads.map((head) => batchedCalls(db, head))
    const ids = [...heads.flatMap(({ call }) => call ?? []), ...batched.flat()]
    const calls = callsOf(db, key, ids, input.filter)
    const byId = new Map(calls.map((call) => [call.id, call]))
    const steps = heads.map((head, index): Step => {
      const call = byId.get(head.call ?? 0)
      const before = heads[index - 1]
      return {
        ...bodyOf(db, head),
        to: destinationOf(db, head, call),
        gapMs: before ? Math.max(0, head.at - before.at) : null,
        batched: batched[index] ?? [],
        round: roundOf(db, head, call),
      }
    })
    return { total, offset, steps: steps.slice(lead), calls }
  })
