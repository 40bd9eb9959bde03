// A hold is a message that waits for a person: a call that needs approval, or one stopped at a breakpoint.
import { z } from 'zod'

/** `used`: an approval whose call has been let through. The first decision wins, and nothing leaves the last four. */
export type HoldStatus = 'pending' | 'approved' | 'used' | 'denied' | 'expired' | 'cancelled'

export interface Hold {
  id: string
  kind: 'approval' | 'breakpoint'
  /** Which message of the call waits. An approval always holds the request. */
  on: 'request' | 'response'
  status: HoldStatus
  /** The name of the machine that holds it. */
  host: string
  session: string
  server: string
  client: string | null
  method: string
  /** The tool, prompt or resource. */
  tool: string | null
  description: string | null
  /** JSON text. */
  inputSchema: string | null
  /** JSON text: the call's `arguments` for an approval, the whole message for a breakpoint. */
  arguments: string
  /** The rule's name, or the breakpoint's filter. */
  rule: string
  /** The policy file with the rule. Null where it is the Intercept switch, a breakpoint or a price that asks. */
  ruleFile: string | null
  /** The file that its proxy was given with `-c`, which then reads no other. */
  config: string | null
  /** What the call would cost, in microdollars, where that is why it waits. */
  price: number | null
  createdAt: number
  /** When the client is told that approval is pending. After that, an approval serves its identical retry. */
  openUntil: number
  expiresAt: number
  decidedAt: number | null
  actor: string | null
  reason: string | null
  /** JSON text that replaces `arguments`. */
  edited: string | null
  /** At a breakpoint: the JSON text of a `result` that the client gets in place of the server's. */
  answer: string | null
  /** How far the decision reaches beyond this call. */
  scope: 'once' | 'session' | 'always'
}

/** How the `reason` of a revoked approval begins. Its status is `cancelled`. */
export const REVOKED = 'Revoked before any call used it.'

/** "Always" has left a rule behind, which lets a retry through anyway. */
export const isRevocable = ({ kind, status, scope }: Hold): boolean =>
  kind === 'approval' && status === 'approved' && scope !== 'always'

/** At a breakpoint `allow` forwards the message and `deny` drops it, which gives its sender's call an error. */
export const decision = z.discriminatedUnion('verdict', [
  z.object({
    verdict: z.literal('allow'),
    scope: z.enum(['once', 'session', 'always']).default('once'),
    edited: z.string().optional(),
  }),
  z.object({
    verdict: z.literal('deny'),
    scope: z.enum(['once', 'always']).default('once'),
    reason: z.string().max(2000).optional(),
  }),
  z.object({ verdict: z.literal('answer'), result: z.string() }),
])
export type Decision = z.output<typeof decision>

/** A hold as it is shown: likely secrets in `arguments` and `edited` are masked unless revealed. */
export interface ShownHold extends Hold {
  secrets: number
}

/** Stopping calls with no policy file. */
export const intercept = z.object({
  /** Ask before every tool call, or before each one that is not marked read-only. These are approvals. */
  ask: z.enum(['off', 'all', 'writes']),
  /** Tools that the switch never asks about, by server. */
  except: z.record(z.string(), z.array(z.string())),
  /** They apply only while the app that set them runs. */
  breakpoints: z.array(
    z.object({ filter: z.string(), on: z.enum(['request', 'response']), enabled: z.boolean() }),
  ),
})
export type Intercept = z.output<typeof intercept>
