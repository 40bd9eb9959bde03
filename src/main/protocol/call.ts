// A call while it is put together from its messages.
import type { CallRow, CallStatus, Flag } from '../../shared/model.ts'

const KEPT_HOLDS = 40

/** What later messages may name an unfinished call by. */
export interface Links {
  /** The id of the round that waits for its answer. */
  rpcId?: string
  progressToken?: string
  channel?: number
  /** While it is held: since when, and what its status was. */
  hold?: { since: number; before: CallStatus }
  /** What the answer that Sluice is about to give means. */
  verdict?: 'denied' | 'deferred' | 'cancelled'
  /** For a call that waits for the client's next round: what that round will repeat. */
  retry?: { state: string | null; arguments?: string }
}

/** Its id is that of its first frame. */
export interface Call extends Omit<
  CallRow,
  'session' | 'server' | 'summary' | 'severity' | 'starred' | 'note'
> {
  /** Null for a short request, which is cheaper to sum up when it is shown than to store twice. */
  summary: string | null
  /** Null once nothing more can belong to the call. */
  links: Links | null
  /** Those that have ended. */
  holds: { from: number; to: number }[] | null
  /** How far the clock has jumped since it began. It is stored with `links`. */
  jumpedMs?: number
}

type Opening = Pick<Call, 'requester' | 'method' | 'name' | 'summary' | 'parent'>

export const newCall = (
  id: number,
  startedAt: number,
  { requester, method, name, summary, parent }: Opening,
): Call => ({
  id,
  requester,
  method,
  name,
  summary,
  status: 'pending',
  problem: null,
  startedAt,
  durationMs: null,
  requestBytes: 0,
  responseBytes: 0,
  rounds: 0,
  progress: null,
  rule: null,
  heldMs: 0,
  holds: null,
  parent,
  flags: [],
  links: null,
})

export const durationOf = (call: Call, at: number): number =>
  Math.max(0, at - call.startedAt - (call.jumpedMs ?? 0))

export function endHold(call: Call, at: number): void {
  if (!call.links?.hold) return
  call.heldMs += Math.max(0, at - call.links.hold.since)
  call.holds = [...(call.holds ?? []), { from: call.links.hold.since, to: at }].slice(-KEPT_HOLDS)
  call.links.hold = undefined
}

export function flag(call: Call, flags: readonly Flag[]): void {
  for (const each of flags) if (!call.flags.includes(each)) call.flags.push(each)
}

export const isUnfinished = (call: Call): boolean => call.status === 'pending' || call.status === 'held'
