// The headers and statuses of Streamable HTTP.
import { scalarText } from '../../../shared/json-text.ts'
import { headerOf } from '../../../shared/model.ts'
import { REDACTED } from '../../../shared/secrets.ts'
import { ERROR_CODES, errorCodeOf } from '../../protocol/envelope.ts'
import { MirroredHeaders } from '../../protocol/mirrored-headers.ts'
import type { NumberedExchange } from '../../store/exchanges.ts'
import { resultOf, type Asked } from './conversation.ts'
import { EVENT_STREAM, isClientsRequest, isServersResponse, isSuccess, isToServer } from './exchange.ts'
import { mediaTypeOf, requestEvidence, responseEvidence } from './exchange.ts'
import type { Family } from './family.ts'
import { missingMeta } from './stateless.ts'
import { error, MODERN, since } from './violation.ts'

const ACCEPT = error(
  'accept-incomplete',
  since('2025-03-26'),
  'A POST does not accept both JSON and event streams',
  'Send "Accept: application/json, text/event-stream".',
)
const MEDIA_TYPE = error(
  'content-type-invalid',
  since('2025-03-26'),
  'A request was answered with neither JSON nor an event stream',
  'Answer with the Content-Type application/json or text/event-stream.',
)
const NOT_202 = error(
  'notification-status',
  since('2025-03-26'),
  'A notification was not given an empty 202',
  'Accept a notification or a response with status 202 and no body.',
)
const NO_VERSION = error(
  'version-header-missing',
  since('2025-06-18'),
  'A request lacks MCP-Protocol-Version',
  'Send the revision in that header with every request but initialize.',
)
const TOKEN_IN_URL = error(
  'token-in-url',
  since('2025-03-26'),
  'An access token is in the URL',
  'Send it as "Authorization: Bearer …", and replace the token.',
)
const MISMATCH = error(
  'header-mismatch',
  MODERN,
  'An Mcp header is missing or differs from the body',
  'Derive Mcp-Method, Mcp-Name and Mcp-Param-* from the body as it is sent, in =?base64?…?= unless plain ASCII.',
)
const MISMATCH_ACCEPTED = error(
  'header-mismatch-accepted',
  MODERN,
  'The server served a request whose headers differ from its body',
  'Refuse such a request with status 400 and error -32020.',
)
const STATUS = error(
  'error-status-wrong',
  MODERN,
  'An error came with the wrong HTTP status',
  'Use 404 for -32601, and 400 for -32020, -32021, -32022 and missing _meta.',
)

const STATUSES = new Map<unknown, number>([
  [ERROR_CODES.headerMismatch, 400],
  [ERROR_CODES.missingCapability, 400],
  [ERROR_CODES.unsupportedVersion, 400],
  [ERROR_CODES.unknownMethod, 404],
])

export const http: Family = (talk) => {
  let mirrors = new MirroredHeaders()
  const mismatched = new WeakMap<Asked, string>()
  /** How many messages that want no answer have yet to be posted. A POST that carries no call may also be unreadable. */
  let unposted = 0
  const tellings = new Set<number>()

  function checkMirrors(exchange: NumberedExchange, asked: Asked, hasVersion: boolean): void {
    const { request } = asked
    if (asked.isEdited || talk.isRedacted(request) || missingMeta(request)) return
    // A header that was not recorded is taken to be right.
    const headers = Object.fromEntries(
      exchange.requestHeaders.map(([name, value]) => [
        name,
        name.startsWith('mcp-') && value.includes(REDACTED) ? mirrors.headersFor(request)[name] : value,
      ]),
    )
    const problem = mirrors.mismatch(request, headers)
    if (!problem) return
    mismatched.set(asked, problem)
    if (hasVersion)
      talk.report(
        MISMATCH,
        'client',
        `${problem} Gateways route and authorise by these headers, so the server must refuse the request.`,
        { subject: problem, ...requestEvidence(exchange) },
      )
  }

  function checkRequest(exchange: NumberedExchange): void {
    const { method, requestHeaders, calls } = exchange
    const asked = talk.askedIn(calls[0])
    const accept = headerOf(requestHeaders, 'accept')?.toLowerCase() ?? ''
    if (method === 'POST' && !(accept.includes('application/json') && accept.includes(EVENT_STREAM)))
      talk.report(
        ACCEPT,
        'client',
        `The client's POST accepts ${accept ? `"${accept}"` : 'no type by name'}. The server may answer in either form, and the SDK servers refuse this with 406.`,
        requestEvidence(exchange),
      )
    const hasVersion = headerOf(requestHeaders, 'mcp-protocol-version') !== undefined
    const isDue = talk.isModern
      ? method === 'POST'
      : talk.handshake?.result !== undefined && asked?.request.method !== 'initialize' && method !== 'OPTIONS'
    if (!hasVersion && isDue)
      talk.report(
        NO_VERSION,
        'client',
        `The client's ${method} has no MCP-Protocol-Version header. The server may refuse it, or assume 2025-03-26.`,
        requestEvidence(exchange),
      )
    if (asked && talk.isModern && method === 'POST') checkMirrors(exchange, asked, hasVersion)
  }

  function checkResponse(exchange: NumberedExchange, wantsNoAnswer: boolean): void {
    const { status, calls, responseHeaders } = exchange
    const type = mediaTypeOf(exchange)
    const isWanted = calls.length > 0 && talk.askedIn(calls[0])?.cancelledAt === undefined
    if (isWanted && type !== 'application/json' && type !== EVENT_STREAM)
      talk.report(
        MEDIA_TYPE,
        'server',
        `The server answered a request with status ${status} and ${type ? `the type ${type}` : 'no Content-Type'}. The client cannot read an answer from that.`,
        responseEvidence(exchange),
      )
    const hasBody = Number(headerOf(responseHeaders, 'content-length')) > 0
    if (wantsNoAnswer && (status !== 202 || hasBody))
      talk.report(
        NOT_202,
        'server',
        `The server accepted a message that needs no answer with status ${status}${hasBody ? ' and a body' : ''}. Some clients then try to read an answer, and fail or never open their event stream.`,
        responseEvidence(exchange),
      )
  }

  return {
    restart: () => void (mirrors = new MirroredHeaders()),
    notification({ side, message }) {
      if (side === 'client') unposted++
      else if (message.method === 'notifications/tools/list_changed') mirrors = new MirroredHeaders()
    },
    response({ side, message, asked }) {
      if (side === 'client') unposted++
      if (side === 'client' || !talk.isModern || !asked) return
      const { exchange, request } = asked
      if (request.method === 'tools/list' && isClientsRequest(talk.session)) {
        if (request.params.cursor === undefined) mirrors = new MirroredHeaders()
        mirrors.learn(resultOf(message))
      }
      if (!exchange || !isServersResponse(talk.session)) return
      const problem = mismatched.get(asked)
      if (problem && 'result' in message.value)
        talk.report(
          MISMATCH_ACCEPTED,
          side,
          `${problem} The server served the request anyway, so a gateway that trusts the headers can be misled.`,
          requestEvidence(exchange),
        )
      const code = errorCodeOf(message)
      const due = code === ERROR_CODES.invalidParams && missingMeta(request) ? 400 : STATUSES.get(code)
      // A stream has sent its status before the error is known.
      if (
        due &&
        exchange.status !== null &&
        exchange.status !== due &&
        mediaTypeOf(exchange) !== EVENT_STREAM
      )
        talk.report(
          STATUS,
          side,
          `The server sent error ${scalarText(code)} with status ${exchange.status} in place of ${due}. Clients and gateways decide by the status whether to retry or fall back.`,
          { subject: scalarText(code), ...responseEvidence(exchange) },
        )
    },
    http(phase, exchange) {
      const { session } = talk
      const { method, url, calls, number } = exchange
      if (phase === 'end') return void tellings.delete(number)
      if (
        phase === 'request' &&
        /[?&]access[_-]?token=/i.test(url) &&
        (isToServer(exchange, session) || session.transport === 'sse')
      )
        talk.report(
          TOKEN_IN_URL,
          'client',
          "The server's URL has an access token in its query, where proxies and access logs keep it.",
          { call: null },
        )
      if (session.transport !== 'http' || !isToServer(exchange, session)) return
      if (phase === 'request') {
        if (method === 'POST' && calls.length === 0 && unposted > 0) {
          unposted--
          tellings.add(number)
        }
        if (isClientsRequest(session)) checkRequest(exchange)
      } else if (method === 'POST' && isSuccess(exchange) && isServersResponse(session))
        checkResponse(exchange, tellings.has(number))
    },
  }
}
