// A request of the program's, in either version of HTTP, and the way to answer it.
import type { IncomingMessage, ServerResponse } from 'node:http'
import type { Http2ServerRequest, Http2ServerResponse } from 'node:http2'
import type { Duplex, Writable } from 'node:stream'
import type { Exchange } from '../../../shared/outgoing/exchange.ts'
import { targetOf } from '../../../shared/outgoing/protocols.ts'
import type { Tap } from '../tap.ts'
import { forHttp2, keptHeaders, pairsOf, valueOf, without, type Pairs } from './headers.ts'
import { urlWithoutSecrets } from './secrets.ts'
import type { Trust } from './trust.ts'

export type HttpExchange = Exchange<'http' | 'grpc'>
export type Request = IncomingMessage | Http2ServerRequest
export type Response = ServerResponse | Http2ServerResponse

export interface Destination {
  isSecure: boolean
  /** An IPv6 address is without its brackets. */
  host: string
  port: number
  /** The name that the program asked for in its TLS handshake. */
  servername?: string
}

/** What all the calls of one run share. */
export interface Run {
  tap: Tap
  /** The variables that the program would have had. */
  env: NodeJS.ProcessEnv
  trust: Trust
  /** Has the socket destroyed when the run ends. */
  track<Socket extends Duplex>(socket: Socket): Socket
  /** For each call under way, what tells the witness that it is over. */
  unfinished: Set<() => void>
}

export interface Call {
  request: Request
  response: Response
  to: Destination
  /** With the query. */
  path: string
  /** Without those that were meant for the proxy. */
  headers: Pairs
  /** As a witness first hears of it. */
  exchange: HttpExchange
}

export const originOf = (to: Destination): string =>
  `${to.isSecure ? 'https' : 'http'}://${targetOf(to).replace(to.isSecure ? /:443$/ : /:80$/, '')}`

export const destinationOf = (url: URL): Destination => ({
  isSecure: /^(?:https|wss):/.test(url.protocol),
  host: url.hostname.replaceAll(/[[\]]/g, ''),
  port: Number(url.port) || (/^(?:https|wss):/.test(url.protocol) ? 443 : 80),
})

/** A request to a proxy has the whole URL. The path is cut from it, because parsing would change it. */
export const pathOf = ({ url = '/' }: Request): string => url.replace(/^\w+:\/\/[^/?]*\/?/, '/')

export const headersOf = (request: Request): Pairs =>
  without(pairsOf(request.rawHeaders), /^proxy-(?:authorization|connection)$/i)
    // The program has been told to go on already.
    .filter(([name, value]) => !/^expect:100-continue$/i.test(`${name}:${value}`))

export const exchangeOf = (request: Request, to: Destination): HttpExchange => ({
  protocol:
    request.httpVersionMajor === 2 &&
    /^application\/grpc(?:$|[+;])/.test(request.headers['content-type'] ?? '')
      ? 'grpc'
      : 'http',
  target: targetOf(to),
  request: {
    method: request.method ?? 'GET',
    url: urlWithoutSecrets(originOf(to) + pathOf(request)),
    headers: keptHeaders(without(headersOf(request), /^(?:host|connection)$/i)),
  },
})

export const isCancelled = (request: Request): boolean =>
  'stream' in request && (request.stream.closed || request.stream.destroyed)

export interface Head {
  status: number
  reason?: string
  headers: Pairs
  /** Nothing follows. gRPC tells an error by that. */
  isWhole?: boolean
}

export const hasBody = ({ method }: Request, status: number): boolean =>
  method !== 'HEAD' && status !== 204 && status !== 304

const ONLY_HEAD = { endStream: true, sendDate: false }

/** Sends it at once, since a stream's first bytes may be long in coming. */
export function sendHead({ request, response }: Call, { status, reason, headers, isWhole }: Head): void {
  response.sendDate = false
  if (!('stream' in response)) {
    const isOld = request.httpVersion === '1.0'
    const sendable = isOld ? without(headers, /^transfer-encoding$/i) : headers
    // Node refuses to announce trailers where none can follow.
    const isChunked = !isOld && hasBody(request, status) && !valueOf(headers, 'content-length')
    const fitting = isChunked ? sendable : without(sendable, /^trailer$/i)
    response.writeHead(status, reason, fitting.flat())
    // Not `flushHeaders`, which would write the bytes of a header as UTF-8.
    response.write(Buffer.alloc(0))
  } else if (isWhole) response.stream.respond({ ...forHttp2(headers), ':status': status }, ONLY_HEAD)
  else response.writeHead(status, forHttp2(headers))
}

export const bodyOf = ({ response }: Call): Writable => response

export function sendEnd({ response }: Call, trailers: Pairs = []): void {
  if (!('stream' in response)) response.addTrailers(trailers)
  else if (response.stream.writableEnded) return
  else response.addTrailers(forHttp2(trailers))
  response.end()
}

const GRPC_UNAVAILABLE = '14'

/** Answers with an error, which the program can show. */
export function refuse(call: Call, words: string): void {
  call.request.resume()
  if (call.exchange.protocol === 'grpc') {
    const outcome: Pairs = [
      ['grpc-status', GRPC_UNAVAILABLE],
      ['grpc-message', encodeURI(Buffer.from(words).toString())],
    ]
    const headers: Pairs = [['content-type', 'application/grpc'], ...outcome]
    if (!call.response.headersSent) sendHead(call, { status: 200, headers, isWhole: true })
    return sendEnd(call, outcome)
  }
  sendHead(call, { status: 502, headers: [['Content-Type', 'text/plain; charset=utf-8']] })
  bodyOf(call).end(`${words}\n`)
}

/** Fails as the network would have, so that the program does not take it for the service's answer. */
export function breakOff(call: Call, words: string): void {
  const { response } = call
  if (call.exchange.protocol === 'grpc') refuse(call, `Sluice: ${words}`)
  else if (!('stream' in response)) response.socket?.destroySoon()
  else {
    // `close` would first end the body as if it were whole.
    const reset = () => response.stream.destroy(new Error(words))
    if (response.headersSent && !response.stream.writableEnded) response.stream.write('', reset)
    else reset()
  }
}
