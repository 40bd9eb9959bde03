// Which client's request each message of a stdio server belongs to.
import { scalarText, tryParse } from '../../../shared/json-text.ts'
import { setAt } from '../../protocol/edit.ts'
import { CANCELLED_ID } from '../../protocol/envelope.ts'
import { idAt, META_KEYS, metaOf, type Message, type Request } from '../../protocol/message.ts'

const REQUESTED_TOKEN = ['params', '_meta', 'progressToken']
const REPORTED_TOKEN = ['params', 'progressToken']
const SUBSCRIPTION = ['_meta', META_KEYS.subscriptionId]
/** The names of past calls stay taken, so that a late message is never read as another client's. */
const MOST_REMEMBERED = 10_000
/** How long a cancelled call that is never answered may still be what the server logs about. */
const WINDING_DOWN_MS = 60_000

/** Holds no part of the request's body, since it may be remembered for long. */
export interface Call {
  channel: number | undefined
  method: string
  wantsLogs: boolean
  id: string
  token: string | undefined
  /** As the server knows them. They differ from the client's only where those were already taken. */
  wireId: string
  wireToken: string | undefined
}

/** A server's message with the client's own names put back, and the call that it names. */
export interface Claim {
  call: Call
  bytes: Buffer
}

const isSubscription = ({ method }: Call) => method === 'subscriptions/listen'
/** What is left of an id after a server has rounded it or changed its type. */
const blurred = (id: string) => scalarText(tryParse(id))

export class OpenCalls {
  readonly #isShared: boolean
  readonly #running = new Set<Call>()
  readonly #byId = new Map<string, Call>()
  readonly #byToken = new Map<string, Call>()
  readonly #remembered = new Set<Call>()
  readonly #cancelledAt = new Map<Call, number>()
  #renamed = 0

  /** `isShared` says that the calls may be those of several clients. */
  constructor(isShared: boolean) {
    this.#isShared = isShared
  }

  /** Gives the request as the server should get it. */
  open(request: Request, bytes: Buffer, channel: number | undefined): Buffer {
    const { id, method, params } = request
    const token = idAt(request, ...REQUESTED_TOKEN)
    const wireId = this.#byId.has(id) ? this.#newName() : id
    const wireToken = token !== undefined && this.#byToken.has(token) ? this.#newName() : token
    const wantsLogs = META_KEYS.logLevel in metaOf(params)
    const call = { channel, method, wantsLogs, id, token, wireId, wireToken }
    this.#running.add(call)
    this.#byId.set(wireId, call)
    if (wireToken !== undefined) this.#byToken.set(wireToken, call)
    const renamed = wireId === id ? bytes : setAt(bytes, ['id'], wireId)
    return wireToken && wireToken !== token ? setAt(renamed, REQUESTED_TOKEN, wireToken) : renamed
  }

  /** The call that the server knows by this id. */
  known(wireId: string): Call | undefined {
    return this.#byId.get(wireId)
  }

  /** Where clients share ids, only the channel says whose call is meant. */
  cancel(id: string | undefined, channel: number | undefined): Call | undefined {
    for (const call of this.#running) {
      if (call.id !== id || (this.#isShared && call.channel !== channel)) continue
      this.#retire(call)
      if (!isSubscription(call)) this.#cancelledAt.set(call, performance.now())
      return call
    }
    return undefined
  }

  claim(message: Message, bytes: Buffer): Claim | undefined {
    if (message.kind === 'request') return undefined
    if (message.kind === 'response') return this.#claimAnswer(message, message.id, bytes)
    if (message.method === 'notifications/message') {
      const call = this.#soleLogReader()
      return call && { call, bytes }
    }
    if (message.method === 'notifications/progress') {
      const call = this.#byToken.get(idAt(message, ...REPORTED_TOKEN) ?? '')
      const isRenamed = call?.token !== call?.wireToken
      return (
        call && { call, bytes: call.token && isRenamed ? setAt(bytes, REPORTED_TOKEN, call.token) : bytes }
      )
    }
    const isCancellation = message.method === 'notifications/cancelled'
    const paths = [['params', ...SUBSCRIPTION], ...(isCancellation ? [CANCELLED_ID] : [])]
    const [id] = paths.flatMap((path) => idAt(message, ...path) ?? [])
    const call = this.#byId.get(id ?? '')
    // Except for a subscription, a server cancels its own requests, whose ids are another series.
    if (!call || !isSubscription(call)) return undefined
    if (isCancellation) this.#retire(call)
    return restoreId(call, message, bytes, paths)
  }

  #claimAnswer(answer: Message, id: string, bytes: Buffer): Claim | undefined {
    const call = this.#byId.get(id) ?? this.#soleLookalike(id)
    if (!call) return undefined
    this.#running.delete(call)
    this.#cancelledAt.delete(call)
    this.#byId.delete(call.wireId)
    if (this.#isShared && call.token !== undefined) this.#retire(call)
    else this.#forget(call)
    return restoreId(call, answer, bytes, [['id'], ['result', ...SUBSCRIPTION]])
  }

  /** Among one client's calls a guess does no harm, and the client gets to see what the server said. */
  #soleLookalike(id: string): Call | undefined {
    const alike = [...this.#running].filter(({ wireId }) => blurred(wireId) === blurred(id))
    return alike.length === 1 && !this.#isShared ? alike[0] : undefined
  }

  /** A log message names no request, so it has an owner only while the server works on a single one. */
  #soleLogReader(): Call | undefined {
    for (const [call, at] of this.#cancelledAt)
      if (performance.now() - at > WINDING_DOWN_MS) this.#cancelledAt.delete(call)
    const [call, other] = [...this.#running].filter((each) => !isSubscription(each))
    return call?.wantsLogs && !other && this.#cancelledAt.size === 0 ? call : undefined
  }

  #newName(): string {
    for (;;) {
      const name = `"sluice-${++this.#renamed}"`
      if (!this.#byId.has(name) && !this.#byToken.has(name)) return name
    }
  }

  #retire(call: Call): void {
    this.#running.delete(call)
    const [oldest] = this.#remembered.add(call)
    if (oldest && this.#remembered.size > MOST_REMEMBERED) this.#forget(oldest)
  }

  #forget(call: Call): void {
    this.#remembered.delete(call)
    this.#cancelledAt.delete(call)
    if (this.#byId.get(call.wireId) === call) this.#byId.delete(call.wireId)
    if (call.wireToken !== undefined) this.#byToken.delete(call.wireToken)
  }
}

function restoreId(call: Call, message: Message, bytes: Buffer, paths: string[][]): Claim {
  const present = call.id === call.wireId ? [] : paths.filter((path) => idAt(message, ...path) !== undefined)
  return { call, bytes: present.reduce((restored, path) => setAt(restored, path, call.id), bytes) }
}
