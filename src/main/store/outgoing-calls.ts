// What the row of an outgoing call says.
import { isObject } from '../../shared/json-text.ts'
import type { Exchange } from '../../shared/outgoing/exchange.ts'
import { inputOf, nameOf, problemOf } from '../../shared/outgoing/labels.ts'
import { isBinary } from '../../shared/outgoing/strings.ts'
import type { OutgoingEvent } from '../journal/record.ts'
import { durationOf, type Call } from '../protocol/call.ts'
import { excerpt } from '../protocol/describe.ts'
import type { Arrival, Pairing } from '../protocol/pairing.ts'
import { checkedExchange, shownExchange } from './exchange-text.ts'

function bytesIn(value: unknown): number {
  if (typeof value === 'string') return Buffer.byteLength(value)
  if (isBinary(value)) return Buffer.byteLength(value.base64, 'base64')
  if (typeof value === 'number') return String(value).length
  const parts: unknown[] = Array.isArray(value) ? value : isObject(value) ? Object.values(value) : []
  return parts.reduce((sum: number, part) => sum + bytesIn(part), 0)
}

/** Of the content alone, as it is kept: bodies, statements and values. */
function sizesOf({ protocol, request, response }: Exchange): [request: number, response: number] {
  if (protocol === 'redis') return [bytesIn(request.command), bytesIn(response)]
  if (protocol === 'postgres' || protocol === 'mysql')
    return [bytesIn([request.sql, request.parameters]), bytesIn(response?.results?.map(({ rows }) => rows))]
  const [sent = 0, received = 0] = [request, response].map(
    (part) => part?.cutFromBytes ?? bytesIn([part?.body, part?.messages]),
  )
  return [sent, received]
}

type OutgoingFacts = Pick<Call, 'method' | 'requestBytes' | 'responseBytes'> &
  Record<'name' | 'summary' | 'target', string>

function factsOf(exchange: Exchange): OutgoingFacts {
  const masked = shownExchange({ ...exchange, response: undefined }).exchange
  const [requestBytes, responseBytes] = sizesOf(exchange)
  return {
    method: exchange.protocol,
    target: excerpt(masked.target),
    name: nameOf(masked),
    summary: inputOf(masked),
    requestBytes,
    responseBytes,
  }
}

function outcomeOf(exchange: Exchange): Pick<Call, 'status' | 'problem'> {
  if (problemOf(exchange) === null) return { status: exchange.response ? 'ok' : 'unanswered', problem: null }
  return { status: 'error', problem: excerpt(problemOf(shownExchange(exchange).exchange) ?? '') }
}

function describe({ type, exchange: given }: OutgoingEvent) {
  const exchange = checkedExchange(given)
  try {
    return exchange && { ...factsOf(exchange), ...(type === 'outgoing-end' && outcomeOf(exchange)) }
  } catch {
    return undefined // One odd record must not keep the rest of its session from being read.
  }
}

/** Gives the call that the event begins or ends, or nothing if it cannot be read. `next` is the frame that it gets. */
export function recordOutgoing(
  pairing: Pairing,
  event: OutgoingEvent,
  next: Pick<Arrival, 'frame' | 'at'>,
): Call | undefined {
  const [{ type, number, isGuess }, facts] = [event, describe(event)]
  if (!facts) return undefined
  const begun = type === 'outgoing-end' ? pairing.endOutgoing(number) : undefined
  const call = Object.assign(begun ?? pairing.beginOutgoing(number, next, isGuess === true), facts)
  if (type === 'outgoing') return call
  if (begun && call.status !== 'unanswered') call.durationMs = durationOf(call, next.at)
  // Its start fell into a gap, so what was open then is not known.
  if (!begun && pairing.endOutgoing(number)) call.parent = null
  return call
}
