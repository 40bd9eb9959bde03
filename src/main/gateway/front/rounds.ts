// A client of 2026-07-28 is asked in a result, and answers in a new request. The work goes on in between.
import { randomUUID } from 'node:crypto'
import { formatDuration } from '../../../shared/format.ts'
import { fieldsOf } from '../../../shared/json-fields.ts'
import { textAt } from '../../../shared/json-text.ts'
import { ERROR_CODES } from '../../protocol/envelope.ts'
import { failure } from '../../protocol/eras.ts'
import { inputRequired } from '../../protocol/housekeeping.ts'
import type { Request } from '../../protocol/message.ts'
import { onAbort } from '../servers/attempts.ts'
import type { Caller, Outcome } from '../servers/backend.ts'

/** A client need never come back, and its script holds a thread. */
const LONGEST_ABSENCE_MS = 10 * 60_000

/** A call as its work sees it, over all its rounds. */
export interface Errand extends Pick<Caller, 'signal' | 'ask'> {
  /** The round's request. Undefined while the client is away. */
  readonly request: Request | undefined
}

interface Question {
  key: string
  method: string
  params: string
  answer(result: string): void
}

class ParkableErrand implements Errand {
  request: Request | undefined
  readonly cancel = new AbortController()
  readonly signal = this.cancel.signal
  readonly method: string
  readonly #questions = new Map<string, Question>()
  readonly #outcome: Promise<Outcome>
  #asked = 0
  #onQuestion = () => {}

  constructor(request: Request, work: (errand: Errand) => Promise<Outcome>) {
    this.request = request
    this.method = request.method
    this.#outcome = work(this)
  }

  ask(method: string, params: string, signal: AbortSignal): Promise<Outcome> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted()
      const key = `q${++this.#asked}`
      const unlisten = onAbort(signal, () => {
        this.#questions.delete(key)
        reject(signal.reason)
      })
      const answer = (result: string) => {
        this.#questions.delete(key)
        unlisten()
        resolve({ result })
      }
      this.#questions.set(key, { key, method, params, answer })
      this.#onQuestion()
    })
  }

  /** Gives the outcome, or else the questions that are open, also those that the client left unanswered. */
  async round(request: Request): Promise<Outcome | Question[]> {
    this.request = request
    for (const [key, result] of fieldsOf(textAt(request.text, ['params', 'inputResponses'])))
      this.#questions.get(key)?.answer(result)
    const questions = new Promise<Question[]>((resolve) => {
      this.#onQuestion = () => this.#questions.size > 0 && resolve([...this.#questions.values()])
      this.#onQuestion()
    })
    return Promise.race([this.#outcome, questions]).finally(() => (this.request = undefined))
  }
}

export class Rounds {
  readonly #parked = new Map<string, { errand: ParkableErrand; timer: NodeJS.Timeout }>()

  /** `work` is started unless the request continues a call. */
  async serve(
    request: Request,
    signal: AbortSignal,
    work: (errand: Errand) => Promise<Outcome>,
  ): Promise<Outcome> {
    const { requestState } = request.params
    const errand =
      requestState === undefined ? new ParkableErrand(request, work) : this.#resume(requestState, request)
    if (!errand)
      return failure(
        ERROR_CODES.invalidParams,
        `Sluice: No call waits under this requestState. One can be used once, within ${formatDuration(LONGEST_ABSENCE_MS)}. Nothing was run again.`,
      )
    const unlisten = onAbort(signal, () => errand.cancel.abort(signal.reason))
    const next = await errand.round(request).finally(unlisten)
    return Array.isArray(next) ? inputRequired(next, this.#park(errand)) : next
  }

  close(): void {
    for (const state of this.#parked.keys())
      this.#take(state)?.cancel.abort(new Error("The gateway's session has ended."))
  }

  #park(errand: ParkableErrand): string {
    const state = randomUUID()
    const giveUp = () => this.#take(state)?.cancel.abort(new Error('The client did not answer.'))
    this.#parked.set(state, { errand, timer: setTimeout(giveUp, LONGEST_ABSENCE_MS).unref() })
    return state
  }

  #resume(state: unknown, { method }: Request): ParkableErrand | undefined {
    const isIts = typeof state === 'string' && this.#parked.get(state)?.errand.method === method
    return isIts ? this.#take(state) : undefined
  }

  #take(state: string): ParkableErrand | undefined {
    const parked = this.#parked.get(state)
    clearTimeout(parked?.timer)
    this.#parked.delete(state)
    return parked?.errand
  }
}
