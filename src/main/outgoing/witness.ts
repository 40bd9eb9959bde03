// Puts a server's outgoing calls in its session's journal, without what must not be stored.
import { messageOf } from '../../shared/errors.ts'
import type { Exchange } from '../../shared/outgoing/exchange.ts'
import type { HttpRequest } from '../../shared/outgoing/http.ts'
import { mapStrings } from '../../shared/outgoing/strings.ts'
import { storableHeader } from '../journal/exchange-log.ts'
import type { Recorder } from '../journal/recorder.ts'
import { redactUrl, redactUrlsIn, storable, withoutTexts } from '../journal/redact.ts'
import { withoutSecrets } from './dialects.ts'
import type { Witness } from './tap.ts'

type Headers = HttpRequest['headers']

const storableHeaders = (headers: Headers, isRedacting: boolean): Headers =>
  headers &&
  Object.fromEntries(
    Object.entries(headers).map(([name, values]) => [
      name,
      mapStrings(values, (value) => storableHeader(name, value, isRedacting)),
    ]),
  )

/** Bodies stay exact. */
function withoutCredentials(given: Exchange, isRedacting: boolean): Exchange {
  const exchange = { ...given, failure: given.failure && redactUrlsIn(given.failure) }
  if (exchange.protocol !== 'http' && exchange.protocol !== 'grpc') return exchange
  const { request, response } = exchange
  return {
    ...exchange,
    request: {
      ...request,
      url: redactUrl(request.url),
      headers: storableHeaders(request.headers, isRedacting),
    },
    response: response && {
      ...response,
      headers: storableHeaders(response.headers, isRedacting),
      trailers: storableHeaders(response.trailers, isRedacting),
    },
  }
}

function storableExchange(given: Exchange, { isRedacting, hidden, hidesPayments }: Recorder): Exchange {
  const exchange = withoutCredentials(given, isRedacting)
  if (isRedacting)
    return mapStrings(withoutSecrets(exchange), (text) => storable(withoutTexts(text, hidden), true))
  return hidesPayments() ? mapStrings(exchange, (text) => storable(text, false)) : exchange
}

/** `isGuess` says that another copy of the server may have made the call. Nothing here throws. */
export function journalWitness(recorder: Recorder, isGuess = false): Witness {
  const record = (type: 'outgoing' | 'outgoing-end', number: number, given: Exchange) => {
    try {
      const exchange = storableExchange(given, recorder)
      recorder.event({ type, number, exchange, isGuess: isGuess || undefined })
    } catch (error) {
      recorder.note(`An outgoing ${given.protocol} call could not be recorded: ${messageOf(error)}.`)
    }
  }
  return {
    begin(exchange) {
      const number = recorder.nextNumber()
      record('outgoing', number, exchange)
      return (whole) => record('outgoing-end', number, whole)
    },
  }
}
