// What one call leaves in the policy's event log.
import { createHash } from 'node:crypto'
import type { Enforcer } from './enforcer.ts'
import type { Price } from './payments.ts'

export const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex')

export class CallLog {
  readonly #enforcer: Enforcer
  readonly #tool: string | null

  constructor(enforcer: Enforcer, tool: string | null) {
    this.#enforcer = enforcer
    this.#tool = tool
  }

  outcome(args: string, result: string, rule?: string): void {
    const enforcer = this.#enforcer
    if (this.#tool === null || !enforcer.hasPolicy) return
    const { server } = enforcer.options
    const fields = () => ({ server, tool: this.#tool, result, rule, args_hash: sha256(args) })
    if (result === 'allowed') enforcer.eventSoon('tool_call', fields)
    else enforcer.event('tool_call', fields())
  }

  spend({ microdollars, currency }: Price, decision: string, rule: string | undefined): void {
    const enforcer = this.#enforcer
    const spend = { spend_amount: microdollars ?? null, spend_currency: currency, spend_decision: decision }
    enforcer.event('spend', { server: enforcer.options.server, tool: this.#tool, ...spend, rule })
  }
}
