// A policy as it is enforced, and what judging a call gives. docs/reference/policy.md describes the file.

export type Window = 'minute' | 'hour' | 'day'

export const WINDOW_MS: Record<Window, number> = { minute: 60_000, hour: 3_600_000, day: 86_400_000 }

/** A counter as a policy names it: `<tool or _global>.<counter>`. */
export interface CounterName {
  name: string
  window: Window
}

/** Asks that a counter rises by `amount` without passing `limit`. */
interface Claim extends CounterName {
  amount: number
  limit: number
  rule: string
  /** What the client is told if it does not fit. */
  message: string
}

export interface ToolCall {
  tool: string
  /** The JSON text of an object, so that numbers keep their digits. */
  arguments: string
  /** Why its definition does not count as accepted, as the end of a sentence about the tool. */
  unaccepted?: string
}

/** `message` goes to the client after the prefix. `rule` is `(hidden)`, `(changed tool)` or `(default deny)` for those. */
export interface Refusal {
  kind: 'refuse'
  rule: string
  message: string
}

export interface Pass {
  kind: 'pass'
  /** To be reserved, in order, once any approval is given. */
  claims: Claim[]
  approval?: { rule: string; timeoutMs: number }
  idempotentMs?: number
  /** Something for the log: a fraction was dropped from an increment. */
  warning?: string
}

interface PricePass extends Pass {
  /** Spend has a shadow mode of its own. */
  isShadow: boolean
}

/** A loaded policy. It does no I/O. */
export interface Policy {
  readonly isShadow: boolean
  readonly hidesChanged: boolean
  readonly holdForMs: number
  readonly webhook: { url: string; secretEnv: string | undefined } | undefined
  /** Whether a `spend` block or any `spend_limit` exists. */
  readonly limitsSpend: boolean
  /** Every counter that has a limit, spend included, for meters. */
  readonly quotas: (Omit<Claim, 'amount' | 'message'> & { tool: string | null; unit: 'count' | 'money' })[]

  hides(tool: string): boolean
  /** The counters that `judge` will ask for. A rule's own limit is not among them: its claim checks that. */
  countersFor(tool: string): CounterName[]
  judge(call: ToolCall, valueOf: (counter: CounterName) => number): Refusal | Pass
  /** `price` is in microdollars, or undefined where the currency cannot be converted. `tool` is null for other methods. */
  judgePrice(tool: string | null, price: number | undefined): (Refusal & { isShadow: boolean }) | PricePass
}
