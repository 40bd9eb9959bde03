// One client's talk with a mock, in whichever era each request is written.
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../shared/errors.ts'
import { isObject, type JsonObject } from '../../shared/json-text.ts'
import { lacking } from '../diagnose/violations/capabilities.ts'
import { cancelledBy, ERROR_CODES, messagesIn, statelessVersionOf } from '../protocol/envelope.ts'
import { idAt, META_KEYS, metaOf, objectOr, type Message, type Request } from '../protocol/message.ts'
import { bareParams, errorFor, failure, INTERNAL_ERROR, LEGACY_REVISIONS } from '../protocol/eras.ts'
import { messageText, MODERN_REVISION, resultFor } from '../protocol/eras.ts'
import { fieldsOf, objectOf, unlessEmpty, withFields } from '../protocol/fields.ts'
import { generatedAnswer, impliedList } from './generate.ts'
import { acceptedSubscriptions, agreedRevision, ownResult } from './housekeeping.ts'
import type { Group } from './match.ts'
import type { Entry, Outcome, Question } from './model.ts'
import type { RealServer, ToClient } from './real-server.ts'
import type { StandIn } from './stand-in.ts'

/** SDK clients drop a progress report that they read together with the answer. */
const PROGRESS_GAP_MS = 20
const ROUND_STATE = /^sluice-mock:(\d+):(\d+)$/
const METHODS_WITH_ROUNDS = new Set(['tools/call', 'prompts/get', 'resources/read'])
const METHODS_BY_NAME = new Set([...METHODS_WITH_ROUNDS, 'completion/complete'])

export class Conversation {
  readonly #standIn: StandIn
  readonly #send: (message: string) => void
  readonly #real: RealServer | undefined
  /** How often each request has been answered. */
  readonly #turns = new Map<Group, number>()
  readonly #open = new Map<string, { cancel: AbortController; done: Promise<void> }>()
  readonly #asked = new Map<string, (response: string | undefined) => void>()
  #handshake: Request | undefined
  #questions = 0
  #hasInputEnded = false

  constructor(
    standIn: StandIn,
    send: (message: string) => void,
    fallback?: (client: ToClient) => RealServer,
  ) {
    this.#standIn = standIn
    this.#send = send
    this.#real = fallback?.({ send, ask: (method, params) => this.#ask(method, params) })
  }

  receive(line: Buffer): void {
    const messages = messagesIn(line, false)
    if (messages.length === 0 && line.toString().trim() !== '') {
      const { error } = failure(ERROR_CODES.parse, 'Sluice: That line is not a JSON-RPC message.')
      this.#send(objectOf({ jsonrpc: '"2.0"', id: 'null', error }))
    }
    for (const message of messages) this.#take(message)
  }

  /** The client will say no more. Resolves when all that can still be answered has been. */
  async finish(): Promise<void> {
    this.#hasInputEnded = true
    for (const settle of this.#asked.values()) settle(undefined)
    await Promise.all([...this.#open.values()].map(({ done }) => done))
  }

  async close(): Promise<void> {
    for (const { cancel } of this.#open.values()) cancel.abort()
    await this.#real?.close()
  }

  #take(message: Message): void {
    if (message.kind === 'response') return this.#asked.get(message.id)?.(message.text)
    if (message.kind === 'notification') return this.#open.get(cancelledBy(message) ?? '')?.cancel.abort()
    const { id, method } = message
    const cancel = new AbortController()
    const isModern = statelessVersionOf(message) !== null
    const reply = (outcome: Outcome) => {
      if (this.#open.get(id)?.cancel === cancel) this.#open.delete(id)
      if (cancel.signal.aborted || 'never' in outcome) return
      const body =
        'error' in outcome
          ? { error: errorFor(isModern, outcome.error) }
          : { result: resultFor(isModern ? this.#standIn.info : undefined, method, outcome.result) }
      this.#send(objectOf({ jsonrpc: '"2.0"', id, ...body }))
    }
    const done = this.#answer(message, isModern, cancel.signal)
      .catch((error: unknown) => failure(ERROR_CODES.serverFailed, `Sluice: ${messageOf(error)}`))
      .then(reply)
    this.#open.set(id, { cancel, done })
  }

  async #answer(request: Request, isModern: boolean, signal: AbortSignal): Promise<Outcome> {
    const { method } = request
    const { mock, matcher } = this.#standIn
    const refusal = isModern ? refusalOf(request) : undefined
    if (refusal) return refusal
    if (method === 'initialize') this.#handshake = request
    const params = bareParams(request.text)
    const group = matcher.find(method, params)
    if (group) return this.#replay(group, request, isModern, signal)
    if (isModern && method === 'subscriptions/listen') return this.#listen(request)
    const own = ownResult(this.#standIn, request, isModern)
    if (own) return { result: JSON.stringify(own) }
    if (this.#real) {
      // The later rounds of a forwarded call are no further misses.
      if (!('inputResponses' in request.params || 'requestState' in request.params))
        this.#standIn.noteMissed(method, params, true)
      return this.#real.forward(request, this.#handshake, signal)
    }
    const madeUp =
      impliedList(mock, method) ?? (mock.generates ? generatedAnswer(mock, method, params) : undefined)
    if (madeUp) {
      this.#standIn.noteGenerated()
      return madeUp
    }
    const isKnown = METHODS_BY_NAME.has(method) || mock.entries.some((entry) => entry.method === method)
    const message = `Sluice: ${this.#standIn.noteMissed(method, params, false)}`
    return failure(isKnown ? ERROR_CODES.invalidParams : ERROR_CODES.unknownMethod, message)
  }

  /** A later round names its entry and its place in the state, so that it uses up no further entry. */
  async #replay(group: Group, request: Request, isModern: boolean, signal: AbortSignal): Promise<Outcome> {
    const [, resumed, done = '0'] = ROUND_STATE.exec(String(request.params.requestState)) ?? []
    const turn = Math.min(Number(resumed ?? this.#turns.get(group) ?? 0), group.entries.length - 1)
    const entry = group.entries[turn]
    if (!entry) return failure(INTERNAL_ERROR, 'Sluice: The entry is gone.')
    if (resumed === undefined) {
      this.#turns.set(group, turn + 1)
      this.#standIn.noteReplayed(entry)
    }
    for (const [round, all] of entry.asks.entries()) {
      const questions = all.filter((question) => this.#mayAsk(question, request, isModern))
      if (round < Number(done) || questions.length === 0) continue
      if (isModern) return inputRequired(questions, `sluice-mock:${turn}:${round + 1}`)
      await Promise.all(questions.map((ask) => this.#ask(ask.method, this.#legacyParams(ask), signal)))
      signal.throwIfAborted()
    }
    await this.#wait(entry, request, signal)
    return entry.outcome
  }

  /** Spreads the progress reports over the delay. */
  async #wait({ progress, delayMs }: Entry, request: Request, signal: AbortSignal): Promise<void> {
    const progressToken = idAt(request, 'params', '_meta', 'progressToken')
    const steps = progressToken === undefined ? [] : progress
    const pause = delayMs / Math.max(1, steps.length)
    if (steps.length === 0 && delayMs > 0) await sleep(delayMs, undefined, { signal })
    for (const step of steps) {
      if (pause > 0) await sleep(pause, undefined, { signal })
      this.#send(messageText(undefined, 'notifications/progress', withFields(step, { progressToken })))
    }
    if (steps.length > 0) await sleep(PROGRESS_GAP_MS, undefined, { signal })
  }

  #mayAsk({ method, params }: Question, request: Request, isModern: boolean): boolean {
    if (isModern && !METHODS_WITH_ROUNDS.has(request.method)) return false
    const declared = isModern
      ? metaOf(request.params)[META_KEYS.clientCapabilities]
      : this.#handshake?.params.capabilities
    const revision = isModern
      ? MODERN_REVISION
      : this.#handshake
        ? agreedRevision(this.#handshake)
        : LEGACY_REVISIONS[0]
    return (
      lacking(objectOr(declared), 'server', method, JSON.parse(params) as JsonObject, revision) === undefined
    )
  }

  #legacyParams({ params }: Question): string {
    const fields = fieldsOf(params)
    const needsId = fields.get('mode') === '"url"' && !fields.has('elicitationId')
    return needsId ? withFields(params, { elicitationId: `"mock-${this.#questions}"` }) : params
  }

  /** Gives the client's response, or undefined if none will come. */
  #ask(method: string, params: string, signal?: AbortSignal): Promise<string | undefined> {
    if (this.#hasInputEnded) return Promise.resolve(undefined)
    const id = String(++this.#questions)
    return new Promise((resolve) => {
      const withdraw = () => {
        this.#send(messageText(undefined, 'notifications/cancelled', objectOf({ requestId: id })))
        settle(undefined)
      }
      const settle = (response: string | undefined) => {
        this.#asked.delete(id)
        signal?.removeEventListener('abort', withdraw)
        resolve(response)
      }
      this.#asked.set(id, settle)
      signal?.addEventListener('abort', withdraw)
      this.#send(messageText(id, method, params))
    })
  }

  #listen(request: Request): Outcome {
    const params = objectOf({
      notifications: JSON.stringify(acceptedSubscriptions(this.#standIn, request)),
      _meta: objectOf({ [META_KEYS.subscriptionId]: request.id }),
    })
    this.#send(messageText(undefined, 'notifications/subscriptions/acknowledged', params))
    return { never: true }
  }
}

function refusalOf(request: Request): Outcome | undefined {
  const requested = statelessVersionOf(request)
  if (requested !== MODERN_REVISION)
    return failure(ERROR_CODES.unsupportedVersion, 'Unsupported protocol version', {
      supported: [MODERN_REVISION],
      requested,
    })
  return isObject(metaOf(request.params)[META_KEYS.clientCapabilities])
    ? undefined
    : failure(ERROR_CODES.invalidParams, `params._meta must have "${META_KEYS.clientCapabilities}".`)
}

function inputRequired(questions: Question[], state: string): Outcome {
  const requests = questions.map(({ key, method, params }): [string, string] => [
    key,
    objectOf({
      method: JSON.stringify(method),
      params: unlessEmpty(withFields(params, { elicitationId: undefined })),
    }),
  ])
  return {
    result: objectOf({
      resultType: '"input_required"',
      inputRequests: objectOf(new Map(requests)),
      requestState: JSON.stringify(state),
    }),
  }
}
