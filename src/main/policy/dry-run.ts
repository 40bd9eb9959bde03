// What a policy would have done to recorded calls.
import { canonical } from '../../shared/json-text.ts'
import type { DryRun } from '../../shared/policies.ts'
import type { RecordedCall } from '../store/tools.ts'
import { counterKey } from './files.ts'
import type { CounterName, Policy } from './model.ts'

export type Stop = Omit<DryRun['stopped'][number], 'call'> & { id: number }

/** Counters start at zero, each held call is taken to be approved at once, and shadow mode is judged as enforcing. */
export function dryRun(policy: Policy, calls: Iterable<RecordedCall>): { judged: number; stops: Stop[] } {
  const counters = new Map<string, number>()
  const reusableUntil = new Map<string, number>()

  function stopOf(call: RecordedCall): Omit<Stop, 'id'> | undefined {
    const keyOf = (counter: CounterName) => counterKey(call.server, false, counter, call.at).key
    const valueOf = (counter: CounterName) => counters.get(keyOf(counter)) ?? 0
    const verdict = policy.judge(call, valueOf)
    if (verdict.kind === 'refuse') return { outcome: 'denied', rule: verdict.rule, message: verdict.message }

    const { claims, approval, idempotentMs = 0 } = verdict
    const twin =
      idempotentMs > 0 ? JSON.stringify([call.server, call.tool, canonical(call.arguments)]) : undefined
    if (twin && call.at < (reusableUntil.get(twin) ?? 0)) return undefined
    const full = claims.find((claim) => valueOf(claim) + claim.amount > claim.limit)
    if (full) return { outcome: 'denied', rule: full.rule, message: full.message }

    if (call.outcome !== 'failed')
      for (const claim of claims) counters.set(keyOf(claim), valueOf(claim) + claim.amount)
    if (twin && call.outcome === 'ok') reusableUntil.set(twin, call.at + idempotentMs)
    return approval && { outcome: 'held', rule: approval.rule, message: 'It would have waited for approval.' }
  }

  const result = { judged: 0, stops: [] as Stop[] }
  for (const call of calls) {
    result.judged++
    const stop = stopOf(call)
    if (stop) result.stops.push({ ...stop, id: call.id })
  }
  return result
}
