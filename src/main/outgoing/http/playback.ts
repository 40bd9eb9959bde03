// Writes an entry of a mock to the program.
import { once } from 'node:events'
import type { HttpResponse } from '../../../shared/outgoing/http.ts'
import { bufferFrom } from '../bytes.ts'
import { bodyOf, breakOff, hasBody, sendEnd, sendHead, type Call, type HttpExchange } from './call.ts'
import { framed, packed } from './content.ts'
import { GAVE_UP } from './forward.ts'
import { sentHeaders, valueOf, without, type Pairs } from './headers.ts'

/** HTTP/2 refuses new calls while a connection has much waiting to be sent. */
const SLICE_BYTES = 64_000

function grpcHeaders({ headers }: HttpResponse): Pairs {
  const pairs = without(sentHeaders(headers), /^content-length$/i)
  return valueOf(pairs, 'content-type') ? pairs : [['content-type', 'application/grpc'], ...pairs]
}

/** Sends the messages of a gRPC response from one index up to another. */
export function playMessages(call: Call, response: HttpResponse, from: number, to?: number): void {
  if (!call.response.headersSent) sendHead(call, { status: response.status, headers: grpcHeaders(response) })
  for (const message of response.messages?.slice(from, to) ?? [])
    bodyOf(call).write(framed(bufferFrom(message)))
}

async function playBody(call: Call, response: HttpResponse, isWhole: boolean): Promise<void> {
  const { status, reason } = response
  let headers = sentHeaders(response.headers, response.spelling)
  if (!hasBody(call.request, status)) return sendHead(call, { status, reason, headers })
  const plain = bufferFrom(response.body ?? '')
  const encoded = response.compressed ? plain : packed(plain, headers)
  if (!encoded) headers = without(headers, /^content-encoding$/i)
  const body = encoded ?? plain
  // The body may have been edited, or have lost a secret.
  headers = isWhole
    ? headers.map(([name, value]) => [name, /^content-length$/i.test(name) ? String(body.length) : value])
    : without(headers, /^content-length$/i)
  sendHead(call, { status, reason, headers })
  for (let at = 0; at < body.length; at += SLICE_BYTES)
    if (!bodyOf(call).write(body.subarray(at, at + SLICE_BYTES))) await once(call.response, 'drain')
}

/** `played` counts the messages that have been sent already. */
export async function play(call: Call, { response, failure }: HttpExchange, played: number): Promise<void> {
  call.request.resume()
  // The program's own time-out is what ended it.
  if (!response && failure === GAVE_UP) return
  let trailers = sentHeaders(response?.trailers)
  if (response && call.exchange.protocol === 'grpc' && response.body === undefined) {
    const headers = grpcHeaders(response)
    if (valueOf(headers, 'grpc-status') && !call.response.headersSent)
      return sendHead(call, { status: response.status, headers, isWhole: true })
    playMessages(call, response, played)
    if (!valueOf(trailers, 'grpc-status'))
      trailers = [['grpc-status', valueOf(headers, 'grpc-status') ?? '0'], ...trailers]
  } else if (response) await playBody(call, response, failure === undefined && !response.leftOpen)
  if (failure !== undefined) breakOff(call, failure)
  else if (!response?.leftOpen) sendEnd(call, trailers)
}
