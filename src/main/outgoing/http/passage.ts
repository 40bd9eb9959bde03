// What is not a request with a response: WebSockets and other protocols. They pass unread, and cannot be replayed.
import type { IncomingMessage } from 'node:http'
import type { Socket } from 'node:net'
import { targetOf } from '../../../shared/outgoing/protocols.ts'
import { exchangeOf, headersOf, pathOf, type Destination, type HttpExchange, type Run } from './call.ts'
import { dial, failureOf } from './dial.ts'
import { pairsOf, without, type Pairs } from './headers.ts'
import { usersProxy } from './variables.ts'

/** A client that says nothing for so long may be waiting for a greeting, as with SSH or SMTP. */
const SILENCE_MS = 500
const SILENCE_IN_REPLAY_MS = 3000

async function reach(run: Run, to: Destination, client: Socket): Promise<Socket> {
  const agreed =
    'alpnProtocol' in client && typeof client.alpnProtocol === 'string' ? [client.alpnProtocol] : []
  return dial(run, to, usersProxy(run.env, to), agreed)
}

function join(client: Socket, service: Socket): void {
  if (client.destroyed) return void service.destroy()
  for (const [from, to] of [
    [client, service],
    [service, client],
  ] as const) {
    from.allowHalfOpen = true
    from.once('close', () => to.destroySoon()).pipe(to)
  }
}

/** Gives the words to fail with, unless it may go to the real service. */
function refusalOf({ tap }: Run, exchange: HttpExchange, what: string): string | undefined {
  tap.mocks?.miss(exchange)
  const isRefused = tap.mocks && !tap.mocks.fallsBack
  const words = `${what} to ${exchange.target} ${isRefused ? 'cannot be replayed' : 'is passed on, but not recorded'}.`
  tap.warn(words)
  return isRefused ? `Sluice: ${words}\n` : undefined
}

async function passOn(run: Run, to: Destination, client: Socket, exchange: HttpExchange): Promise<void> {
  try {
    join(client, await reach(run, to, client))
  } catch (error) {
    const why = failureOf(run, to, error)
    run.tap.mocks?.strand(exchange, why)
    client.destroy()
  }
}

const tunnelTo = (to: Destination): HttpExchange => ({
  protocol: 'http',
  target: targetOf(to),
  request: { method: 'CONNECT', url: `tcp://${targetOf(to)}` },
})

const refusalOfTunnel = (run: Run, to: Destination) =>
  refusalOf(run, tunnelTo(to), 'A connection that is not HTTP')

export function passUnknown(run: Run, to: Destination, client: Socket): void {
  if (refusalOfTunnel(run, to)) client.destroy()
  else void passOn(run, to, client.pause(), tunnelTo(to))
}

/** If the client stays silent and the service speaks first, the two are joined. */
export function watchSilence(run: Run, to: Destination, client: Socket): void {
  const { mocks } = run.tap
  let service: Socket | undefined
  let hasSpoken = false
  const stop = () => {
    hasSpoken = true
    clearTimeout(timer)
    service?.destroy()
  }
  const listen = async () => {
    const calls = [...(mocks?.entries('http', '') ?? []), ...(mocks?.entries('grpc', '') ?? [])]
    if (calls.some(({ target }) => target === targetOf(to))) return
    if (mocks && !mocks.fallsBack) return passUnknown(run, to, client)
    const opened = (service = await reach(run, to, client))
    if (hasSpoken) return stop()
    opened.once('readable', () => {
      if (hasSpoken) return
      if (opened.readableLength === 0) return void client.destroy()
      client.off('close', stop).removeAllListeners('readable')
      refusalOfTunnel(run, to)
      setImmediate(join, client, opened)
    })
  }
  const timer = setTimeout(
    () => void listen().catch(() => hasSpoken || client.destroy()),
    mocks && !mocks.fallsBack ? SILENCE_IN_REPLAY_MS : SILENCE_MS,
  )
  client.once('readable', stop).once('close', stop)
}

const headOf = (request: IncomingMessage, url: string, headers: Pairs) =>
  Buffer.from(
    [
      `${request.method} ${url} HTTP/${request.httpVersion}`,
      ...headers.map((pair) => pair.join(': ')),
      '',
      '',
    ].join('\r\n'),
    'latin1',
  )

/** `again` reads the connection anew. */
export function upgrade(
  run: Run,
  to: Destination,
  request: IncomingMessage,
  early: Buffer,
  again: () => void,
): void {
  const client = request.socket
  // An offer of HTTP/2 may be declined, and then the call can be recorded.
  if (/^h2c$/i.test(request.headers.upgrade ?? '')) {
    const headers = without(pairsOf(request.rawHeaders), /^(?:upgrade|http2-settings|connection)$/i)
    client.unshift(Buffer.concat([headOf(request, request.url ?? '/', headers), early]))
    return again()
  }
  const isWebSocket = /^websocket$/i.test(request.headers.upgrade ?? '')
  const refusal = refusalOf(
    run,
    exchangeOf(request, to),
    isWebSocket ? 'A WebSocket' : 'An upgraded connection',
  )
  if (refusal) {
    const head = `HTTP/1.1 502 Bad Gateway\r\nConnection: close\r\nContent-Length: ${Buffer.byteLength(refusal)}`
    return void client.resume().end(`${head}\r\n\r\n${refusal}`)
  }
  // Otherwise it may flow before there is anywhere to flow to.
  client.pause().unshift(Buffer.concat([headOf(request, pathOf(request), headersOf(request)), early]))
  void passOn(run, to, client, exchangeOf(request, to))
}
