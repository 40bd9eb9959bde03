// Telling silence from a wait that has a reason.
import { formatDuration } from '../../../shared/format.ts'
import { subjectOf } from '../../protocol/describe.ts'
import { statelessVersionOf } from '../../protocol/envelope.ts'
import type { Request } from '../../protocol/message.ts'
import type { NumberedExchange } from '../../store/exchanges.ts'
import type { HttpPhase, SeenFrame } from '../check.ts'

/** How long either side may take over its part of the handshake. */
export const PATIENCE_MS = 3000
/** A client that falls back to another revision or transport begins its next session within this time. */
export const SEQUEL_MS = 15_000

const STEPS = [3600, 1800, 600, 300, 180, 120, 60, 30, 10, 3]
const MOST_REMEMBERED = 10_000

/** A wait that goes on is told in steps, so that its finding is not rewritten all the time. */
export function waitText(ms: number, isOver: boolean): string {
  const step = STEPS.find((seconds) => ms >= seconds * 1000)
  if (isOver || step === undefined) return formatDuration(ms)
  return `over ${step < 60 ? `${step} s` : `${step / 60} min`}`
}

export const nameOf = (request: Request): string =>
  [request.method, subjectOf(request)].filter(Boolean).join(' ')

export const isGreeting = ({ method }: Request): boolean =>
  method === 'initialize' || method === 'server/discover'

/** From 2026-07-28 on any request may come first, but only a list should be answered at once. */
export const isOpening = (request: Request): boolean =>
  isGreeting(request) || (request.method.endsWith('/list') && statelessVersionOf(request) !== null)

/** Sets an entry, and forgets the oldest one if there are too many. */
export function remember<Key, Value>(map: Map<Key, Value>, key: Key, value: Value): void {
  if (map.set(key, value).size <= MOST_REMEMBERED) return
  const [oldest = key] = map.keys()
  map.delete(oldest)
}

/** Follows whether requests are waiting for a sign-in, in this process or another. */
export class SignInWatch {
  /** When the last wait ended. */
  resumedAt = 0
  /** When the present one began. */
  since = 0
  #isSigningIn = false
  readonly #refused = new Set<number>()

  get isWaiting(): boolean {
    return this.#isSigningIn || this.#refused.size > 0
  }

  frame({ kind, text, at, call }: SeenFrame): void {
    if (!this.isWaiting) this.since = at
    if (call !== null && this.#refused.delete(call)) this.resumedAt = at
    if (kind !== 'note' || !text.startsWith('Sign-in: ')) return
    this.#isSigningIn = /^Sign-in: (?:starting|waiting|refreshing)/.test(text)
    this.resumedAt = at
  }

  http(phase: HttpPhase, { calls, status, startedAt }: NumberedExchange): void {
    if (!this.isWaiting) this.since = startedAt
    for (const call of calls) {
      if (phase === 'request' && this.#refused.delete(call)) this.resumedAt = startedAt
      if (phase === 'response' && (status === 401 || status === 403)) this.#refused.add(call)
    }
  }
}
