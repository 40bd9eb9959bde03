// The order of the legacy handshake.
import type { Family } from './family.ts'
import { error, LEGACY, warning } from './violation.ts'

const NOT_FIRST = error(
  'initialize-not-first',
  LEGACY,
  'The client did not begin with initialize',
  'Send initialize first, or name revision 2026-07-28 in the _meta of each request.',
)
const CLIENT_EARLY = warning(
  'request-before-handshake',
  LEGACY,
  'The client did not wait for the handshake',
  'Wait for the result of initialize before any request but ping.',
)
const SERVER_EARLY = warning(
  'request-before-initialized',
  LEGACY,
  'The server asked before the client was ready',
  'Wait for notifications/initialized before any request but ping.',
)

export const lifecycle: Family = (talk) => {
  let hasBegun = false
  let isInitialized = false
  return {
    restart() {
      hasBegun = true
      isInitialized = false
    },
    own({ message }) {
      isInitialized ||= message?.kind === 'notification' && message.method === 'notifications/initialized'
    },
    notification({ side, message }) {
      isInitialized ||= side === 'client' && message.method === 'notifications/initialized'
    },
    request({ side, message: { method } }) {
      const { handshake } = talk
      if (
        talk.isModern ||
        method === 'ping' ||
        method === 'initialize' ||
        (isInitialized && handshake?.result)
      )
        return
      if (!talk.isWhole) return
      if (side === 'server') {
        if (!isInitialized)
          talk.report(
            SERVER_EARLY,
            side,
            `The server sent ${method} before notifications/initialized. The client may not be listening yet.`,
            { subject: method },
          )
      } else if (!hasBegun) {
        hasBegun = true
        talk.report(
          NOT_FIRST,
          side,
          `The client's first request was ${method}. Without initialize the two have agreed on no revision or capabilities, and many servers refuse everything.`,
        )
      } else if (handshake && !handshake.result && !handshake.isRepeated)
        talk.report(
          CLIENT_EARLY,
          side,
          `The client sent ${method} before initialize was answered. A server that is still starting may refuse or lose it.`,
          { subject: method },
        )
    },
  }
}
