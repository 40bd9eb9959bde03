// What is said around a new server process, unseen by the client: the handshake again, and news of changed lists.
import { randomBytes } from 'node:crypto'
import { UserError } from '../../shared/errors.ts'
import { failureOf } from '../protocol/describe.ts'
import { asLine, setAt } from '../protocol/edit.ts'
import { ACKNOWLEDGED, cancelledBy, INITIALIZED, methodOf } from '../protocol/envelope.ts'
import { idAt, META_KEYS, objectOr, type Message, type Response } from '../protocol/message.ts'
import type { Session } from '../proxy/context.ts'
import { openingOf } from './opening.ts'
import type { Standing } from './standing.ts'

const LISTS = ['tools', 'prompts', 'resources']
const changeOf = (list: string, params = '') =>
  Buffer.from(`{"jsonrpc":"2.0","method":"notifications/${list}/list_changed"${params}}`)

/** Brings one process to where its predecessor stood. */
export class Succession {
  readonly #session: Session
  readonly #standing: Standing
  readonly #write: (line: Buffer) => void
  readonly #waiting = new Map<string, (response: Response) => void>()
  /** Subscriptions whose second acknowledgement has yet to come. */
  readonly #renewing = new Set<string>()

  constructor(session: Session, standing: Standing, write: (line: Buffer) => void) {
    this.#session = session
    this.#standing = standing
    this.#write = write
  }

  /** Rejects if the process refuses the handshake. If it stays silent, so does this. */
  async run(): Promise<void> {
    const { recorder, relay } = this.#session
    const { initialize, settings } = this.#standing
    const opening = openingOf(relay)
    if (initialize) {
      // The recording's copy may have had something redacted.
      const original = opening.initialize?.id === initialize.id && recorder.isRedacting && opening.initialize
      const failure = failureOf(await this.#ask((original || initialize).text))
      if (failure !== undefined) throw new UserError(`The server refused initialize: ${failure}`)
      this.#send(Buffer.from(INITIALIZED))
      for (const { text } of settings.values()) await this.#ask(text)
    } else if (opening.meta) {
      // Any answer shows that it serves.
      const meta = opening.meta.map(([key, json]) => `"${key}":${json}`).join()
      await this.#ask(`{"jsonrpc":"2.0","method":"server/discover","params":{"_meta":{${meta}}}}`)
    }
  }

  /** A subscription goes on under its id, so to the client and in the recording it stays one call. */
  announce(): void {
    const { capabilities, subscriptions } = this.#standing
    for (const list of LISTS)
      if (objectOr(capabilities[list]).listChanged === true) this.#session.relay.answer(changeOf(list))
    for (const { id, text } of subscriptions) {
      this.#renewing.add(id)
      this.#write(asLine(Buffer.from(text)))
    }
  }

  /** Gives whether a message of the server's is for Sluice alone. */
  takes(message: Message, line: Buffer): boolean {
    const onAnswer = message.kind === 'response' ? this.#waiting.get(message.id) : undefined
    if (onAnswer && message.kind === 'response') {
      this.#session.recorder.chunk('server', line)
      onAnswer(message)
      return true
    }
    if (methodOf(message) !== ACKNOWLEDGED) return false
    const id = subscriptionOf(message)
    if (id === undefined || !this.#renewing.delete(id)) return false
    const accepted = objectOr(objectOr(message.value.params).notifications)
    for (const list of LISTS)
      if (accepted[`${list}ListChanged`] === true)
        this.#session.relay.answer(
          changeOf(list, `,"params":{"_meta":{"${META_KEYS.subscriptionId}":${id}}}`),
        )
    return true
  }

  abandon(problem: string): void {
    for (const id of this.#waiting.keys())
      this.#session.recorder.event({ type: 'outcome', id, status: 'error', problem })
  }

  #ask(template: string): Promise<Response> {
    const id = privateId()
    this.#send(setAt(Buffer.from(template.trim()), ['id'], id))
    return new Promise<Response>((resolve) => this.#waiting.set(id, resolve)).finally(() =>
      this.#waiting.delete(id),
    )
  }

  #send(bytes: Buffer): void {
    this.#session.recorder.message('sluice', bytes)
    this.#write(asLine(bytes))
  }
}

export const privateId = (): string => `"sluice-${randomBytes(8).toString('hex')}"`

const subscriptionOf = (message: Message) => idAt(message, 'params', '_meta', META_KEYS.subscriptionId)

/** A server that is stopped may end its subscriptions, which the next one is to take over. */
export function endsSubscription(message: Message, { subscriptions }: Standing): boolean {
  const ended = message.kind === 'response' ? message.id : cancelledBy(message)
  return subscriptions.some(({ id }) => id === ended)
}
