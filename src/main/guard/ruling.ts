// One ruling on a call, from all the policies in force. No I/O.
import { counterKey } from '../policy/files.ts'
import type { StoredIntercept } from '../policy/intercept-file.ts'
import type { Pass, Refusal, ToolCall } from '../policy/model.ts'
import type { Reservation } from '../state/state-store.ts'
import type { Layer } from './enforcer.ts'

export interface Objection {
  rule: string
  message: string
}

export interface RuledReservation extends Reservation, Objection {
  isSpend: boolean
}

export interface Approval {
  rule: string
  ruleFile: string | null
  timeoutMs: number
  price: number | null
}

export class Ruling {
  refusal: (Objection & { isSpend: boolean }) | undefined
  /** What shadow mode would have refused or held. */
  shadowed: (Objection & { isSpend: boolean }) | undefined
  approval: Approval | undefined
  /** Apart from the other, since a paid retry may already have that one. */
  priceApproval: Approval | undefined
  idempotentMs: number | undefined
  warning: string | undefined
  readonly #server: string
  readonly #claims: { layer: Layer; claim: Pass['claims'][number]; isShadow: boolean; isSpend: boolean }[] =
    []

  constructor(server: string) {
    this.#server = server
  }

  /** Whether the call can go on with no word from the state store. */
  get isPlain(): boolean {
    return (
      !this.refusal &&
      !this.approval &&
      !this.priceApproval &&
      !this.idempotentMs &&
      this.#claims.length === 0
    )
  }

  /** `values` has the counters of `countersOf`. */
  judge(layers: Layer[], call: ToolCall, values: ReadonlyMap<string, number> | undefined, now: number): this {
    for (const layer of layers) {
      const verdict = layer.policy.judge(
        call,
        (counter) => values?.get(counterKey(this.#server, layer.isCommon, counter, now).key) ?? 0,
      )
      this.#add(layer, verdict, layer.policy.isShadow, undefined)
    }
    return this
  }

  judgePrice(layers: Layer[], tool: string | null, microdollars: number | undefined): this {
    for (const layer of layers.filter(({ policy }) => policy.limitsSpend)) {
      const verdict = layer.policy.judgePrice(tool, microdollars)
      this.#add(layer, verdict, verdict.isShadow || layer.policy.isShadow, microdollars ?? 0)
    }
    return this
  }

  /** For the windows of `now`, which after a wait for approval may be later ones than when the call came. */
  reservations(isShadow: boolean, now: number): RuledReservation[] {
    return this.#claims
      .filter((entry) => entry.isShadow === isShadow)
      .map(({ layer, claim, isSpend }) => {
        const { amount, limit, rule, message } = claim
        return {
          ...counterKey(this.#server, layer.isCommon, claim, now),
          amount,
          limit,
          rule,
          message,
          isSpend,
        }
      })
  }

  #add(layer: Layer, verdict: Refusal | Pass, isShadow: boolean, price: number | undefined): void {
    const isSpend = price !== undefined
    if (verdict.kind === 'refuse') {
      const objection = { rule: verdict.rule, message: verdict.message, isSpend }
      if (isShadow) this.shadowed ??= objection
      else this.refusal ??= objection
      return
    }
    for (const claim of verdict.claims) this.#claims.push({ layer, claim, isShadow, isSpend })
    const { approval, idempotentMs } = verdict
    this.warning ??= verdict.warning
    if (isShadow) {
      if (approval)
        this.shadowed ??= { rule: approval.rule, message: 'It would have waited for approval.', isSpend }
      return
    }
    if (approval && isSpend) this.priceApproval ??= { ...approval, ruleFile: null, price }
    else if (approval) this.approval ??= { ...approval, ruleFile: layer.file, price: null }
    if (idempotentMs) this.idempotentMs = Math.max(this.idempotentMs ?? 0, idempotentMs)
  }
}

/** The keys of the counters that judging a call to a tool will read. */
export const countersOf = (layers: Layer[], server: string, tool: string, now: number): string[] =>
  layers.flatMap(({ policy, isCommon }) =>
    policy.countersFor(tool).map((counter) => counterKey(server, isCommon, counter, now).key),
  )

const ASK_RULES = { all: 'Intercept: every tool call', writes: 'Intercept: tools not marked read-only' }
const ASK_TIMEOUT_MS = 15 * 60_000

/** The approval that the Intercept switch wants for a tool. `isReadOnly` is undefined if its list passed unread. */
export function askedFor(
  intercept: StoredIntercept | undefined,
  server: string,
  tool: string,
  isReadOnly: boolean | undefined,
): Approval | undefined {
  const isIn = (lists: Record<string, string[]>) =>
    Object.hasOwn(lists, server) && lists[server]?.includes(tool)
  if (!intercept || intercept.ask === 'off' || isIn(intercept.except)) return undefined
  if (intercept.ask === 'writes' && (isReadOnly ?? isIn(intercept.readOnly))) return undefined
  return { rule: ASK_RULES[intercept.ask], ruleFile: null, timeoutMs: ASK_TIMEOUT_MS, price: null }
}
