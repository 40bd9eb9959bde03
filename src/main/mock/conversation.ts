// One client's talk with a mock, in whichever era each request is written.
import { setTimeout as sleep } from 'node:timers/promises'
import { withFields } from '../../shared/json-fields.ts'
import type { JsonObject } from '../../shared/json-text.ts'
import { scalarText } from '../../shared/json-text.ts'
import { lacking } from '../diagnose/violations/capabilities.ts'
import { ERROR_CODES } from '../protocol/envelope.ts'
import { bareParams, failure, INTERNAL_ERROR } from '../protocol/eras.ts'
import {
  acceptedSubscriptions,
  inputRequired,
  METHODS_WITH_ROUNDS,
  ownResult,
} from '../protocol/housekeeping.ts'
import { idAt, type Request } from '../protocol/message.ts'
import { Responder, type Talk } from '../proxy/responder.ts'
import { generatedAnswer, impliedList } from './generate.ts'
import type { Group } from './match.ts'
import type { Entry, Outcome, Question } from './model.ts'
import type { RealServer, ToClient } from './real-server.ts'
import type { StandIn } from './stand-in.ts'

/** SDK clients drop a progress report that they read together with the answer. */
const PROGRESS_GAP_MS = 20
const ROUND_STATE = /^sluice-mock:(\d+):(\d+)$/
const METHODS_BY_NAME = new Set([...METHODS_WITH_ROUNDS, 'completion/complete'])

export type Fallback = (client: ToClient) => RealServer

export class Conversation implements Talk {
  readonly responder: Responder
  readonly #standIn: StandIn
  readonly #real: RealServer | undefined
  /** How often each request has been answered. */
  readonly #turns = new Map<Group, number>()

  constructor(standIn: StandIn, write: (line: Buffer) => void, fallback?: Fallback) {
    this.#standIn = standIn
    this.responder = new Responder(
      { info: standIn.info, answer: (...asked) => this.#answer(...asked) },
      write,
    )
    this.#real = fallback?.({
      send: (message) => this.responder.send(message),
      ask: (method, params) => this.responder.ask(method, params),
    })
  }

  async close(): Promise<void> {
    this.responder.cancelAll()
    await this.#real?.close()
  }

  async #answer(request: Request, isModern: boolean, signal: AbortSignal): Promise<Outcome> {
    const { method } = request
    const { mock, matcher } = this.#standIn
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
      return this.#real.forward(request, this.responder.handshake, signal)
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
    const [, resumed, done = '0'] = ROUND_STATE.exec(scalarText(request.params.requestState)) ?? []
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
      await Promise.all(questions.map((ask) => this.responder.ask(ask.method, ask.params, signal)))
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
      this.responder.notify('notifications/progress', withFields(step, { progressToken }))
    }
    if (steps.length > 0) await sleep(PROGRESS_GAP_MS, undefined, { signal })
  }

  #mayAsk({ method, params }: Question, request: Request, isModern: boolean): boolean {
    if (isModern && !METHODS_WITH_ROUNDS.has(request.method)) return false
    const { capabilities, revision } = this.responder.declared(isModern ? request : undefined)
    return lacking(capabilities, 'server', method, JSON.parse(params) as JsonObject, revision) === undefined
  }

  #listen(request: Request): Outcome {
    this.responder.acknowledge(request, acceptedSubscriptions(this.#standIn, request))
    return { never: true }
  }
}
