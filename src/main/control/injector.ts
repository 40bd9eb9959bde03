// Puts requests of Sluice's own into a live session, and keeps all that belongs to them from the client.
import { randomBytes } from 'node:crypto'
import { UserError } from '../../shared/errors.ts'
import { finderIn, objectOf } from '../../shared/json-fields.ts'
import { isObject, textAt, tryParse } from '../../shared/json-text.ts'
import { asLine, setAt } from '../protocol/edit.ts'
import { cancellation, methodOf } from '../protocol/envelope.ts'
import { lineEndingOf } from '../protocol/line-framer.ts'
import {
  CLIENT_META_KEYS,
  idAt,
  messagesWithin,
  META_KEYS,
  metaOf,
  objectOr,
  readFrame,
  type Message,
} from '../protocol/message.ts'
import type { LiveSession } from '../proxy/context.ts'
import type { Tap } from '../proxy/relay.ts'
import { edited, type Frame } from '../proxy/stage.ts'
import { openingOf } from './opening.ts'
import type { Report } from './wire.ts'

/** These would change what the client itself gets. */
const CLIENTS_OWN = new Set([
  'initialize',
  'logging/setLevel',
  'resources/subscribe',
  'resources/unsubscribe',
  'subscriptions/listen',
])
/** Some servers report progress after they have answered. A task's may come at any time. */
const LINGER_MS = 2000

interface Injected {
  request: string
  channel: number | undefined
  /** Undefined once the asker has gone. */
  tell: ((report: Report) => void) | undefined
}

export class Injector implements Tap {
  readonly #session: LiveSession
  /** In every id and progress token. No client can guess it, and a frame without it needs no parsing. */
  readonly #mark = `sluice-${randomBytes(8).toString('hex')}-`
  /** A cancelled call stays, since its answer may still come. */
  readonly #open = new Map<string, Injected>()
  #count = 0
  #watchUntil = 0

  constructor(session: LiveSession) {
    this.#session = session
    session.relay.tap = this
  }

  get isWatching(): boolean {
    return this.#open.size > 0 || performance.now() < this.#watchUntil
  }

  get obstacle(): string | null {
    if (this.#session.slot?.isLeaving) return 'This session is ending.'
    return openingOf(this.#session.relay).isOver
      ? null
      : 'The client and the server have not finished their handshake. Try again when they have.'
  }

  /** Gives what cancels the call, unless it has been answered by then. */
  send(template: string, tell: (report: Report) => void): () => void {
    const { recorder, relay, hasChannels } = this.#session
    const id = `"${this.#mark}${++this.#count}"`
    const bytes = this.#requestFrom(template, id)
    const channel = hasChannels ? recorder.nextNumber() : undefined
    const call: Injected = { request: bytes.toString(), channel, tell }
    this.#open.set(id, call)
    relay.inject(bytes, channel)
    return () => {
      if (!this.#open.has(id) || !call.tell) return
      call.tell = undefined
      relay.inject(cancellation(id, 'The injected call was cancelled.'), channel)
    }
  }

  sift(frame: Frame): Frame | undefined {
    if (!frame.bytes.includes(this.#mark)) return frame
    const text = frame.bytes.toString()
    const reading = readFrame(text)
    const ending = lineEndingOf(frame.bytes)
    if (reading.kind === 'batch') {
      const kept = reading.messages.filter((message) => !this.#takes(message, frame))
      if (kept.length === reading.messages.length) return frame
      const rest = `[${kept.map((message) => message.text).join()}]${ending}`
      return kept.length > 0 ? edited(frame, Buffer.from(rest)) : undefined
    }
    if (reading.kind !== 'noise') return this.#takes(reading, frame) ? undefined : frame
    const rest = this.#withoutOwn(text, frame)
    return rest === undefined ? undefined : edited(frame, Buffer.from(rest))
  }

  /** Takes Sluice's messages out of a line that has other text too. */
  #withoutOwn(line: string, frame: Frame): string | undefined {
    const others: string[] = []
    let [rest, from] = ['', 0]
    for (const { message, start, end } of messagesWithin(line)) {
      if (this.#takes(message, frame)) {
        rest += line.slice(from, start)
        from = end
      } else if (!message.text.includes(this.#mark)) others.push(message.text)
    }
    rest += line.slice(from)
    if (!rest.includes(this.#mark)) return rest
    // It is a log of the call, or an answer that is no valid JSON.
    return others.length > 0 ? others.join('') + lineEndingOf(frame.bytes) : undefined
  }

  #takes(message: Message, { isOwn = false }: Frame): boolean {
    const isProgress = methodOf(message) === 'notifications/progress'
    const id = isProgress
      ? idAt(message, 'params', 'progressToken')
      : message.kind === 'response' && message.id
    if (!id || !id.startsWith(`"${this.#mark}`)) return false
    const call = this.#open.get(id)
    const text = message.text.trim()
    if (isProgress) call?.tell?.({ type: 'progress', text })
    else {
      this.#open.delete(id)
      const { task } = objectOr(message.value.result)
      const lingerMs = task === undefined ? LINGER_MS : Infinity
      this.#watchUntil = Math.max(this.#watchUntil, performance.now() + lingerMs)
      call?.tell?.({ type: 'answer', request: call.request, response: text, isOwn })
    }
    return true
  }

  #requestFrom(template: string, id: string): Buffer {
    const { obstacle } = this
    if (obstacle) throw new UserError(obstacle, 'unavailable')
    const given = tryParse(template)
    const { method, params = {} } = objectOr(given)
    if (typeof method !== 'string' || method === '' || method.startsWith('notifications/'))
      throw new UserError(
        'A request must be one JSON object with a "method" that is no notification.',
        'usage',
      )
    if (!isObject(params) || !isObject(params._meta ?? {}) || params._meta === null)
      throw new UserError('"params" and its "_meta" must be JSON objects.', 'usage')
    if (CLIENTS_OWN.has(method))
      throw new UserError(
        `${method} would change what the client gets, so it cannot be sent into a live session. Send it to a fresh copy of the server.`,
        'usage',
      )
    const { meta = [], isUnknown } = openingOf(this.#session.relay)
    // Where a request came from another session, what that one's client said of itself must not come along.
    const foreign = [...(isUnknown ? [] : CLIENT_META_KEYS), META_KEYS.logLevel]
    const jsonAt = finderIn(template)
    const kept = Object.keys(metaOf(params))
      .filter((key) => key !== 'progressToken' && !foreign.includes(key))
      .map((key) => [key, jsonAt(['params', '_meta', key])] as const)
    const ownMeta = objectOf([...kept, ...meta, ['progressToken', id]])
    const request = `{"jsonrpc":"2.0","id":${id},"method":${JSON.stringify(method)},"params":${textAt(template, ['params']) ?? '{}'}}`
    return asLine(setAt(Buffer.from(request), ['params', '_meta'], ownMeta)).subarray(0, -1)
  }
}
