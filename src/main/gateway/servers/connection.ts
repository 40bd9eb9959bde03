// One client's conversation with one server, in the server's era.
import { setTimeout as sleep } from 'node:timers/promises'
import { LISTS, type Item, type ListKind } from '../../../shared/catalogue.ts'
import { formatDuration } from '../../../shared/format.ts'
import { fieldsOf, itemsOf, objectOf, stringAt, withFields } from '../../../shared/json-fields.ts'
import { textAt } from '../../../shared/json-text.ts'
import { ERROR_CODES } from '../../protocol/envelope.ts'
import { failure, modernMeta, NO_MODERN_META } from '../../protocol/eras.ts'
import { itemsIn } from '../../protocol/lists.ts'
import { META_KEYS } from '../../protocol/message.ts'
import type { CopyOptions } from '../../proxy/own-copy.ts'
import { timeLimit } from '../../system/time-limit.ts'
import { onAbort } from './attempts.ts'
import type { About, Caller, Outcome } from './backend.ts'
import { greet, passable, resultOf, type Era, type Introduction } from './handshake.ts'
import { followRounds } from './rounds.ts'
import { subscribe } from './subscription.ts'
import { Wire, type Sender, type WireListener } from './wire.ts'

const MOST_PAGES = 1000
const MOST_LIST_CHARACTERS = 64e6
/** A change before the acknowledgement would go unnoticed, so lists wait for that, but no longer than this. */
const ACKNOWLEDGEMENT_MS = 1000
const CAPABILITIES = ['tools', 'prompts', 'resources']

/** Also the word in its `list_changed` notification. */
export const capabilityOf = (kind: ListKind): string => (kind === 'resourceTemplates' ? 'resources' : kind)

export class Connection {
  era: Era = 'legacy'
  about: About = { instructions: null, capabilities: '{}', serverInfo: undefined }
  readonly #wire: Wire
  readonly #listener: WireListener
  readonly #introduction: Introduction
  readonly #limitMs: number
  /** The `subscriptions/listen` requests that are kept open, by their filters. */
  readonly #subscriptions = new Map<string, AbortController>()
  #logLevel: string | undefined

  constructor(options: CopyOptions, introduction: Introduction, limitMs: number, listener: WireListener) {
    this.#wire = new Wire(options, listener)
    this.#listener = listener
    this.#introduction = introduction
    this.#limitMs = limitMs
  }

  async open(known: Era | undefined): Promise<void> {
    const { era, about } = await this.#inTime('its handshake', (sender) =>
      greet(this.#wire, this.#introduction, known, sender),
    )
    this.era = era
    this.about = about
    const changing = CAPABILITIES.filter((name) => this.#declares(name, 'listChanged') === 'true')
    if (era === 'modern' && changing.length > 0) {
      const filter = objectOf(Object.fromEntries(changing.map((name) => [`${name}ListChanged`, 'true'])))
      const listening = this.#listen(filter, () => {
        for (const name of changing) this.#listener.notified(`notifications/${name}/list_changed`, '{}')
      })
      await Promise.race([listening.catch(() => {}), sleep(ACKNOWLEDGEMENT_MS, undefined, { ref: false })])
    }
    if (this.#wire.failure !== undefined) throw new Error(this.#wire.failure)
  }

  async list(kind: ListKind): Promise<Item[]> {
    if (!this.#declares(capabilityOf(kind))?.startsWith('{')) return []
    return this.#inTime(LISTS[kind].method, (sender) => this.#pages(kind, sender))
  }

  request(method: string, params: string, caller: Caller): Promise<Outcome> {
    // Tasks are not declared, and rounds with the client are the front's own.
    const bare = withFields(params, { task: undefined, inputResponses: undefined, requestState: undefined })
    if (this.era === 'legacy') return this.#send(method, bare, caller)
    if (method === 'resources/subscribe' || method === 'resources/unsubscribe')
      return this.#watch(params, method === 'resources/subscribe', caller.signal)
    if (method === 'logging/setLevel') this.#logLevel = fieldsOf(params).get('level')
    if (method === 'logging/setLevel' || method === 'ping') return Promise.resolve({ result: '{}' })
    return followRounds(bare, caller, (round) => this.#send(method, round, caller))
  }

  rootsChanged(): void {
    if (this.era === 'legacy' && textAt(this.#introduction.capabilities, ['roots', 'listChanged']) === 'true')
      this.#wire.notify('notifications/roots/list_changed')
  }

  close(cause: string): Promise<void> {
    const closing = this.#wire.close(cause)
    for (const subscription of this.#subscriptions.values()) subscription.abort(new Error(cause))
    return closing
  }

  #declares(...path: string[]): string | undefined {
    return textAt(this.about.capabilities, path)
  }

  #send(method: string, params: string, sender: Sender): Promise<Outcome> {
    if (this.era === 'legacy') return this.#wire.request(method, params, NO_MODERN_META, sender)
    const meta = {
      ...modernMeta(
        this.#introduction.info,
        passable(sender.capabilities ?? this.#introduction.capabilities),
      ),
      [META_KEYS.logLevel]: textAt(params, ['_meta', META_KEYS.logLevel]) ?? this.#logLevel,
    }
    return this.#wire.request(method, params, meta, sender)
  }

  /** Time at a breakpoint does not count. */
  async #inTime<T>(what: string, work: (sender: Sender) => Promise<T>): Promise<T> {
    const reason = `The server did not answer ${what} within ${formatDuration(this.#limitMs)}.`
    const { signal, onClock, end } = timeLimit(this.#limitMs, reason, new AbortController().signal)
    onClock(true)
    return work({ signal, onWaiting: (isWaiting) => onClock(!isWaiting) }).finally(end)
  }

  async #pages(kind: ListKind, sender: Sender): Promise<Item[]> {
    const { method } = LISTS[kind]
    const pages: Item[][] = []
    const cursors = new Set<string>()
    for (let cursor: string | undefined, characters = 0; ;) {
      const outcome = await this.#send(method, objectOf({ cursor }), sender)
      // Many servers declare resources, and know only one of its two lists.
      const isUnknown =
        'error' in outcome && Number(textAt(outcome.error, ['code'])) === ERROR_CODES.unknownMethod
      if (isUnknown && cursor === undefined) return []
      const result = resultOf(method, outcome)
      pages.push(itemsIn(objectOf({ result }), kind).filter(({ name }) => name !== ''))
      cursor = textAt(result, ['nextCursor'])
      // An empty cursor is a real one, but some servers end every page with it.
      if (cursor === '""' && cursors.has(cursor)) return pages.slice(0, -1).flat()
      if (!cursor?.startsWith('"')) return pages.flat()
      if (cursors.has(cursor)) throw new Error(`The server's ${method} repeats a cursor, and so never ends.`)
      cursors.add(cursor)
      characters += result.length
      if (pages.length === MOST_PAGES || characters > MOST_LIST_CHARACTERS)
        throw new Error(`The server's ${method} has not ended after ${pages.length} pages.`)
    }
  }

  #listen(filter: string, onResumed: () => void): Promise<Outcome> {
    const subscription = new AbortController()
    this.#subscriptions.set(filter, subscription)
    return subscribe({
      filter,
      signal: subscription.signal,
      send: (params, sender) => this.#send('subscriptions/listen', params, sender),
      onResumed,
    })
  }

  async #watch(params: string, isWanted: boolean, signal: AbortSignal): Promise<Outcome> {
    const uri = stringAt(params, 'uri')
    if (uri === null) return failure(ERROR_CODES.invalidParams, 'A subscription needs a "uri".')
    const filter = JSON.stringify({ resourceSubscriptions: [uri] })
    const stop = () => {
      this.#subscriptions.get(filter)?.abort(new Error('The client has unsubscribed.'))
      this.#subscriptions.delete(filter)
    }
    if (!isWanted) stop()
    if (!isWanted || this.#subscriptions.has(filter)) return { result: '{}' }
    const unlisten = onAbort(signal, stop)
    let isAccepted = false
    try {
      const outcome = await this.#listen(filter, () =>
        this.#listener.notified('notifications/resources/updated', JSON.stringify({ uri })),
      )
      if ('error' in outcome) return outcome
      isAccepted = itemsOf(textAt(outcome.result, ['resourceSubscriptions'])).length > 0
      return isAccepted
        ? { result: '{}' }
        : failure(ERROR_CODES.unknownMethod, 'The server does not report changes of this resource.')
    } finally {
      unlisten()
      if (!isAccepted) stop()
    }
  }
}
