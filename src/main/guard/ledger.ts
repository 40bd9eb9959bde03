// A call's dealings with the counters.
import { messageOf } from '../../shared/errors.ts'
import type { Enforcer } from './enforcer.ts'
import type { RuledReservation, Ruling } from './ruling.ts'

export class Ledger {
  readonly #enforcer: Enforcer

  constructor(enforcer: Enforcer) {
    this.#enforcer = enforcer
  }

  /** Where counters fail open, or nothing is enforced, a store that cannot be reached gives `fallback`. */
  async unlessOpen<Result>(asking: Promise<Result>, fallback: Result): Promise<Result> {
    const { options, isEnforcing } = this.#enforcer
    try {
      return await asking
    } catch (error) {
      if (!options.failsOpen && isEnforcing) throw error
      options.log.warn(`the state store failed, and the call goes on uncounted: ${messageOf(error)}`)
      return fallback
    }
  }

  async read(keys: string[]): Promise<Map<string, number>> {
    const values = keys.length > 0 ? await this.unlessOpen(this.#enforcer.state.readCounters(keys), []) : []
    return new Map(keys.map((key, index) => [key, values[index] ?? 0]))
  }

  /** The first of a ruling's claims that would not fit just now. Nothing is reserved. */
  async firstFull(ruling: Ruling, isCounted: boolean): Promise<RuledReservation | undefined> {
    const wanted = wantedBy(ruling, false, isCounted)
    const values = await this.read(wanted.map(({ key }) => key))
    return wanted.find(({ key, amount, limit }) => (values.get(key) ?? 0) + amount > limit)
  }

  /** Adds what it reserves to `reserved`, and gives the claim that does not fit, if one does not. */
  async reserve(
    ruling: Ruling,
    isCounted: boolean,
    reserved: RuledReservation[],
  ): Promise<RuledReservation | undefined> {
    for (const isShadow of [false, true]) {
      const wanted = wantedBy(ruling, isShadow, isCounted)
      if (wanted.length === 0 || (isShadow && ruling.shadowed)) continue
      const asking = this.#enforcer.state.reserve(wanted)
      const index = await (isShadow
        ? asking.catch(() => undefined)
        : this.unlessOpen<number | undefined>(asking, undefined))
      const full = wanted[index ?? -1]
      if (index === -1) reserved.push(...wanted)
      else if (isShadow) ruling.shadowed = full
      else if (full) return full
    }
    return undefined
  }

  /** Never rejects. */
  async release(reserved: RuledReservation[] | undefined): Promise<void> {
    const { state, options } = this.#enforcer
    if (!reserved?.length) return
    await state
      .release(reserved)
      .catch((error: unknown) => options.log.warn(`quota could not be given back: ${messageOf(error)}`))
  }
}

/** `isCounted`: it is a later round of a call that was counted at its first, so only a payment is new. */
const wantedBy = (ruling: Ruling, isShadow: boolean, isCounted: boolean) =>
  ruling.reservations(isShadow, Date.now()).filter(({ isSpend }) => isSpend || !isCounted)
