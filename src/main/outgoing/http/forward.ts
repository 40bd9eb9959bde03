// Passes a call to the real service and its response back, as streams, and tells the witness of both.
import { STATUS_CODES } from 'node:http'
import { PassThrough } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../../shared/errors.ts'
import type { HttpResponse } from '../../../shared/outgoing/http.ts'
import {
  bodyOf,
  breakOff,
  hasBody,
  sendEnd,
  sendHead,
  type Call,
  type HttpExchange,
  type Run,
} from './call.ts'
import { Keeper } from './content.ts'
import { failureOf } from './dial.ts'
import { keptHeaders, spellingOf, valueOf, type Pairs } from './headers.ts'
import { send, type Answer } from './upstream.ts'

/** A service may answer before it has read the request, but a replay is matched on all of it. */
const REST_OF_REQUEST_MS = { http: 1000, grpc: 50 }

export const GAVE_UP = 'The program did not wait for the response.'

/** With neither, it was the program that ended the call. */
interface Outcome {
  trailers?: Pairs
  failure?: string
}

/** What has been seen of one call. */
class Transcript {
  isRequestWhole = false
  readonly #call: Call
  readonly #sent: Keeper
  readonly #turns: number[] = []
  #answer: { head: Answer; kept: Keeper } | undefined

  constructor(call: Call) {
    this.#call = call
    this.#sent = new Keeper(call.headers, call.exchange.protocol === 'grpc')
  }

  sent(chunk: Buffer): void {
    this.#sent.add(chunk)
  }

  answered(head: Answer): Keeper {
    const isGrpc = this.#call.exchange.protocol === 'grpc' && head.status === 200
    this.#answer = { head, kept: new Keeper(head.headers, isGrpc) }
    return this.#answer.kept
  }

  received(chunk: Buffer): void {
    const kept = this.#answer?.kept
    kept?.add(chunk)
    while (kept && !this.isRequestWhole && this.#turns.length < kept.messages.length)
      this.#turns.push(this.#sent.messages.length)
  }

  whole({ trailers, failure }: Outcome): HttpExchange {
    const { exchange } = this.#call
    const request = {
      ...exchange.request,
      ...this.#sent.content(),
      leftOpen: !this.isRequestWhole || undefined,
    }
    if (!this.#answer) return { ...exchange, request, failure: failure ?? GAVE_UP }
    const { status, reason, headers } = this.#answer.head
    const { kept } = this.#answer
    const response: HttpResponse = {
      status,
      reason: reason === STATUS_CODES[status] ? undefined : reason,
      headers: keptHeaders(headers),
      spelling: spellingOf(headers),
      ...kept.content(),
      turns: this.#turns.length > 0 && !kept.isCut ? this.#turns : undefined,
      trailers: keptHeaders(trailers ?? []),
      leftOpen:
        (!trailers && !failure && kept.size !== Number(valueOf(headers, 'content-length'))) || undefined,
    }
    return { ...exchange, request, response, failure }
  }
}

/** `early` is what has been read of the request already. `onUnanswered` is told why no response began. */
export async function forward(
  run: Run,
  call: Call,
  early: Buffer[] = [],
  onUnanswered?: (why: string) => void,
): Promise<void> {
  const { request, response, exchange } = call
  const transcript = new Transcript(call)
  const guarded = <Value>(work: () => Value): Value | undefined => {
    try {
      return work()
    } catch (error) {
      run.tap.warn(`A call to ${exchange.target} was not recorded: ${messageOf(error)}.`)
      return undefined
    }
  }
  const tell = guarded(() => run.tap.witness?.begin(exchange))
  let outcome: Outcome = {}
  const finish = () => {
    if (run.unfinished.delete(finish)) guarded(() => tell?.(transcript.whole(outcome)))
  }
  run.unfinished.add(finish)
  const hangUp = new AbortController()
  response.once('close', () => {
    finish()
    hangUp.abort()
  })

  const body = new PassThrough()
  for (const chunk of early) {
    transcript.sent(chunk)
    body.write(chunk)
  }
  const requestEnded = new Promise<void>((resolve) => {
    const end = () => {
      // Node ends the body of an HTTP/2 request that was cancelled, too.
      if ('stream' in request && request.aborted) return
      transcript.isRequestWhole = true
      body.end()
      resolve()
    }
    if (request.readableEnded) end()
    else request.once('end', end)
  })
  request.on('data', (chunk: Buffer) => transcript.sent(chunk)).pipe(body, { end: false })
  const conclude = async (how: Outcome) => {
    outcome = how
    if (!transcript.isRequestWhole) {
      if (how.failure !== undefined) body.unpipe().resume()
      await Promise.race([
        requestEnded,
        sleep(REST_OF_REQUEST_MS[exchange.protocol], undefined, { ref: false }),
      ])
    }
    finish()
  }

  try {
    const answer = await send(run, call, body, hangUp.signal)
    const kept = transcript.answered(answer)
    // To a client of HTTP/1, the last byte of a stated length is the end.
    const length = 'stream' in request ? undefined : valueOf(answer.headers, 'content-length')
    const isEmpty = answer.isWhole || length === '0' || !hasBody(request, answer.status)
    if (isEmpty) await conclude({ trailers: [] })
    sendHead(call, answer)
    let last: Buffer | undefined
    answer.body.on('data', (chunk: Buffer) => {
      transcript.received(chunk)
      if (kept.size === Number(length)) last = chunk
      else if (!isEmpty && !bodyOf(call).write(chunk)) answer.body.pause()
    })
    response.on('drain', () => answer.body.resume())
    const trailers = await answer.ended
    await conclude({ trailers })
    if (last) bodyOf(call).write(last)
    sendEnd(call, trailers)
  } catch (error) {
    if (hangUp.signal.aborted) return
    const failure = failureOf(run, call.to, error)
    if (!response.headersSent) onUnanswered?.(failure)
    await conclude({ failure })
    if (!hangUp.signal.aborted) breakOff(call, failure)
  }
}
