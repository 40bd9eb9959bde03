// The door that HTTP clients come through. What it lets in is whole, within the size limit, and from a caller
// that may be here: any web page can send requests to loopback, so Host and Origin are checked before all else.
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import { messageOf, UserError } from '../../../shared/errors.ts'
import { ERROR_CODES, errorResponse } from '../../protocol/envelope.ts'
import { isLoopback, listen } from '../../system/addresses.ts'
import type { Log } from '../../system/log.ts'
import { decoded, readWhole, TooLargeError } from '../http/body.ts'

const MAX_REQUEST_BYTES = 128 * 2 ** 20
/** Longer than clients keep an idle connection, so that it is never we who close one under a request. */
const KEEP_ALIVE_MS = 15 * 60_000
/** How long the rest of a refused request is still read, so that the client gets to see the refusal. */
const LINGER_MS = 2000

export const DEFAULT_IDLE_MS = 30 * 60_000
export const PATHS = { http: '/mcp', sse: '/sse' } as const
/** An HTTP+SSE client posts to this path and a key of its connection. */
export const MESSAGES_PATH = '/messages/'

export interface ListenOptions {
  transport: keyof typeof PATHS
  bind: string
  port: number
  /** A bearer token that every request must carry. */
  token?: string
  /** How long a conversation lives with nothing open. */
  idleMs: number
  /** How many clients a command serves at once, in place of the usual limit. */
  mostClients?: number
}

export interface Incoming {
  request: IncomingMessage
  response: ServerResponse
  path: string
  /** With its question mark, or empty. */
  query: string
  /** Decompressed. */
  body: Buffer
}

export interface Handler {
  handle(incoming: Incoming): void
  close(): Promise<void>
}

export interface Listener {
  url: string
  port: number
  close(): Promise<void>
}

export function refuse(
  response: ServerResponse,
  status: number,
  message: string,
  id = 'null',
  code: number = ERROR_CODES.invalidRequest,
): void {
  const body = errorResponse(id, code, `Sluice: ${message}`)
  if (response.headersSent) response.destroy()
  else
    response
      .writeHead(status, { 'content-type': 'application/json', 'content-length': body.length })
      .end(body)
}

async function tokenCheck(token: string | undefined): Promise<(request: IncomingMessage) => boolean> {
  if (token === undefined) return () => true
  const { bearerOf, isToken } = await import('../../system/tokens.ts')
  return ({ headers }) => {
    const isRight = isToken(bearerOf(headers), token)
    // It is ours, and must not travel on to the server.
    delete headers.authorization
    return isRight
  }
}

/** Off loopback the host may be any name for this machine, and it is the token that guards. */
function foreignPart(
  { headers: { host = '', origin, 'sec-fetch-site': site } }: IncomingMessage,
  isLocal: boolean,
): string | undefined {
  if (isLocal && !isLoopback(host)) return 'Host'
  // A page's image or frame sends no Origin, and its GET is enough to start a server.
  if (origin === undefined) return site === 'cross-site' ? 'Sec-Fetch-Site' : undefined
  const originHost = origin.replace(/^https?:\/\//, '')
  return isLoopback(originHost) || originHost === host ? undefined : 'Origin'
}

export async function startListener(
  options: ListenOptions,
  log: Log,
  handlerAt: (url: string) => Handler,
): Promise<Listener> {
  const { transport, bind, token } = options
  const isLocal = isLoopback(bind)
  if (!isLocal && !token)
    throw new UserError(`Listening on ${bind} lets other machines in, so it needs --token.`, 'usage')
  const hasToken = await tokenCheck(token)
  const server = createServer({
    keepAliveTimeout: KEEP_ALIVE_MS,
    requestTimeout: 0,
    keepAlive: true,
    keepAliveInitialDelay: 30_000,
  })
  const port = await listen(server, bind, options.port)
  const url = `http://${bind.includes(':') ? `[${bind}]` : bind}:${port}${PATHS[transport]}`
  const handler = handlerAt(url)

  const admit = async (request: IncomingMessage, response: ServerResponse) => {
    const turnAway = (status: number, message: string) => {
      refuse(response, status, message)
      setTimeout(() => request.complete || request.destroy(), LINGER_MS).unref()
      request.unpipe().resume()
    }
    const tooLarge = () => turnAway(413, `A request may be ${MAX_REQUEST_BYTES / 2 ** 20} MB at most.`)
    const foreign = foreignPart(request, isLocal)
    if (foreign)
      return turnAway(403, `The ${foreign} header says that this request is not from this machine.`)
    if (!hasToken(request)) {
      response.setHeader('www-authenticate', 'Bearer')
      return turnAway(401, 'Send the listener\'s token as "Authorization: Bearer TOKEN".')
    }
    const [, path = '', query = ''] = /^([^?]*?)\/?(\?.*)?$/.exec(request.url ?? '') ?? []
    if (path !== PATHS[transport] && !path.startsWith(MESSAGES_PATH))
      return turnAway(404, `The server is at ${url}.`)
    if (Number(request.headers['content-length']) > MAX_REQUEST_BYTES) return tooLarge()
    if (request.headers.expect) response.writeContinue()
    let body: Buffer
    try {
      body = await readWhole(decoded(request, request.headers['content-encoding']), MAX_REQUEST_BYTES)
    } catch (error) {
      return error instanceof TooLargeError
        ? tooLarge()
        : turnAway(400, `The body cannot be read: ${messageOf(error)}.`)
    }
    // A connection that is already open could otherwise start a server that nothing would stop.
    if (!server.listening) return refuse(response, 503, 'The listener is closing.')
    handler.handle({ request, response, path, query, body })
  }
  const onRequest = (request: IncomingMessage, response: ServerResponse) => {
    admit(request, response).catch((error: unknown) => {
      log.error(messageOf(error))
      refuse(response, 500, messageOf(error))
    })
  }
  server.on('request', onRequest).on('checkContinue', onRequest)
  server.on('error', (error) => log.error(`the listener failed: ${messageOf(error)}`))

  return {
    url,
    port,
    async close() {
      server.close()
      await handler.close()
      server.closeAllConnections()
    },
  }
}
