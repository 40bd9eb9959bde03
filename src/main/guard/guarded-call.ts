// One call's way through the policy: judged, matched with its twins, approved, counted, forwarded, and settled
// when its answer comes. It touches the state store only where a rule needs that, and is otherwise synchronous.
import { messageOf } from '../../shared/errors.ts'
import { canonical, textAt, tryParse } from '../../shared/json-text.ts'
import { asLine, setAt } from '../protocol/edit.ts'
import { statelessVersionOf } from '../protocol/envelope.ts'
import {
  idAt,
  objectOr,
  readFrame,
  stringOr,
  type Notification,
  type Request,
  type Response,
} from '../protocol/message.ts'
import { edited, messagesOf, type Frame } from '../proxy/stage.ts'
import { ambiguityOf } from './ambiguity.ts'
import { seekApproval } from './approval.ts'
import { CallLog, sha256 } from './call-log.ts'
import type { ChangedTools } from './changed-tools.ts'
import type { Enforcer } from './enforcer.ts'
import { resultOrTurn, Turn } from './idempotency.ts'
import { Ledger } from './ledger.ts'
import type { Passage } from './passage.ts'
import { challengesIn, paymentsIn, type Price } from './payments.ts'
import { DENIED, pendingText, refusal, resultResponse } from './replies.ts'
import {
  askedFor,
  countersOf,
  Ruling,
  type Approval,
  type Objection,
  type RuledReservation,
} from './ruling.ts'
import type { SessionView } from './session-view.ts'

const INTERNAL: Objection = { rule: '(state store)', message: 'Internal policy error' }
const HOLD_FOR_MS = 50_000

/** What a call hands on to the request that continues it: its next round, or its paid retry. */
export interface Carried {
  /** The arguments that a person approved, if one did. */
  approved: { edited: string | null } | undefined
  /** Undefined for a paid retry, whose challenge gave the quota back. */
  reserved: RuledReservation[] | undefined
  prices: Price[]
  /** A payment that an earlier round has been counted for. */
  paid?: Price
}

export interface CallSetting {
  enforcer: Enforcer
  view: SessionView
  changedTools: ChangedTools
  /** Continuations that the server has invited, by key. Each serves once. */
  invitations: {
    take(key: string): Carried | undefined
    add(key: string, carried: Carried): void
    readonly isEmpty: boolean
  }
  /** The call's answer must be shown to `settle`. */
  awaitAnswer(call: GuardedCall): void
}

/** Ends a call early. It has been answered, or needs no answer. */
class Stopped extends Error {}

export class GuardedCall {
  readonly passage: Passage
  readonly #setting: CallSetting
  readonly #ledger: Ledger
  readonly #log: CallLog
  readonly #message: Request | Notification
  readonly #tool: string | null
  readonly #sentArguments: string
  #frame: Frame
  #arguments: string
  #carried: Carried = { approved: undefined, reserved: undefined, prices: [] }
  #turn: Turn | undefined
  #idempotentMs = 0
  #payment: Price | undefined

  constructor(setting: CallSetting, passage: Passage, message: Request | Notification, frame: Frame) {
    this.#setting = setting
    this.#ledger = new Ledger(setting.enforcer)
    this.passage = passage
    this.#message = message
    this.#frame = frame
    this.#tool = message.method === 'tools/call' ? (stringOr(message.params.name) ?? '') : null
    this.#log = new CallLog(setting.enforcer, this.#tool)
    const given = textAt(message.text, ['params', 'arguments'])
    this.#arguments = this.#sentArguments = given?.startsWith('{') ? given : '{}'
  }

  /** A ruling that needs nothing from the state store and lets the call pass, if that is what it gets. */
  plainRuling(): Ruling | undefined {
    const { enforcer, invitations } = this.#setting
    const now = Date.now()
    if (!invitations.isEmpty && this.#invitationKeys().length > 0) return undefined
    if (
      this.#counters(now).length > 0 ||
      (enforcer.layers.length > 0 && paymentsIn(this.#message).length > 0)
    )
      return undefined
    const ruling = this.#rule(undefined, now)
    return ruling.isPlain ? ruling : undefined
  }

  /** Logs a call that is let through, and keeps an eye on its answer where that matters. */
  passed(ruling: Ruling, forward: () => void): void {
    const { approved, reserved } = this.#carried
    const isWatched =
      approved ??
      this.#turn ??
      (reserved?.length || this.#setting.enforcer.layers.some(({ policy }) => policy.limitsSpend))
    if (isWatched && this.passage.id !== undefined) this.#setting.awaitAnswer(this)
    const { shadowed, warning } = ruling
    if (warning) this.#setting.enforcer.options.log.warn(warning)
    if (shadowed)
      this.passage.record({
        kind: 'shadow-denied',
        rule: shadowed.rule,
        note: `Shadow mode: ${shadowed.message}`,
      })
    forward()
    this.#log.outcome(this.#arguments, shadowed ? 'shadow_denied' : 'allowed', shadowed?.rule)
    if (this.#payment && this.#payment.challenge !== this.#carried.paid?.challenge)
      this.#log.spend(
        this.#payment,
        shadowed?.isSpend ? 'shadow_denied' : 'allowed',
        shadowed?.isSpend ? shadowed.rule : undefined,
      )
  }

  /** Never rejects. */
  async run(): Promise<void> {
    try {
      await this.#admit()
    } catch (error) {
      if (!(error instanceof Stopped)) {
        this.#setting.enforcer.options.log.error(
          `a call was refused, because the state store failed: ${messageOf(error)}`,
        )
        this.#deny(INTERNAL)
      }
      await this.#undo()
    }
  }

  /** Takes the call's answer, and gives the frame that the client should get, or nothing if it has been answered otherwise. */
  async settle(response: Response, frame: Frame): Promise<Frame | undefined> {
    const { invitations, view } = this.#setting
    const carried = this.#carried
    if (response.value.error !== undefined && response.value.error !== null) {
      // An error of Sluice's own stands for a lost answer, and the call may well have run.
      await (frame.isOwn ? this.lose() : this.#undo())
      const prices = challengesIn(response)
      if (prices.length === 0) return frame
      if (!(await this.#mayPay(prices))) return undefined
      invitations.add(this.#key('paid'), { ...carried, prices })
      return frame
    }
    // A large result has only been peeked at.
    const whole =
      response.text.length < frame.bytes.length / 2 && !response.flags.includes('batched')
        ? readFrame(frame.bytes.toString())
        : response
    const { text, value } = whole.kind === 'response' ? whole : response
    const result = objectOr(value.result)
    const isLast = result.resultType !== 'input_required'
    if (!isLast)
      invitations.add(this.#key('round', stringOr(result.requestState)), { ...carried, paid: this.#payment })
    // The client may never come back for another round, so twins do not wait for that.
    await this.#turn?.finish(
      isLast && result.isError !== true ? view.storable(textAt(text, ['result']) ?? '{}') : null,
      this.#idempotentMs,
    )
    return frame
  }

  /** No answer will come. The quota stays spent, since the call may have run. */
  async lose(): Promise<void> {
    await this.#turn?.finish(null)
  }

  async #admit(): Promise<void> {
    const { passage } = this
    const invited = this.#invitationKeys()
      .map((key) => this.#setting.invitations.take(key))
      .find(Boolean)
    if (invited) this.#carried = invited
    const isCounted = invited?.reserved !== undefined
    this.#applyEdit(invited?.approved?.edited ?? null)
    let ruling = await this.#judge()
    this.#idempotentMs = ruling.idempotentMs ?? 0
    if (ruling.idempotentMs && !this.#payment) await this.#awaitTwins()

    const approval = ruling.priceApproval ?? (invited?.approved || isCounted ? undefined : ruling.approval)
    if (approval) {
      // A call that would not fit is refused without troubling anyone.
      const wouldNotFit = await this.#ledger.firstFull(ruling, isCounted)
      if (wouldNotFit) this.#refuse(wouldNotFit)
      const { edited: changed } = (this.#carried.approved = await this.#seek(approval))
      this.#applyEdit(changed)
      // The policy may have changed meanwhile, and the arguments too.
      ruling = await this.#judge()
    }
    const full = await this.#ledger.reserve(ruling, isCounted, (this.#carried.reserved ??= []))
    if (full) this.#refuse(full)
    if (passage.withdrawal) this.#withdraw(passage.withdrawal)
    this.passed(ruling, () => passage.forward(this.#frame))
  }

  #counters(now: number): string[] {
    const { layers, options } = this.#setting.enforcer
    return this.#tool === null ? [] : countersOf(layers, options.server, this.#tool, now)
  }

  #rule(values: Map<string, number> | undefined, now: number): Ruling {
    const { layers, options, intercept } = this.#setting.enforcer
    const ruling = new Ruling(options.server)
    const tool = this.#tool
    if (tool === null) return ruling
    const unaccepted = this.#setting.changedTools.objectionTo(tool)
    ruling.judge(layers, { tool, arguments: this.#arguments, unaccepted }, values, now)
    ruling.approval ??= askedFor(
      intercept,
      options.server,
      tool,
      this.#setting.view.tools.get(tool)?.readOnly,
    )
    return ruling
  }

  async #judge(): Promise<Ruling> {
    const { enforcer } = this.#setting
    const now = Date.now()
    const ruling = this.#rule(await this.#ledger.read(this.#counters(now)), now)
    for (const offered of paymentsIn(this.#message)) {
      // The server's own word for a challenge's price counts above the client's copy of it.
      this.#payment =
        this.#carried.prices.find(({ challenge }) => challenge !== null && challenge === offered.challenge) ??
        offered
      const { challenge, microdollars } = this.#payment
      const { paid } = this.#carried
      if (challenge === null || paid?.challenge !== challenge || paid.microdollars !== microdollars)
        ruling.judgePrice(enforcer.layers, this.#tool, microdollars)
    }
    if (ruling.refusal) this.#refuse(ruling.refusal)
    return ruling
  }

  async #awaitTwins(): Promise<void> {
    const { passage } = this
    // A result has the form of its era, or is a task, and would be unreadable to a call that expects the other.
    const key = this.#key('result', statelessVersionOf(this.#message), 'task' in this.#message.params)
    const found = await this.#ledger.unlessOpen<string | Turn | undefined | null>(
      resultOrTurn(this.#setting.enforcer.state, key, passage),
      null,
    )
    if (found === undefined) this.#withdraw(passage.loss ?? '')
    if (found instanceof Turn) this.#turn = found
    if (typeof found !== 'string') return
    passage.record({ kind: 'reused' })
    if (passage.id !== undefined) passage.answer(resultResponse(passage.id, found))
    this.#log.outcome(this.#arguments, 'idempotent_reuse')
    throw new Stopped()
  }

  async #seek({ timeoutMs, ...approval }: Approval): Promise<{ edited: string | null }> {
    const { enforcer, view } = this.#setting
    const message = this.#message
    if (message.kind !== 'request')
      this.#refuse({ rule: approval.rule, message: 'A call without an id cannot wait for approval.' })
    if (this.#payment && approval.price !== null)
      this.#log.spend(this.#payment, 'approval_required', approval.rule)
    const policies = enforcer.layers.map(({ policy }) => policy)
    const holdForMs =
      policies.length > 0 ? Math.min(...policies.map((policy) => policy.holdForMs)) : HOLD_FOR_MS
    const times = { openUntil: Date.now() + holdForMs, expiresAt: Date.now() + timeoutMs }
    const outcome = await seekApproval({
      holds: enforcer.holds,
      passage: this.passage,
      // A yes to a client's call must not run a replay of it, nor the other way round.
      fingerprint: this.#key(view.isSluices(this.#frame) ? 'own approval' : 'approval', approval.price),
      fields: {
        ...view.factsOf(message, this.#frame),
        ...approval,
        ...times,
        kind: 'approval',
        on: 'request',
        arguments: view.storable(this.#arguments),
      },
      progressToken: idAt(message, 'params', '_meta', 'progressToken'),
      onNewHold: (hold) => enforcer.announce(hold),
    })
    if (outcome.kind === 'approved')
      return { edited: outcome.edited ?? this.#carried.approved?.edited ?? null }
    if (outcome.kind === 'withdrawn') this.#withdraw(outcome.reason)
    if (outcome.kind === 'denied')
      this.#refuse({ rule: approval.rule, message: outcome.message, isSpend: approval.price !== null })
    this.passage.record({ kind: 'deferred' })
    this.passage.answer(refusal(message, pendingText(outcome.hold)))
    throw new Stopped()
  }

  #applyEdit(changed: string | null): void {
    if (changed === null || changed === this.#arguments) return
    const oneLine = asLine(Buffer.from(changed)).toString().trim()
    const frame = edited(this.#frame, setAt(this.#frame.bytes, ['params', 'arguments'], oneLine))
    // It came through the state store, where anyone with access could have written it.
    const flaw = tryParse(oneLine) === undefined ? 'it is not valid JSON' : ambiguityOf(frame)
    if (flaw) this.#refuse({ rule: '(edit)', message: `The edited call was refused: ${flaw}.` })
    this.#frame = frame
    this.#arguments = oneLine
    this.passage.record({
      kind: 'edited',
      text: this.#setting.view.storable(messagesOf(frame)[0]?.text.trim() ?? ''),
    })
  }

  async #undo(): Promise<void> {
    const { reserved } = this.#carried
    Object.assign(this.#carried, { reserved: undefined, paid: undefined })
    await this.#ledger.release(reserved)
    await this.lose()
  }

  /** Whether any of a challenge's alternatives could be paid. If none could, the client is told why instead. */
  async #mayPay(prices: Price[]): Promise<boolean> {
    const { layers, options } = this.#setting.enforcer
    const objections: (Objection | undefined)[] = []
    for (const { microdollars } of prices) {
      const ruling = new Ruling(options.server).judgePrice(layers, this.#tool, microdollars)
      objections.push(ruling.refusal ?? (await this.#ledger.firstFull(ruling, false).catch(() => INTERNAL)))
    }
    const [objection] = objections
    if (!objection || !prices[0] || objections.includes(undefined)) return true
    this.#log.spend(prices[0], 'denied', objection.rule)
    this.passage.record({ kind: 'denied', rule: objection.rule, isAnswered: true })
    if (this.#message.kind === 'request')
      this.passage.answer(refusal(this.#message, DENIED + objection.message))
    return false
  }

  #refuse(objection: Objection & { isSpend?: boolean }): never {
    if (this.#payment && objection.isSpend) this.#log.spend(this.#payment, 'denied', objection.rule)
    this.#deny(objection)
    throw new Stopped()
  }

  #deny({ rule, message }: Objection): void {
    this.passage.record({ kind: 'denied', rule })
    if (this.#message.kind === 'request') this.passage.answer(refusal(this.#message, DENIED + message))
    else this.passage.drop(`A call without an id was denied by the rule "${rule}".`)
    this.#log.outcome(this.#arguments, 'denied', rule)
  }

  #withdraw(reason: string): never {
    this.passage.giveUp(reason)
    throw new Stopped()
  }

  /** Equal for calls to this server and tool with these arguments, as the client sent them. */
  #key(...purpose: unknown[]): string {
    const { method, params } = this.#message
    const subject = [
      this.#setting.enforcer.options.server,
      method,
      stringOr(params.name ?? params.uri),
      ...purpose,
    ]
    return sha256(JSON.stringify(subject) + canonical(this.#sentArguments))
  }

  /** That a request carries state or a credential proves nothing. It counts only if the server was seen to invite it. */
  #invitationKeys(): string[] {
    const { requestState, inputResponses } = this.#message.params
    return [
      ...(requestState === undefined && inputResponses === undefined
        ? []
        : [this.#key('round', stringOr(requestState))]),
      ...(paymentsIn(this.#message).length > 0 ? [this.#key('paid')] : []),
    ]
  }
}
