// Sluice as the server in one client's talk, in whichever era each request is written. All is JSON text.
import { messageOf } from '../../shared/errors.ts'
import { fieldsOf, objectOf, withFields } from '../../shared/json-fields.ts'
import type { JsonObject } from '../../shared/json-text.ts'
import { asLine } from '../protocol/edit.ts'
import {
  ACKNOWLEDGED,
  cancelledBy,
  ERROR_CODES,
  messagesIn,
  statelessVersionOf,
} from '../protocol/envelope.ts'
import { errorFor, failure, LEGACY_REVISIONS, messageText } from '../protocol/eras.ts'
import { MODERN_REVISION, resultFor } from '../protocol/eras.ts'
import { agreedRevision, inSubscription, refusalOf } from '../protocol/housekeeping.ts'
import { LineFramer } from '../protocol/line-framer.ts'
import { META_KEYS, metaOf, objectOr } from '../protocol/message.ts'
import type { Message, Notification, Request } from '../protocol/message.ts'
import type { RunningServer, ServerListener } from './server-process.ts'

/** A request that is `never` answered stays open until it is cancelled. */
export type Answer = { result: string } | { error: string } | { never: true }

export interface Answerer {
  /** The server's name and version. */
  readonly info: string
  answer(request: Request, isModern: boolean, signal: AbortSignal): Promise<Answer>
  hear?(notification: Notification): void
}

export class Responder {
  handshake: Request | undefined
  readonly #answerer: Answerer
  readonly #write: (line: Buffer) => void
  readonly #framer = new LineFramer()
  readonly #open = new Map<string, { cancel: AbortController; done: Promise<void> }>()
  readonly #asked = new Map<string, (response: string | undefined) => void>()
  #questions = 0
  #hasInputEnded = false

  constructor(answerer: Answerer, write: (line: Buffer) => void) {
    this.#answerer = answerer
    this.#write = write
  }

  /** Takes any piece of the client's stream of lines. */
  push(chunk: Buffer): void {
    for (const line of this.#framer.push(chunk)) this.#receive(line)
  }

  /** The client will say no more. Resolves when all that can still be answered has been. */
  async finish(): Promise<void> {
    const last = this.#framer.flush()
    if (last) this.#receive(last)
    this.#hasInputEnded = true
    for (const settle of this.#asked.values()) settle(undefined)
    await Promise.all([...this.#open.values()].map(({ done }) => done))
  }

  cancelAll(): void {
    for (const { cancel } of this.#open.values()) cancel.abort()
  }

  send(message: string): void {
    this.#write(asLine(Buffer.from(message)))
  }

  notify(method: string, params: string): void {
    this.send(messageText(undefined, method, params))
  }

  /** The first message of a `subscriptions/listen` request. */
  acknowledge({ id }: Request, accepted: JsonObject): void {
    const params = JSON.stringify({ notifications: accepted })
    this.notify(ACKNOWLEDGED, inSubscription(id, params))
  }

  /** What the client has declared, in a request of 2026-07-28 or else in its handshake. */
  declared(modern: Request | undefined): { capabilities: JsonObject; revision: string } {
    if (modern) {
      const capabilities = objectOr(metaOf(modern.params)[META_KEYS.clientCapabilities])
      return { capabilities, revision: MODERN_REVISION }
    }
    return {
      capabilities: objectOr(this.handshake?.params.capabilities),
      revision: this.handshake ? agreedRevision(this.handshake) : LEGACY_REVISIONS[0],
    }
  }

  /** Sends a client before 2026-07-28 a request. Gives its response, or undefined if none will come. */
  ask(method: string, params: string, signal?: AbortSignal): Promise<string | undefined> {
    if (this.#hasInputEnded || signal?.aborted) return Promise.resolve(undefined)
    const id = String(++this.#questions)
    const fields = fieldsOf(params)
    const needsId = fields.get('mode') === '"url"' && !fields.has('elicitationId')
    return new Promise((resolve) => {
      const withdraw = () => {
        this.notify('notifications/cancelled', objectOf({ requestId: id }))
        settle(undefined)
      }
      const settle = (response: string | undefined) => {
        this.#asked.delete(id)
        signal?.removeEventListener('abort', withdraw)
        resolve(response)
      }
      this.#asked.set(id, settle)
      signal?.addEventListener('abort', withdraw)
      this.send(
        messageText(id, method, needsId ? withFields(params, { elicitationId: `"sluice-${id}"` }) : params),
      )
    })
  }

  #receive(line: Buffer): void {
    const messages = messagesIn(line, false)
    if (messages.length === 0 && line.toString().trim() !== '') {
      const { error } = failure(ERROR_CODES.parse, 'Sluice: That line is not a JSON-RPC message.')
      this.send(objectOf({ jsonrpc: '"2.0"', id: 'null', error }))
    }
    for (const message of messages) this.#take(message)
  }

  #take(message: Message): void {
    if (message.kind === 'response') return this.#asked.get(message.id)?.(message.text)
    if (message.kind === 'request') return this.#serve(message)
    const cancelled = cancelledBy(message)
    if (cancelled === undefined) return this.#answerer.hear?.(message)
    this.#open.get(cancelled)?.cancel.abort()
    this.#open.delete(cancelled)
  }

  #serve(request: Request): void {
    const { id, method } = request
    const cancel = new AbortController()
    const isModern = statelessVersionOf(request) !== null
    const refusal = isModern ? refusalOf(request) : undefined
    if (method === 'initialize' && !refusal) this.handshake = request
    const reply = (answer: Answer) => {
      if (cancel.signal.aborted || 'never' in answer) return
      if (this.#open.get(id)?.cancel === cancel) this.#open.delete(id)
      const body =
        'error' in answer
          ? { error: errorFor(isModern, answer.error) }
          : { result: resultFor(isModern ? this.#answerer.info : undefined, method, answer.result) }
      this.send(objectOf({ jsonrpc: '"2.0"', id, ...body }))
    }
    const answering = refusal
      ? Promise.resolve(refusal)
      : this.#answerer.answer(request, isModern, cancel.signal)
    const done = answering
      .catch((error: unknown) => failure(ERROR_CODES.serverFailed, `Sluice: ${messageOf(error)}`))
      .then(reply)
    this.#open.set(id, { cancel, done })
  }
}

/** A server of Sluice's own, for one client. */
export interface Talk {
  readonly responder: Responder
  close(): Promise<void>
}

/** Puts a talk in the place of a child process, so that a front made for commands can serve it. */
export function runInProcess(
  listener: ServerListener,
  begin: (write: (line: Buffer) => void) => Talk,
): RunningServer {
  // The front does not expect output while it is still writing.
  const talk = begin((line) => queueMicrotask(() => listener.stdout(line)))
  let stopping: Promise<void> | undefined
  return {
    write(bytes) {
      if (!stopping) talk.responder.push(bytes)
      return true
    },
    pause() {},
    resume() {},
    stop() {
      stopping ??= talk
        .close()
        .then(() => listener.ended({ reason: 'exited', exitCode: 0, signal: null, stoppedBy: 'eof' }))
    },
  }
}
