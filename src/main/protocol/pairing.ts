// Turns one session's messages into calls. Each side has its own ids, so a call is found by requester and id.
import { otherSide, type CallStatus, type Requester } from '../../shared/model.ts'
import { durationOf, endHold, flag, isUnfinished, newCall, type Call, type Links } from './call.ts'
import { argumentsKey, excerpt, failureOf, subjectOf, summaryOf } from './describe.ts'
import { idAt, META_KEYS, objectOr, stringOr } from './message.ts'
import type { Message, Notification, Request, Response } from './message.ts'
import { parentOf, parentOfOutgoing } from './parents.ts'

export interface Arrival {
  frame: number
  at: number
  from: Requester
  bytes: number
  /** The client's HTTP request. Clients without a session share ids, and only this tells their calls apart. */
  channel?: number
}

/** Gives the first request of a call, which is only needed when the server asks for another round. */
export type RequestLookup = (call: Call) => Request | undefined

const SHORT_REQUEST_BYTES = 4000
/** A parent is looked for among this many of the client's open calls, the newest. */
const MOST_CANDIDATES = 256
/** Cancelled calls stay under their id, so only this many at each end are searched for one that is not. */
const SEARCHED_TWINS = 50
/** Of open calls under one id or token. */
const MOST_TWINS = 10_000

const withOtherType = (id: string) => (id.startsWith('"') ? id.slice(1, -1) : `"${id}"`)

/** No JSON-RPC id looks like this. */
const outgoingId = (number: number) => `#${number}`

const firstUnfinished = (calls: Call[] | undefined) =>
  calls?.slice(0, SEARCHED_TWINS).find(isUnfinished) ?? calls?.slice(-SEARCHED_TWINS).find(isUnfinished)

const retryKey = (
  { requester, method, name }: Pick<Call, 'requester' | 'method' | 'name'>,
  retry: NonNullable<Links['retry']>,
) => JSON.stringify([retry.state, requester, method, name, retry.arguments])

const likeliest = (calls: Call[] | undefined, channel: number | undefined) =>
  (channel ? calls?.find(({ links }) => links?.channel === channel) : undefined) ??
  firstUnfinished(calls) ??
  calls?.[0]

/** Gives the call that had to make room, if any. */
function addTo(index: Map<string, Call[]>, key: string, call: Call): Call | undefined {
  const twins = index.get(key)
  if (twins) twins.push(call)
  else index.set(key, [call])
  return twins && twins.length > MOST_TWINS ? twins.shift() : undefined
}

function removeFrom(index: Map<string, Call[]>, key: string, call: Call): void {
  const twins = index.get(key)
  const place = twins?.indexOf(call) ?? -1
  if (place < 0) return
  if (twins?.length === 1) index.delete(key)
  else twins?.splice(place, 1)
}

export class Pairing {
  /** Oldest first; longer than one only where an id was reused. */
  readonly #byId = new Map<string, Call[]>()
  readonly #byToken = new Map<string, Call[]>()
  readonly #awaitingRetry = new Set<Call>()
  /** No answer can find these, and they end with the session. */
  readonly #pushedOut: Call[] = []
  readonly #byRetry = new Map<string, Call[]>()
  /** Kept apart, so that a flood of the server's requests does not slow the search for each one's parent. */
  readonly #clientsOpen = new Set<Call>()

  constructor(unfinished: Iterable<Call>) {
    for (const call of unfinished) this.#link(call, call.links)
  }

  /** The call that a message begins or belongs to, brought up to date. */
  accept(message: Message, arrival: Arrival, requestOf: RequestLookup): Call | undefined {
    const call =
      message.kind === 'request'
        ? this.#request(message, arrival)
        : message.kind === 'response'
          ? this.#response(message, arrival, requestOf)
          : this.#notification(message, arrival)
    if (call) flag(call, message.flags)
    return call
  }

  /** The client's or Sluice's own call that waits under an id. */
  find(id: string, channel: number | undefined): Call | undefined {
    return this.#waitingOn('client', id, channel) ?? this.#waitingOn('sluice', id)
  }

  /** The server's request under `id` came in the HTTP response to the client's under `within`. */
  nest(id: string, within: string): Call | undefined {
    const child = this.#byId.get(`server${id}`)?.at(-1)
    const parent = this.find(within, undefined)
    if (child && parent) child.parent = { id: parent.id, basis: 'exact' }
    return child
  }

  /** Opens an outgoing call, which the caller describes. `number` is its own in the journal. */
  beginOutgoing(number: number, { frame, at }: Pick<Arrival, 'frame' | 'at'>, isGuess: boolean): Call {
    const parent = parentOfOutgoing(this.#clientsOpen, isGuess)
    const call = newCall(frame, at, { requester: 'server', method: '', name: null, summary: '', parent })
    call.rounds = 1
    this.#link(call, { rpcId: outgoingId(number) })
    return call
  }

  /** Forgets it, and gives it for the caller to say how it ended. */
  endOutgoing(number: number): Call | undefined {
    const call = this.#waitingOn('server', outgoingId(number))
    if (call) this.#unlink(call)
    return call
  }

  /** Cancels a request of the server's. The client's answer may still come, and belongs to it. */
  withdraw(id: string, at: number): Call | undefined {
    const call = this.#waitingOn('server', id)
    const problem = 'The server that asked has ended.'
    if (call) Object.assign(call, { status: 'cancelled', problem, durationMs: durationOf(call, at) })
    return call
  }

  /** Opens an answered call again, because its answer is held or will be replaced. */
  reopen(call: Call, rpcId: string, channel: number | undefined): void {
    this.#unlink(call)
    this.#link(call, { rpcId, channel })
  }

  hold(call: Call, at: number): void {
    if (call.links) call.links.hold ??= { since: at, before: call.status }
    call.status = 'held'
  }

  /** A call whose answer was held is over once that goes on. */
  release(call: Call, at: number): void {
    const hold = call.links?.hold
    if (!call.links || !hold) return
    endHold(call, at)
    if (call.status === 'held') call.status = hold.before
    if (hold.before === 'pending') return
    call.durationMs = durationOf(call, at)
    this.#unlink(call)
  }

  /** Ends a call that will get no answer. */
  settle(call: Call, status: CallStatus, problem: string, at: number): void {
    endHold(call, at)
    Object.assign(call, { status, problem: excerpt(problem), durationMs: durationOf(call, at) })
    this.#unlink(call)
  }

  /** The clock has jumped, which must not count as time that calls took. Gives the calls that this changes. */
  jump(byMs: number): Call[] {
    const calls = this.#linked()
    for (const call of calls) {
      call.jumpedMs = (call.jumpedMs ?? 0) + byMs
      if (call.links?.hold) call.links.hold.since += byMs
    }
    return calls
  }

  /** The session is over. Gives the calls that this changes. */
  end(at: number): Call[] {
    const calls = this.#linked()
    for (const call of calls) {
      endHold(call, at)
      if (call.links?.retry) flag(call, ['input-not-given'])
      if (isUnfinished(call)) call.status = 'unanswered'
      call.links = null
    }
    this.#byId.clear()
    this.#byToken.clear()
    this.#awaitingRetry.clear()
    this.#byRetry.clear()
    this.#pushedOut.length = 0
    return calls
  }

  #linked(): Call[] {
    return [...[...this.#byId.values()].flat(), ...this.#awaitingRetry, ...this.#pushedOut]
  }

  #request(request: Request, { frame, at, from, bytes, channel }: Arrival): Call {
    const name = subjectOf(request)
    const call =
      this.#continuedBy(request, name, from) ??
      newCall(frame, at, {
        requester: from,
        method: request.method.slice(0, 256),
        name,
        summary: bytes > SHORT_REQUEST_BYTES ? summaryOf(request) : null,
        parent: from === 'server' ? parentOf(request.method, channel, this.#clientsOpen) : null,
      })
    call.rounds++
    call.requestBytes += bytes
    if (!channel && firstUnfinished(this.#byId.get(from + request.id))) flag(call, ['id-reused'])
    this.#unlink(call)
    this.#link(call, {
      rpcId: request.id,
      channel,
      progressToken: idAt(request, 'params', '_meta', 'progressToken'),
    })
    return call
  }

  /** Rounds share no id: they are linked by method, subject, arguments and the server's state. */
  #continuedBy(request: Request, name: string | null, from: Requester): Call | undefined {
    const { requestState, inputResponses } = request.params
    if (this.#awaitingRetry.size === 0 || (requestState === undefined && inputResponses === undefined))
      return undefined
    const key = argumentsKey(request)
    const retry = { state: stringOr(requestState), arguments: key }
    const exact = this.#byRetry.get(retryKey({ requester: from, method: request.method, name }, retry))?.[0]
    if (exact) return exact
    const alike = [...this.#awaitingRetry].filter(
      (call) => call.requester === from && call.method === request.method && call.name === name,
    )
    const sameState = (call: Call) => call.links?.retry?.state === stringOr(requestState)
    const sameArguments = (call: Call) => call.links?.retry?.arguments === key
    const call = alike.find(sameArguments) ?? alike.find(sameState)
    if (call && !sameState(call)) flag(call, ['state-changed'])
    return call
  }

  #response(
    response: Response,
    { at, from, bytes, channel }: Arrival,
    requestOf: RequestLookup,
  ): Call | undefined {
    const requester = otherSide(from)
    const exact =
      this.#waitingOn(requester, response.id, channel) ??
      (from !== 'client' ? this.#waitingOn('sluice', response.id) : undefined)
    const call = exact ?? this.#waitingOn(requester, withOtherType(response.id), channel)
    if (!call) {
      response.flags.push('no-request')
      return undefined
    }
    if (!exact) response.flags.push('id-type-changed')
    if (call.flags.includes('glued')) {
      call.flags = call.flags.filter((each) => each !== 'glued')
      call.responseBytes = 0
    }
    const verdict = call.links?.verdict
    endHold(call, at)
    call.responseBytes += bytes
    // A glued answer may be a log's copy, so the call stays open to the real one.
    if (!response.flags.includes('glued')) this.#unlink(call)
    const result = objectOr(response.value.result)
    if (call.status === 'cancelled') {
      // A server may both cancel a subscription and answer it.
      if (call.method !== 'subscriptions/listen' && from !== 'sluice') response.flags.push('late-answer')
    } else if (result.resultType === 'input_required') {
      const request = requestOf(call)
      this.#unlink(call)
      this.#link(call, {
        retry: { state: stringOr(result.requestState), arguments: request && argumentsKey(request) },
      })
    } else {
      const failure = failureOf(response)
      call.status = verdict ?? (failure === undefined ? 'ok' : 'error')
      call.problem = failure ?? null
      call.durationMs = durationOf(call, at)
    }
    return call
  }

  #notification(notification: Notification, { at, from, channel }: Arrival): Call | undefined {
    const { method, params } = notification
    if (method === 'notifications/progress') {
      const token = idAt(notification, 'params', 'progressToken')
      const call = likeliest(
        this.#byToken.get(otherSide(from) + token) ?? this.#byToken.get(`sluice${token}`),
        channel,
      )
      const { progress, total } = params
      if (call && typeof progress === 'number' && from !== 'sluice')
        call.progress = { value: progress, total: typeof total === 'number' ? total : null }
      return call
    }
    if (method === 'notifications/cancelled') {
      const id = idAt(notification, 'params', 'requestId')
      const theirs = this.#waitingOn(otherSide(from), id, channel)
      const call =
        this.#waitingOn(from === 'sluice' ? 'client' : from, id, channel) ??
        (from === 'sluice' ? this.#waitingOn(from, id) : undefined) ??
        (theirs?.method === 'subscriptions/listen' ? theirs : undefined)
      if (call && isUnfinished(call)) {
        endHold(call, at)
        call.status = 'cancelled'
        this.#clientsOpen.delete(call)
        call.problem = excerpt(stringOr(params.reason) ?? '') || null
        call.durationMs = durationOf(call, at)
      }
      return call
    }
    return this.#waitingOn(
      otherSide(from),
      idAt(notification, 'params', '_meta', META_KEYS.subscriptionId),
      channel,
    )
  }

  #waitingOn(requester: Requester, id: string | undefined, channel?: number): Call | undefined {
    return id === undefined ? undefined : likeliest(this.#byId.get(requester + id), channel)
  }

  #link(call: Call, links: Links | null): void {
    call.links = links
    if (links?.retry) {
      this.#awaitingRetry.add(call)
      addTo(this.#byRetry, retryKey(call, links.retry), call)
    }
    if (links?.rpcId !== undefined && call.requester !== 'server' && call.status !== 'cancelled')
      this.#clientsOpen.add(call)
    if (this.#clientsOpen.size > MOST_CANDIDATES)
      this.#clientsOpen.delete(this.#clientsOpen.values().next().value ?? call)
    const pushedOut = links?.rpcId !== undefined && addTo(this.#byId, call.requester + links.rpcId, call)
    if (pushedOut) this.#pushedOut.push(pushedOut)
    if (links?.progressToken !== undefined) addTo(this.#byToken, call.requester + links.progressToken, call)
  }

  #unlink(call: Call): void {
    const { links } = call
    call.links = null
    if (links?.retry) {
      this.#awaitingRetry.delete(call)
      removeFrom(this.#byRetry, retryKey(call, links.retry), call)
    }
    this.#clientsOpen.delete(call)
    if (links?.rpcId !== undefined) removeFrom(this.#byId, call.requester + links.rpcId, call)
    if (links?.progressToken !== undefined)
      removeFrom(this.#byToken, call.requester + links.progressToken, call)
  }
}
