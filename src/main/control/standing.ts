// What a server process holds for its client, and so what a new one must be told and what is lost with the old.
import type { JsonObject } from '../../shared/json-text.ts'
import { scalarText } from '../../shared/json-text.ts'
import type { Side } from '../../shared/model.ts'
import { cancelledBy } from '../protocol/envelope.ts'
import { objectOr, type Message, type Request } from '../protocol/message.ts'

export const LISTEN = 'subscriptions/listen'
/** The requests whose effect outlasts their answer. */
export const LASTING = ['initialize', 'logging/setLevel', 'resources/subscribe', 'resources/unsubscribe']

export class Standing {
  initialize: Request | undefined
  /** As the client was told them. */
  capabilities: JsonObject = {}
  /** The log level and each resource subscription. */
  readonly settings = new Map<string, Request>()
  /** The client's unanswered requests. Only those that may be needed again are kept whole. */
  readonly open = new Map<string, Request | undefined>()
  /** The server's unanswered requests: the id that the client knows, and the server's own. */
  readonly asked = new Map<string, string>()

  get subscriptions(): Request[] {
    return [...this.open.values()].filter((request): request is Request => request?.method === LISTEN)
  }

  see(from: Side, message: Message): void {
    const cancelled = cancelledBy(message)
    if (cancelled !== undefined) {
      if (from === 'client' || this.open.get(cancelled)?.method === LISTEN) this.open.delete(cancelled)
      else this.asked.delete(cancelled)
    } else if (message.kind === 'request') {
      const isKept = message.method === LISTEN || LASTING.includes(message.method)
      if (from === 'server') this.asked.set(message.id, message.id)
      else this.open.set(message.id, isKept ? message : undefined)
    } else if (message.kind === 'response') {
      if (from === 'client') return void this.asked.delete(message.id)
      const request = this.open.get(message.id)
      this.open.delete(message.id)
      if (request && 'result' in message.value) this.#granted(request, objectOr(message.value.result))
    }
  }

  #granted(request: Request, result: JsonObject): void {
    const { method, params } = request
    const resource = `resource ${scalarText(params.uri)}`
    if (method === 'initialize')
      [this.initialize, this.capabilities] = [request, objectOr(result.capabilities)]
    else if (method === 'logging/setLevel') this.settings.set(method, request)
    else if (method === 'resources/subscribe') this.settings.set(resource, request)
    else if (method === 'resources/unsubscribe') this.settings.delete(resource)
  }
}
