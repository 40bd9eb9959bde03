// Sends a call on to the real service. Each connection of the program's has its own, which end with it.
import type { EventEmitter } from 'node:events'
import { Agent, request as httpRequest, type IncomingMessage } from 'node:http'
import http2, { type ClientHttp2Session } from 'node:http2'
import type { Socket } from 'node:net'
import { Writable, type Readable } from 'node:stream'
import { targetOf } from '../../../shared/outgoing/protocols.ts'
import { destinationOf, originOf, type Call, type Head, type Run } from './call.ts'
import { dial, loginTo } from './dial.ts'
import { forHttp2, MOST_HEADER_BYTES, pairsOf, valueOf, without, type Pairs } from './headers.ts'
import { usersProxy } from './variables.ts'

/** An idle connection is dropped before most servers would drop it. */
const POOL = { keepAlive: true, timeout: 4000 }
const { NGHTTP2_CANCEL, NGHTTP2_FLAG_END_STREAM } = http2.constants

export interface Answer extends Head {
  body: Readable
  /** Gives the trailers once the body has been read, and rejects if it was broken off. */
  ended: Promise<Pairs>
}

interface Link {
  agent: Agent
  /** Gives no session where the service speaks only HTTP/1. */
  session?: Promise<ClientHttp2Session | undefined>
  /** The connection on which that was learnt. */
  spare?: Socket
}

const links = new WeakMap<EventEmitter, Map<string, Link>>()

const proxyFor = (run: Run, { to, exchange }: Call) => usersProxy(run.env, to, exchange.protocol === 'grpc')

function linkFor(run: Run, call: Call): Link {
  const { request, to } = call
  const owner: EventEmitter = ('stream' in request && request.stream.session) || request.socket
  const known = links.get(owner) ?? new Map<string, Link>()
  if (!links.has(owner))
    owner.once('close', () => {
      for (const { agent, session, spare } of known.values()) {
        agent.destroy()
        spare?.destroy()
        session?.then((open) => open?.close()).catch(() => {})
      }
    })
  links.set(owner, known)
  const link = known.get(originOf(to)) ?? { agent: new Agent(POOL) }
  known.set(originOf(to), link)
  link.agent.createConnection = (_, done) => {
    const { spare } = link
    link.spare = undefined
    if (spare?.writable) return spare
    const proxy = proxyFor(run, call)
    // Many proxies tunnel only to port 443, so plain HTTP is handed to them as it is.
    const opening = proxy && !to.isSecure ? dial(run, destinationOf(proxy), undefined) : dial(run, to, proxy)
    opening.then(
      (socket) => done?.(null, socket),
      (error: Error) => done?.(error, undefined as never),
    )
    return undefined
  }
  return link
}

async function openSession(run: Run, call: Call, link: Link): Promise<ClientHttp2Session | undefined> {
  const socket = await dial(run, call.to, proxyFor(run, call), ['h2', 'http/1.1'])
  if ('alpnProtocol' in socket && socket.alpnProtocol !== 'h2' && call.exchange.protocol !== 'grpc') {
    link.spare = socket
    return undefined
  }
  const options = { createConnection: () => socket, settings: { enablePush: false }, maxSessionMemory: 100 }
  return http2.connect(originOf(call.to), options).on('error', () => {})
}

async function sessionFor(run: Run, call: Call, link: Link): Promise<ClientHttp2Session | undefined> {
  const opening = (link.session ??= openSession(run, call, link))
  const forget = () => {
    if (link.session === opening) link.session = undefined
  }
  opening.catch(forget)
  const session = await opening
  if (!session?.closed && !session?.destroyed) return session
  forget()
  return (link.session ??= openSession(run, call, link))
}

/** A rejection that nobody waits for yet must not end the process. */
function handled<Value>(promise: Promise<Value>): Promise<Value> {
  promise.catch(() => {})
  return promise
}

/** Once the service stops reading, the rest of the body is dropped. */
function upload(body: Readable, to: Writable): void {
  // Node's client of HTTP/1 tells of no `drain` after a whole response, so `pipe` alone would stall.
  const sink = new Writable({
    write: (chunk, _, done) => void to.write(chunk, () => done()),
    final: (done) => void to.end(() => done()),
  })
  body.pipe(sink)
  to.once('close', () => body.unpipe(sink).resume())
}

function overHttp2(session: ClientHttp2Session, call: Call, body: Readable, signal: AbortSignal) {
  const { request, to } = call
  const endStream = 'stream' in request && request.stream.endAfterHeaders
  const stream = session.request(
    {
      ...forHttp2(call.headers),
      ':method': request.method,
      ':path': call.path,
      ':authority': request.headers[':authority'] ?? request.headers.host,
      ':scheme': to.isSecure ? 'https' : 'http',
    },
    { endStream, waitForTrailers: !endStream && call.exchange.protocol !== 'grpc', signal },
  )
  stream.once('wantTrailers', () => stream.sendTrailers(forHttp2(pairsOf(request.rawTrailers))))
  if (!endStream) upload(body, stream)
  let trailers: Pairs = []
  stream.once('trailers', (_: unknown, __: unknown, raw: string[]) => (trailers = pairsOf(raw)))
  return new Promise<Answer>((resolve, reject) => {
    const ended = new Promise<Pairs>((end, fail) => {
      const reset = () =>
        fail(
          Object.assign(new Error(`HTTP/2 error ${stream.rstCode ?? NGHTTP2_CANCEL}`), {
            code: 'ECONNRESET',
          }),
        )
      stream.on('error', fail).once('close', reset)
      // Node ends the body of a stream that was reset, too.
      stream.once('end', () => (stream.rstCode && trailers.length === 0 ? reset() : end(trailers)))
    })
    ended.then(() => reject(new Error('the stream ended with no response')), reject)
    stream.once('response', (head: { ':status'?: number }, flags: number, raw: string[]) => {
      const isWhole = (flags & NGHTTP2_FLAG_END_STREAM) !== 0
      resolve({ status: head[':status'] ?? 502, headers: pairsOf(raw), isWhole, body: stream, ended })
    })
  })
}

function http1Headers({ request, headers: given, to }: Call): Pairs {
  const hasBody = 'stream' in request && !request.stream.endAfterHeaders
  const isFramed = valueOf(given, 'content-length') ?? valueOf(given, 'transfer-encoding')
  const host = String(request.headers[':authority'] ?? targetOf(to))
  const added: Pairs = []
  if (!isFramed && hasBody) added.push(['Transfer-Encoding', 'chunked'])
  // Node would send an empty chunked body, which more servers refuse.
  else if (!isFramed && !/^(?:GET|HEAD|DELETE|OPTIONS|TRACE)$/.test(request.method ?? ''))
    added.push(['Content-Length', '0'])
  // HTTP/2 sends each cookie apart.
  const { cookie } = request.headers
  const joined: Pairs =
    'stream' in request && cookie ? [...without(given, /^cookie$/), ['cookie', cookie]] : given
  return [...(valueOf(given, 'host') ? [] : [['Host', host] as Pairs[number]]), ...joined, ...added]
}

function overHttp1(run: Run, call: Call, agent: Agent, body: Readable, signal: AbortSignal) {
  const proxy = proxyFor(run, call)
  const isHandedOver = proxy && !call.to.isSecure
  const request = httpRequest({
    agent,
    signal,
    method: call.request.method,
    path: isHandedOver ? originOf(call.to) + call.path : call.path,
    headers: [...http1Headers(call), ...(isHandedOver ? loginTo(proxy) : [])].flat(),
    maxHeaderSize: MOST_HEADER_BYTES,
    // curl and Python accept what Node's strict parser refuses. The response is framed anew, for this program alone.
    insecureHTTPParser: true,
  })
  request.write(Buffer.alloc(0))
  body.once('end', () => request.addTrailers(pairsOf(call.request.rawTrailers)))
  upload(body, request)
  return new Promise<Answer>((resolve, reject) => {
    request.on('error', reject).once('close', () => reject(new Error('it ended with no response')))
    request.once('response', (response: IncomingMessage) => {
      const ended = new Promise<Pairs>((end, fail) => {
        response.on('error', fail).once('end', () => end(pairsOf(response.rawTrailers)))
      })
      const { statusCode: status = 502, statusMessage: reason, rawHeaders } = response
      const given = pairsOf(rawHeaders)
      const headers = valueOf(given, 'transfer-encoding') ? without(given, /^content-length$/i) : given
      resolve({ status, reason, headers, body: response, ended: handled(ended) })
    })
  })
}

/** In the program's version of HTTP, if the service speaks it. */
export async function send(run: Run, call: Call, body: Readable, signal: AbortSignal): Promise<Answer> {
  const link = linkFor(run, call)
  const session = 'stream' in call.request ? await sessionFor(run, call, link) : undefined
  signal.throwIfAborted()
  return session ? overHttp2(session, call, body, signal) : overHttp1(run, call, link.agent, body, signal)
}
