// Serves the renderer and carries the API to a browser.
//
// Any page that the user visits can send requests to loopback, and so can other users of the machine. So the
// Host must be loopback (against DNS rebinding), an Origin must be our own, and everything needs a secret.
// Browsers send cookies to every port of a host, so the cookie has a secret of its own, which opens only the
// static files. The API takes the token itself, which the page keeps.
import { createServer, STATUS_CODES, type IncomingMessage } from 'node:http'
import sirv from 'sirv'
import { WebSocketServer, type WebSocket } from 'ws'
import { tryParse } from '../../shared/json-text.ts'
import { LARGEST_REQUEST_BYTES, type RpcMessage } from '../../shared/rpc.ts'
import { JOB } from '../../shared/share.ts'
import type { Service } from '../service/service.ts'
import { transitFile } from '../share/transit.ts'
import { isLoopback, listen } from '../system/addresses.ts'
import { bearerOf, isToken, newToken } from '../system/tokens.ts'
import { download } from './download.ts'

/** A page that falls this far behind is cut off, and catches up when it reconnects. */
const LARGEST_BACKLOG_BYTES = 512_000_000

const HEADERS = {
  'content-security-policy': "frame-ancestors 'none'",
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
}
const REFUSALS = {
  401: 'Open the address that "sluice ui" printed: it holds the token.',
  403: 'Sluice answers only to its own page, on a loopback address.',
}

export interface WebHost {
  /** With the token. */
  url: string
  close(): void
}

function isForeign({ headers: { host = '', origin } }: IncomingMessage): boolean {
  return !isLoopback(host) || (origin !== undefined && origin !== `http://${host}`)
}

function carry(service: Service, socket: WebSocket): void {
  const send = (message: RpcMessage) => {
    if (socket.bufferedAmount > LARGEST_BACKLOG_BYTES) socket.terminate()
    else socket.send(JSON.stringify(message))
  }
  socket.on('close', service.listen(send))
  socket.on('error', () => socket.terminate())
  socket.on('message', (data: Buffer) => void service.handle(tryParse(data.toString())).then(send))
}

export async function startWebHost(
  service: Service,
  rendererFolder: string,
  wantedPort: number,
): Promise<WebHost> {
  const server = createServer()
  const port = await listen(server, '127.0.0.1', wantedPort)
  const token = newToken()
  const cookie = { name: `sluice-${port}`, value: newToken() }
  const files = sirv(rendererFolder, { dev: true, etag: true })
  const sockets = new WebSocketServer({ noServer: true, maxPayload: LARGEST_REQUEST_BYTES })

  const hasToken = ({ url = '', headers }: IncomingMessage) =>
    isToken(new URLSearchParams(url.split('?')[1]).get('token') ?? bearerOf(headers), token)
  const hasCookie = ({ headers }: IncomingMessage) =>
    isToken(new RegExp(`(?:^|; )${cookie.name}=([^;]*)`).exec(headers.cookie ?? '')?.[1], cookie.value)

  server.on('request', (request, response) => {
    for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value)
    const refusal = isForeign(request) ? 403 : hasToken(request) || hasCookie(request) ? undefined : 401
    if (refusal)
      return void response.writeHead(refusal, { 'content-type': 'text/plain' }).end(REFUSALS[refusal] + '\n')
    response.setHeader('set-cookie', `${cookie.name}=${cookie.value}; HttpOnly; SameSite=Strict; Path=/`)
    // Only a holder of the token can know a job, so the token itself stays out of the list of downloads.
    const job = /^\/download\/([^?]*)/.exec(request.url ?? '')?.[1]
    if (job === undefined) files(request, response)
    else download(JOB.test(job) ? transitFile(service.home, job) : undefined, response)
  })

  server.on('upgrade', (request, socket, head) => {
    socket.on('error', () => socket.destroy())
    const refusal = isForeign(request)
      ? 403
      : !hasToken(request)
        ? 401
        : /^\/api(?:\?|$)/.test(request.url ?? '')
          ? 0
          : 404
    if (refusal) socket.end(`HTTP/1.1 ${refusal} ${STATUS_CODES[refusal]}\r\nconnection: close\r\n\r\n`)
    else sockets.handleUpgrade(request, socket, head, (accepted) => carry(service, accepted))
  })

  return {
    url: `http://127.0.0.1:${port}/?token=${token}`,
    close() {
      for (const socket of sockets.clients) socket.terminate()
      server.close().closeAllConnections()
    },
  }
}
