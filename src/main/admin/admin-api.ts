// Lets another program list and decide holds over HTTP.
import { createServer, type IncomingMessage } from 'node:http'
import { messageOf, UserError } from '../../shared/errors.ts'
import type { Decision } from '../../shared/holds.ts'
import { isObject, tryParse, type JsonObject } from '../../shared/json-text.ts'
import { readWhole, TooLargeError } from '../proxy/http/body.ts'
import type { Holds } from '../state/holds.ts'
import { holdJson } from '../state/shown.ts'
import { isLoopback, listen } from '../system/addresses.ts'
import { bearerOf, isToken } from '../system/tokens.ts'
import { adminToken } from './admin-token.ts'

const LARGEST_BODY_BYTES = 64_000
const LONGEST_TEXT = 2000
const DEFAULT_ACTOR = 'admin API'

class Refusal extends Error {
  readonly status: number
  readonly headers: Record<string, string>

  constructor(status: number, message: string, headers: Record<string, string> = {}) {
    super(message)
    this.status = status
    this.headers = headers
  }
}

function parseAddress(address: string): { host: string; port: number } {
  const [, bracketed, named, port] =
    /^(?:(?:\[([\da-f:.]+)\]|([^:[\]/\s]*)):)?(\d{1,5})$/i.exec(address) ?? []
  if (port === undefined || Number(port) > 65_535)
    throw new UserError(`--admin-addr takes HOST:PORT, such as 127.0.0.1:9111, not "${address}".`, 'usage')
  return { host: bracketed ?? (named || '127.0.0.1'), port: Number(port) }
}

/** Any web page can send requests to loopback. Elsewhere the machine may have any name, and the token guards. */
function admit({ headers }: IncomingMessage, isLocal: boolean, token: string | undefined): void {
  const { host = '', origin } = headers
  if (isLocal && !isLoopback(host)) throw new Refusal(403, "The Host header is not this machine's.")
  if (origin !== undefined && origin !== `http://${host}`)
    throw new Refusal(403, 'The admin API does not answer web pages.')
  if (token !== undefined && !isToken(bearerOf(headers), token))
    throw new Refusal(401, 'Send the admin token as "Authorization: Bearer TOKEN".', {
      'www-authenticate': 'Bearer',
    })
}

async function readBody(request: IncomingMessage): Promise<JsonObject> {
  const bytes = await readWhole(request, LARGEST_BODY_BYTES).catch((error: unknown) => {
    throw error instanceof TooLargeError
      ? new Refusal(413, `A body may be ${LARGEST_BODY_BYTES / 1000} kB at most.`)
      : new Refusal(400, `The body cannot be read: ${messageOf(error)}.`)
  })
  const body = tryParse(bytes.toString().trim() || '{}')
  if (!isObject(body)) throw new Refusal(400, 'The body must be a JSON object.')
  return body
}

function textField(body: JsonObject, name: string): string | undefined {
  const value = body[name] ?? ''
  if (typeof value === 'string' && value.length <= LONGEST_TEXT) return value.trim() || undefined
  throw new Refusal(400, `"${name}" must be a string of at most ${LONGEST_TEXT} characters.`)
}

/** Gives the JSON of a successful answer. */
async function answer(holds: Holds, request: IncomingMessage): Promise<string> {
  const [, action, id] =
    /^\/api\/(pending|approve|deny)(?:\/([^/?]+))?\/?(?:\?|$)/.exec(request.url ?? '') ?? []
  if (!action || (!id && action !== 'pending'))
    throw new Refusal(404, 'There are /api/pending, /api/pending/ID, /api/approve/ID and /api/deny/ID.')
  const allow = action === 'pending' ? 'GET' : 'POST'
  if (request.method !== allow) throw new Refusal(405, `Use ${allow} here.`, { allow })
  if (!id) {
    const waiting = (await holds.list()).filter(({ status }) => status === 'pending')
    return `[${waiting.map((hold) => holdJson(hold)).join()}]`
  }
  const hold =
    action === 'pending' ? await holds.get(id) : await decide(holds, id, action, await readBody(request))
  if (!hold) throw new Refusal(404, `There is no approval "${id}".`)
  return holdJson(hold)
}

async function decide(holds: Holds, id: string, action: string, body: JsonObject) {
  const decision: Decision =
    action === 'approve'
      ? { verdict: 'allow', scope: 'once' }
      : { verdict: 'deny', scope: 'once', reason: textField(body, 'reason') }
  const hold = (await holds.decide(id, decision, textField(body, 'actor') ?? DEFAULT_ACTOR))?.hold
  if (hold?.status === 'expired') throw new Refusal(409, `The approval ${id} has expired.`)
  if (hold?.status === 'cancelled') throw new Refusal(409, `The call of approval ${id} was cancelled.`)
  return hold
}

export async function startAdminApi(
  holds: Holds,
  options: { home: string; address: string; needsToken: boolean },
): Promise<{ url: string; close(): void }> {
  const { host, port: wantedPort } = parseAddress(options.address)
  const isLocal = isLoopback(host)
  if (!isLocal && !options.needsToken)
    throw new UserError(
      `An admin API on ${host} lets other machines in, so it needs its token. Remove --admin-no-token.`,
      'usage',
    )
  const token = options.needsToken ? adminToken(options.home) : undefined

  const server = createServer((request, response) => {
    const send = (status: number, json: string, headers: Record<string, string> = {}) =>
      response
        .writeHead(status, { 'content-type': 'application/json', 'cache-control': 'no-store', ...headers })
        .end(json + '\n')
    const serve = async () => {
      admit(request, isLocal, token)
      send(200, await answer(holds, request))
    }
    serve().catch((error: unknown) => {
      const { status, message, headers } =
        error instanceof Refusal ? error : new Refusal(503, messageOf(error))
      send(status, JSON.stringify({ error: message }), headers)
      request.resume()
    })
  })
  const port = await listen(server, host, wantedPort).catch((error: unknown) => {
    throw new UserError(`The admin API cannot start. ${messageOf(error)} Its address is set by --admin-addr.`)
  })
  // A connection that cannot be accepted is no reason to end the proxy.
  server.on('error', () => {})
  return {
    url: `http://${host.includes(':') ? `[${host}]` : host}:${port}`,
    close: () => server.close().closeAllConnections(),
  }
}
