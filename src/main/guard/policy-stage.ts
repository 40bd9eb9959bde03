// Finds the calls in a client's frames and has each judged; hides tools from lists; shows answers to their calls.
import type { Side } from '../../shared/model.ts'
import { asLine, keepItems, setAt } from '../protocol/edit.ts'
import { cancelledBy, ERROR_CODES, errorResponse, methodOf, requestsAmong } from '../protocol/envelope.ts'
import {
  objectOr,
  readFrame,
  stringOr,
  type Message,
  type Notification,
  type Request,
} from '../protocol/message.ts'
import {
  edited,
  messagesOf,
  refuseFrame,
  UNREADABLE_LIST,
  type Emit,
  type Frame,
  type Stage,
  type StageEvent,
} from '../proxy/stage.ts'
import { ambiguityOf } from './ambiguity.ts'
import { ArrivalOrder } from './arrival-order.ts'
import { ChangedTools, isPeekedAt, mayNameTools } from './changed-tools.ts'
import type { Enforcer } from './enforcer.ts'
import { GuardedCall, type CallSetting } from './guarded-call.ts'
import { Invitations } from './invitations.ts'
import { ListAnnouncer } from './list-announcer.ts'
import { OpenRequests } from './open-requests.ts'
import { Passage, Passages } from './passage.ts'
import { DENIED, REFUSED_CODE } from './replies.ts'
import type { SessionView } from './session-view.ts'

/** These can be charged for, as a tool call can. */
const PAYABLE = new Set<unknown>(['resources/read', 'prompts/get'])
const TOOL_LIST = 'tools/list'
type Watched = GuardedCall | typeof TOOL_LIST

const alone = (frame: Frame, { text }: Message) =>
  edited(frame, frame.channel === undefined ? asLine(Buffer.from(text)) : Buffer.from(text))

export class PolicyStage implements Stage {
  readonly #enforcer: Enforcer
  readonly #view: SessionView
  readonly #setting: CallSetting
  readonly #passages = new Passages()
  readonly #awaited = new OpenRequests<Watched>()
  readonly #order = new ArrivalOrder()
  readonly #announcer = new ListAnnouncer()
  readonly #changedTools: ChangedTools

  constructor(enforcer: Enforcer, view: SessionView, source: string) {
    this.#enforcer = enforcer
    this.#view = view
    const awaitAnswer = (call: GuardedCall) =>
      this.#awaited.add(call.passage.id ?? '', call.passage.channel, call)
    const changedTools = (this.#changedTools = new ChangedTools(enforcer, source, () =>
      this.#announcer.announce(),
    ))
    this.#setting = { enforcer, view, changedTools, invitations: new Invitations(), awaitAnswer }
  }

  get isStrict(): boolean {
    return this.#enforcer.isEnforcing
  }

  withholds(frame?: Frame): boolean {
    return this.#changedTools.isUnreadableList(frame)
  }

  watches(from: Side, frame?: Frame): boolean {
    if (from === 'server' && frame?.isOwn && this.#enforcer.hasPolicy) return true
    if (from === 'server') return !this.#awaited.isEmpty || this.#changedTools.isWanted
    return this.#enforcer.hasPolicy || this.#enforcer.isAsking || !this.#passages.isEmpty
  }

  handle(event: StageEvent, emit: Emit): void {
    if (event.type === 'hang-up') {
      this.#order.forget(event.channel)
      this.#passages.hangUp(event.channel)
      this.#announcer.hangUp(event.channel)
      if (event.isFinal) void this.#lose(this.#awaited.takeAll(({ channel }) => channel === event.channel))
    } else if (event.frame.from === 'server') this.#fromServer(event.frame, emit)
    else this.#order.admit(event.frame, () => this.#fromClient(event.frame, emit))
  }

  held(): Frame[] {
    return [...this.#passages.frames, ...this.#order.frames]
  }

  drain(): Promise<void> {
    return this.#passages.drain()
  }

  close(): Promise<void> {
    this.#changedTools.close()
    return this.#lose(this.#awaited.takeAll())
  }

  async #lose(awaited: Watched[]): Promise<void> {
    await Promise.all(awaited.map(async (call) => call !== TOOL_LIST && call.lose()))
  }

  #fromClient(frame: Frame, emit: Emit): void {
    const messages = messagesOf(frame)
    const flaw = this.isStrict ? ambiguityOf(frame) : undefined
    if (flaw) return this.#refuseWhole(frame, `The message was refused, because ${flaw}.`, emit)
    const calls = messages
      .filter((message) => this.#isJudged(message))
      .map((message) => this.#callFor(message, frame, emit))
    const rulings = calls.map((call) => call.plainRuling())
    const isBatch = messages[0]?.flags.includes('batched')
    if (isBatch && rulings.includes(undefined)) {
      // One HTTP request has one response, which cannot be part Sluice's and part the server's.
      if (frame.channel !== undefined && this.isStrict)
        return this.#refuseWhole(
          frame,
          'A call in this batch is refused, counted or needs approval. Send the calls one at a time.',
          emit,
        )
      if (frame.channel !== undefined) return emit({ type: 'forward', frame })
      for (const part of messages.map((message) => alone(frame, message)))
        this.#order.admit(part, () => this.#fromClient(part, emit))
      return
    }
    for (const message of messages) this.#observe(message, frame, emit)
    const [call] = calls
    if (call && !rulings[0]) {
      const unblock = (call.passage.onLongWait = this.#order.block())
      return this.#passages.track(call.passage, call.run().then(unblock))
    }
    const forward = () => emit({ type: 'forward', frame })
    if (!call) forward()
    for (const [index, ruling] of rulings.entries())
      if (ruling) calls[index]?.passed(ruling, index === calls.length - 1 ? forward : () => {})
  }

  #isJudged(message: Message): message is Request | Notification {
    const method = methodOf(message)
    return (
      method === 'tools/call' ||
      (PAYABLE.has(method) && this.#enforcer.layers.some(({ policy }) => policy.limitsSpend))
    )
  }

  #callFor(message: Request | Notification, frame: Frame, emit: Emit): GuardedCall {
    return new GuardedCall(this.#setting, new Passage(message, frame, emit), message, frame)
  }

  #observe(message: Message, { channel }: Frame, emit: Emit): void {
    this.#view.sawFromClient(message)
    if (this.#changedTools.isWanted) this.#announcer.sawFromClient(message, channel, emit)
    this.#passages.noteCancellation(message)
    if (message.kind === 'request' && message.method === TOOL_LIST) {
      this.#awaited.add(message.id, channel, TOOL_LIST)
      this.#changedTools.sawListRequest(message)
    }
    const id = cancelledBy(message)
    if (id === undefined) return
    // A list that comes in spite of the cancellation must still be filtered.
    const isCancelled = (call: Watched) =>
      call !== TOOL_LIST &&
      call.passage.id === id &&
      (!call.passage.isAnonymous || call.passage.channel === channel)
    void this.#lose(this.#awaited.takeAll(({ value }) => isCancelled(value)))
  }

  #refuseWhole(frame: Frame, reason: string, emit: Emit): void {
    const rule = '(ambiguous frame)'
    const messages = messagesOf(frame)
    for (const request of requestsAmong(messages))
      new Passage(request, frame, emit).record({ kind: 'denied', rule })
    refuseFrame(frame, REFUSED_CODE, DENIED + reason, emit)
    const tool = stringOr(objectOr(messages[0]?.value.params).name)?.slice(0, 200) ?? ''
    this.#enforcer.event('tool_call', { server: this.#enforcer.options.server, tool, result: 'denied', rule })
  }

  #fromServer(frame: Frame, emit: Emit): void {
    if (this.withholds(frame)) return this.#withhold(frame, emit)
    const messages = messagesOf(frame)
    const [message] = messages
    for (const each of messages) this.#announcer.sawFromServer(each, frame.channel)
    if (message?.flags.includes('batched') && frame.channel === undefined) {
      if (
        !messages.some(
          (each) => each.kind === 'response' && (this.#awaited.has(each.id) || this.#mayBeList(each)),
        )
      )
        return emit({ type: 'forward', frame })
      for (const each of messages) this.#fromServer(alone(frame, each), emit)
      return
    }
    const awaited =
      messages.length === 1 && message?.kind === 'response'
        ? this.#awaited.take(message.id, frame)
        : undefined
    if (!awaited && message && messages.length === 1 && this.#mayBeList(message, frame))
      return emit({ type: 'forward', frame: this.#filtered(frame, frame.bytes) })
    if (!awaited || message?.kind !== 'response')
      return emit({ type: 'forward', frame: messages.length > 1 ? this.#filteredBatch(frame) : frame })
    if (awaited === TOOL_LIST) return emit({ type: 'forward', frame: this.#filtered(frame, frame.bytes) })
    const settling = awaited.settle(message, frame)
    // Only a refusal has to wait, so that the quota is back, or the price judged, before the client can try again.
    if (message.value.error === undefined) return emit({ type: 'forward', frame })
    emit({
      type: 'defer',
      until: settling.then((settled) => settled && emit({ type: 'forward', frame: settled })),
    })
  }

  /** Of a large frame the id is known, so its request need not wait in vain. */
  #withhold(frame: Frame, emit: Emit): void {
    emit({ type: 'divert', bytes: frame.bytes })
    const [message] = messagesOf(frame)
    if (message?.kind !== 'response' || !this.#awaited.has(message.id)) return
    const awaited = this.#awaited.take(message.id, frame)
    if (awaited) void this.#lose([awaited])
    const bytes = errorResponse(message.id, ERROR_CODES.serverFailed, `Sluice: ${UNREADABLE_LIST}`)
    emit({ type: 'answer', bytes, channel: frame.channel, instead: frame })
  }

  /** Clients match ids loosely, so a server could slip a changed tool past under an id that nothing awaits. Nor is a list awaited that an earlier stage wrote. */
  #mayBeList(message: Message, frame?: Frame): boolean {
    if (message.kind !== 'response' || !(this.#changedTools.isWanted || frame?.isOwn)) return false
    if (frame && isPeekedAt(message, frame)) return mayNameTools(frame)
    return Array.isArray(objectOr(message.value.result).tools)
  }

  /** A batch that answers one HTTP request must stay one frame. */
  #filteredBatch(frame: Frame): Frame {
    const parts = messagesOf(frame).map((message) => {
      const isList = message.kind === 'response' && this.#awaited.take(message.id, frame) === TOOL_LIST
      return isList || this.#mayBeList(message)
        ? this.#filtered(frame, Buffer.from(message.text)).bytes.toString()
        : message.text
    })
    return parts.every((part, index) => part === messagesOf(frame)[index]?.text)
      ? frame
      : edited(frame, Buffer.from(`[${parts.join()}]`))
  }

  /** Removes hidden tools from a list, and keeps every other byte. */
  #filtered(frame: Frame, bytes: Buffer): Frame {
    const list = readFrame(bytes.toString())
    const unchanged = bytes === frame.bytes ? frame : edited(frame, bytes)
    if (list.kind !== 'response') return unchanged
    this.#view.sawToolList(list)
    const result = objectOr(list.value.result)
    if (!Array.isArray(result.tools)) return unchanged
    const hides = (tool: unknown) =>
      this.#enforcer.layers.some(
        ({ policy }) => !policy.isShadow && policy.hides(stringOr(objectOr(tool).name) ?? ''),
      )
    const changed = this.#changedTools.sawPage(this.#view.storable(list.text))
    const hidden = result.tools.map((tool, index) => hides(tool) || changed[index] === true)
    if (!hidden.includes(true)) return unchanged
    const kept = keepItems(bytes, ['result', 'tools'], (index) => !hidden[index])
    // The list is now this client's alone, and may change with the policy.
    const uncached =
      'ttlMs' in result
        ? setAt(setAt(kept, ['result', 'ttlMs'], '0'), ['result', 'cacheScope'], '"private"')
        : kept
    return edited(frame, uncached)
  }
}
