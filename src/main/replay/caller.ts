// Sends one step of a script, through all its rounds, and judges the outcome.
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../shared/errors.ts'
import { formatDuration } from '../../shared/format.ts'
import { stringAt } from '../../shared/json-fields.ts'
import { textAt } from '../../shared/json-text.ts'
import { ACKNOWLEDGED, INITIALIZED } from '../protocol/envelope.ts'
import { toolsIn } from '../protocol/tools.ts'
import type { Transcript } from '../store/transcript.ts'
import type { KnownSecrets } from '../share/known-secrets.ts'
import { Handles } from './handles.ts'
import { handshakeOf, introduced } from './handshake.ts'
import { judge, judged, problemIn, type Judgement } from './judge.ts'
import type { Asking, Line, Reply } from './line.ts'
import { nextRound, recordedInput, wantsInput } from './rounds.ts'
import { inputOf, type Script, type Step } from './script.ts'
import { requestText } from './text.ts'
import { timeLimit } from '../system/time-limit.ts'

export interface Outcome extends Judgement {
  durationMs: number | null
  /** Under which its first round is recorded. */
  rpcId?: string
  before: string | null
  after: string | null
}

export interface CallerOptions {
  script: Script
  isLive: boolean
  ignore: string[]
  timeoutMs: number
  /** The listing in the script is not this server's own, and the user has not agreed to its tools. */
  checksTools: boolean
  transcriptOf(call: number): Transcript
  /** Puts the supplied values into a message. */
  fill(text: string, owner: string): string
  /** Takes them out of one. */
  hide(text: string): string
  /** Their repeats are masked in the changes that are reported. It learns from the new answers. */
  known?: KnownSecrets
  /** A call has waited a while for a person. */
  onHeld?(step: Step): void
}

const POLL_MS = 200
const HELD_MS = 1500
/** On top of the time limit, until a fresh copy has answered once. */
const START_UP_MS = 5000
const MOST_PAGES = 100

const isWorking = (response: string | null) => stringAt(response ?? '', 'result', 'status') === 'working'

/** A subscription's answer is its acknowledgement, since its result only says that it is over. */
function answerIn({ turns, notifications }: Transcript): string | null {
  const acknowledged = notifications.find(({ text }) => stringAt(text, 'method') === ACKNOWLEDGED)
  return acknowledged?.text ?? turns.at(-1)?.response ?? turns.at(-1)?.replacement ?? null
}

export class Caller {
  /** Why no call can succeed any more. */
  refusal: string | undefined
  readonly #line: Line
  readonly #options: CallerOptions
  readonly #handles = new Handles()
  #isStateless: boolean
  #startUpMs: number
  #readOnly: Promise<Set<string>> | undefined

  constructor(line: Line, options: CallerOptions) {
    this.#line = line
    this.#options = options
    this.#startUpMs = options.isLive ? 0 : START_UP_MS
    this.#isStateless = options.script.meta !== undefined
  }

  /** Makes the handshake, unless the steps do or need none. */
  async open(signal: AbortSignal): Promise<void> {
    const { script, isLive } = this.#options
    const steps = script.steps.filter(({ skip }) => skip === null)
    const isMade = steps.some(({ method }) => method === 'initialize')
    if (isLive || isMade || this.#isStateless || steps.every(({ isStateless }) => isStateless)) return
    const request = this.#options.fill(handshakeOf(script, script.handshake), 'initialize')
    const { text, isOwn } = await this.#askAside(request, signal).catch((error: unknown) => {
      throw new Error(this.#line.failure ?? `The handshake failed. ${messageOf(error)}`)
    })
    const problem = problemIn(text)
    if (problem === undefined) this.#line.tell(INITIALIZED)
    // With no handshake on record, the server may be of the era that has none.
    else if (script.handshake === undefined && !isOwn) this.#isStateless = true
    else throw new Error(`The handshake failed: ${problem}`)
  }

  /** `onOpenEnded` is told of a call that had no answer when recorded, and gets what stops the wait for one. */
  async call(step: Step, signal: AbortSignal, onOpenEnded: (giveUp: () => void) => void): Promise<Outcome> {
    const { script, timeoutMs } = this.#options
    const outcome: Outcome = { ...judged('skipped', step.skip), durationMs: null, before: null, after: null }
    for (const notice of step.notices) this.#line.tell(this.#options.fill(notice, 'notification'))
    if (step.skip !== null) return outcome

    const recorded = step.call === null ? undefined : this.#options.transcriptOf(step.call)
    const before = (outcome.before = recorded ? answerIn(recorded) : null)
    const isEndless = step.method === 'subscriptions/listen'
    const tookMs = isEndless ? 0 : Math.max(0, (recorded?.durationMs ?? 0) - (recorded?.heldMs ?? 0))
    const isCancelled = !script.isSingle && !isEndless && recorded?.status === 'cancelled'
    const isOpenEnded = !script.isSingle && !isCancelled && before === null
    const allowedMs = isCancelled ? Math.min(tookMs, timeoutMs) : timeoutMs + tookMs + this.#startUpMs
    const overdue = isCancelled
      ? 'It was cancelled, as in the recording.'
      : isOpenEnded
        ? 'It got no answer, as in the recording.'
        : `No answer came in ${formatDuration(allowedMs)}.`
    const limit = timeLimit(allowedMs, overdue, signal)
    if (isOpenEnded) onOpenEnded(limit.expire)
    const held = setTimeout(() => this.#options.onHeld?.(step), HELD_MS)
    const began = performance.now()
    const asking: Asking = {
      signal: limit.signal,
      call: step.call,
      onRecorded: (id) => (outcome.rpcId ??= id),
      onClock(isRunning) {
        clearTimeout(held)
        limit.onClock(isRunning)
      },
    }
    let judgement: Judgement
    try {
      await this.#checkTool(step, signal)
      const reply = await this.#converse(step, recorded, asking, outcome)
      judgement =
        (isCancelled || isOpenEnded) && !reply.isOwn
          ? judged('skipped', 'It was answered now, and the recording has no answer to compare with.')
          : this.#judge(step, before, reply)
      if (step.method === 'initialize') this.#afterHandshake(reply, judgement)
    } catch (error) {
      const isAsRecorded = (isCancelled || isOpenEnded) && messageOf(error) === overdue
      judgement = judged(isAsRecorded ? 'same' : 'failed', messageOf(error))
      if (step.method === 'initialize' && !isAsRecorded)
        this.refusal = `The handshake failed. ${messageOf(error)}`
    } finally {
      clearTimeout(held)
      limit.end()
    }
    return { ...outcome, ...judgement, durationMs: performance.now() - began }
  }

  async #converse(
    step: Step,
    recorded: Transcript | undefined,
    asking: Asking,
    outcome: Outcome,
  ): Promise<Reply> {
    const { script, isLive } = this.#options
    const fill = (text: string) => this.#options.fill(text, step.name ?? step.method)
    let first = this.#handles.renewed(fill(step.request))
    if (step.method === 'initialize') first = handshakeOf(script, first)
    else if (this.#isStateless && !isLive && (step.isComposed || !step.isStateless))
      first = introduced(script, first)
    const inputs = recordedInput(recorded?.turns ?? [], (request) =>
      textAt(fill(inputOf(request)), ['params', 'inputResponses']),
    )
    const { before } = outcome
    for (let request = first; ;) {
      const reply = await this.#ask(request, asking)
      outcome.after = reply.text
      const isUnfinishedTask =
        step.method === 'tasks/get' && isWorking(reply.text) && before && !isWorking(before)
      // The client may have stopped at a question, and then that is the answer.
      const isAsked = wantsInput(reply.text) && !(inputs.length === 0 && wantsInput(before ?? ''))
      if (!isAsked && !isUnfinishedTask) return reply
      const inputsLeft = inputs.length
      if (isAsked) request = nextRound(first, reply.text, inputs)
      if (inputs.length < inputsLeft) continue
      asking.onClock(true)
      await sleep(POLL_MS)
      asking.signal.throwIfAborted()
    }
  }

  #judge(step: Step, before: string | null, reply: Reply): Judgement {
    if (step.method === 'tasks/get' && isWorking(before) && problemIn(reply.text) === undefined)
      return judged('skipped', 'The task was still working when recorded, so there is nothing to compare.')
    if (before === null && step.call !== null && problemIn(reply.text) === undefined)
      return judged('changed', 'It had no answer when recorded.')
    const text = this.#options.hide(this.#handles.asRecorded(reply.text))
    if (before !== null) this.#handles.learn(step.request, before, reply.text)
    const { ignore, script, known } = this.#options
    known?.learn(reply.text)
    return judge(
      step.method,
      before && this.#options.hide(before),
      { ...reply, text },
      ignore,
      script.session.redacted,
      known?.masked,
    )
  }

  #afterHandshake({ text }: Reply, { verdict }: Judgement): void {
    const problem = problemIn(text)
    if (problem === undefined) this.#line.tell(INITIALIZED)
    else if (verdict === 'failed') this.refusal = `The handshake failed: ${problem}`
  }

  async #checkTool({ tool, isStateless }: Step, signal: AbortSignal): Promise<void> {
    if (tool === null || !this.#options.checksTools) return
    this.#readOnly ??= this.#listReadOnly(isStateless || this.#isStateless, signal)
    if (!(await this.#readOnly).has(tool))
      throw new Error(
        'It was not sent: the recording marks this tool as read-only, but this server does not.',
      )
  }

  async #listReadOnly(isStateless: boolean, signal: AbortSignal): Promise<Set<string>> {
    const names = new Set<string>()
    let cursor: string | undefined
    for (let page = 0; page < MOST_PAGES && (page === 0 || cursor?.startsWith('"')); page++) {
      const request = requestText('tools/list', cursor ? `{"cursor":${cursor}}` : '{}')
      const { text } = await this.#askAside(
        isStateless ? introduced(this.#options.script, request) : request,
        signal,
      )
      for (const { name, readOnly } of toolsIn(textAt(text, ['result', 'tools']) ?? '[]'))
        if (readOnly) names.add(name)
      cursor = textAt(text, ['result', 'nextCursor'])
    }
    return names
  }

  async #ask(request: string, asking: Asking): Promise<Reply> {
    const reply = await this.#line.ask(request, asking)
    if (!reply.isOwn) this.#startUpMs = 0
    return reply
  }

  /** A request that is no step. */
  #askAside(request: string, signal: AbortSignal): Promise<Reply> {
    const timeoutMs = this.#options.timeoutMs + this.#startUpMs
    const limit = timeLimit(timeoutMs, `No answer came in ${formatDuration(timeoutMs)}.`, signal)
    return this.#ask(request, { ...limit, call: null, onRecorded() {} }).finally(limit.end)
  }
}
