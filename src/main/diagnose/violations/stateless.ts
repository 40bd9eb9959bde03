// What 2026-07-28 demands of every request and answer, in place of a handshake.
import { isObject, quotedScalar, type JsonObject } from '../../../shared/json-text.ts'
import { ERROR_CODES, errorCodeOf } from '../../protocol/envelope.ts'
import { META_KEYS, metaOf, objectOr, type Request } from '../../protocol/message.ts'
import type { Report } from '../check.ts'
import { resultOf } from './conversation.ts'
import type { Family } from './family.ts'
import { error, MODERN, note } from './violation.ts'

const META_MISSING = error(
  'meta-missing',
  MODERN,
  'A request lacks its revision or capabilities',
  'Put protocolVersion and clientCapabilities, with the prefix io.modelcontextprotocol/, in the _meta of every request.',
)
const META_ACCEPTED = error(
  'meta-missing-accepted',
  MODERN,
  'The server served a request that lacks its revision or capabilities',
  'Refuse such a request with error -32602.',
)
const TYPE_MISSING = error(
  'result-type-missing',
  MODERN,
  'A result lacks resultType',
  'Add "resultType": "complete" to ordinary results.',
)
const TYPE_UNKNOWN = error(
  'result-type-unknown',
  MODERN,
  'A resultType was not negotiated',
  'Use "complete" or "input_required", unless the request declares an extension that adds another.',
)
const SERVER_REQUEST = error(
  'server-request',
  MODERN,
  'The server sent a request',
  'Ask for input in a result with "resultType": "input_required".',
)
const CLIENT_RESPONSE = error(
  'client-response',
  MODERN,
  'The client sent a response',
  'Give input by repeating the request with inputResponses.',
)
const CODE = error(
  'error-code-forbidden',
  MODERN,
  'An error has a retired or reserved code',
  'Use -32602 for a missing resource, and take codes of your own from outside -32768 to -32000.',
)
const NO_DISCOVERY = error(
  'discover-unsupported',
  MODERN,
  'The server does not know server/discover',
  'Answer server/discover with supportedVersions and capabilities.',
)
const NO_CLIENT_INFO = note(
  'client-info-missing',
  MODERN,
  'The client does not name itself',
  'Put io.modelcontextprotocol/clientInfo in the _meta of every request.',
)
const NO_SERVER_INFO = note(
  'server-info-missing',
  MODERN,
  'The server does not name itself',
  'Put io.modelcontextprotocol/serverInfo in the _meta of every result.',
)

export const capabilitiesOf = ({ params }: Request): JsonObject =>
  objectOr(metaOf(params)[META_KEYS.clientCapabilities])

/** The key that a request must have in `_meta` and lacks. */
export function missingMeta({ params }: Request): string | undefined {
  const meta = metaOf(params)
  if (typeof meta[META_KEYS.protocolVersion] !== 'string') return META_KEYS.protocolVersion
  return meta[META_KEYS.clientCapabilities] === undefined ? META_KEYS.clientCapabilities : undefined
}

const isForbidden = (code: number) => code === -32_002 || (code <= -32_023 && code >= -32_099)

function isNegotiated(type: unknown, request: Request): boolean {
  if (type === 'complete' || type === 'input_required') return true
  const extensions = Object.keys(objectOr(capabilitiesOf(request).extensions))
  // An extension that is not known here may add any type.
  return (
    typeof type === 'string' && extensions.some((name) => (name === META_KEYS.tasks) === (type === 'task'))
  )
}

export const stateless: Family = (talk) => {
  const isNamed = { client: true, server: true }
  /** A refused probe is a fault only once the server turns out to speak this revision. */
  let refusedProbe: Partial<Report> | undefined

  function checkMeta(request: Request): void {
    const key = missingMeta(request)
    if (key)
      talk.report(
        META_MISSING,
        'client',
        `The client's ${request.method} lacks "${key}" in params._meta. There is no handshake to fall back on, so the server must refuse it.`,
        { subject: key },
      )
  }

  function checkResult(request: Request, result: JsonObject): void {
    const { method } = request
    const { resultType } = result
    const key = missingMeta(request)
    if (key)
      talk.report(
        META_ACCEPTED,
        'server',
        `The server served ${method} although it lacks "${key}". That hides a fault which other servers will refuse.`,
      )
    if (resultType === undefined)
      talk.report(
        TYPE_MISSING,
        'server',
        `The result of ${method} has no resultType. The client cannot tell whether the call is over, and the SDK fails it.`,
        { subject: method },
      )
    else if (!isNegotiated(resultType, request))
      talk.report(
        TYPE_UNKNOWN,
        'server',
        `The result of ${method} has the resultType ${quotedScalar(resultType)}, for which the request declared no extension. The client cannot read it.`,
        { subject: method },
      )
    if (!isNamed.server || metaOf(result)[META_KEYS.serverInfo] !== undefined) return
    isNamed.server = false
    talk.report(
      NO_SERVER_INFO,
      'server',
      `The result of ${method} has no serverInfo, so clients and logs cannot say which server and version answered.`,
      { call: null },
    )
  }

  return {
    request({ side, message }) {
      if (!talk.isModern) return
      if (side === 'server')
        return talk.report(
          SERVER_REQUEST,
          side,
          `The server sent the request ${message.method}. In this revision clients answer none, so it waits in vain.`,
          { subject: message.method },
        )
      checkMeta(message)
      if (!isNamed.client || metaOf(message.params)[META_KEYS.clientInfo] !== undefined) return
      isNamed.client = false
      talk.report(
        NO_CLIENT_INFO,
        side,
        `The client's ${message.method} has no clientInfo, so servers and logs cannot say who asked.`,
        { call: null },
      )
    },
    http(phase, { calls }) {
      const asked = phase === 'request' ? talk.askedIn(calls[0]) : undefined
      if (asked?.isDatedByHeader && talk.isModern) checkMeta(asked.request)
    },
    response({ side, message, asked, frame }) {
      if (side === 'client')
        return talk.report(
          CLIENT_RESPONSE,
          side,
          'The client sent a response. In this revision servers ask nothing, and may refuse it.',
        )
      const code = errorCodeOf(message)
      if (code === ERROR_CODES.unknownMethod && asked?.request.method === 'server/discover')
        refusedProbe = { call: frame.call, evidence: [{ label: 'From the server', text: frame.text }] }
      if (!talk.isModern) return
      if (refusedProbe && talk.isServerModern) {
        talk.report(
          NO_DISCOVERY,
          side,
          'The server speaks 2026-07-28 but refused server/discover as unknown. A client that probes takes it for an older server.',
          refusedProbe,
        )
        refusedProbe = undefined
      }
      if (typeof code === 'number' && isForbidden(code))
        talk.report(
          CODE,
          side,
          `The server used the error code ${code}, which this revision retires or reserves. The client may take it to mean something else.`,
          { subject: String(code) },
        )
      if (asked && isObject(message.value.result)) checkResult(asked.request, resultOf(message))
    },
  }
}
