// What all families of violations need to know of a session: its calls, the revision of each message, and how much
// of the conversation the recording can be trusted to hold.
import type { JsonObject } from '../../../shared/json-text.ts'
import { headerOf, type Side } from '../../../shared/model.ts'
import { REDACTED } from '../../../shared/secrets.ts'
import { errorCodeOf, statelessVersionOf } from '../../protocol/envelope.ts'
import { objectOr, readFrame, type Message, type Request } from '../../protocol/message.ts'
import type { NumberedExchange } from '../../store/exchanges.ts'
import type { Examined, HttpPhase, Report, SeenFrame } from '../check.ts'
import { Recent, UsedIds } from './memory.ts'
import { isWithin, LEGACY_REVISIONS, STATELESS, type Violation } from './violation.ts'

/** The round of a call that its peer has not yet answered. */
export interface Asked {
  request: Request
  revision: string | null
  /** `request` is what a person made of it. */
  isEdited?: boolean
  cancelledAt?: number
  /** Sluice or the connection ended it, so the peer may still be at work. */
  isCutOff?: boolean
  /** Only its HTTP header named the revision. */
  isDatedByHeader?: boolean
  /** The latest POST that carried it. */
  exchange?: NumberedExchange
}

/** A message, and the round that it begins or belongs to. */
export interface Turn<Kind extends Message = Message> {
  frame: SeenFrame
  message: Kind
  side: Side
  asked: Asked | undefined
}

const MODERN_METHODS = new Set(['server/discover', 'subscriptions/listen'])
const MODERN_ERRORS = new Set<unknown>([-32_020, -32_021, -32_022])

const legacyRevision = (value: unknown) => LEGACY_REVISIONS.find((revision) => revision === value) ?? null

export const resultOf = ({ value }: Message): JsonObject => objectOr(value.result)

export class Conversation {
  /** Of the message or exchange in hand. */
  revision: string | null = null
  /** Undefined if the frame in hand is no peer's message. */
  turn: Turn | undefined
  /** Whether what came before the frame in hand no longer holds: there was a gap, or a new handshake begins. */
  isRestart = false
  /** `isRepeated` where Sluice began it, unknown to the client. */
  handshake:
    { request: Request; result?: JsonObject; revision: string | null; isRepeated?: boolean } | undefined
  /** The server has shown that it speaks 2026-07-28. */
  isServerModern = false
  hasSessionId = false
  /** Before the message in hand. */
  usedIds = { client: new UsedIds(), server: new UsedIds() }
  readonly #examined: Examined
  #calls = new Recent<number, Asked>()
  /** The revision of what names none, where there was no handshake. */
  #presumed: string | null = null
  #hasUnread = false
  #hasCancelled = false

  constructor(examined: Examined) {
    this.#examined = examined
  }

  get session() {
    return this.#examined.session
  }

  get isModern(): boolean {
    return this.revision === STATELESS
  }

  /** Several clients without a session id may be recorded as one, and one client as several. */
  get isShared(): boolean {
    const { listener, transport, upstream } = this.session
    if (listener === null || transport !== 'http') return false
    return this.isModern || !this.handshake || (upstream !== null && !this.hasSessionId)
  }

  /** Whether a message may have been missed. */
  get hasGap(): boolean {
    return this.#examined.hasGap || this.#hasUnread || this.#calls.hasForgotten
  }

  /** Whether anything follows from not having seen an earlier message. */
  get isWhole(): boolean {
    return !this.hasGap && !this.isShared
  }

  /** Whether each message of the server's could be matched. A shared command's ids are not mapped back once cancelled. */
  get tracesServer(): boolean {
    if (this.hasGap) return false
    if (!this.isShared) return true
    return this.session.upstream === null
      ? !this.#hasCancelled
      : this.isModern || this.handshake !== undefined
  }

  /** Whether capture may have replaced some of its values. */
  isRedacted({ text }: Message): boolean {
    return this.session.redacted && text.includes(REDACTED)
  }

  askedIn(call: number | null | undefined): Asked | undefined {
    return typeof call === 'number' ? this.#calls.get(call) : undefined
  }

  /** Does nothing in a revision that allows it. */
  report({ fault, revisions }: Violation, side: Side, message: string, more?: Partial<Report>): void {
    if (isWithin(this.revision, revisions)) this.#examined.report(fault, { side, message, ...more })
  }

  see(frame: SeenFrame): void {
    const last = this.turn
    if (last?.message.kind === 'request') this.usedIds[last.side].add(last.message.id)
    const { from, kind, flags, message } = frame
    this.turn = undefined
    const isOpening = message?.kind === 'request' && message.method === 'initialize' && from !== 'server'
    this.isRestart = isOpening || kind === 'gap'
    if (kind === 'gap') this.#calls = new Recent()
    if (isOpening) this.#open(message, from === 'client')
    if (kind === 'noise') this.#hasUnread ||= flags.includes('oversize')
    // A glued answer may be only a log's copy.
    if (flags.includes('glued')) return

    const asked = message?.kind === 'request' ? this.#ask(frame, message) : this.askedIn(frame.call)
    if (message?.kind === 'notification' && message.method === 'notifications/cancelled') {
      this.#hasCancelled = true
      if (asked) asked.cancelledAt ??= frame.at
    }
    if (from === 'sluice' && asked) this.#intervene(frame, asked)
    this.revision = asked ? asked.revision : this.#ambient
    if (!message || (from !== 'client' && from !== 'server')) return
    if (message.kind === 'response' && asked) this.#answer(frame, message, asked)
    this.turn = { frame, message, side: from, asked }
  }

  seeHttp(phase: HttpPhase, exchange: NumberedExchange): void {
    const { requestHeaders, responseHeaders, method, calls } = exchange
    const asked = this.askedIn(calls[0])
    if (phase === 'request' && !this.handshake && this.#presumed === null) {
      const named = headerOf(requestHeaders, 'mcp-protocol-version')
      // The specification says what to assume of a session that names no revision.
      const assumed = named === undefined && headerOf(requestHeaders, 'mcp-session-id') ? '2025-03-26' : null
      this.#presumed = legacyRevision(named) ?? assumed
      if (asked?.revision === null)
        Object.assign(asked, {
          revision: named === STATELESS ? named : this.#presumed,
          isDatedByHeader: true,
        })
    }
    if (phase === 'response' && asked?.request.method === 'initialize')
      this.hasSessionId = headerOf(responseHeaders, 'mcp-session-id') !== undefined
    if (method === 'POST')
      for (const call of calls) {
        const carried = this.askedIn(call)
        if (carried) carried.exchange = exchange
      }
    this.revision = asked ? asked.revision : this.#ambient
  }

  get #ambient(): string | null {
    return this.handshake ? this.handshake.revision : this.#presumed
  }

  /** Sluice repeats a handshake unknown to the client, whose ids go on. */
  #open(request: Request, isClients: boolean): void {
    this.handshake = {
      request,
      revision: legacyRevision(request.params.protocolVersion),
      isRepeated: !isClients,
    }
    this.usedIds = { client: isClients ? new UsedIds() : this.usedIds.client, server: new UsedIds() }
    this.hasSessionId = false
  }

  #ask({ call, from }: SeenFrame, request: Request): Asked {
    const { method } = request
    const isStateless =
      from !== 'server' &&
      method !== 'initialize' &&
      (statelessVersionOf(request) !== null || (MODERN_METHODS.has(method) && !this.handshake))
    // A probe says only what the client hopes for.
    if (isStateless && method !== 'server/discover') this.#presumed = STATELESS
    const asked = { request, revision: isStateless ? STATELESS : this.#ambient }
    if (call !== null) this.#calls.set(call, asked)
    return asked
  }

  #intervene({ kind, text, call }: SeenFrame, asked: Asked): void {
    if (kind === 'response' || kind === 'note') asked.isCutOff = true
    // A call that Sluice has answered is paired with nothing more.
    if (kind === 'response' && call !== null) this.#calls.delete(call)
    const edited = kind === 'edit' ? readFrame(text) : undefined
    if (edited?.kind !== 'request') return
    if (this.handshake?.request === asked.request) this.handshake.request = edited
    Object.assign(asked, { request: edited, isEdited: true })
  }

  #answer({ call, from }: SeenFrame, response: Message, { request }: Asked): void {
    if (call !== null) this.#calls.delete(call)
    if (from !== 'server') return
    const result = resultOf(response)
    const isRefusal = !('result' in response.value)
    if (request === this.handshake?.request) {
      const revision = legacyRevision(result.protocolVersion)
      this.handshake = isRefusal ? undefined : { request, result, revision }
      if (!isRefusal) this.revision = revision
    } else if (this.isModern) {
      this.isServerModern ||=
        'resultType' in result || 'supportedVersions' in result || MODERN_ERRORS.has(errorCodeOf(response))
      if (this.isServerModern) this.#presumed = STATELESS
      // A legacy server may say anything to a request from the future.
      else if (isRefusal || request.method === 'server/discover') this.revision = null
    }
  }
}
