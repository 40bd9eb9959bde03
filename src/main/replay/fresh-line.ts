// Plays the client to a fresh copy: pairs answers with requests, and answers the server from the recording.
import { messageOf } from '../../shared/errors.ts'
import { textAt } from '../../shared/json-text.ts'
import { resultResponse } from '../guard/replies.ts'
import {
  ACKNOWLEDGED,
  cancellation,
  ERROR_CODES,
  errorResponse,
  messagesIn,
  requestsAmong,
} from '../protocol/envelope.ts'
import { idAt, META_KEYS, type Message, type Request } from '../protocol/message.ts'
import { messagesOf, type Frame } from '../proxy/stage.ts'
import { startCopy, type Copy, type CopyOptions } from '../proxy/own-copy.ts'
import type { Asking, Line, Reply } from './line.ts'
import type { Script } from './script.ts'
import { questionOf, withValue } from './text.ts'

interface Waiting {
  asking: Asking
  /** The server's own answer, while the stages have it. */
  answer?: string
  settle(outcome: Reply | Error): void
}

type Question = Script['questions'][number]

/** The id of the request that a message answers. */
function answeredBy(message: Message): string | undefined {
  if (message.kind === 'response') return message.id
  return message.method === ACKNOWLEDGED
    ? idAt(message, 'params', '_meta', META_KEYS.subscriptionId)
    : undefined
}

export class FreshLine implements Line {
  failure: string | undefined
  readonly #copy: Copy
  readonly #onClosed: () => Promise<void>
  readonly #questions: Question[]
  readonly #answered = new Set<Question>()
  readonly #waiting = new Map<string, Waiting>()
  readonly #usedIds = new Set<string>()
  readonly #subscriptions = new Set<string>()

  constructor(options: CopyOptions, questions: Question[], onClosed: () => Promise<void>) {
    this.#onClosed = onClosed
    this.#questions = questions
    this.#copy = startCopy(options, {
      delivered: (frame) => {
        for (const { id } of requestsAmong(messagesOf(frame))) this.#waiting.get(id)?.asking.onClock(true)
      },
      answered: (frame) => this.#noteAnswers(frame),
      received: (frame) => this.#receive(frame),
      lost: (cause) => {
        this.failure = cause
        for (const waiting of this.#waiting.values()) waiting.settle(new Error(cause))
      },
    })
  }

  get session(): string {
    return this.#copy.session
  }

  ask(request: string, asking: Asking): Promise<Reply> {
    const { signal } = asking
    return new Promise((resolve, reject) => {
      if (this.failure !== undefined) throw new Error(this.failure)
      signal.throwIfAborted()
      const id = this.#freeId(request)
      const cancel = () => {
        settle(new Error(messageOf(signal.reason)))
        const isHandshake = textAt(request, ['method']) === '"initialize"'
        if (!isHandshake) this.tell(cancellation(id, messageOf(signal.reason)).toString())
      }
      const settle = (outcome: Reply | Error) => {
        this.#waiting.delete(id)
        signal.removeEventListener('abort', cancel)
        if (outcome instanceof Error) reject(outcome)
        else resolve(outcome)
      }
      signal.addEventListener('abort', cancel)
      this.#waiting.set(id, { asking, settle })
      asking.onRecorded(id)
      this.tell(withValue(request, ['id'], id))
    })
  }

  tell(message: string): void {
    if (this.failure === undefined) this.#copy.send(message)
  }

  close(): Promise<void> {
    for (const id of this.#subscriptions) this.tell(cancellation(id, 'The replay is over.').toString())
    this.#subscriptions.clear()
    return this.#copy.close().finally(this.#onClosed)
  }

  /** The recorded id where it is still free, since an answer may quote it. */
  #freeId(request: string): string {
    let id = requestsAmong(messagesIn(Buffer.from(request), false))[0]?.id ?? 'null'
    for (let count = this.#usedIds.size; id === 'null' || this.#usedIds.has(id); count++)
      id = `"replay-${count}"`
    this.#usedIds.add(id)
    return id
  }

  #noteAnswers({ bytes, isOwn }: Frame): void {
    for (const message of isOwn ? [] : messagesIn(bytes, false)) {
      const waiting = this.#waiting.get(answeredBy(message) ?? '')
      if (!waiting) continue
      waiting.answer = message.text
      waiting.asking.onClock(false)
    }
  }

  #receive({ bytes, isOwn = false }: Frame): void {
    for (const message of messagesIn(bytes, false)) {
      // Not from within the relay, which is still passing this frame on.
      if (message.kind === 'request') queueMicrotask(() => this.tell(this.#answerTo(message)))
      const id = answeredBy(message) ?? ''
      const waiting = this.#waiting.get(id)
      if (message.kind === 'response') this.#subscriptions.delete(id)
      else if (waiting) this.#subscriptions.add(id)
      // A list from which policy hides a tool is judged by the server's own, as it was recorded.
      const isList = waiting?.answer !== undefined && textAt(message.text, ['result', 'tools']) !== undefined
      const own = isOwn && !isList ? undefined : waiting?.answer
      waiting?.settle({ text: (own ?? message.text).trim(), isOwn: own === undefined })
    }
  }

  #answerTo({ id, method, text }: Request): string {
    const open = new Set([...this.#waiting.values()].map(({ asking }) => asking.call))
    const alike = this.#questions.filter((question) => question.method === method)
    const asked = questionOf(text)
    const isNew = (question: Question) => !this.#answered.has(question)
    const isEqual = ({ request }: Question) => questionOf(request) === asked
    // A yes to one question is no answer to another, unless the same call asks it.
    const isOfOpenCall = ({ parent }: Question) => parent !== null && open.has(parent)
    const found =
      alike.find((each) => isNew(each) && isOfOpenCall(each) && isEqual(each)) ??
      alike.find((each) => isNew(each) && isEqual(each)) ??
      alike.find((each) => isNew(each) && isOfOpenCall(each)) ??
      alike.findLast(isEqual)
    if (found) {
      this.#answered.add(found)
      return withValue(found.response, ['id'], id)
    }
    if (method === 'ping') return resultResponse(id, '{}').toString()
    if (method === 'roots/list') return resultResponse(id, '{"roots":[]}').toString()
    const refusal = `Sluice: the recording has no answer to this ${method}.`
    return errorResponse(id, ERROR_CODES.invalidRequest, refusal).toString()
  }
}
