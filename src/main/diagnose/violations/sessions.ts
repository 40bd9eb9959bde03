// The session id of Streamable HTTP. It is a secret, so only its presence and its form are on record.
import { headerOf } from '../../../shared/model.ts'
import { MALFORMED_SESSION_ID } from '../../journal/exchange-log.ts'
import { methodOf } from '../../protocol/envelope.ts'
import { objectOr, stringOr } from '../../protocol/message.ts'
import type { NumberedExchange } from '../../store/exchanges.ts'
import { isClientsRequest, isServersResponse, isSuccess, isToServer } from './exchange.ts'
import { requestEvidence, responseEvidence } from './exchange.ts'
import type { Family } from './family.ts'
import { error, STREAMABLE } from './violation.ts'

const MALFORMED = error(
  'session-id-invalid',
  STREAMABLE,
  'The session id has characters outside visible ASCII',
  'Use a UUID, or other text of the characters 0x21 to 0x7E.',
)
const NOT_SENT = error(
  'session-id-missing',
  STREAMABLE,
  'The client did not send its session id back',
  'Repeat the Mcp-Session-Id from the response to initialize in every request.',
)
const NOT_404 = error(
  'ended-session-status',
  STREAMABLE,
  'An ended session was not answered with 404',
  'Answer an unknown or ended session id with status 404.',
)

const SESSION_ID = 'mcp-session-id'

export const sessions: Family = (talk) => {
  let endedAt = Infinity
  let [lastExchange, lastBeforeRestart] = [-1, -1]
  /** The latest response, if it refused a session id for a reason that its body has yet to give. */
  let refused: NumberedExchange | undefined

  function reportStatus(exchange: NumberedExchange): void {
    refused = undefined
    talk.report(
      NOT_404,
      'server',
      `The server answered a request of a session that is over with status ${exchange.status}. Only 404 makes a client start a new session, so it stays stuck.`,
      { call: exchange.calls[0] ?? null, ...responseEvidence(exchange) },
    )
  }

  return {
    restart() {
      endedAt = Infinity
      lastBeforeRestart = lastExchange
    },
    own({ message }) {
      // The bridge starts again only where the refusal said that the session is unknown.
      if (refused && methodOf(message) === 'initialize') reportStatus(refused)
    },
    response({ side, message }) {
      if (!refused || side !== 'server') return
      if (/session/i.test(stringOr(objectOr(message.value.error).message) ?? '')) reportStatus(refused)
    },
    http(phase, exchange) {
      const { session } = talk
      if (phase === 'end' || talk.isModern || session.transport !== 'http' || !isToServer(exchange, session))
        return
      const { method, status, startedAt, firstByteMs, requestHeaders, responseHeaders } = exchange
      const hasId = headerOf(requestHeaders, SESSION_ID) !== undefined
      if (phase === 'request') {
        lastExchange = exchange.number
        const isDue = talk.hasSessionId && !talk.hasGap && method !== 'OPTIONS' && isClientsRequest(session)
        if (isDue && !hasId)
          talk.report(
            NOT_SENT,
            'client',
            `The server gave a session id, and the client's ${method} lacks it. The server cannot tell whose request it is.`,
            requestEvidence(exchange),
          )
        return
      }
      // A slow refusal of the last session says nothing of this one.
      if (!isServersResponse(session) || exchange.number <= lastBeforeRestart) return
      if (!hasId && headerOf(responseHeaders, SESSION_ID) === MALFORMED_SESSION_ID)
        talk.report(
          MALFORMED,
          'server',
          'The session id has a space or a character outside ASCII. Clients and proxies may alter it, and then lose the session.',
          responseEvidence(exchange),
        )
      refused = hasId && status === 400 ? exchange : undefined
      if (!hasId || status === null) return
      // A server checks credentials, and may fail, before it looks at the session.
      const isAboutSession = isSuccess(exchange) || status === 400 || status === 410
      if (startedAt > endedAt && isAboutSession) reportStatus(exchange)
      else if (method === 'DELETE' ? isSuccess(exchange) : method === 'POST' && status === 404)
        endedAt = Math.min(endedAt, startedAt + (firstByteMs ?? 0))
    },
  }
}
