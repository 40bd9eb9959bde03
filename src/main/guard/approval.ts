// Waiting for a person's yes.
import type { Hold } from '../../shared/holds.ts'
import { formatDuration } from '../../shared/format.ts'
import type { Holds, NewHold } from '../state/holds.ts'
import type { Passage } from './passage.ts'
import { heldProgress } from './replies.ts'

const PROGRESS_MS = 5000
/** A store that stays away this long in mid-wait is given up on. */
const OUTAGE_MS = 5000

export type ApprovalOutcome =
  | { kind: 'approved'; edited: string | null }
  | { kind: 'denied'; message: string }
  | { kind: 'pending'; hold: Hold }
  | { kind: 'withdrawn'; reason: string }

export interface ApprovalRequest {
  holds: Holds
  passage: Passage
  /** Equal for identical calls. */
  fingerprint: string
  fields: NewHold
  progressToken: string | undefined
  onNewHold(hold: Hold): void
}

/** Waits until the hold is no longer pending, the client is gone, or its time to be open is over. */
async function watch({ holds, passage, fields, progressToken }: ApprovalRequest, first: Hold): Promise<Hold> {
  let [hold, steps, heardAt] = [first, 0, performance.now()]
  const deadline = performance.now() + fields.openUntil - Date.now()
  for (
    let nextProgress = heardAt + PROGRESS_MS;
    hold.status === 'pending' && !passage.loss && performance.now() < deadline;
  ) {
    await passage.pause()
    try {
      const granter = fields.price === null ? await holds.granter(fields) : null
      if (granter !== null) await holds.decide(hold.id, { verdict: 'allow', scope: 'session' }, granter)
      hold = (await holds.get(hold.id)) ?? { ...hold, status: 'expired' }
      heardAt = performance.now()
    } catch (error) {
      if (performance.now() - heardAt > OUTAGE_MS) throw error
    }
    if (progressToken === undefined || performance.now() < nextProgress) continue
    passage.answer(heldProgress(progressToken, ++steps))
    nextProgress += PROGRESS_MS
  }
  return hold
}

/** Rejects if the state store cannot be reached, which never counts as a yes. */
export async function seekApproval(request: ApprovalRequest): Promise<ApprovalOutcome> {
  const { holds, passage, fingerprint, fields } = request
  const granter = fields.price === null ? await holds.granter(fields) : null
  // An identical call may spend the approval first, or cancel the hold. Then this one asks anew.
  for (let isFirst = true; ; isFirst = false) {
    if (passage.loss) return { kind: 'withdrawn', reason: passage.loss }
    if (granter !== null && !(await holds.isAsked(fingerprint))) {
      passage.record({ kind: 'released', note: `${granter} has allowed this tool for the session.` })
      return { kind: 'approved', edited: null }
    }
    const joined = await holds.join(fingerprint, fields)
    if (joined.isNew) request.onNewHold(joined.hold)
    if (isFirst)
      passage.record({ kind: 'held', rule: fields.rule, note: `Held for approval ${joined.hold.id}.` })
    const hold = await watch(request, joined.hold)
    if (passage.loss) await holds.cancel(hold.id, passage.loss)
    else if (hold.status === 'pending') return { kind: 'pending', hold }
    else if (hold.status === 'approved' && (await holds.use(hold.id))) {
      passage.record({
        kind: 'released',
        note: `Allowed by ${hold.actor}${hold.edited === null ? '' : ', with changes'}.`,
      })
      return { kind: 'approved', edited: hold.edited }
    } else if (hold.status === 'denied') {
      await holds.forget(fingerprint, hold.id)
      return {
        kind: 'denied',
        message: `A person refused this call${hold.reason ? `: ${hold.reason}` : '.'}`,
      }
    } else if (hold.status === 'expired') {
      await holds.expire(hold).catch(() => {})
      return {
        kind: 'denied',
        message: `Nobody approved this call within ${formatDuration(hold.expiresAt - hold.createdAt)}, so the request expired.`,
      }
    }
  }
}
