// JSON-RPC with one copy of a server: pairs answers with requests, and finds the call that a message belongs to.
import { messageOf } from '../../../shared/errors.ts'
import { fieldsOf, objectOf, stringAt, unlessEmpty, withFields } from '../../../shared/json-fields.ts'
import { textAt } from '../../../shared/json-text.ts'
import type { JournalEvent } from '../../journal/record.ts'
import { excerpt } from '../../protocol/describe.ts'
import {
  ACKNOWLEDGED,
  bytesOf,
  cancellation,
  cancelledBy,
  ERROR_CODES,
  errorCodeOf,
} from '../../protocol/envelope.ts'
import { failure, INTERNAL_ERROR, messageText, outcomeOf } from '../../protocol/eras.ts'
import { idAt, META_KEYS, type Notification, type Request, type Response } from '../../protocol/message.ts'
import { startCopy, type Copy, type CopyOptions } from '../../proxy/own-copy.ts'
import { messagesOf, type Frame } from '../../proxy/stage.ts'
import { onAbort } from './attempts.ts'
import type { Caller, Outcome } from './backend.ts'

/** A caller, or the gateway itself, which has nobody to put questions to. */
export type Sender = Pick<Caller, 'signal'> &
  Partial<Caller> & {
    /** Takes the params that acknowledge a `subscriptions/listen`. */
    onAcknowledged?(params: string): void
    /** Takes the whole response, with what belongs to its era. */
    onResponse?(text: string): void
  }

export interface WireListener {
  ask: Caller['ask']
  notified(method: string, params: string): void
  renewed(): void
  lost(cause: string): void
}

interface OpenCall {
  method: string
  sender: Sender
  isDelivered: boolean
  isHeld: boolean
  questions: number
  settle(outcome: Outcome | Error): void
}

const HAS_EMPTY_RESULT = /^(?:ping|logging\/setLevel|resources\/(?:un)?subscribe|subscriptions\/listen)$/

const isWaiting = ({ isHeld, questions }: OpenCall) => isHeld || questions > 0
const paramsOf = ({ text }: Request | Notification) => textAt(text, ['params']) ?? '{}'

/** An error or a result that is no object must not pass for an empty success. */
function answerIn(response: string, method: string): Outcome {
  const outcome = outcomeOf(response)
  if ('error' in outcome || outcome.result !== '{}') return outcome
  const [error = 'null', result = 'null'] = ['error', 'result'].map((key) => textAt(response, [key]))
  if (error !== 'null') return failure(INTERNAL_ERROR, stringAt(response, 'error') ?? error)
  return result.startsWith('{') || (result === 'null' && HAS_EMPTY_RESULT.test(method))
    ? outcome
    : failure(INTERNAL_ERROR, `The server's result is not an object: ${excerpt(result)}`)
}

function withMeta(params: string, changes: Record<string, string | undefined>): string {
  const fields = fieldsOf(params)
  const meta = unlessEmpty(withFields(fields.get('_meta'), changes))
  if (meta) fields.set('_meta', meta)
  else fields.delete('_meta')
  return objectOf(fields)
}

export class Wire {
  /** Why nothing can be sent any more. */
  failure: string | undefined
  readonly #copy: Copy
  readonly #listener: WireListener
  readonly #calls = new Map<string, OpenCall>()
  /** The server's open requests, by their ids. */
  readonly #questions = new Map<string, AbortController>()
  /** Of those that came on the HTTP response to a call: that call's id. */
  readonly #carriers = new Map<string, string>()
  #count = 0
  #closing: Promise<void> | undefined

  constructor(options: CopyOptions, listener: WireListener) {
    this.#listener = listener
    this.#copy = startCopy(options, {
      delivered: (frame) => {
        for (const message of messagesOf(frame)) {
          const call = message.kind === 'request' && this.#calls.get(message.id)
          if (call) call.isDelivered = true
        }
      },
      received: (frame) => this.#receive(frame),
      recorded: (event) => this.#note(event),
      renewed: () => listener.renewed(),
      lost: (cause) => {
        if (this.failure !== undefined) return
        this.#end(cause)
        listener.lost(cause)
      },
    })
  }

  get isRemembered(): boolean {
    return this.#copy.isRemembered()
  }

  /** Rejects if the server cannot answer, or the sender gives up. `meta` changes the `_meta` in `params`. */
  request(
    method: string,
    params: string,
    meta: Record<string, string | undefined>,
    sender: Sender,
  ): Promise<Outcome> {
    const { signal, mark } = sender
    return new Promise((resolve, reject) => {
      signal.throwIfAborted()
      if (this.failure !== undefined) throw new Error(this.failure)
      const id = String(++this.#count)
      const unlisten = onAbort(signal, () => {
        reject(signal.reason)
        forget()
        if (method !== 'initialize') this.#send(cancellation(id, messageOf(signal.reason)).toString())
      })
      const forget = () => {
        unlisten()
        this.#calls.delete(id)
        if (isWaiting(call)) sender.onWaiting?.(false)
      }
      const settle = (outcome: Outcome | Error) => {
        forget()
        if (outcome instanceof Error) reject(outcome)
        else resolve(outcome)
      }
      const call: OpenCall = { method, sender, isDelivered: false, isHeld: false, questions: 0, settle }
      this.#calls.set(id, call)
      const own = withMeta(params, { ...meta, progressToken: sender.onProgress && id })
      this.#copy.send(messageText(id, method, own), mark ? { type: 'caused', id, mark } : undefined)
    })
  }

  notify(method: string): void {
    this.#send(messageText(undefined, method, '{}'))
  }

  close(cause: string): Promise<void> {
    if (this.failure === undefined) {
      for (const [id, { sender }] of this.#calls)
        if (sender.ask || sender.onAcknowledged) this.#send(cancellation(id, cause).toString())
      this.#end(cause)
    }
    return (this.#closing ??= this.#copy.close())
  }

  #send(message: string): void {
    if (this.failure === undefined) this.#copy.send(message)
  }

  #end(cause: string): void {
    this.failure = cause
    for (const call of this.#calls.values()) call.settle(new Error(cause))
    for (const question of this.#questions.values()) question.abort(new Error(cause))
  }

  #change(id: string, change: (call: OpenCall) => void): void {
    const call = this.#calls.get(id)
    if (!call) return
    const before = isWaiting(call)
    change(call)
    if (isWaiting(call) !== before) call.sender.onWaiting?.(!before)
  }

  #note(event: JournalEvent): void {
    if (event.type === 'nested') this.#carriers.set(event.id, event.within)
    else if (event.type === 'intervention' && (event.kind === 'held' || event.kind === 'released'))
      this.#change(event.id, (call) => (call.isHeld = event.kind === 'held'))
  }

  #receive(frame: Frame): void {
    if (this.failure !== undefined) return
    for (const message of messagesOf(frame)) {
      if (message.kind === 'response') this.#takeAnswer(message, frame)
      else if (message.kind === 'request') void this.#answer(message)
      else this.#takeNotification(message)
    }
  }

  #takeAnswer(response: Response, { bytes, isOwn }: Frame): void {
    const call = this.#calls.get(response.id)
    if (!isOwn || errorCodeOf(response) !== ERROR_CODES.serverFailed) {
      // Of a large result the message holds only the id.
      const text = bytesOf(response, bytes).toString()
      call?.sender.onResponse?.(text)
      return call?.settle(answerIn(text, call.method))
    }
    const cause = new Error(stringAt(response.text, 'error', 'message')?.replace(/^Sluice: /, ''))
    if (response.id !== 'null') return call?.settle(cause)
    // An answer was too large to read, and nothing says whose it was.
    for (const each of this.#calls.values())
      if (each.isDelivered && !each.sender.onAcknowledged) each.settle(cause)
  }

  #takeNotification(message: Notification): void {
    const { method } = message
    const callAt = (...path: string[]) => this.#calls.get(idAt(message, 'params', ...path) ?? '')
    const cancelled = cancelledBy(message)
    if (cancelled !== undefined) {
      const [question, call] = [this.#questions.get(cancelled), this.#calls.get(cancelled)]
      this.#questions.delete(cancelled)
      if (question) question.abort(new Error('The server has withdrawn its request.'))
      else if (call?.sender.onAcknowledged) call.settle({ result: '{}' })
    } else if (method === 'notifications/progress')
      callAt('progressToken')?.sender.onProgress?.(
        withFields(paramsOf(message), { progressToken: undefined }),
      )
    else if (method === ACKNOWLEDGED)
      callAt('_meta', META_KEYS.subscriptionId)?.sender.onAcknowledged?.(paramsOf(message))
    else
      this.#listener.notified(method, withMeta(paramsOf(message), { [META_KEYS.subscriptionId]: undefined }))
  }

  /** Over stdio nothing names the cause, so it is taken to be the oldest call with no question open. */
  #causeOf({ id }: Request): string {
    const carrier = this.#carriers.get(id)
    this.#carriers.delete(id)
    if (carrier !== undefined) return carrier
    const running = [...this.#calls].filter(([, call]) => call.isDelivered && call.sender.ask)
    return (running.find(([, call]) => call.questions === 0) ?? running[0])?.[0] ?? ''
  }

  async #answer(request: Request): Promise<void> {
    const { id, method } = request
    const cause = this.#causeOf(request)
    const question = new AbortController()
    this.#questions.set(id, question)
    const outcome = await (method === 'ping'
      ? { result: '{}' }
      : this.#put(request, cause, question).catch((error: unknown) =>
          failure(INTERNAL_ERROR, messageOf(error)),
        ))
    if (this.#questions.get(id) !== question) return
    this.#questions.delete(id)
    this.#send(objectOf({ jsonrpc: '"2.0"', id, ...outcome }))
  }

  async #put(request: Request, cause: string, question: AbortController): Promise<Outcome> {
    const sender = this.#calls.get(cause)?.sender
    if (!sender?.ask) return this.#listener.ask(request.method, paramsOf(request), question.signal)
    const unlisten = onAbort(sender.signal, () => question.abort(sender.signal.reason))
    this.#change(cause, (call) => call.questions++)
    try {
      return await sender.ask(request.method, paramsOf(request), question.signal)
    } finally {
      unlisten()
      this.#change(cause, (call) => call.questions--)
    }
  }
}
