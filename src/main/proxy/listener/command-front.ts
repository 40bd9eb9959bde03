// HTTP or SSE to a stdio command: Sluice is the HTTP server, and each conversation has a child of its own.
import type { ServerResponse } from 'node:http'
import { ERROR_CODES, methodOf, statelessVersionOf } from '../../protocol/envelope.ts'
import { META_KEYS, metaOf, type Message } from '../../protocol/message.ts'
import { MirroredHeaders } from '../../protocol/mirrored-headers.ts'
import { isObject, tryParse } from '../../../shared/json-text.ts'
import type { ProxyContext } from '../context.ts'
import type { ServerCommand } from '../spawn.ts'
import { messagesOf, type Frame } from '../stage.ts'
import type { SessionKind } from './client-exchanges.ts'
import { CommandSession } from './command-session.ts'
import { clientKey, Conversations, newKey, sessionKey } from './conversations.ts'
import { MESSAGES_PATH, refuse, type Handler, type Incoming, type ListenOptions } from './listener.ts'

const MOST_CHILDREN = 64
const SESSION_REVISIONS = new Set<unknown>([
  '2024-10-07',
  '2024-11-05',
  '2025-03-26',
  '2025-06-18',
  '2025-11-25',
])
const NO_TOOLS = new MirroredHeaders()

function notAllowed(response: ServerResponse, allow: string, message: string): void {
  response.setHeader('allow', allow)
  refuse(response, 405, message)
}

/** How clients that have no session, and are otherwise alike, can ask to be kept apart. */
const labelOf = ({ request, query }: Incoming): string =>
  JSON.stringify([request.headers['sluice-client'], query && new URLSearchParams(query).get('client')])

export class CommandFront implements Handler {
  readonly #table: Conversations<CommandSession>
  readonly #create: (kind: SessionKind) => CommandSession
  readonly #isOldTransport: boolean
  readonly #mostClients: number

  constructor(
    context: ProxyContext,
    server: ServerCommand,
    { transport, idleMs, mostClients = MOST_CHILDREN }: ListenOptions,
    listener: string,
  ) {
    this.#table = new Conversations(idleMs, mostClients)
    this.#mostClients = mostClients
    this.#isOldTransport = transport === 'sse'
    this.#create = (kind) => {
      const session = new CommandSession(kind, context, server, listener)
      session.onUseless = (reason) => this.#table.close(session, reason)
      return session
    }
  }

  handle(incoming: Incoming): void {
    const { request, response, path, body } = incoming
    const isMessagePath = path.startsWith(MESSAGES_PATH)
    if (this.#isOldTransport && !isMessagePath) {
      if (request.method !== 'GET')
        return notAllowed(response, 'GET', 'This is an HTTP+SSE endpoint: open it with GET.')
      const endpoint = MESSAGES_PATH + newKey()
      return this.#open('sse', endpoint, response)?.listen(incoming, endpoint)
    }
    if (request.method !== 'POST') return this.#steerSession(incoming)

    const frame: Frame = { from: 'client', bytes: body }
    const [first] = messagesOf(frame)
    if (!first && tryParse(body.toString()) === undefined)
      return refuse(response, 400, 'The body is not valid JSON.', 'null', ERROR_CODES.parse)
    // A stdio server would drop these without a word, and leave the client waiting.
    if (!first || messagesOf(frame).some(isMalformed))
      return refuse(
        response,
        400,
        'The body is not a JSON-RPC 2.0 message with a string or integer as its id.',
      )
    if (isMessagePath) this.#find(path, response, first)?.post(incoming, frame)
    else this.#post(incoming, frame, first)
  }

  close(): Promise<void> {
    return this.#table.closeAll()
  }

  #post(incoming: Incoming, frame: Frame, first: Message): void {
    const { request, response } = incoming
    const { 'mcp-session-id': sessionId, 'mcp-protocol-version': version } = request.headers
    const claimsNewer = version !== undefined && !SESSION_REVISIONS.has(version)
    if (statelessVersionOf(first) !== null || (claimsNewer && !sessionId && methodOf(first) !== 'initialize'))
      return this.#postStateless(incoming, frame, first)
    if (methodOf(first) === 'initialize') {
      const id = newKey()
      return this.#open('session', sessionKey(id), response)?.post(incoming, frame, id)
    }
    if (!sessionId)
      return refuse(
        response,
        400,
        'Send initialize first, and then its Mcp-Session-Id with every request.',
        idOf(first),
      )
    if (claimsNewer)
      return refuse(response, 400, `A session cannot be on protocol version ${String(version)}.`, idOf(first))
    this.#find(sessionKey(sessionId), response, first)?.post(incoming, frame)
  }

  #steerSession(incoming: Incoming): void {
    const { request, response } = incoming
    const sessionId = request.headers['mcp-session-id']
    if (!sessionId || (request.method !== 'GET' && request.method !== 'DELETE'))
      return notAllowed(
        response,
        sessionId ? 'GET, POST, DELETE' : 'POST',
        'Send messages with POST. GET and DELETE need a session.',
      )
    const session = this.#find(sessionKey(sessionId), response)
    if (!session) return
    if (request.method === 'GET') return session.listen(incoming)
    this.#table.close(session, 'The client ended the session.')
    response.end()
  }

  #postStateless(incoming: Incoming, frame: Frame, message: Message): void {
    const { request, response } = incoming
    if (message.flags.includes('batched') || message.kind === 'response')
      return refuse(response, 400, 'Without a session, send one request or notification at a time.')
    // A cancellation's id could be any client's. The client also hangs up, which says whose it is.
    if (message.method === 'notifications/cancelled') return void response.writeHead(202).end()
    // A stdio server may check the version of its first request only, so each version gets its own copy.
    const key = `${clientKey(request, message)} ${String(request.headers['mcp-protocol-version'])} ${labelOf(incoming)}`
    const known = this.#table.get(key)
    if (message.kind === 'request') {
      const hasMeta =
        statelessVersionOf(message) !== null && isObject(metaOf(message.params)[META_KEYS.clientCapabilities])
      const missing = `params._meta must have "${META_KEYS.protocolVersion}" and "${META_KEYS.clientCapabilities}".`
      if (!hasMeta) return refuse(response, 400, missing, message.id, ERROR_CODES.invalidParams)
      const mismatch = (known?.mirrors ?? NO_TOOLS).mismatch(message, request.headers)
      if (mismatch) return refuse(response, 400, mismatch, message.id, ERROR_CODES.headerMismatch)
    }
    const session = known ?? this.#open('stateless', key, response)
    session?.post(incoming, frame)
  }

  #open(kind: SessionKind, key: string, response: ServerResponse): CommandSession | undefined {
    const session = this.#table.open(() => this.#create(kind), key)
    if (!session)
      refuse(response, 503, `${this.#mostClients} copies of the server are busy, which is the limit.`)
    return session
  }

  #find(key: string, response: ServerResponse, message?: Message): CommandSession | undefined {
    const session = this.#table.get(key)
    if (!session) refuse(response, 404, 'That session has ended. Start a new one.', idOf(message))
    return session
  }
}

const idOf = (message: Message | undefined) => (message?.kind === 'request' ? message.id : 'null')
const isMalformed = ({ flags }: Message) => flags.includes('not-json-rpc') || flags.includes('odd-id')
