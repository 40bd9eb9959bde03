// What the servers tell a client unasked: list changes, updated resources and log messages.
import type { ListKind } from '../../../shared/catalogue.ts'
import { stringAt, withFields } from '../../../shared/json-fields.ts'
import type { JsonObject } from '../../../shared/json-text.ts'
import { inSubscription } from '../../protocol/housekeeping.ts'
import { META_KEYS, metaOf, stringOr, type Request } from '../../protocol/message.ts'
import type { Responder } from '../../proxy/responder.ts'
import { onAbort } from '../servers/attempts.ts'
import { capabilityOf } from '../servers/connection.ts'
import { uriPrefix, withPrefix } from './addresses.ts'

export const LOG_LEVELS = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency']

/** Subscribes at the resource's server, or unsubscribes. Gives whether that worked. */
type Watch = (uri: string, isWanted: boolean) => Promise<boolean>

interface Subscription {
  id: string
  kinds: JsonObject
  uris: string[]
  isAcknowledged: boolean
}

export const logLevelOf = (request: Request): string | undefined =>
  stringOr(metaOf(request.params)[META_KEYS.logLevel]) ?? undefined

export class Notices {
  /** From `logging/setLevel`. */
  logLevel: string | undefined
  /** The open requests of 2026-07-28 that asked for log messages. */
  readonly logReaders = new Set<Request>()
  readonly #responder: Responder
  readonly #watch: Watch
  readonly #subscriptions = new Set<Subscription>()
  readonly #changed = new Set<string>()

  constructor(responder: Responder, watch: Watch) {
    this.#responder = responder
    this.#watch = watch
  }

  /** Serves a `subscriptions/listen` until `signal` aborts. */
  async listen(request: Request, kinds: JsonObject, signal: AbortSignal): Promise<void> {
    const asked = Array.isArray(kinds.resourceSubscriptions) ? kinds.resourceSubscriptions : undefined
    const uris = [...new Set(asked?.filter((uri) => typeof uri === 'string'))]
    const subscription: Subscription = { id: request.id, kinds, uris, isAcknowledged: false }
    this.#subscriptions.add(subscription)
    onAbort(signal, () => this.#end(subscription))
    const isWatched = await Promise.all(uris.map((uri) => this.#watch(uri, true)))
    if (signal.aborted) return this.#end(subscription)
    subscription.uris = uris.filter((_, index) => isWatched[index])
    subscription.isAcknowledged = true
    this.#responder.acknowledge(request, { ...kinds, resourceSubscriptions: asked && subscription.uris })
  }

  /** Changes that come together are told once. */
  listChanged(kind: ListKind): void {
    const capability = capabilityOf(kind)
    if (this.#changed.has(capability)) return
    this.#changed.add(capability)
    setImmediate(() => {
      this.#changed.delete(capability)
      const isWanted = ({ kinds }: Subscription) => kinds[`${capability}ListChanged`] === true
      this.#tell(`notifications/${capability}/list_changed`, '{}', isWanted)
    })
  }

  pass(server: string, method: string, params: string): void {
    if (method === 'notifications/message') this.#log(server, params)
    else if (method === 'notifications/elicitation/complete') this.#tell(method, params, () => false)
    else if (method === 'notifications/resources/updated') {
      const outer = withPrefix(params, 'uri', uriPrefix(server))
      const updated = stringAt(outer, 'uri') ?? ''
      // It may be a part of the resource that was subscribed to.
      const covers = (uri: string) => updated === uri || updated.startsWith(uri.replace(/\/?$/, '/'))
      this.#tell(method, outer, ({ uris }) => uris.some(covers))
    }
  }

  #tell(method: string, params: string, isWanted: (subscription: Subscription) => boolean): void {
    if (this.#responder.handshake) this.#responder.notify(method, params)
    for (const subscription of this.#subscriptions)
      if (subscription.isAcknowledged && isWanted(subscription))
        this.#responder.notify(method, inSubscription(subscription.id, params))
  }

  #log(server: string, params: string): void {
    const lowest = this.#responder.handshake
      ? [this.logLevel ?? 'debug']
      : [...this.logReaders].map(logLevelOf)
    const rank = LOG_LEVELS.indexOf(stringAt(params, 'level') ?? '')
    if (!lowest.some((level) => rank >= LOG_LEVELS.indexOf(level ?? ''))) return
    const logger = [server, stringAt(params, 'logger')].filter(Boolean).join('/')
    this.#responder.notify('notifications/message', withFields(params, { logger: JSON.stringify(logger) }))
  }

  #end(subscription: Subscription): void {
    this.#subscriptions.delete(subscription)
    const stillWanted = new Set([...this.#subscriptions].flatMap(({ uris }) => uris))
    for (const uri of subscription.uris) if (!stillWanted.has(uri)) void this.#watch(uri, false)
  }
}
