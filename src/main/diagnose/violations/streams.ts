// Event streams. A frame does not say which stream brought it, so that is worked out from the streams' events.
import { headerOf } from '../../../shared/model.ts'
import type { NumberedExchange } from '../../store/exchanges.ts'
import {
  EVENT_STREAM,
  isServersResponse,
  isSuccess,
  isToServer,
  mediaTypeOf,
  responseEvidence,
} from './exchange.ts'
import type { Family } from './family.ts'
import { keyOf, Recent } from './memory.ts'
import { error, LEGACY, STREAMABLE } from './violation.ts'

const ON_GET = error(
  'response-on-get-stream',
  STREAMABLE,
  'A response came on the GET stream',
  'Send a response on the POST that brought its request.',
)
const TWICE = error(
  'message-on-two-streams',
  STREAMABLE,
  'One message was sent on two streams',
  'Send each message on exactly one stream.',
)
const ID_REUSED = error(
  'event-id-reused',
  STREAMABLE,
  'Two events have one SSE id',
  'Make event ids unique across all streams of a session.',
)
export const NO_ENDPOINT = error(
  'endpoint-event-missing',
  LEGACY,
  'An HTTP+SSE stream has no endpoint event',
  'Begin the stream with an "endpoint" event. If the server speaks Streamable HTTP, connect with that.',
)

/** A client that leaves sooner gave the server no time to speak. */
const ENDPOINT_MS = 1000

const isResuming = ({ requestHeaders }: NumberedExchange) =>
  headerOf(requestHeaders, 'last-event-id') !== undefined

export const streams: Family = (talk) => {
  const open = new Map<number, NumberedExchange>()
  let events = new Recent<string, { stream: number; bytes: number }>()
  let requests = new Recent<string, true>(100)
  /** By POST that is still streaming: the size of the answer that came meanwhile. */
  const answers = new Recent<number, number>(1000)
  let [lastExchange, lastResumption, lastBeforeRestart] = [-1, -1, -1]

  const isListening = () => [...open.values()].some(({ method }) => method === 'GET')
  const reportOnGet = (post: NumberedExchange) =>
    talk.report(
      ON_GET,
      'server',
      "The server sent a response on the GET stream, not on its request's POST. A client that reads only the POST never gets it.",
      responseEvidence(post),
    )

  function checkEndpoint(stream: NumberedExchange): void {
    const { events: listed, durationMs } = stream
    // The bridge fails the handshake for it, and the HTTP check tells of that.
    if (talk.session.listener === null) return
    if (listed.some(({ name }) => name === 'endpoint') || talk.hasGap) return
    if (listed.length > 0 || (durationMs ?? 0) >= ENDPOINT_MS)
      talk.report(
        NO_ENDPOINT,
        'server',
        'The server opened an event stream but never said where to send messages. The client cannot even send initialize.',
        responseEvidence(stream),
      )
  }

  function checkIds(stream: NumberedExchange): void {
    for (const { id, bytes } of stream.events) {
      if (!id) continue
      const earlier = events.get(id)
      // A replay is remembered as no stream's own.
      if (!earlier) events.set(id, { stream: isResuming(stream) ? -1 : stream.number, bytes })
      else if (bytes === 0 || earlier.bytes === 0) continue
      else if (earlier.bytes !== bytes || earlier.stream === stream.number)
        talk.report(
          ID_REUSED,
          'server',
          `The server gave the id "${id}" to two different events. A client that resumes from it misses messages or gets another stream's.`,
          responseEvidence(stream),
        )
      else if (earlier.stream >= 0 && !isResuming(stream))
        talk.report(
          TWICE,
          'server',
          `Two streams carried an event with the id "${id}" and the same size. Either the client gets one message twice, or it cannot resume from that id.`,
          responseEvidence(stream),
        )
    }
  }

  return {
    restart() {
      events = new Recent()
      requests = new Recent(100)
      lastBeforeRestart = lastExchange
    },
    request({ side, message }) {
      if (side !== 'server' || open.size < 2 || talk.isShared || lastResumption > lastBeforeRestart) return
      if (requests.get(keyOf(message.text)))
        talk.report(
          TWICE,
          side,
          `The server sent the same ${message.method} twice while several streams were open. The client acts on it twice.`,
        )
      requests.set(keyOf(message.text), true)
    },
    response({ side, asked, frame }) {
      const post = asked?.exchange
      if (side !== 'server' || !post || open.size === 0 || talk.session.transport !== 'http') return
      if (talk.isModern || talk.hasGap || lastResumption > post.number || !isListening()) return
      if (open.has(post.number)) {
        if (frame.parent === null && !talk.session.redacted)
          answers.set(post.number, Buffer.byteLength(frame.text))
      } else if (
        post.status === 202
          ? mediaTypeOf(post) !== 'application/json'
          : mediaTypeOf(post) === EVENT_STREAM &&
            post.durationMs !== null &&
            post.startedAt + post.durationMs < frame.at
      )
        reportOnGet(post)
    },
    http(phase, exchange) {
      const { session } = talk
      const { number, method, events: listed, eventCount } = exchange
      if (!isServersResponse(session) || !isToServer(exchange, session)) return
      if (phase === 'request') {
        lastExchange = number
        if (isResuming(exchange)) lastResumption = number
      } else if (phase === 'response') {
        if (isSuccess(exchange) && mediaTypeOf(exchange) === EVENT_STREAM) open.set(number, exchange)
      } else if (open.delete(number)) {
        if (method === 'GET' && session.transport === 'sse') return checkEndpoint(exchange)
        const answerBytes = answers.get(number)
        answers.delete(number)
        const isElsewhere =
          answerBytes !== undefined &&
          eventCount <= listed.length &&
          !listed.some(({ bytes }) => bytes === answerBytes)
        if (isElsewhere && lastResumption < number && !talk.hasGap) reportOnGet(exchange)
        if (number > lastBeforeRestart && !talk.isModern && talk.hasSessionId) checkIds(exchange)
      }
    },
  }
}
