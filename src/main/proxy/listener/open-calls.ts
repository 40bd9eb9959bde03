// Which client's request each message of a stdio server belongs to.
import { setAt } from '../../protocol/edit.ts'
import { idAt, META_KEYS, metaOf, type Message, type Request } from '../../protocol/message.ts'

const PROGRESS_TOKEN = ['params', '_meta', 'progressToken']
const SUBSCRIPTION = ['_meta', META_KEYS.subscriptionId]
/** Cancelled calls are remembered, so that a late answer is never taken for another client's. */
const MOST_ABANDONED = 10_000

export interface OpenCall {
  channel: number | undefined
  request: Request
  /** As the server knows them. They differ from the client's only where those were already in use. */
  wireId: string
  wireToken: string | undefined
  isAbandoned: boolean
}

export class OpenCalls {
  readonly #byId = new Map<string, OpenCall>()
  readonly #byToken = new Map<string, OpenCall>()
  readonly #abandoned: OpenCall[] = []
  #renamed = 0

  /** Those whose clients still wait, oldest first. */
  get wanted(): OpenCall[] {
    return [...this.#byId.values()].filter(({ isAbandoned }) => !isAbandoned)
  }

  /** Gives the request as the server should get it. Only one that is alone in its frame can be renamed. */
  open(request: Request, channel: number | undefined, bytes: Buffer | undefined): Buffer | undefined {
    const token = idAt(request, ...PROGRESS_TOKEN)
    const call: OpenCall = { channel, request, wireId: request.id, wireToken: token, isAbandoned: false }
    if (bytes && this.#byId.has(call.wireId)) bytes = setAt(bytes, ['id'], (call.wireId = this.#newName()))
    if (bytes && token !== undefined && this.#byToken.has(token))
      bytes = setAt(bytes, PROGRESS_TOKEN, (call.wireToken = this.#newName()))
    this.#byId.set(call.wireId, call)
    if (call.wireToken !== undefined) this.#byToken.set(call.wireToken, call)
    return bytes
  }

  abandon(call: OpenCall): void {
    call.isAbandoned = true
    const forgotten = this.#abandoned.push(call) > MOST_ABANDONED && this.#abandoned.shift()
    if (forgotten) this.#close(forgotten)
  }

  /** The call that a server's message names, and the message with the client's own names put back. */
  claim(message: Message, bytes: Buffer): { call: OpenCall; bytes: Buffer } | undefined {
    const paths =
      message.kind === 'response'
        ? [['id'], ['result', ...SUBSCRIPTION]]
        : message.kind === 'request'
          ? []
          : message.method === 'notifications/progress'
            ? [['params', 'progressToken']]
            : [
                ['params', ...SUBSCRIPTION],
                ...(message.method === 'notifications/cancelled' ? [['params', 'requestId']] : []),
              ]
    const named = paths.filter((path) => idAt(message, ...path) !== undefined)
    const name = named[0] && idAt(message, ...named[0])
    const isProgress = named[0]?.at(-1) === 'progressToken'
    const call = name === undefined ? undefined : (isProgress ? this.#byToken : this.#byId).get(name)
    // Except for a subscription, a server cancels its own requests, whose ids are another series.
    if (!call || (named[0]?.at(-1) === 'requestId' && call.request.method !== 'subscriptions/listen'))
      return undefined
    if (message.kind === 'response') this.#close(call)
    const own = (isProgress ? idAt(call.request, ...PROGRESS_TOKEN) : call.request.id) ?? name
    return {
      call,
      bytes: own === name ? bytes : named.reduce((restored, path) => setAt(restored, path, own ?? ''), bytes),
    }
  }

  /** A log message names no request, so it has an owner only while a single one has asked for logs. */
  soleLogReader(): OpenCall | undefined {
    const readers = [...this.#byId.values()].filter(
      ({ request }) => META_KEYS.logLevel in metaOf(request.params),
    )
    return readers.length === 1 ? readers[0] : undefined
  }

  #newName(): string {
    for (;;) {
      const name = `"sluice-${++this.#renamed}"`
      if (!this.#byId.has(name) && !this.#byToken.has(name)) return name
    }
  }

  #close(call: OpenCall): void {
    if (this.#byId.get(call.wireId) === call) this.#byId.delete(call.wireId)
    if (call.wireToken !== undefined && this.#byToken.get(call.wireToken) === call)
      this.#byToken.delete(call.wireToken)
  }
}
