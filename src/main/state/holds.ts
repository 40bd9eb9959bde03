// Holds, on any state store. Every change is a compare-and-swap, so the first decision wins everywhere.
import { randomBytes } from 'node:crypto'
import { hostname } from 'node:os'
import { REVOKED, type Decision, type Hold } from '../../shared/holds.ts'
import type { StateStore } from './state-store.ts'

/** How long a hold stays in the history after it expires. */
const HISTORY_MS = 30 * 86_400_000
/** A session has no known end, so "for this session" needs one. */
const GRANT_MS = 7 * 86_400_000
/** How far a colleague's clock may be behind. */
const CLOCK_SKEW_MS = 5 * 60_000

type Unset =
  'id' | 'status' | 'host' | 'createdAt' | 'decidedAt' | 'actor' | 'reason' | 'edited' | 'answer' | 'scope'
export type NewHold = Omit<Hold, Unset>

/** An expiry follows from the time, without being written down. A clock that is set far back brings it too. */
export function asOfNow(hold: Hold): Hold {
  const isOpen = hold.status === 'pending' || hold.status === 'approved'
  const earliest = hold.createdAt - Math.max(hold.expiresAt - hold.createdAt, CLOCK_SKEW_MS)
  return isOpen && (Date.now() >= hold.expiresAt || Date.now() < earliest)
    ? { ...hold, status: 'expired' }
    : hold
}

const parse = (text: string) => asOfNow(JSON.parse(text) as Hold)

const isJoinable = (hold: Hold | undefined) =>
  hold !== undefined && ['pending', 'approved', 'denied'].includes(hold.status)

const grantKey = ({ session, tool }: Pick<Hold, 'session' | 'tool'>) => `${session}:${tool}`

export class Holds {
  readonly #state: StateStore

  constructor(state: StateStore) {
    this.#state = state
  }

  async get(id: string): Promise<Hold | undefined> {
    const text = await this.#state.get('holds', id)
    return text === null ? undefined : parse(text)
  }

  /** Newest first. */
  async list(): Promise<Hold[]> {
    return (await this.#state.list('holds')).map(parse).toSorted((a, b) => b.createdAt - a.createdAt)
  }

  async create(fields: NewHold): Promise<Hold> {
    const id = randomBytes(6).toString('hex')
    const undecided = {
      decidedAt: null,
      actor: null,
      reason: null,
      edited: null,
      answer: null,
      scope: 'once',
    } as const
    const hold: Hold = {
      id,
      status: 'pending',
      host: hostname(),
      createdAt: Date.now(),
      ...fields,
      ...undecided,
    }
    await this.#state.swap('holds', id, null, JSON.stringify(hold), hold.expiresAt + HISTORY_MS)
    return hold
  }

  /**
   * The hold that an identical call left, while it is pending, approved, or denied without the client having
   * heard of it. Otherwise a new one. Identical calls that race get the same.
   */
  async join(fingerprint: string, fields: NewHold): Promise<{ hold: Hold; isNew: boolean }> {
    for (;;) {
      const id = await this.#state.get('asks', fingerprint)
      const earlier = id === null ? undefined : await this.get(id)
      if (earlier && isJoinable(earlier)) return { hold: earlier, isNew: false }
      const hold = await this.create(fields)
      if (await this.#state.swap('asks', fingerprint, id, hold.id, hold.expiresAt))
        return { hold, isNew: true }
      await this.#state.swap('holds', hold.id, JSON.stringify(hold), null, 0)
    }
  }

  /** Whether an identical call has left a hold that `join` would give. */
  async isAsked(fingerprint: string): Promise<boolean> {
    return isJoinable(await this.get((await this.#state.get('asks', fingerprint)) ?? ''))
  }

  /** The client has been told of the denial, so an identical call may ask again. */
  async forget(fingerprint: string, id: string): Promise<void> {
    await this.#state.swap('asks', fingerprint, id, null, 0)
  }

  /** Gives the hold as it then stands, and whether it was this decision that settled it. Undefined if there is none. */
  async decide(
    id: string,
    decision: Decision,
    actor: string,
  ): Promise<{ hold: Hold; isOurs: boolean } | undefined> {
    const outcome: Partial<Hold> =
      decision.verdict === 'deny'
        ? { status: 'denied', scope: decision.scope, reason: decision.reason?.trim() || null }
        : decision.verdict === 'allow'
          ? { status: 'approved', scope: decision.scope, edited: decision.edited ?? null }
          : { status: 'approved', answer: decision.result }
    const changed = await this.#change(id, ['pending'], { ...outcome, actor, decidedAt: Date.now() })
    if (changed?.isOurs && changed.hold.status === 'approved' && changed.hold.scope === 'session')
      await this.#state.swap('grants', grantKey(changed.hold), null, actor, Date.now() + GRANT_MS)
    return changed
  }

  /** Who allowed this tool for the whole session, if anyone did. */
  granter(hold: Pick<Hold, 'session' | 'tool'>): Promise<string | null> {
    return this.#state.get('grants', grantKey(hold))
  }

  /** Spends an approval. Of all who try, one gets true. */
  async use(id: string): Promise<boolean> {
    return (await this.#change(id, ['approved'], { status: 'used' }))?.isOurs === true
  }

  /** Nobody waits for it any more, so no later click may run it. */
  async cancel(id: string, reason: string): Promise<void> {
    await this.#change(id, ['pending', 'approved'], { status: 'cancelled', reason })
  }

  /** Takes back an approval, with its grant for the session. False if a call has spent it or it is over. */
  async revoke({ id, actor: approver }: Hold, actor: string): Promise<boolean> {
    const reason = `${REVOKED} ${approver} had allowed it.`
    const changed = await this.#change(id, ['approved'], {
      status: 'cancelled',
      actor,
      reason,
      decidedAt: Date.now(),
    })
    if (!changed?.isOurs) return false
    if (changed.hold.scope === 'session')
      await this.#state.swap('grants', grantKey(changed.hold), await this.granter(changed.hold), null, 0)
    return true
  }

  /** Writes an expiry down, so that no change of the clock takes it back. */
  async expire(hold: Hold): Promise<void> {
    if (await this.#change(hold.id, ['expired'], {})) return
    // The clock has leapt past the record's whole life, and may come back.
    const text = JSON.stringify({ ...hold, status: 'expired' })
    await this.#state.swap('holds', hold.id, null, text, hold.expiresAt + HISTORY_MS)
  }

  /** Writes down the expiry of holds whose time has run out, and gives them. */
  async expireStale(): Promise<Hold[]> {
    const stale = (await this.#state.list('holds')).filter(
      (text) => parse(text).status !== (JSON.parse(text) as Hold).status,
    )
    const expired = await Promise.all(stale.map((text) => this.#change(parse(text).id, ['expired'], {})))
    return expired.flatMap((changed) => changed?.hold ?? [])
  }

  async #change(id: string, from: Hold['status'][], changes: Partial<Hold>) {
    for (;;) {
      const text = await this.#state.get('holds', id)
      if (text === null) return undefined
      const hold = parse(text)
      if (!from.includes(hold.status)) return { hold, isOurs: false }
      const changed = { ...hold, ...changes }
      if (await this.#state.swap('holds', id, text, JSON.stringify(changed), hold.expiresAt + HISTORY_MS))
        return { hold: changed, isOurs: true }
    }
  }
}
